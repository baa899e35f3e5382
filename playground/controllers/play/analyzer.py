"""The exact analysis of a level, computed in the background while its episodes are shown."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from playground.controllers.jobs import Job
from playground.controllers.protocol import ControllerHost
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.overlay import Overlay
from playground.text import format_percent
lazy from playground.controllers.model_loader import ModelLoader
lazy from playground.games.analysis.level_analysis import LevelAnalysis
lazy from playground.mdp.coaching import grade, list_optimal_actions
lazy from playground.mdp.horizon.solver import compute_optimal_return
lazy from playground.mdp.solver_options import INTERACTIVE_OPTIONS

MAX_SYNCHRONOUS_STEP_COUNT = 3000  # a longer episode is reviewed in a job


class CoachMessage(NamedTuple):
    text: str
    kind: Literal["pending", "optimal", "inconclusive", "suboptimal"]


class Analyzer:
    """`analysis` is None until the solver has finished, and stays None without a model."""

    def __init__(
        self,
        host: ControllerHost,
        level: Level,
        on_solved: Callable[[LevelAnalysis], None],
        analysis: LevelAnalysis | None = None,
        loader: ModelLoader | None = None,
    ) -> None:
        """With a `loader`, `level` is the simulated form of a level whose model is not ready."""
        self.loader = loader
        self._host, self.level, self._on_solved = host, level, on_solved
        self.has_model = level.world.model is not None
        self.analysis = analysis
        self.remarks: list[str] = []
        self.solve_job = Job(host.job_runner, self._report_error)
        self._remarks_job = Job(host.job_runner)
        self.optimal_return: float | None = None  # within the step limit
        self._return_job = Job(host.job_runner)

    @property
    def solver_status(self) -> str:
        if not self.solve_job.is_running:
            return "not solved"
        return f"solving, {format_percent(round(self.solve_job.completed_fraction, 2))}"

    def start_solver(self) -> None:
        if self.loader is not None:
            self.loader.start_job()
        elif self.has_model and self.analysis is None:
            work = partial(LevelAnalysis.from_level, self.level, options=INTERACTIVE_OPTIONS)
            self.solve_job.start(work, self._set_analysis)

    def start_return_job(self) -> None:
        """Compute `optimal_return`."""
        model, max_steps, gamma = self.level.model, self.level.max_steps, self.level.gamma
        work = partial(compute_optimal_return, model, max_steps, gamma, options=INTERACTIVE_OPTIONS)
        self._return_job.start(work, self._set_optimal_return)

    def build_value_overlay(self) -> Overlay | None:
        return None if self.analysis is None else self.analysis.build_overlay()

    def build_coach_message(self, episode: Episode, shows_hint: bool = False) -> CoachMessage:
        """Grade the latest action or, with `shows_hint`, name the optimal next ones."""
        if self.analysis is None:
            return CoachMessage(self.solver_status, "pending")
        solution, action_names = self.analysis.solution, self.level.actions
        if shows_hint and not episode.is_over:
            actions = list_optimal_actions(solution, episode.state)[:4]
            names = " or ".join(action_names[action] for action in actions)
            return CoachMessage(f"optimal: {names}", "optimal")
        if not episode.history:
            return CoachMessage("your next move will be graded", "pending")
        result = grade(solution, *episode.history[-1][:2])
        text = result.verdict(action_names)
        if result.is_best:
            return CoachMessage(text, "optimal")
        return CoachMessage(text, "inconclusive" if result.is_within_error else "suboptimal")

    def _set_analysis(self, analysis: LevelAnalysis) -> None:
        self.analysis = analysis
        self._remarks_job.start(lambda _: analysis.format_remarks(), self._set_remarks)
        self._on_solved(analysis)

    def _set_optimal_return(self, optimal_return: float | None) -> None:
        self.optimal_return = optimal_return
        self._host.redraw_text()

    def _set_remarks(self, remarks: list[str]) -> None:
        self.remarks = remarks
        self._host.redraw_text()

    def _report_error(self, error: InputError) -> None:
        self._host.show_notification(str(error), is_error=True)
        self._host.redraw_text()
