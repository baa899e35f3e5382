"""Advances a run in time slices, and reports each as a snapshot.

The training screen keeps its monitor in a child process, so that neither user code nor the
compiler can delay input.
"""

import math
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.learner import DivergenceError
from playground.agents.learning.measures import Measures
from playground.agents.learning.policy_file import PolicyExport
from playground.agents.learning.run import ResumeSource, Run
from playground.agents.learning.settings import Settings
from playground.agents.policies.opponents import apply_training_opponent
from playground.agents.policies.options import OpponentSpec, PolicyOptions
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.comparison import OptimalReference, build_learned_overlay
from playground.controllers.training.diagnostics import DiagnosticCurves, Points
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Step
from playground.render.overlay import Overlay
from playground.render.scene import Scene
lazy from playground.controllers.training.measured import build_bandit_scene
lazy from playground.controllers.training.worst_case import WorstCaseCurves
lazy from playground.games.tictactoe.self_play import SelfPlayWorld

MIN_SLICE_SECONDS = 0.07  # of training between snapshots
POINT_STEP_RATIO = 1.15  # between the step counts of consecutive points of a plot
MEASURE_POINT_COUNT = 40
MAX_EVALUATION_FRACTION = 0.25  # of the time, for evaluating the greedy policy
CHEAP_EVALUATION_SECONDS = 0.005  # a faster evaluation runs at every point
MODERATE_EVALUATION_SECONDS = 0.1  # a faster evaluation runs whenever the step count has doubled
MAX_EXPORT_FRACTION = 0.05  # of the time, for exporting a policy that is not a table


class PlotData(NamedTuple):
    title: str
    unit: str  # of the x axis
    points: Points
    best_value: float | None
    shows_latest: bool = False  # its title has the latest value


class Snapshot(NamedTuple):
    title: str
    settings: Settings  # with the defaults filled in, and the learner as a picklable name
    hyperparameters: Hyperparameters
    step_count: int
    episode_count: int
    completed_fraction: float
    has_reward: bool
    latest_step: Step | None
    update: UpdateRecord | None
    q: Floats | None
    overlay: Overlay | None
    returns: Points
    greedy_values: Points  # of the greedy policy
    optimal_value: float | None
    suboptimal_counts: tuple[int, int] | None  # with a suboptimal greedy action; decision states
    is_evaluated: bool  # the greedy policy's evaluation and `export` are of this step
    notes: list[str]
    metadata: dict[str, object]  # to save with the policy
    export: PolicyExport | None = None  # if `q` is None
    diagnostics: Mapping[str, float] = frozendict()  # of the latest update, such as its loss
    divergence: str | None = None  # the message, if the learner has diverged
    plots: Sequence[PlotData] = ()  # the most important first
    measures: Mapping[str, str] = frozendict()  # by label, such as a prediction's error
    scene: Scene | None = None  # if the board shows more than the latest step
    side: str | None = None  # in self-play, the learner's side in the latest step
    is_stochastic: bool = False  # the learned policy samples its actions
    overlay_kind: OverlayKind | None = None  # as it was requested

    @property
    def policy_export(self) -> PolicyExport | None:
        return self.export if self.q is None else self.q


class TrainingMonitor:
    def __init__(self, level: Level, opponent: OpponentSpec | None, options: PolicyOptions) -> None:
        self.level = level = apply_training_opponent(level, opponent, **options)
        # In self-play, the optimum against the level's own opponent is not the aim.
        has_optimum = not level.is_self_play and level.world.model is not None
        self._reference = OptimalReference(level) if has_optimum else None
        has_worst_case = level.is_self_play and level.world.is_tabular
        self._worst_case = WorstCaseCurves(level) if has_worst_case else None
        self._snapshot_seconds = self._evaluation_seconds = self._evaluation_end_time = 0.0

    def start_run(self, settings: Settings, resume: ResumeSource | None) -> None:
        self.run = Run(self.level, settings, resume)
        self._returns: Points = []
        self._values: Points = []
        self._errors: Points = []  # of a function approximator
        self._diagnostic_curves = DiagnosticCurves()
        if self._worst_case is not None:
            self._worst_case.points_by_side = {}
        self._update: UpdateRecord | None = None
        self._suboptimal_counts: tuple[int, int] | None = None
        self._error_messages: list[str] = []  # for the next snapshot
        self._export: PolicyExport | None = None
        self._divergence: str | None = None
        self._next_point_step, self._plotted_totals = 1, self.run.totals
        self._evaluated_step = self._exported_step = -1
        self._next_export_time = 0.0

    def change_settings(self, settings: Settings) -> None:
        try:
            self.run.change_settings(settings)
        except InputError as error:
            self._error_messages.append(str(error))

    def advance_run(
        self, step_count: int, episode_count: int, is_max_speed: bool, overlay: OverlayKind | None
    ) -> Snapshot:
        """Train up to either count, for one time slice. With `step_count` 0, only evaluate."""
        try:
            self._train_and_evaluate(step_count, episode_count, is_max_speed)
        except DivergenceError as error:
            self._divergence, self._export, overlay = str(error), None, None
        return self._build_snapshot(overlay)

    def _train_and_evaluate(self, step_count: int, episode_count: int, is_max_speed: bool) -> None:
        run = self.run
        last_step, last_episode = run.steps + step_count, run.episodes + episode_count
        deadline = time.monotonic() + max(MIN_SLICE_SECONDS, 8 * self._snapshot_seconds)
        while not run.is_done and run.steps < last_step and run.episodes < last_episode:
            if is_max_speed and time.monotonic() < deadline:
                run.compile_if_faster()
                run.run_slice(self._next_point_step - run.steps)
                self._update = None
            else:
                self._update = run.run_explained_step()
                if time.monotonic() >= deadline:
                    last_step = run.steps
            self._diagnostic_curves.add_sample(run.steps, run.learner.diagnostics)
            if run.steps >= self._next_point_step or run.is_done:
                self._add_point()
        is_idle = step_count == 0 and self._can_evaluate()
        if is_idle or run.is_done or (not is_max_speed and self._should_evaluate()):
            self._evaluate_policy()
        if step_count == 0 or run.is_done or time.monotonic() >= self._next_export_time:
            self._export_policy()

    def _is_exported(self) -> bool:
        return self.run.learner.has_q_table or self._exported_step == self.run.steps

    def _export_policy(self) -> None:
        """Update the export of a learner that has no table, so that the screen can save it."""
        if self._is_exported():
            return
        start_time = time.monotonic()
        try:
            self._export = self.run.export_policy()
        except InputError as error:
            self._export = None
            self._error_messages.append(str(error))
        self._exported_step = self.run.steps
        self._next_export_time = start_time + (time.monotonic() - start_time) / MAX_EXPORT_FRACTION

    def _add_point(self) -> None:
        run, previous = self.run, self._plotted_totals
        self._next_point_step = math.ceil(run.steps * POINT_STEP_RATIO)
        self._diagnostic_curves.add_points()
        if episode_count := run.episodes - previous.episode_count:
            mean = (run.totals.discounted_return - previous.discounted_return) / episode_count
            self._returns.append((run.steps, mean))
            self._plotted_totals = run.totals
        if self._should_evaluate():
            self._evaluate_policy()

    def _can_evaluate(self) -> bool:
        """A very large level is solved only when the run ends, or for the error overlay."""
        reference, learner = self._reference, self.run.learner
        if not (learner.has_q_table or learner.has_parameters):
            return False
        if reference is None:
            return self._worst_case is not None and self._worst_case.is_small
        return learner.learns_policy and (reference.is_small or reference.is_solved)

    def _should_evaluate(self) -> bool:
        elapsed, cost = time.monotonic() - self._evaluation_end_time, self._evaluation_seconds
        has_doubled = self.run.steps >= 2 * self._evaluated_step
        max_cost = MODERATE_EVALUATION_SECONDS if has_doubled else CHEAP_EVALUATION_SECONDS
        return self._can_evaluate() and cost < max(max_cost, elapsed * MAX_EVALUATION_FRACTION)

    def _evaluate_policy(self) -> None:
        run, reference = self.run, self._reference
        if self._worst_case is not None and self._evaluated_step != run.steps:
            self._evaluate_worst_case(self._worst_case)
        if reference is None or self._evaluated_step == run.steps or not run.learner.learns_policy:
            return
        start_time, values = time.process_time(), None
        if run.learner.has_parameters:
            values, _, scores = reference.estimate_decision_states(run.learner)
        elif (q := run.q) is not None:
            scores = reference.index_by_state(q)
        else:
            return
        solve_start_time = time.process_time()
        suboptimal_count = int(reference.find_suboptimal_states(scores).sum())
        self._suboptimal_counts = suboptimal_count, int(reference.decision_mask.sum())
        start_time += time.process_time() - solve_start_time  # the level is solved only once
        if values is not None and not self.level.world.hidden_information:
            _append_point(self._errors, run.steps, reference.compute_rms_error(values))
        value = run.compute_greedy_value()
        _append_point(self._values, run.steps, math.nan if value is None else value)
        self._finish_evaluation(start_time)

    def _evaluate_worst_case(self, curves: WorstCaseCurves) -> None:
        evaluator, start_time = curves.evaluator, time.process_time()  # it is built only once
        for side, value in evaluator.compute_values(self.run.policy).items():
            _append_point(curves.points_by_side.setdefault(side, []), self.run.steps, value)
        self._finish_evaluation(start_time)

    def _finish_evaluation(self, start_time: float) -> None:
        self._evaluation_seconds = time.process_time() - start_time
        self._evaluation_end_time, self._evaluated_step = time.monotonic(), self.run.steps

    def _build_snapshot(self, overlay_kind: OverlayKind | None) -> Snapshot:
        run, reference, start_time = self.run, self._reference, time.process_time()
        q = run.q
        displayed_q = run.learner.get_partial_q_table() if q is None else q
        overlay = build_learned_overlay(overlay_kind, run, displayed_q, reference)
        measures, scene = (
            run.measures,
            None if run.learner.learns_policy else build_bandit_scene(run, overlay),
        )
        optimal_value = (
            reference.solution.start_value if reference and reference.is_solved else None
        )
        plots = self._list_plots(measures, optimal_value)
        curves = {"RMS error of V": self._errors} | self._diagnostic_curves.points_by_title
        plots += [PlotData(title, "steps", xy, None, True) for title, xy in curves.items() if xy]
        self._snapshot_seconds = min(time.process_time() - start_time, 0.25)
        error_messages, self._error_messages = self._error_messages, []
        is_evaluated = not self._can_evaluate() or self._evaluated_step == run.steps
        result = measures or self._worst_case
        step, world = run.trainer.get_latest_step(), run.learner.world
        side = None
        if step is not None and self.level.is_self_play and isinstance(world, SelfPlayWorld):
            side = world.get_mover_mark(step.state)
        return Snapshot(
            run.learner.title,
            replace(run.settings, learner=run.settings.learner_name),
            run.hyperparameters,
            run.steps,
            run.episodes,
            run.completed_fraction,
            bool(run.totals.rewarded_step_count),
            step,
            self._update,
            q,
            overlay,
            self._returns,
            self._values,
            optimal_value,
            self._suboptimal_counts,
            is_evaluated and self._is_exported(),
            error_messages + (run.notes if run.is_done else run.learner.notes),
            run.metadata,
            self._export,
            frozendict(run.learner.diagnostics),
            self._divergence,
            plots,
            result.format_values() if result else {},
            scene,
            side,
            run.learner.is_stochastic,
            overlay_kind,
        )

    def _list_plots(self, measures: Measures | None, optimal_value: float | None) -> list[PlotData]:
        if (curves := self._worst_case) is not None and curves.points_by_side:
            best_values = curves.evaluator.optimal_values
            return [
                PlotData(f"Worst case as {side}", "steps", points, best_values[side])
                for side, points in curves.points_by_side.items()
            ]
        best_return = None if measures else optimal_value
        plots = [PlotData("Episode return", "steps", self._returns, best_return)]
        if measures is None and self._reference is not None:
            title = "Policy value" if self.run.learner.is_stochastic else "Greedy value"
            plots.append(PlotData(title, "steps", self._values, optimal_value))
        for curve in reversed(measures.curves if measures else []):
            x, y = curve.downsample(MEASURE_POINT_COUNT, is_logarithmic=True)
            points = list(zip(x.tolist(), y.tolist(), strict=True))
            plots.insert(0, PlotData(curve.title, curve.unit, points, curve.best_value))
        return plots[:2]


def _append_point(points: Points, step_count: int, value: float) -> None:
    if len(points) > 1 and points[-1][0] < points[-2][0] * POINT_STEP_RATIO:
        points.pop()  # it was a provisional last point, too near its predecessor to keep
    points.append((step_count, value))
