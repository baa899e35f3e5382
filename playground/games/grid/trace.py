"""What happened within one step, for narration and animation. It re-runs the rules."""

from typing import NamedTuple, cast

from playground.games.grid import rules
from playground.games.grid.layout import Layout
from playground.games.grid.state import AGENT, SWITCHES, Fields
from playground.games.grid.tables import NONE, GridTables
from playground.mdp.arrays import Ints
lazy from playground.games.grid.simulation import create_visited

OFF_MAP = -1


class StepTrace(NamedTuple):
    path: tuple[int, ...]  # the cells that the agent occupied, in order, before any `send_to`
    wind_distance: int = 0
    slide_distance: int = 0  # the last moves of `path`
    obstacle_cell: int | None = None  # what undid the move; OFF_MAP for the map's edge
    pushed_box: tuple[int, int] | None = None  # its cell before and after
    opened_cells: tuple[int, ...] = ()  # of gates
    closed_cells: tuple[int, ...] = ()
    is_completed: bool = False  # it filled the last target
    catching_enemy: int | None = None

    @property
    def landing_cell(self) -> int:
        return self.path[-1]


def trace_path(grid: GridTables, fields: Fields, move: int) -> StepTrace:
    """Return the parts of a trace that steps 1 to 3 of the rules determine."""
    state, origin = cast("Ints", list(fields)), fields[AGENT]
    if rules.get_tile(grid, state, origin).leaves_on_exit:
        return StepTrace((origin,))
    visited = create_visited()
    moved, blown, landing = rules.move_agent(grid, state, move, visited, 1)
    path = [origin] * (moved != origin) + list(range(moved, blown - 1, -grid.width))
    before_slide = set(path)
    slide_path = [c for c in cast("dict[int, int]", visited) if c not in before_slide]
    boxes = slice(grid.first_box_field, grid.first_enemy_field)
    pushed_cells = set(state[boxes]) - set(fields[boxes])
    obstacle = rules.find_obstacle(grid, state, move)
    assert [blown, *slide_path][-1] == landing
    return StepTrace(
        (*path, *slide_path),
        wind_distance=(moved - blown) // grid.width,
        slide_distance=len(slide_path),
        obstacle_cell=None if obstacle == NONE else OFF_MAP if obstacle == origin else obstacle,
        pushed_box=(moved, pushed_cells.pop()) if pushed_cells else None,
    )


def trace_step(
    layout: Layout, grid: GridTables, fields: Fields, move: int, next_fields: Fields
) -> StepTrace:
    trace, state = trace_path(grid, fields, move), cast("Ints", next_fields)
    if next_fields[AGENT] >= grid.cell_count:
        return trace
    if fields[SWITCHES] != next_fields[SWITCHES]:
        before, after = (set(list_open_gates(layout, f)) for f in (fields, next_fields))
        opened, closed = tuple(sorted(after - before)), tuple(sorted(before - after))
        trace = trace._replace(opened_cells=opened, closed_cells=closed)
    enemy = rules.find_enemy(grid, state, next_fields[AGENT])
    is_completed = rules.are_targets_filled(grid, state) and not rules.get_tile_ending(grid, state)
    return trace._replace(
        is_completed=is_completed, catching_enemy=None if enemy == NONE else enemy
    )


def list_open_gates(layout: Layout, fields: Fields) -> list[int]:
    """Return the cells of the gates that are open, in reading order."""
    cells: list[int] = []
    for bit, character in enumerate(layout.gate_characters):
        if (layout.tiles[character].gate == "open") != bool(fields[SWITCHES] >> bit & 1):
            cells += layout.find_cells(character).tolist()
    return sorted(cells)
