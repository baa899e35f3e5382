"""Verifies that an environment follows its `P` table, by playing it.

Only `reset` and `step` are called, so this finds overridden methods, patched instances, a stale
`P` and hidden state alike.
"""

import io
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from math import isclose
from typing import NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np

from playground.games.imported.factory import Env
from playground.games.imported.info import Info, InfoRecorder, add_action_mask, has_mask_method
from playground.games.imported.tabular import PTable, exceeds_sampling_error
from playground.text import quote_value, to_single_line

MIN_STEP_COUNT = 10_000
MAX_STEP_COUNT = 200_000
LONG_EPISODE_COUNT = 3  # which avoid termination, to expose step counters
MAX_TRY_COUNT = 20  # of one state and action, while one of its outcomes has not occurred


class MismatchError(Exception):
    """How the environment differs from `P`. The message follows "because"."""


class _Outcome(NamedTuple):
    slot: int
    probability: float
    next_state: int
    reward: float
    terminated: bool


def is_toy_text_method(env: Env, name: str) -> bool:
    """Whether the method is Gymnasium's original, which samples `P` or `initial_state_distrib`."""
    method = getattr(env, name)
    module = getattr(method, "__globals__", {}).get("__name__", "")
    return getattr(method, "__self__", None) is env and module.startswith("gymnasium.envs.toy_text")


def implements_method(env: Env, name: str) -> bool:
    return getattr(getattr(env, name), "__func__", None) is not getattr(gym.Env, name)


@contextmanager
def isolate_side_effects() -> Iterator[None]:
    """Discard an environment's prints, and seed the global generators until the block ends."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


class Verifier:
    """Steers towards the outcomes that have not occurred yet, and compares each step with `P`."""

    def __init__(
        self, env: Env, table: PTable, horizon: int, options: Mapping[str, object] | None = None
    ) -> None:
        self.env, self.table, self.horizon = env, table, horizon
        self.infos = InfoRecorder()
        self.step_count = 0
        self.truncation_step: int | None = None  # at which the environment always truncates
        self._reset_arguments = {"options": dict(options)} if options else {}
        self._has_mask_method = has_mask_method(env)
        self._longest_episode = 0  # that was neither terminated nor truncated
        self._rng = random.Random(0)
        self._counts = np.zeros(table.probability.shape, np.int64)
        self._outcomes: dict[int, dict[int, list[_Outcome]]] = {}
        self._pending: dict[int, list[int]] = {}  # by state: the actions that need more tries
        self._pending_count = int((table.counts[table.reachable_mask] > 0).sum())
        self._distances: dict[int, float] = {}  # to a pending action, learned as in real-time A*

    @property
    def untried_count(self) -> int:
        """The number of reachable pairs of a state and an action that were never played."""
        untried = (self.table.counts > 0) & ~self._counts.any(axis=2)
        return int(untried[self.table.reachable_mask].sum())

    def verify_all(self) -> None:
        """Raise `MismatchError` unless the outcomes and their frequencies are those of `P`."""
        risks = self._compute_termination_risks()
        for _ in range(LONG_EPISODE_COUNT):
            self._play_episode(risks)
        budget = min(2 * MIN_STEP_COUNT + 100 * self._pending_count, MAX_STEP_COUNT)
        self.verify_outcomes(budget)
        while self.step_count < MIN_STEP_COUNT:
            self._play_episode()
        self._verify_frequencies()

    def verify_outcomes(self, step_budget: int) -> None:
        """Raise `MismatchError` if an outcome that is not in `P` occurs in `step_budget` steps."""
        while self._pending_count > 0 and self.step_count < step_budget:
            self._play_episode()

    def _play_episode(self, risks: np.ndarray | None = None) -> None:
        try:
            seed = self._rng.getrandbits(32)
            observation, info = self.env.reset(seed=seed, **self._reset_arguments)
            start = state = int(observation)
            self.infos.record_reset(state, self._complete_info(info))
            for step_number in range(1, self.horizon + 1):
                self.step_count += 1
                if not self._get_outcomes(state):
                    return
                action = self._select_action(state, start, risks)
                observation, reward, terminated, truncated, info = self.env.step(action)
                state = self._count_outcome(state, action, observation, reward, bool(terminated))
                self.infos.record_step(state, bool(terminated), self._complete_info(info))
                if terminated:
                    return
                self._verify_truncation(step_number, bool(truncated))
                if truncated:
                    return
        except MismatchError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {to_single_line(str(error))[:200]}"
            raise MismatchError(f"playing it to verify its P table raised {cause}") from error

    def _complete_info(self, info: Info) -> Info:
        return add_action_mask(self.env, info) if self._has_mask_method else info

    def _select_action(self, state: int, start: int, risks: np.ndarray | None) -> int:
        outcomes, distances = self._outcomes[state], self._distances
        if risks is not None:
            return self._rng.choice(np.flatnonzero(risks[state] <= risks[state].min()).tolist())
        if self._pending[state] or self._pending_count <= 0:
            return self._rng.choice(self._pending[state] or list(outcomes))
        costs = {
            action: sum(
                probability * distances.get(start if terminated else next_state, 0)
                for _, probability, next_state, _, terminated in action_outcomes
            )
            for action, action_outcomes in outcomes.items()
        }
        min_cost = min(costs.values())
        distances[state] = min_cost + 1
        return self._rng.choice([action for action, cost in costs.items() if cost == min_cost])

    def _get_outcomes(self, state: int) -> dict[int, list[_Outcome]]:
        """Return the outcomes of each legal action."""
        if state not in self._outcomes:
            table = self.table
            columns = table.probability, table.next_state, table.reward, table.terminated
            outcomes = self._outcomes[state] = {}
            for action, slot in np.argwhere(table.probability[state] > 0).tolist():
                values = (column.item(state, action, slot) for column in columns)
                outcomes.setdefault(action, []).append(_Outcome._make((slot, *values)))
            self._pending[state] = list(self._outcomes[state])
        return self._outcomes[state]

    def _count_outcome(
        self, state: int, action: int, next_state: int, reward: SupportsFloat, terminated: bool
    ) -> int:
        outcomes = self._outcomes[state][action]
        matches = [
            outcome
            for outcome in outcomes
            if (outcome.next_state, outcome.terminated) == (next_state, terminated)
            and isclose(outcome.reward, reward, rel_tol=1e-6)
        ]
        if not matches:
            raise MismatchError(
                f"step({action}) in state {state} returned next state"
                f" {quote_value(int(next_state))}, reward {float(reward):g} and"
                f" terminated={terminated}, which is not in P[{state}][{action}]"
            )
        # P may list one outcome several times. Each entry then gets its proportion of the counts.
        match = matches[0]
        if len(matches) > 1:
            (match,) = self._rng.choices(matches, [outcome.probability for outcome in matches])
        counts = self._counts[state, action]
        counts[match.slot] += 1
        if action in self._pending[state] and (
            counts.sum() >= MAX_TRY_COUNT or np.count_nonzero(counts) == len(outcomes)
        ):
            self._pending[state].remove(action)
            self._pending_count -= bool(self.table.reachable_mask[state])
        return match.next_state

    def _verify_truncation(self, step_number: int, truncated: bool) -> None:
        """Truncation at a fixed step is a step limit. Any other is a rule that `P` lacks."""
        if truncated:
            self.truncation_step = min(self.truncation_step or step_number, step_number)
        self._longest_episode = max(self._longest_episode, step_number - truncated)
        if self.truncation_step is not None and self._longest_episode >= self.truncation_step:
            raise MismatchError("it truncates episodes by a rule that is not in its P table")

    def _verify_frequencies(self) -> None:
        """Outcomes are also pooled, so that a small error that all states share is detected."""
        tried = self._counts.any(axis=2)
        counts, probabilities = self._counts[tried], self.table.probability[tried]
        expected = counts.sum(axis=1, keepdims=True) * probabilities
        width = counts.shape[1]
        for groups in (
            np.arange(counts.size),
            np.nonzero(tried)[1][:, None] * width + np.arange(width),
            np.unique(probabilities, return_inverse=True)[1],
        ):
            deviation, variance = (
                np.bincount(groups.ravel(), values.ravel())
                for values in (counts - expected, expected * (1 - probabilities))
            )
            if exceeds_sampling_error(deviation, variance):
                raise MismatchError("its step() does not follow the probabilities in its P table")

    def _compute_termination_risks(self) -> np.ndarray:
        """Return, by state and action, the least probability of terminating within 20 steps."""
        table = self.table
        state_risks = np.zeros(len(table.counts))
        for _ in range(20):
            outcome_risks = np.where(table.terminated, 1, state_risks[table.next_state])
            risks = np.where(table.counts > 0, (table.probability * outcome_risks).sum(axis=2), 2)
            state_risks = risks.min(axis=1).clip(max=1)
        return risks
