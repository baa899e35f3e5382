"""Inspecting a watched policy: its diagnosis, and any one state."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from playground.controllers.jobs import Job
from playground.controllers.overlays import OverlayKind, OverlaySources, build_overlay
from playground.controllers.play.overlays import (
    AnalysisFactory,
    OverlaySource,
    build_source_overlay,
)
from playground.controllers.protocol import ControllerHost
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.debugging.diagnosis import Diagnosis, diagnose_policy
from playground.experiments.debugging.state_report import (
    StateReport,
    inspect_state,
    require_existing_state,
)
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.mdp.solution import ProgressCallback
from playground.render.directions import HEADINGS, get_arrow_offset
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.render.tilemap import TileScene
from playground.sequences import cycle_item


class InspectorTab(StrEnum):
    DIAGNOSIS = "Diagnosis"
    STATE = "State"


class InspectedPolicy(NamedTuple):
    name: str
    create_analysis: AnalysisFactory
    action_order: str | Sequence[str] | None = None


class InspectorController:
    """`analysis`, `overlay` and `diagnosis` are None until their jobs have finished."""

    def __init__(
        self,
        host: ControllerHost,
        level_analysis: LevelAnalysis,
        policies: Sequence[InspectedPolicy],
        state: int,
        tab: InspectorTab,
    ) -> None:
        self._host, self._level_analysis, self.policies = host, level_analysis, list(policies)
        self.level, self.model = level_analysis.level, level_analysis.model
        self.state, self.tab = state, tab
        self.source = (
            OverlaySource.AGENT if tab is InspectorTab.STATE else OverlaySource.WEIGHTED_REGRET
        )
        self.analysis: PolicyAnalysis | None = None
        self.diagnosis: Diagnosis | None = None
        self.overlay: Overlay | None = None
        self._action: int | None = None  # None selects the policy's most probable action
        self._previous_states: list[int] = []
        self._analysis_job, self._diagnosis_job, self._overlay_job = (
            Job(host.job_runner) for _ in range(3)
        )

    @property
    def policy(self) -> InspectedPolicy:
        return self.policies[0]

    @property
    def report(self) -> StateReport | None:
        return None if self.analysis is None else inspect_state(self.analysis, self.state)

    @property
    def action(self) -> int | None:
        """The action whose outcomes are listed beside the optimal action's."""
        if self._action is not None or (report := self.report) is None:
            return self._action
        return report.optimal_action if report.action is None else report.action

    @property
    def listed_index(self) -> int | None:
        """The index of the selected state in the diagnosis."""
        states = [entry.state for entry in self.diagnosis.states] if self.diagnosis else []
        return states.index(self.state) if self.state in states else None

    def build_scene(self) -> Scene:
        """The agent stands on the selected state. Any overlay reveals a partially observed map."""
        return self.level.look.scene(self.state, overlay=self.overlay or Overlay())

    # Background jobs

    def start_analysis(self) -> None:
        def analyze_policy(_: ProgressCallback) -> PolicyAnalysis:
            analysis = create_analysis()
            inspect_state(analysis, state)  # caches every array that a later report reads
            return analysis

        create_analysis, state = self.policy.create_analysis, self.state
        self._diagnosis_job.cancel()
        self._overlay_job.cancel()
        self.analysis = self.diagnosis = self.overlay = self._action = None
        self._analysis_job.start(analyze_policy, self._set_analysis)

    def _set_analysis(self, analysis: PolicyAnalysis) -> None:
        self.analysis = analysis
        self._start_overlay_job()
        self._start_diagnosis_job()

    def _start_diagnosis_job(self) -> None:
        """It may solve the level many times, so it runs only once its tab is selected."""
        is_required = self.tab is InspectorTab.DIAGNOSIS and self.diagnosis is None
        if is_required and self.analysis is not None and not self._diagnosis_job.is_running:
            work = partial(diagnose_policy, self.analysis, self.policy.action_order)
            self._diagnosis_job.start(lambda _: work(), self._set_diagnosis)

    def _set_diagnosis(self, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis
        if self.tab is InspectorTab.DIAGNOSIS and diagnosis.states:
            self.state = diagnosis.states[0].state
        self._host.redraw_all()

    def _start_overlay_job(self) -> None:
        analysis, kind, source = self.analysis, OverlayKind.VALUES, self.source
        if source is OverlaySource.OPTIMAL:
            self._overlay_job.cancel()
            self._set_overlay(
                build_overlay(kind, OverlaySources(self._level_analysis.build_overlay))
            )
        elif analysis is not None:
            self._overlay_job.start(
                lambda _: build_source_overlay(analysis, kind, source), self._set_overlay
            )

    def _set_overlay(self, overlay: Overlay | None) -> None:
        self.overlay = overlay
        self._host.redraw_all()

    # Selection

    def select_next_source(self) -> None:
        self.source = self.source.get_next()
        self._start_overlay_job()

    def select_next_policy(self) -> None:
        self.policies.append(self.policies.pop(0))
        self.start_analysis()
        self._host.redraw_all()

    def select_tab(self, tab: InspectorTab) -> None:
        self.tab = tab
        self._start_diagnosis_job()
        self._host.redraw_all()

    def select_state(self, state: int) -> None:
        require_existing_state(self.model, state)
        self.state, self._action = state, None
        self._host.redraw_all()

    def move_selection(self, arrow: str) -> None:
        """Move along the diagnosis, across a map, or else through the states by number."""
        offset = get_arrow_offset(arrow)
        listed = self.diagnosis.states if self.diagnosis else []
        if self.tab is InspectorTab.DIAGNOSIS and listed:
            index = 0 if self.listed_index is None else self.listed_index + offset
            self.select_state(listed[index % len(listed)].state)
        elif isinstance(scene := self.build_scene(), TileScene) and scene.board.actor is not None:
            self._move_across_map(scene, scene.board.actor.cell, HEADINGS[arrow])
        elif arrow in ("up", "down"):
            self.move_action(offset)
        elif len(states := np.flatnonzero(self._level_analysis.decision_mask)):
            index = int(np.searchsorted(states, self.state + (offset > 0))) - (offset < 0)
            self.select_state(int(states[index % len(states)]))

    def _move_across_map(
        self, scene: TileScene, cell: tuple[int, int], heading: tuple[int, int]
    ) -> None:
        """Select the nearest state in the direction of `heading`, passing over any walls."""
        height, width = scene.board.tile_indices.shape
        row, column = cell
        while (
            0 <= (row := row + heading[0]) < height and 0 <= (column := column + heading[1]) < width
        ):
            state = scene.board.get_cell_state((row, column))
            if state is not None and self.model.exists[state]:
                self.select_state(state)
                return

    def move_action(self, offset: int) -> None:
        actions = np.flatnonzero(self.model.active_action_mask[self.state]).tolist()
        if (action := self.action) in actions:
            self.select_action(cycle_item(actions, action, offset))

    def select_action(self, action: int) -> None:
        if self.model.active_action_mask[self.state, action]:
            self._action, self.tab = action, InspectorTab.STATE
            self._host.redraw_all()

    def follow_action(self) -> None:
        """Select the most probable next state of the selected action."""
        if (action := self.action) is not None and self.model.active_mask[self.state]:
            outcomes = self.model.list_outcomes(self.state, action)
            self._previous_states.append(self.state)
            self.select_state(
                max(outcomes, key=lambda outcome: outcome.probability or 0).next_state
            )

    def retrace_action(self) -> None:
        if self._previous_states:
            self.select_state(self._previous_states.pop())
