"""The model of a map with no box, gate or enemy, in the numbering of `StateCodec`.

A move has the same effect wherever the tiles that it touches are the same. So the rules run once
for each kind of move, and NumPy copies the result across the map: a million cells of ice and holes
take about forty calls.
"""

from typing import NamedTuple

import numpy as np

from playground.games.grid.layout import Layout
from playground.games.grid.rules import get_ending, get_tile, is_blocked, step_agent
from playground.games.grid.state import AGENT, FIRST_EATEN_FIELD
from playground.games.grid.tables import MOVES, NONE, STAY, GridTables
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.jit import compile_loop, to_interpreted, to_memoryviews
from playground.mdp.model import Ending, Model
lazy from playground.mdp.solution import ProgressCallback

MAX_INTERPRETED_COST = 100_000  # in plain moves; these take about as long as loading Numba
CHUNK_COST = 2**22  # between progress reports
MAX_SIGNATURE_COUNT = 2**20

# By action, its possible moves: a slip to one side, the intended move, a slip to the other side.
_POSSIBLE_MOVES = np.array(
    [[action // 4 * 4 + (action + turn) % 4 for turn in (-1, 0, 1)] for action in range(STAY)]
    + [[STAY] * 3],
    np.uint8,
)


class _Results(NamedTuple):
    """By [eaten_mask * sample_count + sample]. The last three describe the state that is left."""

    state_offset: Ints  # the next state's index minus the state's
    reward: Floats
    ending: Ints
    exists: Bools
    slip: Floats


class DenseBuilder:
    """A sample is a cell and a move, which stands for all the moves of its kind."""

    def __init__(self, layout: Layout, grid: GridTables) -> None:
        self.layout, self.grid, self.codec = layout, grid, layout.codec
        has_slides = any(tile.slide for tile in layout.used_tiles.values())
        self._samples = np.empty((layout.cell_count, layout.keys.moves), np.int32)
        cells_by_move, sample_count = [], 0
        for move in range(layout.keys.moves):
            cells, indices = self._group_cells(move, is_local=not (has_slides or len(grid.wind)))
            self._samples[:, move] = indices + sample_count
            cells_by_move.append(cells)
            sample_count += len(cells)
        self._cells = np.concatenate(cells_by_move).astype(np.int64)
        self._moves = np.repeat(np.arange(len(cells_by_move)), list(map(len, cells_by_move)))
        self._cost_per_call = 1 + has_slides * max(layout.height, layout.width) // 8
        self.cost = sample_count * self.codec.layer_count * self._cost_per_call

    def build_model(self, progress: ProgressCallback | None = None) -> Model:
        codec, action_count = self.codec, self.layout.keys.moves
        results = self._run_samples(progress)

        def expand_results[D: np.generic](
            values: np.typing.NDArray[D], samples: Ints, exit_values: object = 0
        ) -> np.typing.NDArray[D]:
            by_state = values.reshape(codec.layer_count, -1).take(samples, axis=1)
            by_state = by_state.reshape(-1, *samples.shape[1:])
            if not codec.exit_endings:
                return by_state
            exits = np.empty((len(codec.exit_endings), *samples.shape[1:]), values.dtype)
            exits[:] = exit_values
            return np.concatenate([by_state, exits])

        next_state = expand_results(results.state_offset, self._samples)
        next_state += np.arange(len(next_state), dtype=np.int32)[:, None]
        any_sample = self._samples[:, 0].astype(np.intp)
        slip = expand_results(results.slip, any_sample)
        moves = _POSSIBLE_MOVES[:action_count]
        probability = np.stack([slip / 2, 1 - slip, slip / 2], axis=-1)[:, None, :]
        if not slip.any():
            moves, probability = moves[:, 1:2], probability[..., 1:2]
        elif action_count > STAY:
            probability = np.where(np.arange(action_count)[:, None] == STAY, [0, 1, 0], probability)
        start = np.zeros(len(next_state))
        start[self.layout.start_cells] = 1 / len(self.layout.start_cells)
        return Model.from_padded(
            probability,
            next_state.take(moves, axis=1),
            expand_results(results.reward, self._samples).take(moves, axis=1),
            event=moves,
            start=start,
            ending=expand_results(results.ending, any_sample, codec.exit_endings),
            exists=expand_results(results.exists, any_sample, True),
        )

    def _group_cells(self, move: int, is_local: bool) -> tuple[Ints, Ints]:
        """Return one cell for each kind of `move`, and each cell's index into those."""
        layout, grid = self.layout, self.grid
        (down, right), tile_count = MOVES[move], grid.floor_tile + 1
        shifts = {(0, 0), (down, right), (down, 0), (0, right)}
        cells = np.arange(layout.cell_count, dtype=np.int32)
        if not is_local or tile_count ** len(shifts) > MAX_SIGNATURE_COUNT:
            return cells, cells
        # The effect of these tiles depends on where they are, so each is a kind of its own.
        is_special = [bool(t.once or t.send_to or t.leaves_on_exit) for t in layout.tiles.values()]
        tiles = np.full((layout.height + 2, layout.width + 2), grid.floor_tile, np.int32)
        tiles[1:-1, 1:-1] = layout.tile_indices  # no cell has the tile of the border
        signatures = np.zeros(layout.tile_indices.shape, np.int32)
        touches_special = np.zeros(1, bool)  # by signature
        for row, column in sorted(shifts):
            signatures *= tile_count
            signatures += tiles[1 + row :, 1 + column :][: layout.height, : layout.width]
            touches_special = (touches_special[:, None] | [*is_special, False]).ravel()
        flat = signatures.ravel().astype(np.intp)
        kinds = np.where(touches_special[flat], len(touches_special) + cells, flat)
        examples = np.full(len(touches_special) + len(cells), NONE, np.int32)
        examples[kinds] = cells
        used_kinds = np.flatnonzero(examples != NONE)
        example_cells = examples[used_kinds]
        examples[used_kinds] = np.arange(len(used_kinds))
        return example_cells, examples[kinds]

    def _run_samples(self, progress: ProgressCallback | None) -> _Results:
        codec, count = self.codec, len(self._cells) * self.codec.layer_count
        dtypes = np.int32, np.float64, np.int8, np.bool_, np.float64
        results = _Results._make(np.zeros(count, dtype) for dtype in dtypes)
        exit_states = np.zeros(len(Ending), np.int64)
        exit_states[list(codec.exit_endings)] = list(map(codec.encode_exit, codec.exit_endings))
        state = np.zeros(len(self.layout.start_fields), np.int64)
        visited = np.zeros(codec.cell_count, np.int64)
        inputs = self.grid, self._cells, self._moves, exit_states, state, visited
        compiled, outputs = self.cost > MAX_INTERPRETED_COST, results
        loop = compile_loop(_apply_rules, compiled, _nrt=False, error_model="numpy")
        if not compiled:
            inputs, outputs = to_interpreted(inputs), to_memoryviews(results)
        for begin in range(0, count, chunk_size := CHUNK_COST // self._cost_per_call):
            if progress is not None:
                progress(begin / count)
            loop(*inputs, outputs, begin, min(begin + chunk_size, count))
        return results


def _apply_rules(
    grid: GridTables,
    cells: Ints,
    moves: Ints,
    exit_states: Ints,
    state: Ints,
    visited: Ints,
    results: _Results,
    begin: int,
    end: int,
) -> None:
    state_offset, reward, ending, exists, slip = results
    has_edible = len(state) > FIRST_EATEN_FIELD
    for index in range(begin, end):
        eaten_mask, sample = divmod(index, len(cells))
        state[AGENT] = cell = cells[sample]
        if has_edible:
            state[FIRST_EATEN_FIELD] = eaten_mask
        slip[index] = get_tile(grid, state, cell).slip
        exists[index] = not is_blocked(grid, state, grid.tiles[grid.tile_indices[cell]])
        ending[index] = get_ending(grid, state) if exists[index] else 0
        if ending[index] or not exists[index]:
            continue
        reward[index] = step_agent(grid, state, moves[sample], visited, index + 1)
        next_state = state[AGENT]
        if next_state >= grid.cell_count:
            next_state = exit_states[next_state - grid.cell_count]
        elif has_edible:
            next_state += grid.cell_count * state[FIRST_EATEN_FIELD]
        state_offset[index] = next_state - cell - grid.cell_count * eaten_mask
