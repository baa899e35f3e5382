"""Drives the tabular loop: supplies its random numbers, and runs it interpreted or compiled."""

import numpy as np

from playground.agents.learning.episode_sums import LENGTH
from playground.agents.learning.explanation import UpdateRecord, classify_choice
from playground.agents.learning.hyperparameters import TEMPERATURE
from playground.agents.learning.loop_trainer import CompiledLoop, EpisodicLoopTrainer, Loop
from playground.agents.learning.random_supply import RandomSupply, list_random_fields
from playground.agents.learning.settings import MAX_STEP_COUNT, Settings
from playground.agents.learning.tabular import loop
from playground.agents.learning.tabular.explanation import TableUpdate
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy, sample_softmax
from playground.agents.learning.tabular.learner import TabularLearner
from playground.agents.learning.tabular.table import WorldSampler
from playground.agents.learning.trainer import INTERPRETED_SLICE
from playground.mdp.arrays import Ints
from playground.mdp.policy import Step
from playground.mdp.sampling import ModelSampler, sample_start, sample_step
lazy from playground.agents.learning.tabular.self_play import SelfPlaySampler, sample_self_play_step
lazy from playground.games.tictactoe.self_play import SelfPlayWorld


class TabularTrainer(EpisodicLoopTrainer):
    def __init__(self, learner: TabularLearner) -> None:
        self._learner, self._sampler = learner, _create_sampler(learner)
        self._pair_counts = np.zeros(learner.q.shape, np.int64)
        self._position = loop.Position()
        self._latest_step: loop.LatestStep | None = None
        self._reset_loop()

    @property
    def visit_counts(self) -> Ints:  # type: ignore[override]
        return self._pair_counts.sum(axis=1)

    def change_learner(self, learner: TabularLearner, settings: Settings) -> None:
        """Continue on the same Q-table. `learner` may be the current one."""
        previous_variant = self._get_loop_variant()
        learner.adopt_table(self._learner)
        learner.configure(settings)
        self._learner = learner
        if self._get_loop_variant() != previous_variant:
            self._position = self._position._replace(action=loop.NO_ACTION)
            self._reset_loop()

    def update_opponent(self) -> None:
        assert isinstance(self._sampler, SelfPlaySampler)
        # A new array, since RecoverableLoop may replay earlier calls.
        self._sampler = self._sampler._replace(opponent_q=self._learner.q.copy())

    def get_compilable_loop(self) -> Loop | None:
        rule = self._learner.get_compilable_rule()
        return rule and self._build_loop(rule)

    def wrap_compiled_loop(self, compiled: Loop) -> CompiledLoop:
        return self._learner.wrap_compiled_loop(compiled)

    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        learner = self._learner
        max_slice = self.supply.size if self.compiled_loop else INTERPRETED_SLICE
        memory = learner.prepare_memory(min(max_step_count, max_slice))
        inputs = self._sampler, learner.q, memory, self._pair_counts, learner.hyperparameters
        position, latest_step = self.advance_loop(
            learner.level, inputs, self._position, max_step_count, last_episode
        )
        self._position, self._latest_step = loop.Position(*position), loop.LatestStep(*latest_step)

    def run_explained_step(self) -> UpdateRecord:
        learner, q, row = self._learner, self._learner.q, self._position.observation_index
        old_rows = {row: q[row].copy()} if self.episode_sums[LENGTH] else q.copy()
        self.run_steps(1, MAX_STEP_COUNT)
        step = self._latest_step
        assert step is not None
        new_values = q[step.observation_index]
        # WorldSampler may have marked the illegal actions only during the step.
        old_values = np.where(new_values > -np.inf, old_rows[step.observation_index], -np.inf)
        old, new = old_values[step.action], new_values[step.action]
        choice = classify_choice(old_values, step.action)
        params = learner.hyperparameters
        if params.is_sample_average:
            params = params._replace(
                alpha=1 / self._pair_counts[step.observation_index, step.action]
            )
        return learner.explain_update(TableUpdate(step, params, choice, old, new))

    def get_latest_step(self) -> Step | None:
        if (step := self._latest_step) is None:
            return None
        if isinstance(self._sampler, WorldSampler):
            return Step.from_outcome(step.state, step.action, self._sampler.latest_outcome)
        if isinstance(self._sampler, ModelSampler):
            outcome = self._learner.level.model.get_outcome(step.outcome_index)
        else:
            next_state = self._position.observation_index
            outcome = self._sampler.decode_outcome(next_state, step.outcome_index)
        return Step.from_outcome(step.state, step.action, outcome)

    def _get_loop_variant(self) -> tuple[TabularLearner, int, bool]:
        learner = self._learner
        return learner, learner.sample_count, learner.settings.get_value(TEMPERATURE) is None

    def _reset_loop(self) -> None:
        learner, sampler = self._learner, self._sampler
        learner.reset_memory()
        field_names = ["action", *["next_action"] * learner.uses_next_action]
        if isinstance(sampler, WorldSampler):
            sampler.q_tables = learner.list_q_tables()
        elif isinstance(sampler, ModelSampler):
            field_names += list_random_fields(sampler)
        else:
            field_names += ["outcome", "start"]
        seed = [learner.settings.seed or 0, self.step_count]
        self.supply = RandomSupply(seed, field_names, learner.sample_count)
        can_compile = not isinstance(sampler, WorldSampler)
        self.set_loop(self._build_loop(learner.rule), can_compile, learner.is_built_in)

    def _build_loop(self, rule: loop.UpdateRule) -> Loop:
        learner, has_arrays = self._learner, not isinstance(self._sampler, WorldSampler)
        array_step = sample_self_play_step if learner.level.is_self_play else sample_step
        return (loop.build_loop if learner.is_built_in else loop.build_loop.__wrapped__)(
            sample_start if has_arrays else WorldSampler.sample_start,
            array_step if has_arrays else WorldSampler.sample_step,
            sample_softmax if learner.settings.get_value(TEMPERATURE) else sample_epsilon_greedy,
            rule,
            learner.uses_next_action,
            learner.q.shape[1],
        )


def _create_sampler(learner: TabularLearner) -> ModelSampler | SelfPlaySampler | WorldSampler:
    if (model := learner.world.model) is not None:
        return ModelSampler.from_model(model, learner.state_rows)
    if learner.level.is_self_play:
        assert isinstance(learner.world, SelfPlayWorld)
        return SelfPlaySampler.from_world(learner.world, learner.q)
    return WorldSampler(learner.world, learner.settings.seed or 0)
