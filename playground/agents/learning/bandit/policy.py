"""A bandit algorithm as a policy, to watch or to evaluate."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from playground.agents.learning.bandit import loop
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.policies.parametric import ParametricPolicy
from playground.formats.parameter_file import AgentParameters
from playground.games.level import Level
from playground.mdp.jit import to_memoryviews
from playground.mdp.policy import Step, build_one_hot


class BanditAlgorithm(Protocol):
    level: Level
    select_arm: loop.SelectArm
    update_arm: loop.UpdateArm
    uses_normals: bool
    schedules: loop.Schedules

    def get_options(self) -> object: ...


class BanditPolicy(ParametricPolicy):
    """It selects each arm once, from its own generator, so that asking again changes nothing."""

    def __init__(self, learner: BanditAlgorithm, agent: AgentParameters, name: str) -> None:
        self.world, self.agent, self.name = learner.level.world, agent, name
        self._learner, self._options = learner, learner.get_options()
        self._arm_count = len(learner.level.actions)
        self._arms: loop.Arms = to_memoryviews(loop.Arms.from_arm_count(self._arm_count))
        self._schedules: loop.Schedules = to_memoryviews(learner.schedules)
        self.start_episode(0)

    def start_episode(self, seed: int) -> None:
        self._rng, self._step_index = np.random.default_rng(seed), 0
        loop.reset_arms(self._arms, self._schedules.initial_estimate)
        self._select_arm()

    def get_probabilities(self, state: object) -> Sequence[float]:
        return build_one_hot(self._selected_arm, self._arm_count)

    def observe_step(self, step: Step) -> None:
        counts = self._arms.counts
        counts[0, step.action] += 1
        params = self._get_hyperparameters(counts[0, step.action])
        self._learner.update_arm(self._arms, params, self._options, step.action, step.reward)
        self._step_index += 1
        self._select_arm()

    def _get_hyperparameters(self, pull_count: int) -> Hyperparameters:
        """An evaluation may continue past the step limit, where the schedules end."""
        step = min(self._step_index, len(self._schedules.alphas) - 1)
        return loop.get_hyperparameters(self._schedules, step, pull_count)

    def _select_arm(self) -> None:
        normals = self._rng.standard_normal(self._arm_count if self._learner.uses_normals else 0)
        params = self._get_hyperparameters(1)
        draw = loop.Draw(self._step_index + 1, self._rng.random(), to_memoryviews(normals))
        self._selected_arm = self._learner.select_arm(self._arms, params, self._options, draw)
