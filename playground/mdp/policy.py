"""A policy maps each state to a probability distribution over actions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.model import Ending, Outcome
from playground.mdp.sampling import UniformSource
from playground.mdp.world import World


class Step[S = Any](NamedTuple):
    """One transition of an episode: a state, an action, and the fields of its `Outcome`."""

    state: S
    action: int
    reward: float
    next_state: S
    ending: Ending = Ending.NONE
    event: int = 0
    probability: float | None = None

    @classmethod
    def from_outcome(cls, state: S, action: int, outcome: Outcome[S]) -> Step[S]:
        next_state, reward, ending, event, probability = outcome
        # This skips the generated constructor, which would take longer than sampling the step.
        return tuple.__new__(cls, (state, action, reward, next_state, ending, event, probability))


class ValueEstimates(NamedTuple):
    """What an agent estimates for a batch of non-terminal states. None is what it lacks."""

    values: Floats | None  # V[state]
    action_values: Floats | None  # Q[state, action], with -inf for illegal actions
    probabilities: Floats  # pi[state, action], without exploration


class Pending(Exception):
    """A result is not ready: a person has not pressed a key, or code is still running.

    Nothing has changed, so the same call can be retried.
    """

    state: Any = None  # the intermediate state to display, if a world raised this within a step


class Policy[S = Any](ABC):
    """Selects actions in one world."""

    name = "policy"
    notes: tuple[str, ...] = ()  # for the user: how its file was interpreted

    @abstractmethod
    def get_probabilities(self, state: S) -> Sequence[float]:
        """Return pi(. | state), with 0 for illegal actions, or raise `Pending`."""

    def build_table(self) -> Floats | None:
        """Return pi[state, action] over the model, or None if the policy can only be simulated."""
        return None

    def build_action_values(self) -> Floats | None:
        """Return its own estimates of Q[state, action] over the model, if it has any."""
        return None

    def estimate_values(self, states: Sequence[S]) -> ValueEstimates | None:
        """Return its own estimates for `states`, if it is a function approximator."""
        return None

    def start_episode(self, seed: int) -> None:  # noqa: B027
        """Reset any memory. A policy that has a separate generator seeds it with `seed`."""

    def observe_step(self, step: Step[S]) -> None:  # noqa: B027
        """Update any memory after a step."""

    @property
    def observes_steps(self) -> bool:
        """Whether `observe_step` has any effect. If not, an episode does not call it."""
        return type(self).observe_step is not Policy.observe_step


class RandomPolicy[S = Any](Policy[S]):
    """Uniform over the legal actions."""

    name = "random"

    def __init__(self, world: World[S]) -> None:
        self.world = world

    def get_probabilities(self, state: S) -> Sequence[float]:
        return _get_uniform_distribution(tuple(self.world.get_action_mask(state)))

    def build_table(self) -> Floats | None:
        model = self.world.model
        return None if model is None else build_uniform_probabilities(model.legal)


class DeterministicPolicy(Policy[int]):
    """One action for each state of a model, as the solver returns."""

    def __init__(self, actions: Ints, action_count: int, name: str = "optimal") -> None:
        self.actions, self.action_count, self.name = actions, action_count, name

    def get_probabilities(self, state: int) -> Sequence[float]:
        return build_one_hot(int(self.actions[state]), self.action_count)

    def build_table(self) -> Floats:
        return np.eye(self.action_count)[self.actions]


class HorizonPolicy(Policy[int]):
    """A non-stationary policy: `schedule[steps_left - 1, state]`, or its last row if shorter."""

    def __init__(self, schedule: Ints, action_count: int, max_steps: int, name: str) -> None:
        self.schedule, self.action_count, self.name = schedule, action_count, name
        self.steps_left = self.max_steps = max_steps

    def with_steps_left(self, steps_left: int) -> DeterministicPolicy:
        row = min(max(steps_left, 1), len(self.schedule)) - 1
        return DeterministicPolicy(self.schedule[row], self.action_count, self.name)

    def get_probabilities(self, state: int) -> Sequence[float]:
        return self.with_steps_left(self.steps_left).get_probabilities(state)

    def start_episode(self, seed: int) -> None:
        self.steps_left = self.max_steps

    def observe_step(self, step: Step[int]) -> None:
        self.steps_left -= 1


class HumanPolicy[S = Any](Policy[S]):
    """A person at the keyboard. Each key press sets `pending_action`, which one step consumes."""

    name = "you"

    def __init__(self, world: World[S]) -> None:
        self.action_count = len(world.actions)
        self.pending_action: int | None = None

    def get_probabilities(self, state: S) -> Sequence[float]:
        if self.pending_action is None:
            raise Pending
        action, self.pending_action = self.pending_action, None
        return build_one_hot(action, self.action_count)


@lru_cache(1024)
def _get_uniform_distribution(action_mask: tuple[bool, ...]) -> tuple[float, ...]:
    probability = 1 / sum(action_mask)
    return tuple(probability * is_legal for is_legal in action_mask)


def build_one_hot(action: int, action_count: int) -> list[float]:
    probabilities = [0.0] * action_count
    probabilities[action] = 1.0
    return probabilities


def build_uniform_probabilities(mask: Bools) -> Floats:
    """Return, for each row of `mask`, the uniform distribution over its true entries."""
    return mask / mask.sum(axis=-1, keepdims=True)


def get_greedy_mask(q: Floats, legal: Bools | bool = True) -> Bools:
    """Return the legal actions with the maximum value in each row, ties included."""
    max_values = np.max(q, axis=-1, keepdims=True, where=legal, initial=-np.inf)
    return (q == max_values) & legal


def sample_action(probabilities: Sequence[float], rng: UniformSource) -> int:
    """Consume exactly one random number, so that later steps get the same ones under any policy."""
    remainder = rng()
    if 1.0 in probabilities:  # a deterministic policy needs no loop
        return probabilities.index(1.0)
    for action, probability in enumerate(probabilities):
        remainder -= probability
        if remainder < 0:
            return action
    return probabilities.index(max(probabilities))  # the sum was a rounding error short of 1
