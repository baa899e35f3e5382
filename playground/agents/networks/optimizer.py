"""Adam (Kingma and Ba, 2015): gradient descent with momentum and a step size for each parameter."""

import math

import numpy as np

from playground.agents.networks.activations import ONE, ZERO
from playground.agents.networks.backpropagation import NetworkArrays
from playground.agents.networks.features import Float32s
from playground.agents.networks.trainable import TrainableNetwork, compile_kernel
from playground.mdp.arrays import Ints
from playground.mdp.jit import jitable

MEAN_DECAY, SQUARE_DECAY = np.float32(0.9), np.float32(0.999)  # beta 1 and beta 2
EPSILON = 1e-5
# Smaller moments become 0. They would decay into subnormal numbers, which are very slow.
MIN_MOMENT = np.float32(1e-30)


class Adam:
    """A one-hot input's weights and moments change only when it is in the batch."""

    def __init__(self, network: TrainableNetwork, max_gradient_norm: float = math.inf) -> None:
        self.network, self.max_gradient_norm = network, float(max_gradient_norm)
        self.step_count = 0
        self._moments = np.zeros((2, len(network.parameters)), np.float32)
        self._take_step = compile_kernel(take_adam_step)

    def apply_gradients(self, step_size: float) -> float:
        """Take one step, reset the gradients to 0, and return their norm before clipping.

        If the norm is not finite, no parameter changes.
        """
        network = self.network
        self.step_count += 1
        return self._take_step(
            network.arrays,
            network.rows.indices_by_row,
            network.row_count,
            network.gradients,
            self._moments,
            self.step_count,
            step_size,
            self.max_gradient_norm,
        )


def take_adam_step(
    network: NetworkArrays,
    indices: Ints,
    row_count: int,
    gradients: Float32s,
    moments: Float32s,
    step_count: int,
    step_size: float,
    max_norm: float,
) -> float:
    part_count, squared_norm = row_count + 1 if network.is_one_hot else 1, ZERO
    for part in range(part_count):
        for index in get_gradient_range(network, indices, part):
            squared_norm += gradients[index] * gradients[index]
    norm = math.sqrt(squared_norm)
    if not math.isfinite(norm):
        return norm
    clip_factor = np.float32(max_norm / norm if norm > max_norm else 1.0)
    parameters, means, squares = network.parameters, moments[0], moments[1]
    # The moments start at 0, so their early values are too small by these factors.
    mean_bias = 1 - np.float64(MEAN_DECAY) ** step_count
    root_bias = math.sqrt(1 - np.float64(SQUARE_DECAY) ** step_count)
    corrected_step_size = np.float32(step_size * root_bias / mean_bias)
    epsilon = np.float32(EPSILON * root_bias)
    for part in range(part_count):
        for index in get_gradient_range(network, indices, part):
            gradient = clip_factor * gradients[index]
            mean = MEAN_DECAY * means[index] + (ONE - MEAN_DECAY) * gradient
            square = SQUARE_DECAY * squares[index] + (ONE - SQUARE_DECAY) * gradient * gradient
            parameters[index] -= corrected_step_size * mean / (np.sqrt(square) + epsilon)
            means[index] = mean if abs(mean) > MIN_MOMENT else ZERO
            squares[index] = square if square > MIN_MOMENT else ZERO
            gradients[index] = ZERO
    return norm


@jitable
def get_gradient_range(network: NetworkArrays, indices: Ints, part: int) -> range:
    """Part 0 is the parameters that every batch affects. Each later one is a one-hot input's row.

    `indices` are the batch's one-hot inputs. An update's cost does not grow with the state count.
    """
    width = network.sizes[1]
    if part:
        begin, end = indices[part - 1] * width, (indices[part - 1] + 1) * width
    else:
        begin, end = network.is_one_hot * network.sizes[0] * width, len(network.parameters)
    return range(np.uint64(begin), np.uint64(end))
