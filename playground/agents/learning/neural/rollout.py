"""The returns and advantages of the steps that a policy has taken since its last update."""

from typing import NamedTuple

from playground.agents.networks.features import Float32s
from playground.mdp.arrays import Bools, Floats, Ints


class Batch(NamedTuple):
    """Each array is indexed by step."""

    features: Float32s
    action_masks: Bools
    actions: Ints
    returns: Floats  # the lambda-return, which is the critic's target
    advantages: Floats  # the return minus the critic's value

    def select_steps(self, indices: Ints) -> Batch:
        return Batch._make([array.take(indices, 0) for array in self])


def compute_lambda_returns(
    rewards: Floats,
    next_values: Floats,
    is_last: Bools,
    gamma: float,
    trace_decay: float,
    returns: Floats,
) -> None:
    """Fill `returns` (Sutton and Barto, equation 12.18 with constant rates).

    G(t) = R(t+1) + gamma * ((1 - lambda) * V(S(t+1)) + lambda * G(t+1)). With lambda 1 this is the
    Monte Carlo return, and with 0 the TD target. G - V is the generalised advantage estimate of
    Schulman et al. (2016). A step `is_last` if its episode or the rollout ends with it.
    """
    for step in range(len(rewards) - 1, -1, -1):
        future = next_values[step]
        if not is_last[step]:
            future += trace_decay * (returns[step + 1] - future)
        returns[step] = rewards[step] + gamma * future
