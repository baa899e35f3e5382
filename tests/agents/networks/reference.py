"""A network and its derivatives in float64, written apart from the product's."""

from itertools import pairwise

import numpy as np


def compute_outputs(parameters, architecture, features):
    sizes, activation, is_one_hot = architecture
    values = np.eye(sizes[0])[features] if is_one_hot else np.asarray(features, float)
    for index, (input_count, output_count) in enumerate(pairwise(sizes)):
        if index:
            values = np.tanh(values) if activation == "tanh" else np.maximum(values, 0)
        weights, biases, parameters = np.split(
            parameters, [input_count * output_count, (input_count + 1) * output_count]
        )
        values = values @ weights.reshape(input_count, output_count) + biases
    return values


def assert_gradient_matches(gradient, compute_loss, parameters):
    """Compare `gradient` with the central finite differences of `compute_loss` at `parameters`."""
    parameters, steps = parameters.astype(float), 1e-6 * np.eye(len(parameters))
    differences = [compute_loss(parameters + h) - compute_loss(parameters - h) for h in steps]
    expected = np.array(differences) / 2e-6
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(gradient, expected, atol=2e-4 * np.abs(expected).max())
