"""The observation, `info` and action mask of a step: from any world, or cached from its model."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from playground.mdp import sampling
from playground.mdp.model import Ending, Model, Outcome
from playground.mdp.sampling import Distribution, UniformSource
from playground.mdp.world import World

type Info = dict[str, Any]
type Mask = NDArray[np.int8]
type StepResult = tuple[int, Info, float, float, bool, Outcome[int]]
"""Next state minus state, `info`, reward, its std, terminated, and the outcome."""
type DistributionSlots = list[Distribution[StepResult] | None]
"""By action: the distribution of a state's results, or None if it has not been looked up."""

MAX_CACHED_STATE_COUNT = 2**14


class Stepper[S]:
    """Calls the world at every step."""

    def __init__(self, world: World[S]) -> None:
        self.world = world
        self._to_mask = lru_cache(1024)(lambda legal: np.array(legal, np.int8))

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return create_stepper, (self.world,)

    def observe_state(self, state: S) -> tuple[object, Info, Mask]:
        """Return the observation, the `info` and the action mask. The last two may be shared."""
        world, info = self.world, self.world.get_info(state)
        mask = np.array(info["action_mask"]) if "action_mask" in info else self._get_mask(state)
        return world.get_observation(state), info, mask

    def _get_mask(self, state: S) -> Mask:
        return self._to_mask(tuple(self.world.get_action_mask(state)))

    def step(self, state: S, action: int, rng: UniformSource) -> tuple[Outcome[S], Info]:
        played, forfeit = self.resolve_action(state, action)
        outcome = forfeit or self.world.step(state, played, rng)
        return outcome, self._build_step_info(outcome, played, bool(forfeit) or played != action)

    def resolve_action(self, state: S, action: int) -> tuple[int, Outcome[S] | None]:
        """An illegal action gets the world's forfeit, or else becomes the first legal action."""
        legal = self.world.get_action_mask(state)
        if legal[action]:
            return action, None
        forfeit = self.world.get_forfeit(state)
        return action if forfeit else legal.index(True), forfeit

    def _build_step_info(self, outcome: Outcome[S], played: int, is_illegal: bool) -> Info:
        """Return the keys of `info` that describe the transition, and not the next state."""
        _, _, ending, event, probability = outcome
        info: Info = {"move": played + self.world.first_action_number, "illegal_action": is_illegal}
        if self.world.event_name:
            info[self.world.event_name] = event
        if probability is not None:
            info["prob"] = probability
        if ending:
            info["result"] = ending.result
        return info


class ModelStepper(Stepper[int]):
    """Caches all that `LevelEnv.step` returns, by state and by the signature of a pair."""

    def __init__(self, world: World[int], model: Model) -> None:
        super().__init__(world)
        self.model, self.starts = model, sampling.OutcomeSampler(model).starts
        self.visited: dict[int, tuple[object, Info, Mask, DistributionSlots]] = {}
        self._no_slots: DistributionSlots = [None] * model.action_count  # never written
        self._distributions = sampling.SignatureCache(model, self._build_distribution)
        # Equal results share one object, so that they stay in the processor's cache.
        self._get_result = lru_cache(MAX_CACHED_STATE_COUNT)(self._build_result)
        self._full_mask = np.ones(model.action_count, np.int8) if model.legal.all() else None

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def visit_state(self, state: int) -> tuple[object, Info, Mask, DistributionSlots]:
        """Return the entry of an unvisited state, and add it to `visited` unless that is full."""
        observed = self.observe_state(state)
        if len(self.visited) >= MAX_CACHED_STATE_COUNT:
            return *observed, self._no_slots
        self.visited[state] = *observed, self._no_slots.copy()
        return self.visited[state]

    def _get_mask(self, state: int) -> Mask:
        return super()._get_mask(state) if self._full_mask is None else self._full_mask

    def fill_slot(
        self, slots: DistributionSlots, state: int, action: int
    ) -> Distribution[StepResult]:
        distribution = self._distributions.get_value(state * len(slots) + action)
        if slots is not self._no_slots:
            slots[action] = distribution
        return distribution

    def _build_distribution(self, pair: int) -> Distribution[StepResult]:
        state, action = divmod(pair, self.model.action_count)
        played, forfeit = self.resolve_action(state, action)
        if forfeit:
            probabilities, outcomes = [1.0], [(forfeit, 0.0)]
        else:
            probabilities, outcomes = sampling.get_pair_outcomes(self.model, pair - action + played)
        info_keys = () if self.world.forwards_info else tuple(self.world.get_info(state))
        shared = played, not self.model.legal[state, action], info_keys
        results = [
            self._get_result(Outcome(outcome.next_state - state, *outcome[1:]), std, *shared)
            for outcome, std in outcomes
        ]
        return sampling.build_distribution(probabilities, results)

    def _build_result(
        self, outcome: Outcome[int], std: float, played: int, is_illegal: bool, keys: Iterable[str]
    ) -> StepResult:
        # Assigning to keys that are already present is faster than adding them.
        info = dict.fromkeys([*keys, "action_mask"])
        info |= self._build_step_info(outcome, played, is_illegal)
        offset, reward, ending, _, _ = outcome
        return offset, info, float(reward), std, ending != Ending.NONE, outcome


def create_stepper(world: World) -> Stepper[Any]:
    # Cached arrays and lists would be shared between steps, and a caller may change them.
    if world.model is None or world.observation_bounds is not None or world.has_mutable_info:
        return Stepper(world)
    return ModelStepper(world, world.model)
