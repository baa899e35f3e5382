"""Drives the prediction loop, and measures its error."""

import numpy as np

from playground import limits
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import ALPHA
from playground.agents.learning.loop_trainer import EpisodicLoopTrainer
from playground.agents.learning.measures import MeasureCurve, Measures
from playground.agents.learning.prediction import loop, sampling
from playground.agents.learning.prediction.errors import ErrorTracker
from playground.agents.learning.prediction.learner import PredictionLearner, ValueUpdate
from playground.agents.learning.random_supply import RandomSupply, list_random_fields
from playground.agents.learning.settings import MAX_STEP_COUNT
from playground.mdp.arrays import Floats
from playground.mdp.policy import Step

NO_UPDATE = -1  # in place of the state of `ValueTable.latest_update`


class PredictionTrainer(EpisodicLoopTrainer):
    def __init__(self, learner: PredictionLearner) -> None:
        self.learner, self.visit_counts, settings = learner, learner.visit_counts, learner.settings
        self._position = loop.Position()
        self._latest_step: tuple[int, int, int] | None = None  # its state, action and outcome
        self._first_alpha = float(learner.get_setting(ALPHA).first) if settings.episodes else None
        mask, true_values = learner.state_mask, learner.true_values
        self._tracker = ErrorTracker.from_values(
            np.flatnonzero([] if mask is None else mask),
            np.zeros(0) if true_values is None else np.array(true_values),
            settings.episodes or min(settings.steps or 0, limits.CURVE_POINTS),
        )
        self._create_sampler(settings.seed or 0)

    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        learner, params = self.learner, self.learner.hyperparameters
        params = params._replace(alpha=self._first_alpha or params.alpha)
        arrays = learner.table, learner.memory, learner.runs, self._tracker, self.visit_counts
        inputs = self._sampler, *arrays, params
        position, self._latest_step = self.advance_loop(
            learner.level, inputs, self._position, max_step_count, last_episode
        )
        self._position = loop.Position(*position)

    def run_explained_step(self) -> UpdateRecord:
        latest_update = self.learner.table.latest_update
        latest_update[0] = NO_UPDATE
        self.run_steps(1, MAX_STEP_COUNT)
        step, (state, *numbers) = self.get_latest_step(), latest_update.tolist()
        assert step is not None
        update = None if state == NO_UPDATE else ValueUpdate(int(state), *numbers)
        return self.learner.explain_update(step, update)

    def get_latest_step(self) -> Step | None:
        if isinstance(self._sampler, sampling.PolicySampler):
            return self._sampler.latest_step
        if self._latest_step is None:
            return None
        state, action, outcome_index = self._latest_step
        return Step.from_outcome(state, action, self.learner.level.model.get_outcome(outcome_index))

    def compute_mean_errors(self) -> Floats | None:
        return None if self.learner.true_values is None else self._tracker.compute_mean_errors()

    def compute_measures(self) -> Measures:
        if (errors := self.compute_mean_errors()) is None:
            return Measures({}, [])
        curves = [MeasureCurve("RMS error", "episodes", errors)]
        if not len(errors):
            return Measures({}, curves)
        values = {"mean_rms_error": float(errors.mean()), "rms_error": float(errors[-1])}
        return Measures(values, curves)

    def _create_sampler(self, seed: int) -> None:
        learner = self.learner
        self._sampler: sampling.TableSampler | sampling.PolicySampler
        if learner.probabilities is None:
            self._sampler = sampling.PolicySampler(learner.world, learner.policy, seed)
            functions = sampling.PolicySampler.start_episode, sampling.PolicySampler.sample_step
            self.supply = RandomSupply([seed, 0], [], 0)
            self.set_loop(loop.build_loop(*functions, learner.rule), can_compile=False)
            return
        self._sampler = sampling.TableSampler.from_table(learner.level.model, learner.probabilities)
        self.supply = RandomSupply(
            [seed, 0], ["action", *list_random_fields(self._sampler.model)], 0
        )
        run_loop = loop.build_loop(
            sampling.start_table_episode, sampling.sample_table_step, learner.rule
        )
        self.set_loop(run_loop, can_compile=True)
