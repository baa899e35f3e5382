import pickle

import numpy as np
import pytest

from playground.agents.networks.activations import approximate_tanh
from playground.agents.networks.network import Architecture
from playground.agents.networks.optimizer import Adam
from playground.agents.networks.trainable import TrainableNetwork
from tests.agents.networks.reference import assert_gradient_matches, compute_outputs


def create_network(hidden_sizes, activation="tanh", is_one_hot=False):
    network = TrainableNetwork(Architecture((5, *hidden_sizes, 3), activation, is_one_hot))
    network.parameters[:] = np.random.default_rng(0).normal(0, 0.7, len(network.parameters))
    return network


@pytest.mark.parametrize("hidden_sizes", [(), (9, 4)])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("is_one_hot", [False, True])
def test_outputs_and_gradients_match_finite_differences(hidden_sizes, activation, is_one_hot):
    network, rng = create_network(hidden_sizes, activation, is_one_hot), np.random.default_rng(1)
    features = rng.integers(0, 4, 7) if is_one_hot else rng.standard_normal((7, 5), np.float32)
    expected = compute_outputs(network.parameters.astype(float), network.architecture, features)
    batch = features.reshape(7, -1).astype(np.float32)
    assert network.run_forward(batch) == pytest.approx(expected, abs=1e-4)
    assert network.compute_outputs(features) == pytest.approx(expected, abs=1e-5)
    assert network.compute_outputs(features[2]) == pytest.approx(expected[2], abs=1e-5)

    assert network.compute_output_list(features[2]) == pytest.approx(expected[2], abs=1e-4)

    upstream = rng.standard_normal((7, 3), np.float32)
    network.run_backward(upstream)
    assert_gradient_matches(
        network.gradients,
        lambda values: (compute_outputs(values, network.architecture, features) * upstream).sum(),
        network.parameters,
    )


def test_tanh_approximation_is_accurate_and_bounded():
    inputs = np.linspace(-12, 12, 481, dtype=np.float32)
    outputs = np.array(list(map(approximate_tanh, inputs)))
    assert outputs == pytest.approx(np.tanh(inputs), abs=2e-5)
    assert np.abs(outputs).max() <= 1 + 1e-6


def test_adam_follows_the_published_update_with_clipping():
    network, rng = create_network([4]), np.random.default_rng(2)
    optimizer, expected, mean, square = Adam(network, 5.0), network.parameters.astype(float), 0, 0
    for step, scale in enumerate([0.1, 10, 0.001, 0.5], 1):
        gradient = scale * rng.standard_normal(len(expected))
        network.gradients[:], norm = gradient, np.linalg.norm(gradient)
        assert optimizer.apply_gradients(0.01) == pytest.approx(norm, rel=1e-5)
        gradient *= min(1, 5 / norm)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-5)
        assert network.parameters == pytest.approx(expected, abs=1e-6)
        assert not network.gradients.any()


def test_adam_changes_only_the_one_hot_rows_of_the_batch():
    network = create_network([4], is_one_hot=True)
    optimizer = Adam(network)
    for rows in ([0, 4, 4], [1, 2, 1]):
        before = network.layers[0].weights.copy(), network.layers[-1].biases.copy()
        network.run_backward(network.run_forward(np.array(rows, np.float32).reshape(3, 1)))
        optimizer.apply_gradients(0.01)
        changed_mask = (network.layers[0].weights != before[0]).any(axis=1)
        assert set(np.flatnonzero(changed_mask)) == set(rows)
        assert (network.layers[-1].biases != before[1]).all() and not network.gradients.any()


def test_adam_ignores_a_gradient_that_is_not_finite():
    network = create_network([4])
    before, network.gradients[3] = network.parameters.copy(), np.nan
    assert np.isnan(Adam(network).apply_gradients(0.01))
    assert np.array_equal(network.parameters, before)


def test_unpickled_layers_are_views_of_the_parameters():
    network = pickle.loads(pickle.dumps(create_network([4])))
    assert np.array_equal(network.parameters, create_network([4]).parameters)
    network.parameters[:] = 0
    assert not network.layers[1].weights.any()
