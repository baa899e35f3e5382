"""Solves a draft after each edit. These functions run in the editor's background jobs."""

import time
from threading import Event, Lock
from typing import NamedTuple

from playground.games.analysis.level_check import LevelCheck
from playground.games.editing.draft import DraftVersion
from playground.games.editing.editable_map import MapPreview
from playground.games.graph.rules import GraphWorld
from playground.games.level import Level
from playground.mdp.solution import ProgressCallback
from playground.mdp.solver_options import INTERACTIVE_OPTIONS, SolverOptions
from playground.render.scene import Scene
from playground.render.tilemap import Cell

MAX_FLAGGED_CELL_COUNT = 30  # for each remark
MAX_INTERPRETED_STATE_COUNT = 400
MAX_SMALL_MAP_CELL_COUNT = 4096
SMALL_MAP_SOLVE_DELAY = 0.004  # seconds, so that a stroke is drawn before the solver competes
LARGE_MAP_SOLVE_DELAY = 0.25  # seconds, so that the solver starts only when the strokes pause

# A stale job stops at its next progress callback. Newer jobs wait for that, so that rapid edits
# of a large map do not accumulate models in memory.
_solver_lock, _diagnostics_lock = Lock(), Lock()
_loops_compiled = Event()
_COMPILED_OPTIONS = SolverOptions(compiled=True, interactive=True)


class DraftSolution(NamedTuple):
    version: DraftVersion
    level: Level
    analysis: LevelCheck | None  # None in a world with no model
    preview: MapPreview | None  # None in a game with no map

    def build_scene(
        self, shows_values: bool, state_name: str | None = None, action: str | None = None
    ) -> Scene:
        """For a game with no map, return the scene of a graph's state or else the initial one."""
        overlay = self.analysis.build_overlay() if shows_values and self.analysis else None
        world = self.level.world
        if not (isinstance(world, GraphWorld) and state_name in world.states):
            return self.level.build_initial_scene(overlay)
        pointer = world.actions.index(action) if action in world.actions else None
        return self.level.look.scene(world.states.index(state_name), None, overlay, pointer)


class DraftDiagnostics(NamedTuple):
    version: DraftVersion
    win_probability: float | None
    remarks: list[str]
    flagged_cells: list[Cell]


def build_draft(version: DraftVersion, progress: ProgressCallback) -> Level:
    height, width = version.shape
    is_small = height * width <= MAX_SMALL_MAP_CELL_COUNT
    time.sleep(SMALL_MAP_SOLVE_DELAY if is_small else LARGE_MAP_SOLVE_DELAY)
    progress(0)  # stops here if a newer version has cancelled the job
    return version.build_level()


def solve_draft(version: DraftVersion, level: Level, progress: ProgressCallback) -> DraftSolution:
    with _solver_lock:
        progress(0)
        analysis = None
        if level.world.prepare_model(progress) is not None:
            is_compiled = _loops_compiled.is_set() and _benefits_from_compilation(level)
            options = _COMPILED_OPTIONS if is_compiled else INTERACTIVE_OPTIONS
            analysis = LevelCheck.from_level(level, progress, options)
        progress(1)
        return DraftSolution(version, level, analysis, version.build_preview(analysis))


def diagnose_draft(solution: DraftSolution, progress: ProgressCallback) -> DraftDiagnostics:
    """Compute the slower results, which the display of the values does not wait for."""
    version, _, analysis, preview = solution
    assert analysis is not None
    with _diagnostics_lock:
        progress(0)
        remarks = analysis.remarks
        progress(0.5)
        cells: list[Cell] = []
        for remark in remarks:
            cells += remark.cells[:MAX_FLAGGED_CELL_COUNT]
            if preview is not None and not remark.cells:
                cells += preview.get_state_cells(remark.states[:MAX_FLAGGED_CELL_COUNT])
        cells = list(dict.fromkeys(cells))
        return DraftDiagnostics(version, analysis.best_win_chance, analysis.format_remarks(), cells)


def should_compile(level: Level) -> bool:
    """One solve of a medium-sized map does not amortise loading Numba, but one per edit does."""
    return not _loops_compiled.is_set() and _benefits_from_compilation(level)


def compile_loops(version: DraftVersion, progress: ProgressCallback) -> None:
    LevelCheck.from_level(version.build_level(), progress, _COMPILED_OPTIONS).as_json()
    _loops_compiled.set()


def _benefits_from_compilation(level: Level) -> bool:
    model = level.world.model
    if model is None or model.is_deterministic or INTERACTIVE_OPTIONS.is_compiled(model):
        return False
    return int(model.active_mask.sum()) > MAX_INTERPRETED_STATE_COUNT
