"""An environment with a `P` table, as a model.

In `P`, `terminated` belongs to a transition, and in a model to a state. So a state that is only
entered on termination becomes terminal. One that episodes also pass through stays as it is, and
gets a terminal copy, numbered after the environment's states.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from playground import limits
from playground.errors import InputError
from playground.games.imported.factory import Env, wrap_env_errors
from playground.games.imported.info import StateInfos, copy_value
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.model import Ending, Model
from playground.mdp.sampling import UniformSource
from playground.mdp.world import ModelWorld
from playground.text import quote_value

TOLERANCE = 1e-4  # of a sum of probabilities, so that 0.333333 is a third
START_SAMPLE_COUNT = 2000
LOG_FALSE_ALARM_ODDS = 20  # a frequency test rejects a true probability once in e^20 / 2 times

type EndingClassifier = Callable[[float, int], Ending]
"""Maps the reward and the next state of a terminating transition to its ending."""


class PTable:
    """`P` and the start distribution, validated, in arrays by [state, action, outcome]."""

    def __init__(self, env: Env, state_count: int, action_count: int, samples_starts: bool) -> None:
        """With `samples_starts`, `initial_state_distrib` is compared with `reset()`."""
        fix_hint = "Use a smaller environment."
        limits.require_within(state_count, limits.STATES, "states", fix_hint)
        table = env.P  # type: ignore[attr-defined]
        pairs = product(range(state_count), range(action_count))
        entry_lists = [_list_entries(table, state, action) for state, action in pairs]
        self.counts: Ints = np.reshape(list(map(len, entry_lists)), (state_count, action_count))
        width = max(int(self.counts.max()), 1)
        limits.require_within(len(entry_lists) * width, limits.OUTCOMES, "outcomes", fix_hint)
        self.slots = np.arange(width)
        padded = np.zeros((4, state_count, action_count, width))
        outcomes = _to_outcome_array(entry_lists, action_count)
        padded[:, self.slots < self.counts[..., None]] = outcomes.T
        self.probability, next_state, self.reward, terminated = padded
        self.terminated: Bools = terminated != 0
        is_valid_state = np.isin(next_state, np.arange(state_count))
        for invalid_mask, problem in (
            (~(self.probability >= 0), "has a probability that is negative or NaN"),
            (~is_valid_state, f"leads outside states 0 to {state_count - 1}"),
            (~(abs(self.reward) <= limits.REWARD), "has a reward that is NaN or past 1e12"),
        ):
            if invalid_mask.any():
                raise _build_table_error(np.argwhere(invalid_mask)[0], f"{problem}.")
        self.next_state: Ints = next_state.astype(np.int32)
        sums = self.probability.sum(axis=2)
        if len(invalid_pairs := np.argwhere((self.counts > 0) & (abs(sums - 1) > TOLERANCE))):
            problem = f"has probabilities that sum to {sums[tuple(invalid_pairs[0])]:.6g}, not 1."
            raise _build_table_error(invalid_pairs[0], problem)
        self.probability /= np.where(self.counts > 0, sums, 1)[..., None]
        self.start, self.start_is_sampled = _read_starts(env, state_count, samples_starts)

    @cached_property
    def reachable_mask(self) -> Bools:
        """The non-terminal states that an episode can reach."""
        continues = (self.probability > 0) & ~self.terminated
        reachable_mask: Bools = self.start > 0
        frontier: Ints = np.flatnonzero(reachable_mask)
        while len(frontier):
            reached = np.unique(self.next_state[frontier][continues[frontier]])
            frontier = reached[~reachable_mask[reached]]
            reachable_mask[frontier] = True
        return reachable_mask


class TabularWorld(ModelWorld):
    forwards_info = True
    # Returns the start for a seed and reset's options. None if the environment ignores options.
    sample_start: Callable[[int, Mapping[str, object]], int] | None = None

    def __init__(
        self,
        table: PTable,
        actions: tuple[str, ...],
        classify_ending: EndingClassifier,
        events: Ints | None,
    ) -> None:
        self.actions, self.event_name = actions, None if events is None else "move"
        self.infos: StateInfos = {}
        self._observation_count = state_count = len(table.counts)
        if len(dead_ends := np.flatnonzero(table.reachable_mask & ~table.counts.any(axis=1))):
            raise InputError(
                f"P[{dead_ends[0]}] has no outcome for any action, but episodes continue there."
                " Mark the transitions that lead to it as terminated."
            )
        next_state = table.next_state.copy()
        endings = np.where(table.counts.any(axis=1), Ending.NONE, Ending.DRAW).tolist()
        observations = list(range(state_count))
        terminal_states: dict[tuple[int, Ending], int] = {}
        used_states = set(np.flatnonzero(table.reachable_mask).tolist())
        terminal_outcomes = np.argwhere(table.terminated & (table.probability > 0))
        # Reachable transitions come first, and so determine a state's ending.
        order = np.argsort(~table.reachable_mask[terminal_outcomes[:, 0]], kind="stable")
        for location in map(tuple, terminal_outcomes[order].tolist()):
            state = int(next_state[location])
            if state == location[0] and not table.reachable_mask[state] and endings[state]:
                continue  # an absorbing self-loop
            ending = classify_ending(float(table.reward[location]), state)
            if (state, ending) not in terminal_states:
                if state in used_states:
                    terminal_states[state, ending] = len(endings)
                    endings.append(ending)
                    observations.append(state)
                else:
                    terminal_states[state, ending], endings[state] = state, ending
                    used_states.add(state)
            next_state[location] = terminal_states[state, ending]
        self._observations = np.array(observations)

        def pad_states(array: np.ndarray) -> np.ndarray:
            return np.pad(array, [(0, len(endings) - state_count)] + [(0, 0)] * (array.ndim - 1))

        self._model = Model.from_padded(
            pad_states(table.probability),
            pad_states(next_state),
            pad_states(table.reward),
            event=None if events is None else pad_states(events),
            legal=pad_states(table.counts > 0),
            start=pad_states(table.start),
            ending=np.array(endings),
        )

    def compile(self) -> Model:
        return self._model

    @property
    def observation_count(self) -> int:
        return self._observation_count

    @property
    def observation_indices(self) -> Ints | slice:
        has_copies = len(self._observations) > self.observation_count
        return self._observations if has_copies else slice(None)

    def get_observation(self, state: int) -> int:
        return state if state < self._observation_count else int(self._observations[state])

    @property
    def info_keys(self) -> set[str]:
        return set().union(*self.infos.values())

    def get_info(self, state: int) -> dict[str, object]:
        key = self.get_observation(state), bool(self._model.ending[state])
        return copy_value(self.infos.get(key, {}))

    def reset_with_options(self, rng: UniformSource, options: Mapping[str, object]) -> int:
        if self.sample_start is None:
            return self.reset(rng)
        state = self.sample_start(int(rng() * 2**32), options)
        if not (0 <= state < self._observation_count and self._model.active_mask[state]):
            raise InputError(
                f"options={quote_value(options)} starts in state {state}, where the model has no"
                " actions. With use_p=False the environment itself is played."
            )
        return state


def exceeds_sampling_error(deviation: Floats, variance: Floats) -> bool:
    """Whether any count is improbably far from its expectation, by Bernstein's inequality."""
    bound = np.sqrt(2 * variance * LOG_FALSE_ALARM_ODDS) + 2 * LOG_FALSE_ALARM_ODDS / 3
    return bool((abs(deviation) > bound).any())


def _list_entries(table: Any, state: int, action: int) -> list[object]:
    """An action that is left out, or has no outcomes, is illegal."""
    try:
        return list(table[state][action])
    except LookupError:
        return []
    except TypeError:
        raise _build_table_error((state, action), "is not a list of outcomes.") from None


def _to_outcome_array(entry_lists: list[list[object]], action_count: int) -> Floats:
    """Return an array with one row of four numbers for each outcome."""

    def to_array(entries: list[object]) -> Floats:
        return np.array(entries, np.float64).reshape(len(entries), 4)

    try:
        return to_array([entry for entries in entry_lists for entry in entries])
    except TypeError, ValueError:
        for pair, entries in enumerate(entry_lists):
            try:
                to_array(entries)
            except TypeError, ValueError:
                fix_hint = "Each outcome must be (probability, next state, reward, terminated)."
                problem = f"is {quote_value(entries)}. {fix_hint}"
                raise _build_table_error(divmod(pair, action_count), problem) from None
        raise


def _build_table_error(location: tuple[int, int] | Ints, problem: str) -> InputError:
    state, action = location[:2]
    return InputError(f"P[{state}][{action}], for state {state} and action {action}, {problem}")


def _read_starts(env: Env, state_count: int, samples_starts: bool) -> tuple[Floats, bool]:
    """Return the probability of each start, and whether it was estimated from resets."""
    start = getattr(env, "initial_state_distrib", getattr(env, "isd", None))
    if start is not None:
        start = np.array(start, np.float64)
        is_distribution = (start >= 0).all() and abs(start.sum() - 1) <= TOLERANCE
        if start.shape != (state_count,) or not is_distribution:
            raise InputError(
                f"initial_state_distrib must be {state_count:,} probabilities that sum to 1."
            )
        start /= start.sum()
        if not samples_starts:
            return start, False
    with wrap_env_errors("reset()"):
        states = [int(env.reset(seed=seed)[0]) for seed in range(START_SAMPLE_COUNT)]
    if not all(0 <= state < state_count for state in states):
        raise InputError(f"reset() gave a state outside 0 to {state_count - 1}.")
    counts = np.bincount(states, minlength=state_count)
    if start is not None and start[states].all():
        expected = START_SAMPLE_COUNT * start
        # A reset that avoids some starts shows in their total, however rare each one is.
        unseen_mass = start[counts == 0].sum()
        expected_unseen_mass = (start * (1 - start) ** START_SAMPLE_COUNT).sum()
        is_biased = exceeds_sampling_error(counts - expected, expected * (1 - start))
        if unseen_mass < expected_unseen_mass + 0.1 and not is_biased:
            return start, False
    return counts / START_SAMPLE_COUNT, len(set(states)) > 1
