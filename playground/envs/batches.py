"""The rules of a world, applied to an array of states."""

import numpy as np
from numpy.random import Generator

from playground.envs.stepping import Info, Mask
from playground.envs.transitions import TransitionTable
from playground.games.imported.tabular import TabularWorld
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import compile_loop
from playground.mdp.model import Model
from playground.mdp.sampling import compute_start_thresholds, sample_normal, select_outcome
from playground.mdp.world import Batch, World

COMPILE_STEP_COUNT = 100_000  # the loop is compiled once this many steps have been made
_NO_NOISE = np.zeros(0)
_RESULT_DTYPES = tuple(map(np.dtype, (np.int64, float, bool, np.int64, bool, np.int64, float)))


class SeparateRngs:
    """One generator for each environment. An idle environment draws nothing."""

    def __init__(self, generators: list[Generator], idle_mask: Bools) -> None:
        self._pairs = list(zip(generators, idle_mask.tolist(), strict=True))

    def random(self, count: int) -> Floats:
        return np.array([0.0 if is_idle else rng.random() for rng, is_idle in self._pairs])

    def sample_noise(self, stds: list[float]) -> Floats:
        """Draw as a single environment does: one uniform number, only for a noisy reward."""
        return np.array(
            [
                sample_normal(rng.random, 0.0, 1.0) if std and not is_idle else 0.0
                for (rng, is_idle), std in zip(self._pairs, stds, strict=True)
            ]
        )


type Rng = Generator | SeparateRngs


def step_batch(
    states: Ints,
    actions: Ints,
    uniforms: Floats,
    noise: Floats,
    action_count: int,
    table: tuple[np.ndarray, ...],
    results: tuple[np.ndarray, ...],
) -> None:
    """Fill `results` from a `TransitionTable`. Unsigned indices spare Numba a sign check."""
    first, last, played, legal, threshold, prob, next_state, reward, ending, event, std = table
    next_states, rewards, terminated, moves, illegal, events, probabilities = results
    for env in range(len(states)):
        pair = np.uint64(states[env] * action_count + actions[env])
        outcome = select_outcome(threshold, first[pair], last[pair], uniforms[env])
        next_states[env], rewards[env] = next_state[outcome], reward[outcome]
        terminated[env], events[env] = ending[outcome] != 0, event[outcome]
        moves[env], illegal[env] = played[pair], not legal[pair]
        probabilities[env] = prob[outcome]
        if len(noise):
            rewards[env] += std[outcome] * noise[env]


class ModelBatch:
    """Steps the episodes of a world that has a model."""

    def __init__(self, world: World[int], model: Model) -> None:
        # Numba dispatches on a plain tuple faster than on a named one.
        self._table = tuple(TransitionTable.from_model(world, model))
        self._is_noisy = model.reward_sd is not None
        self._action_count, self._event_name = model.action_count, world.event_name
        self._start_states, self._start_thresholds = compute_start_thresholds(model)
        indices = world.observation_indices
        self._observations = None if isinstance(indices, slice) else indices.astype(np.int64)
        self._get_array = None if world.observation_bounds is None else world.get_observation
        self._masks, self._are_all_legal = model.legal.view(np.int8), bool(model.legal.all())
        if isinstance(world, TabularWorld) and "action_mask" in world.info_keys:
            masks = [world.get_info(s).get("action_mask", m) for s, m in enumerate(self._masks)]
            self._masks, self._are_all_legal = np.array(masks), False
        self._step_count = 0

    def reset(self, count: int, rng: Generator) -> Ints:
        if len(self._start_states) == 1:
            return self._start_states.repeat(count)
        return self._start_states[self._start_thresholds.searchsorted(rng.random(count), "right")]

    def step(self, states: Ints, actions: Ints, rng: Rng) -> tuple[Ints, Floats, Bools, Info]:
        count = len(states)
        self._step_count += count
        results = tuple([np.empty(count, dtype) for dtype in _RESULT_DTYPES])
        uniforms = rng.random(count)
        noise = self._sample_noise(states, actions, uniforms, rng) if self._is_noisy else _NO_NOISE
        step = compile_loop(step_batch, when=self._step_count > COMPILE_STEP_COUNT)
        step(states, actions, uniforms, noise, self._action_count, self._table, results)
        next_states, rewards, terminated, moves, illegal, events, probabilities = results
        info = {"move": moves, "illegal_action": illegal, "prob": probabilities}
        if self._event_name:
            info[self._event_name] = events
        return next_states, rewards, terminated, info

    def _sample_noise(self, states: Ints, actions: Ints, uniforms: Floats, rng: Rng) -> Floats:
        if not isinstance(rng, SeparateRngs):
            return rng.standard_normal(len(states))
        table = TransitionTable._make(self._table)
        pairs = states * self._action_count + actions
        outcomes = [
            select_outcome(table.threshold, table.first[pair], table.last[pair], uniform)
            for pair, uniform in zip(pairs, uniforms, strict=True)
        ]
        return rng.sample_noise(table.reward_std[outcomes].tolist())

    def observe(self, states: Ints) -> np.ndarray:
        if self._get_array is not None:
            return np.array(list(map(self._get_array, states.tolist())))
        return states.copy() if self._observations is None else self._observations.take(states)

    def get_masks(self, states: Ints) -> Mask:
        if self._are_all_legal:
            return _build_full_masks(len(states), self._action_count)
        return self._masks.take(states, axis=0)

    def list_states(self, states: Ints) -> list[object]:
        return list(states.tolist())


class RulesBatch:
    """Steps the episodes of a world that has vectorised rules. Every action is legal there."""

    def __init__(self, batch: Batch, action_count: int) -> None:
        self._batch, self._action_count = batch, action_count
        self.reset, self.observe = batch.reset, batch.observe

    def step(self, states: Floats, actions: Ints, rng: Rng) -> tuple[Floats, Floats, Bools, Info]:
        info = {"move": actions.copy(), "illegal_action": np.zeros(len(actions), bool)}
        return *self._batch.step(states, actions), info

    def get_masks(self, states: Floats) -> Mask:
        return _build_full_masks(len(states), self._action_count)

    def list_states(self, states: Floats) -> list[object]:
        return [tuple(row) for row in states.tolist()]


def _build_full_masks(count: int, action_count: int) -> Mask:
    masks = np.empty((count, action_count), np.int8)
    masks.fill(1)
    return masks
