"""A network's forward pass, and the gradient of a loss by the chain rule, as compiled functions.

Each pass is one call, since on layers this small NumPy's many calls would take longer than the
arithmetic. A batch of one-hot inputs has one column, which holds each input's index.
"""

from typing import NamedTuple

import numpy as np

from playground.agents.networks.activations import (
    LINEAR,
    ZERO,
    apply_activation,
    compute_activation_slope,
)
from playground.agents.networks.features import Float32s
from playground.agents.networks.network import get_layer
from playground.mdp.arrays import Ints
from playground.mdp.jit import jitable


class NetworkArrays(NamedTuple):
    sizes: Ints  # of the input, each hidden layer and the output
    activation: int
    is_one_hot: bool
    parameters: Float32s
    values: Float32s  # [layer, row * width + unit]: each layer's outputs in the latest pass
    value_gradients: Float32s  # d loss / d `values`


class BatchRows(NamedTuple):
    """A batch repeats its one-hot inputs often, so the layers have a row for each distinct one."""

    rows_by_sample: Ints
    indices_by_row: Ints
    rows_by_index: Ints  # stale entries are recognised, so it is never cleared


@jitable
def propagate_input(network: NetworkArrays, features: Float32s) -> None:
    """The forward pass for one input. Its outputs are at the start of `network.values[-1]`."""
    inputs = features
    for layer in range(len(network.values)):
        weights, biases = get_layer(network.parameters, network.sizes, layer)
        values = network.values[layer, : len(biases)]
        for unit in range(len(values)):
            values[unit] = biases[unit]
        for index in range(len(inputs)):
            is_index = network.is_one_hot and layer == 0
            row, value = (int(inputs[0]), np.float32(1)) if is_index else (index, inputs[index])
            for unit in range(len(values)):
                values[unit] += value * weights[row, unit]
        activation = get_activation(network, layer)
        for unit in range(len(values)):
            values[unit] = apply_activation(values[unit], activation)
        inputs = values


def run_forward(
    network: NetworkArrays, rows: BatchRows, features: Float32s, outputs: Float32s
) -> int:
    """Fill outputs[sample, output], and return the number of rows that each layer has kept."""
    row_count, values = assign_rows(rows, features, network.is_one_hot), features
    for layer in range(len(network.values)):
        weights, biases = get_layer(network.parameters, network.sizes, layer)
        inputs, (values, _) = values, get_layer_values(network, layer, row_count)
        if network.is_one_hot and layer == 0:
            copy_rows(weights, rows.indices_by_row, values)
        else:
            np.dot(inputs, weights, values)
        activation = get_activation(network, layer)
        for row in range(row_count):
            for unit in range(values.shape[1]):
                values[row, unit] = apply_activation(values[row, unit] + biases[unit], activation)
    copy_rows(values, rows.rows_by_sample, outputs)
    return row_count


def run_backward(
    network: NetworkArrays,
    rows: BatchRows,
    row_count: int,
    features: Float32s,
    output_gradients: Float32s,
    gradients: Float32s,
) -> None:
    """Turn d loss / d outputs of the latest `run_forward` into d loss / d parameters.

    `gradients` must be 0 on entry. `upstream` is d loss / d (the current layer's outputs).
    """
    last_layer = len(network.values) - 1
    outputs, upstream = get_layer_values(network, last_layer, row_count)
    network.value_gradients[last_layer, : upstream.size] = ZERO
    add_to_rows(output_gradients, rows.rows_by_sample, upstream)
    for layer in range(last_layer, -1, -1):
        weight_gradients, bias_gradients = get_layer(gradients, network.sizes, layer)
        activation = get_activation(network, layer)
        for row in range(row_count):
            for unit in range(upstream.shape[1]):
                slope = compute_activation_slope(outputs[row, unit], activation)
                upstream[row, unit] = gradient = slope * upstream[row, unit]
                bias_gradients[unit] += gradient
        if network.is_one_hot and layer == 0:
            add_to_rows(upstream, rows.indices_by_row, weight_gradients)
        elif layer == 0:
            np.dot(features.T, upstream, weight_gradients)
        else:
            weights, _ = get_layer(network.parameters, network.sizes, layer)
            inputs, input_gradients = get_layer_values(network, layer - 1, row_count)
            np.dot(inputs.T, upstream, weight_gradients)
            np.dot(upstream, weights.T, input_gradients)
            outputs, upstream = inputs, input_gradients


@jitable
def get_activation(network: NetworkArrays, layer: int) -> int:
    return network.activation if layer + 1 < len(network.values) else LINEAR


@jitable
def get_layer_values(
    network: NetworkArrays, layer: int, row_count: int
) -> tuple[Float32s, Float32s]:
    """Return a layer's outputs[row, unit] and their gradients."""
    shape = row_count, network.sizes[layer + 1]
    size = shape[0] * shape[1]
    values, gradients = network.values[layer, :size], network.value_gradients[layer, :size]
    return values.reshape(shape), gradients.reshape(shape)


@jitable
def assign_rows(rows: BatchRows, features: Float32s, is_one_hot: bool) -> int:
    """Give each sample a row, which equal one-hot inputs share. Return the number of rows."""
    rows_by_sample, indices_by_row, rows_by_index = rows
    if not is_one_hot:
        for sample in range(len(features)):
            rows_by_sample[sample] = sample
        return len(features)
    row_count = 0
    for sample in range(len(features)):
        index = int(features[sample, 0])
        if rows_by_index[index] >= row_count or indices_by_row[rows_by_index[index]] != index:
            rows_by_index[index], indices_by_row[row_count] = row_count, index
            row_count += 1
        rows_by_sample[sample] = rows_by_index[index]
    return row_count


@jitable
def copy_rows(source: Float32s, source_rows: Ints, target: Float32s) -> None:
    for row in range(len(target)):
        source_row = source_rows[row]
        for unit in range(target.shape[1]):
            target[row, unit] = source[source_row, unit]


@jitable
def add_to_rows(source: Float32s, target_rows: Ints, target: Float32s) -> None:
    for row in range(len(source)):
        target_row = target_rows[row]
        for unit in range(source.shape[1]):
            target[target_row, unit] += source[row, unit]
