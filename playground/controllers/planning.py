"""Running a planning method one sweep at a time."""

from collections import deque
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property, partial
from itertools import islice

import numpy as np

from playground.controllers.jobs import Job
from playground.controllers.pace import Pace
from playground.controllers.protocol import ControllerHost
from playground.games.level import Level
from playground.mdp import planning
from playground.mdp.arrays import Bools, Floats
from playground.mdp.planning import Sweep
from playground.mdp.policy import build_uniform_probabilities
from playground.mdp.reachability import find_decision_states
from playground.mdp.solver_options import INTERACTIVE_OPTIONS
from playground.render.overlay import Overlay
from playground.sequences import cycle_item

MAX_CHANGE_COUNT = 4000  # the length of the history that is kept for the plot
BATCH_OUTCOME_COUNT = 1_000_000  # one job backs up about this many outcomes


class PlanningMethod(StrEnum):
    VALUE_ITERATION = "Value iteration"
    POLICY_EVALUATION = "Policy evaluation"
    POLICY_ITERATION = "Policy iteration"


class PlanningController:
    """Sweeps run in a background job, because one sweep of a large level is slow."""

    def __init__(self, host: ControllerHost, level: Level, policy_table: Floats | None) -> None:
        """Policy evaluation evaluates `policy_table`, or the uniform random policy if None."""
        self._host, self._policy_table = host, policy_table
        self._model, self._gamma = level.model, level.gamma
        self.pace = Pace(is_running=False)
        self._job = Job(host.job_runner)
        self.method = PlanningMethod.VALUE_ITERATION
        self.overlay: Overlay | None = None
        self._reset_sweeps()

    def advance_until(self, deadline: float) -> bool:
        if not self._job.is_running:
            self._request_sweeps(self.pace.take_due_steps(max_step_count=50))
        return self.pace.is_running

    def toggle_pause(self) -> None:
        if self.has_converged:
            self.restart_method()
        self.pace.is_running = not self.pace.is_running

    def step_once(self) -> None:
        self.pace.is_running = False
        self._request_sweeps(1)

    def select_next_method(self) -> None:
        self.method = cycle_item(list(PlanningMethod), self.method)
        self.restart_method()

    def restart_method(self) -> None:
        self._reset_sweeps()
        self._start_batch(0)
        self._host.redraw_text()

    def _reset_sweeps(self) -> None:
        self._sweeps = self._iterate_sweeps()
        self.latest_sweep: Sweep | None = None
        self.recent_changes: deque[float] = deque(maxlen=MAX_CHANGE_COUNT)
        self.sweep_count = self._requested_count = 0
        self.has_converged = False

    def _iterate_sweeps(self) -> Iterator[Sweep]:
        model, gamma, policy = self._model, self._gamma, self._policy_table
        match self.method:
            case PlanningMethod.VALUE_ITERATION:
                yield from planning.value_iteration(model, gamma)
            case PlanningMethod.POLICY_EVALUATION:
                policy = build_uniform_probabilities(model.legal) if policy is None else policy
                yield from planning.policy_evaluation(model, gamma, policy)
            case PlanningMethod.POLICY_ITERATION:
                yield from planning.policy_iteration(model, gamma, INTERACTIVE_OPTIONS)

    def _request_sweeps(self, count: int) -> None:
        self._requested_count += count
        if self._requested_count and not (self._job.is_running or self.has_converged):
            max_batch_size = max(BATCH_OUTCOME_COUNT // len(self._model.reward), 1)
            batch_size = min(self._requested_count, max_batch_size)
            # Sweeps that the timer asked for are dropped when they do not fit; key presses are not.
            self._requested_count -= self._requested_count if self.pace.is_running else batch_size
            self._start_batch(batch_size)

    def _start_batch(self, batch_size: int) -> None:
        sweeps, previous_sweep = self._sweeps, self.latest_sweep

        def run_batch(_: object) -> tuple[list[Sweep], Overlay]:
            batch = list(islice(sweeps, batch_size))
            return batch, self._build_overlay(batch[-1] if batch else previous_sweep)

        self._job.start(run_batch, partial(self._finish_batch, batch_size))

    def _finish_batch(self, batch_size: int, result: tuple[list[Sweep], Overlay]) -> None:
        batch, self.overlay = result
        self.recent_changes.extend(sweep.change for sweep in batch)
        self.latest_sweep = batch[-1] if batch else self.latest_sweep
        self.sweep_count += len(batch)
        self.has_converged = len(batch) < batch_size
        self.pace.is_running &= not self.has_converged
        self._request_sweeps(0)
        self._host.redraw_all()

    @cached_property
    def _decision_mask(self) -> Bools:
        return find_decision_states(self._model)

    def _build_overlay(self, sweep: Sweep | None) -> Overlay:
        if sweep is None:
            return Overlay(
                np.zeros(self._model.state_count),
                visible_mask=self._decision_mask,
                title="initial V",
            )
        all_tied_mask = (sweep.actions == self._model.legal).all(axis=1, keepdims=True)
        greedy_mask = sweep.actions & ~all_tied_mask
        return Overlay(
            sweep.values, sweep.q, greedy_mask, visible_mask=self._decision_mask, title="current V"
        )
