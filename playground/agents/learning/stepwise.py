"""A learner that is called from Python at each step, and the trainer that runs it."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from playground.agents.learning.episode_sums import (
    EPISODE_COUNT,
    LENGTH,
    NEW_EPISODE,
    EpisodicTrainer,
    add_episode,
    add_step,
)
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.learner import Learner
from playground.agents.learning.trainer import (
    INTERPRETED_SLICE,
    UINT32_SCALE,
    create_world_rng,
)
from playground.mdp.model import Outcome
from playground.mdp.policy import Step
from playground.mdp.sampling import UniformSource


class Transition(NamedTuple):
    state: Hashable
    action: int
    reward: float
    next_state: Hashable
    terminated: bool  # `next_state` is terminal, so its value is 0
    truncated: bool  # the episode stops at a limit, so the target still bootstraps


class StepwiseLearner(Learner):
    """A learner that `PythonTrainer` calls twice a step.

    Like a `Policy`, it is given states, and must read them only through `world.get_observation`,
    `get_action_mask` and `get_info`.
    """

    @abstractmethod
    def select_action(self, state: Hashable, rng: UniformSource) -> int:
        """Return the behaviour policy's action. `rng` follows the run's seed."""

    @abstractmethod
    def learn_transition(self, transition: Transition) -> None: ...

    def explain_update(self) -> UpdateRecord:
        """Describe the latest call of `learn_transition`."""
        return UpdateRecord()


class PythonTrainer(EpisodicTrainer):
    def __init__(self, learner: StepwiseLearner) -> None:
        self._learner, self._world = learner, learner.world
        self._world_rng = create_world_rng(learner.settings.seed or 0)
        self._action_rng = _iterate_uniform_samples(learner.settings.seed or 0).__next__
        observation_count = self._world.observation_count if self._world.is_tabular else 0
        self.visit_counts = np.zeros(observation_count, np.int64)
        self._latest_step: tuple[Hashable, int, Outcome[Hashable]] | None = None
        self._state: Hashable = None

    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        learner, world, world_rng = self._learner, self._world, self._world_rng
        step_count = min(max_step_count, INTERPRETED_SLICE)
        progress = self.build_progress(learner.level, step_count, last_episode)
        sums, totals, log, gamma, max_steps, _ = progress
        visit_counts = self.visit_counts.data  # faster to index than the array
        try:
            for _ in range(step_count):
                if sums[LENGTH] == 0:
                    self._state = world.reset(world_rng)
                state = self._state
                action = learner.select_action(state, self._action_rng)
                next_state, reward, ending, _, _ = outcome = world.step(state, action, world_rng)
                truncated = not ending and (
                    world.is_truncated(next_state) or sums[LENGTH] + 1 == max_steps
                )
                fields = state, action, reward, next_state, bool(ending), truncated
                learner.learn_transition(tuple.__new__(Transition, fields))  # skips a slow __new__

                self._latest_step, self._state = (state, action, outcome), next_state
                self.step_count += 1
                if visit_counts:
                    visit_counts[world.get_observation_index(state)] += 1
                sums = add_step(sums, reward, gamma)
                if ending or truncated:
                    totals, sums = add_episode(totals, sums, ending, log), NEW_EPISODE
                    if totals[EPISODE_COUNT] == last_episode:
                        break
        finally:
            self.store_progress(sums, totals)

    def run_explained_step(self) -> UpdateRecord:
        self.run_steps(1, self.totals.episode_count + 1)
        return self._learner.explain_update()

    def get_latest_step(self) -> Step | None:
        return self._latest_step and Step.from_outcome(*self._latest_step)

    def update_opponent(self) -> None:
        self._learner.update_world_opponent()


def _iterate_uniform_samples(seed: int) -> Iterator[float]:
    [stream] = map(np.random.SFC64, np.random.SeedSequence([seed, 0]).spawn(1))
    while True:
        yield from (stream.random_raw(INTERPRETED_SLICE).view(np.uint32) * UINT32_SCALE).tolist()
