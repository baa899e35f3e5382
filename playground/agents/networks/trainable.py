"""Networks that own the memory of the compiled passes, and call them."""

import math
from collections.abc import Callable

import numpy as np

from playground.agents.networks.activations import RELU, TANH
from playground.agents.networks.backpropagation import (
    BatchRows,
    NetworkArrays,
    propagate_input,
    run_backward,
    run_forward,
)
from playground.agents.networks.features import Features, Float32s
from playground.agents.networks.network import (
    CACHE_LINE_BYTES,
    Architecture,
    Network,
    allocate_aligned,
)
from playground.mdp.jit import compile_on_first_call


def compile_kernel[Function: Callable[..., object]](
    function: Function, calls_blas: bool = False
) -> Function:
    """Reordered arithmetic lets the loops use vector instructions.

    Numba's runtime slows each call down, but `np.dot` needs it.
    """
    return compile_on_first_call(function, reorder=True, nogil=calls_blas, _nrt=calls_blas)


class TrainableNetwork(Network):
    """Call `run_forward`, then `run_backward`, which leaves its result in `gradients`."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.gradients = allocate_aligned(len(self.parameters))  # the optimiser resets it to 0
        self.row_count = 0  # of the latest batch
        self._allocate_batch(1)
        self.single_arrays = self._allocate_arrays(1)  # for `propagate_input`
        self._outputs = self.single_arrays.values[-1, : architecture.sizes[-1]]
        self._run_forward = compile_kernel(run_forward, calls_blas=True)
        self._run_backward = compile_kernel(run_backward, calls_blas=True)
        self._propagate_input = compile_kernel(propagate_input)
        self._index = np.zeros(1, np.float32)

    def initialize_weights(self, rng: np.random.Generator) -> None:
        """Keep the variance the same from layer to layer (He et al., 2015).

        The last layer stays 0, so the first policy is uniform and the first values are 0.
        """
        for index, (weights, _) in enumerate(self.layers[:-1]):
            active_count = 1 if index == 0 and self.architecture.is_one_hot else len(weights)
            gain = 2 if self.architecture.activation == "relu" else 1
            rng.standard_normal(dtype=np.float32, out=weights)
            weights *= math.sqrt(gain / active_count)

    def compute_output_list(self, features: Features) -> list[float]:
        """For one input, one compiled call is several times faster than NumPy's many."""
        if not isinstance(features, np.ndarray):
            self._index[0], features = features, self._index
        self._propagate_input(self.single_arrays, np.ascontiguousarray(features))
        return self._outputs.tolist()

    def run_forward(self, features: Float32s) -> Float32s:
        """Return outputs[sample, output]. `features` must be a contiguous float32 matrix."""
        if len(features) > self._max_sample_count:
            self._allocate_batch(len(features))
        self._features = features
        outputs = np.empty((len(features), self.architecture.sizes[-1]), np.float32)
        self.row_count = self._run_forward(self.arrays, self.rows, features, outputs)
        return outputs

    def run_backward(self, output_gradients: Float32s) -> None:
        """`output_gradients` is d loss / d outputs, for the latest `run_forward`."""
        self._run_backward(
            self.arrays,
            self.rows,
            self.row_count,
            self._features,
            output_gradients,
            self.gradients,
        )

    def _allocate_batch(self, sample_count: int) -> None:
        self._max_sample_count, self.arrays = sample_count, self._allocate_arrays(sample_count)
        counts = sample_count, sample_count, self.architecture.sizes[0]
        self.rows = BatchRows._make(np.zeros(count, np.int64) for count in counts)

    def _allocate_arrays(self, sample_count: int) -> NetworkArrays:
        sizes, activation, is_one_hot = self.architecture
        length = math.ceil(sample_count * max(sizes[1:]) / CACHE_LINE_BYTES) * CACHE_LINE_BYTES
        values, gradients = allocate_aligned(2, len(sizes) - 1, length)
        kind = TANH if activation == "tanh" else RELU, is_one_hot
        return NetworkArrays(np.array(sizes), *kind, self.parameters, values, gradients)
