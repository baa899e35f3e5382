"""Alternates the acting loop with a neural learner's updates, in short slices on one thread."""

from functools import cache, partial
from importlib import import_module
from time import monotonic

import numpy as np
from threadpoolctl import ThreadpoolController

from playground.agents.learning.episode_sums import EPISODE_COUNT, EpisodicTrainer
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.neural.learner import NeuralLearner
from playground.agents.learning.neural.loop import build_loop, select_action, store_outcome
from playground.agents.learning.random_supply import RandomSupply
from playground.agents.learning.samplers import Observation, create_sampler
from playground.agents.learning.settings import MAX_STEP_COUNT
from playground.agents.learning.trainer import INTERPRETED_SLICE
from playground.mdp.jit import compile_on_first_call, to_memoryviews
from playground.mdp.policy import Step

SLICE_SECONDS = 0.02
MAX_CALL_STEP_COUNT = 64  # the clock is read between the calls of the loop

get_cached_loop = cache(build_loop)


class NeuralTrainer(EpisodicTrainer):
    def __init__(self, learner: NeuralLearner) -> None:
        self._learner, seed = learner, learner.settings.seed or 0
        self._sampler = sampler = create_sampler(learner.encoder, seed)
        self.visit_counts = sampler.visit_counts
        self._supply = RandomSupply([seed, 0], ["action", *sampler.random_fields], 0)
        network = learner.networks[learner.network_names[0]].single_arrays
        observation, transitions = Observation.allocate(learner.encoder), learner.buffer.transitions
        self._arrays = sampler.data, observation, learner.preferences, transitions, network
        self._latest_step: tuple[int, float, int] | None = None
        world_functions = sampler.sample_start, sampler.sample_step
        if sampler.can_compile:
            loop = get_cached_loop(*world_functions, select_action, store_outcome)
            self._loop = compile_on_first_call(loop, nogil=True)
        else:
            functions = compile_on_first_call(select_action), compile_on_first_call(store_outcome)
            self._loop = build_loop(*world_functions, *functions)

    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        # On matrices this small, BLAS threads only wait for each other.
        with _get_thread_pools().limit(limits=1), np.errstate(over="ignore", invalid="ignore"):
            self._run_slice(min(max_step_count, INTERPRETED_SLICE), last_episode)

    def run_explained_step(self) -> UpdateRecord:
        self.run_steps(1, MAX_STEP_COUNT)
        return self._learner.explain_update()

    def get_latest_step(self) -> Step | None:
        return self._latest_step and self._sampler.build_step(*self._latest_step)

    def update_opponent(self) -> None:
        self._learner.update_world_opponent()

    def _run_slice(self, max_step_count: int, last_episode: int) -> None:
        learner, supply, buffer = self._learner, self._supply, self._learner.buffer
        time, end = supply.reserve_steps(max_step_count)
        sums, totals, *constants, _ = self.build_progress(learner.level, end - time, last_episode)
        block = supply.block if self._sampler.can_compile else to_memoryviews(supply.block)
        run_loop = partial(self._loop, *self._arrays, learner.build_behaviour(), block)
        deadline = monotonic() + SLICE_SECONDS
        try:
            while True:
                begin, row = time, buffer.next_row
                step_count, until_episode_end = learner.plan_steps()
                step_count = min(
                    step_count, end - begin, buffer.capacity - row, MAX_CALL_STEP_COUNT
                )
                stop_episode = totals[EPISODE_COUNT] + 1 if until_episode_end else last_episode
                progress = sums, totals, *constants, stop_episode
                time, sums, totals, self._latest_step = run_loop(
                    begin, begin + step_count, progress, row, learner.max_reward
                )
                supply.used_count, self.step_count = time, self.step_count + time - begin
                learner.receive_steps(time - begin, totals[EPISODE_COUNT], self._latest_step[1])
                if time == end or totals[EPISODE_COUNT] == last_episode or monotonic() > deadline:
                    break
        finally:
            self.store_progress(sums, totals)


@cache
def _get_thread_pools() -> ThreadpoolController:
    """Only loaded libraries are found, and compiled code calls SciPy's BLAS, not NumPy's."""
    import_module("scipy.linalg.cython_blas")
    return ThreadpoolController().select(user_api="blas")
