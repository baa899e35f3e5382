"""Drives the linear loop: supplies its random numbers, and runs it interpreted or compiled."""

import math

import numpy as np

from playground.agents.learning.episode_sums import LENGTH
from playground.agents.learning.explanation import (
    UpdateRecord,
    classify_choice,
    format_change,
    format_td_target,
)
from playground.agents.learning.learner import DivergenceError
from playground.agents.learning.linear.learner import LinearLearner
from playground.agents.learning.linear.loop import (
    Algorithm,
    LatestUpdate,
    Position,
    build_loop,
)
from playground.agents.learning.loop_trainer import EpisodicLoopTrainer, Loop
from playground.agents.learning.random_supply import RandomSupply
from playground.agents.learning.samplers import Observation, create_sampler
from playground.agents.learning.settings import MAX_STEP_COUNT
from playground.mdp.jit import compile_loop
from playground.mdp.policy import Step
from playground.text import format_count

PYTHON_SLICE = 500  # steps of a loop that is not compiled whole
COMPILED_SLICE = 20_000


class LinearTrainer(EpisodicLoopTrainer):
    def __init__(self, learner: LinearLearner) -> None:
        self._learner, self._algorithm, self._agent = (
            learner,
            learner.algorithm,
            learner.create_agent(),
        )
        seed, model = learner.settings.seed or 0, learner.model
        self._sampler = sampler = create_sampler(learner.encoder, seed)
        self.visit_counts = sampler.visit_counts
        self.supply = RandomSupply([seed, 0], ["action", "next_action", *sampler.random_fields], 0)
        self._observation = Observation.allocate(learner.encoder)
        max_weight = float(np.abs(model.weights).max())
        self._max_initial_value = max_weight * len(model.coder.allocate_features())
        self._position = Position()
        self._latest_update: LatestUpdate | None = None
        self.set_loop(self._build_loop(self._algorithm), can_compile=True)

    def compile_loop(self) -> None:
        if self._sampler.can_compile:
            super().compile_loop()
        elif self.compiled_loop is None:
            start_episode = compile_loop(self._algorithm.start_episode, _nrt=False)
            learn_step = compile_loop(self._algorithm.learn_step, _nrt=False)
            self.compiled_loop = self._build_loop(Algorithm(start_episode, learn_step))

    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        learner = self._learner
        is_compiled = self.compiled_loop is not None and self._sampler.can_compile
        max_step_count = min(max_step_count, COMPILED_SLICE if is_compiled else PYTHON_SLICE)
        arrays = self._sampler.data, self._agent, self._observation
        inputs = *arrays, learner.hyperparameters, self._max_initial_value
        position, update = self.advance_loop(
            learner.level, inputs, self._position, max_step_count, last_episode
        )
        self._position, self._latest_update = Position(*position), LatestUpdate(*update)
        learner.diagnostics["loss"] = self._latest_update.loss
        if self._latest_update.has_diverged:
            self._report_divergence(self._latest_update)

    def run_explained_step(self) -> UpdateRecord:
        """An episode's first action is selected within its step, so that choice has no label."""
        q, action = self._agent.action_values[0], self._position.action
        choice = classify_choice(q, action) if self.episode_sums[LENGTH] else ""
        self.run_steps(1, MAX_STEP_COUNT)
        assert self._latest_update is not None
        _, reward, _, value, target, *_ = self._latest_update
        params, (_, trace_count) = self._learner.hyperparameters, self._agent.counts.tolist()
        return UpdateRecord(
            choice,
            ("R + γ Q(S',A')", format_td_target(reward, params.gamma, target)),
            format_change(value, params.alpha, target),
            format_count(trace_count, "trace") if trace_count else "",
        )

    def get_latest_step(self) -> Step | None:
        return self._latest_update and self._sampler.build_step(*self._latest_update[:3])

    def update_opponent(self) -> None:
        self._learner.update_world_opponent()

    def _build_loop(self, algorithm: Algorithm) -> Loop:
        return build_loop(self._sampler.sample_start, self._sampler.sample_step, *algorithm)

    def _report_divergence(self, update: LatestUpdate) -> None:
        self._learner.has_diverged = True
        cause = (
            f"the TD error has reached {update.target - update.value:.3g}, far beyond any return"
            " that the rewards so far allow. Use a smaller alpha or lambda"
        )
        if not math.isfinite(update.reward):
            cause = f"the reward is {update.reward:g}. Check the rewards"
        raise DivergenceError(
            f"{self._learner.title} diverged at step {self.step_count:,}: {cause}."
        )
