"""The cells that the agent and the boxes pass through, under a set of states and actions."""

import numpy as np

from playground.games.grid.world import GridWorld
from playground.mdp.arrays import Bools, Ints
from playground.mdp.model import Model


def find_reachable_cells(
    world: GridWorld, reachable_mask: Bools, action_mask: Bools | bool = True
) -> Bools:
    """Return a mask by cell. It includes those that the agent teleports from or slides over.

    `reachable_mask` has the states that are reachable by the actions in `action_mask`.
    """
    layout, model, agent_cells = world.layout, world.model, world.agent_cells
    assert model is not None
    is_reachable = np.zeros(layout.cell_count + 1, bool)  # the last stands for off the map
    is_reachable[agent_cells[reachable_mask]] = True
    is_transient = layout.build_cell_mask(lambda t: t.slide or (t.send_to and not t.acts_on_exit))
    if (is_transient & ~is_reachable[:-1]).any():
        # A step that passes such a cell does not end where a plain move would. One step is traced
        # for each cell, move and final cell.
        source = model.compute_source_states()
        origin, final = agent_cells[source], agent_cells[model.next_state]
        neighbour = origin + world.tables.cell_offsets.astype(np.int32)[model.event]
        is_plain = (final == neighbour) | (final == origin)
        is_plain &= ~is_transient.take(neighbour, mode="clip") & (not layout.keys.wind)
        is_plain &= model.event < 4  # a diagonal move may be clipped
        outcomes = np.flatnonzero(~is_plain & _select_outcomes(model, reachable_mask, action_mask))
        kinds: Ints = origin[outcomes].astype(np.int64) * (layout.cell_count + 1) + final[outcomes]
        kinds = kinds * len(world.actions) + model.event[outcomes].astype(np.int64)
        for outcome in outcomes[np.unique(kinds, return_index=True)[1]].tolist():
            step = source.item(outcome), model.event.item(outcome), model.next_state.item(outcome)
            is_reachable[list(world.trace_step(*step).path)] = True
    return is_reachable[:-1]


def find_unreachable_cells(world: GridWorld, is_reachable: Bools) -> Bools:
    """Return a mask of the cells that nothing reaches, except walls and holes, which decorate."""
    is_decoration = world.layout.build_cell_mask(lambda tile: tile.wall or tile.ends == "loss")
    is_unreachable = ~is_reachable & ~is_decoration
    if (table := world.state_table) is not None:  # a target in a corner is only for a box
        states, state_format = table.states[world.agent_cells >= 0], world.state_format
        for fields in (state_format.box_fields, state_format.enemy_fields):
            is_unreachable[states[:, fields]] = False
    return is_unreachable


def list_pushes(
    world: GridWorld, reachable_mask: Bools, action_mask: Bools | bool = True
) -> tuple[Ints, Ints]:
    """Return the distinct pushes of a box: its cells before, and its cells after."""
    model, box_cells = world.model, world.get_box_cells().astype(np.int64)
    assert model is not None
    is_selected = _select_outcomes(model, reachable_mask, action_mask)
    is_selected &= world.agent_cells[model.next_state] >= 0
    before, after = model.compute_source_states()[is_selected], model.next_state[is_selected]
    # At most one box moves, from a to b. The sums of the cells and of their squares then change
    # by b - a and by (b - a)(b + a).
    differences, square_differences = (
        sums[after] - sums[before] for sums in (box_cells.sum(axis=1), (box_cells**2).sum(axis=1))
    )
    offsets, cell_count = differences[differences != 0], world.layout.cell_count
    origins = (square_differences[differences != 0] // offsets - offsets) // 2
    return np.divmod(np.unique(origins * cell_count + origins + offsets), cell_count)


def _select_outcomes(model: Model, state_mask: Bools, action_mask: Bools | bool) -> Bools:
    pair_mask = model.active_action_mask & state_mask[:, None] & action_mask
    return model.expand_to_outcomes(pair_mask)
