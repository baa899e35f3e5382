"""A multilayer perceptron: a layer is activation(inputs @ weights + biases). The last is linear."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from playground import limits
from playground.agents.networks.features import FeatureBatch, Features, Float32s, to_float32
from playground.mdp.arrays import Ints
from playground.mdp.jit import jitable

type Activation = Literal["tanh", "relu"]

CACHE_LINE_BYTES = 64
_SIZE_HINT = "Save a smaller network."
_ZERO = np.zeros((), np.float32)


class Layer(NamedTuple):
    weights: Float32s  # [input, output]
    biases: Float32s  # [output]


class Architecture(NamedTuple):
    sizes: tuple[int, ...]  # of the input, each hidden layer and the output
    activation: Activation
    is_one_hot: bool  # an input is an index, and its product with the weights is one row of them

    @property
    def parameter_count(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    def split_layers(self, vector: Float32s) -> list[Layer]:
        """Return views of `vector`, which has an element for each parameter."""
        indices = range(len(self.sizes) - 1)
        return [Layer(*get_layer(vector, self.sizes, index)) for index in indices]


@jitable
def get_layer(
    vector: Float32s, sizes: Sequence[int] | Ints, index: int
) -> tuple[Float32s, Float32s]:
    """Return the weights and the biases of layer `index`, as views of `vector`."""
    begin = end = 0
    for layer in range(index + 1):
        begin, end = end, end + (sizes[layer] + 1) * sizes[layer + 1]
    rows = vector[begin:end].reshape(sizes[index] + 1, sizes[index + 1])
    return rows[:-1], rows[-1]


class Network:
    """Its layers are views of one vector, `parameters`, so one loop can copy or update them all."""

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self.parameters = allocate_aligned(architecture.parameter_count)
        self.layers = architecture.split_layers(self.parameters)

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.architecture.sizes

    def __reduce__(self) -> tuple[object, ...]:
        """Pickling would otherwise turn the views into copies."""
        return Network.from_layers, (self.layers, *self.architecture[1:])

    @classmethod
    def from_layers(cls, layers: Sequence[Layer], activation: Activation, is_one_hot: bool) -> Self:
        sizes = len(layers[0].weights), *(len(layer.biases) for layer in layers)
        network = cls(Architecture(sizes, activation, is_one_hot))
        for target, source in zip(network.layers, layers, strict=True):
            target.weights[:], target.biases[:] = source
        return network

    def compute_outputs(self, features: int | FeatureBatch) -> Float32s:
        """Return the outputs for one input, or for each of a batch."""
        _, activation, is_one_hot = self.architecture
        weights, biases = self.layers[0]
        values = weights.take(features, 0) if is_one_hot else np.dot(features, weights)
        values += biases
        for weights, biases in self.layers[1:]:
            values = np.tanh(values, values) if activation == "tanh" else np.maximum(values, _ZERO)
            values = values.dot(weights)
            values += biases
        return values

    def compute_output_list(self, features: Features) -> list[float]:
        return self.compute_outputs(features).tolist()

    def export_arrays(self, name: str) -> dict[str, Float32s]:
        """Return copies, as NAME_weights_0, NAME_biases_0, NAME_weights_1 and so on."""
        return {
            f"{name}_{field}_{index}": array.copy()
            for index, layer in enumerate(self.layers)
            for field, array in zip(Layer._fields, layer, strict=True)
        }


def allocate_aligned(*shape: int) -> Float32s:
    """Return zeros that start on a cache line, which makes matrix products faster."""
    size = math.prod(shape)
    memory = np.zeros(size + CACHE_LINE_BYTES, np.float32)
    offset = -memory.ctypes.data % CACHE_LINE_BYTES // memory.itemsize
    return memory[offset : offset + size].reshape(shape)


def parse_layers(arrays: Mapping[str, NDArray[np.generic]], name: str) -> list[Layer]:
    """Invert `Network.export_arrays`. Raise ValueError or KeyError if `arrays` is inconsistent."""
    layers: list[Layer] = []
    parameter_count = 0
    while not layers or f"{name}_weights_{len(layers)}" in arrays:
        weights, biases = (arrays[f"{name}_{field}_{len(layers)}"] for field in Layer._fields)
        input_shape = layers[-1].biases.shape if layers else weights.shape[:1]
        if biases.ndim != 1 or not weights.size or weights.shape != input_shape + biases.shape:
            raise ValueError(f"{name}_weights_{len(layers)} has the wrong shape, {weights.shape}")
        parameter_count += weights.size + biases.size
        limits.require_within(parameter_count, limits.NETWORK_PARAMETERS, "parameters", _SIZE_HINT)
        layers.append(Layer(to_float32(weights), to_float32(biases)))
    return layers
