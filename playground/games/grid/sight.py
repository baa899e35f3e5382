"""A partially observable grid: the agent observes the cells around it, but not its position."""

from functools import cached_property
from itertools import product

import numpy as np

from playground.games.grid.layout import Layout
from playground.games.grid.state import AGENT, FIRST_EATEN_FIELD, SWITCHES, WORD_BITS, split_words
from playground.games.grid.tiles import Tile
from playground.games.grid.world import GridWorld, State
from playground.mdp.arrays import Ints
from playground.mdp.model import Ending

FLOOR, OFF_MAP = ".", " "
MAX_LABEL = 2**60


class LimitedSightWorld(GridWorld):
    """The observation is the index of a view. States with equal views share an observation."""

    hidden_information = "where it is"
    sight: int

    def __init__(self, layout: Layout, sight: int, is_simulated: bool = False) -> None:
        super().__init__(layout, is_simulated)
        self.sight = sight
        self._view_cache: dict[int, tuple[str, ...]] = {}  # by observation

    @cached_property
    def observation_indices(self) -> Ints:
        model = self._require_model("table of views")
        table = self.state_table
        views = self._label_dense_views() if table is None else self._label_views(table.states)
        # Termination is observable, so terminal and non-terminal states share no observation.
        views = views * len(Ending) + model.ending
        indices = np.zeros(len(views), np.intp)
        indices[model.exists] = _compute_ranks(views[model.exists])
        return indices

    @cached_property
    def observation_count(self) -> int:
        return int(self.observation_indices.max()) + 1

    def get_observation_index(self, state: State) -> int:
        return self.observation_indices.item(state)

    def get_info(self, state: State) -> dict[str, object]:
        return {"view": self.get_view(state)}

    def get_view(self, state: State) -> tuple[str, ...]:
        """Return rows of tile characters, centred on the agent."""
        if isinstance(state, tuple):
            return self._build_view(state)
        if view := self._view_cache.get(observation := self.observation_indices.item(state)):
            return view
        return self._view_cache.setdefault(observation, self._build_view(state))

    def _build_view(self, state: State) -> tuple[str, ...]:
        shifts = np.arange(-self.sight, self.sight + 1)
        codes = self._get_shifted_codes(np.array(self.get_fields(state)), shifts[:, None], shifts)
        return tuple("".join(map(chr, row)) for row in codes.tolist())

    def _label_dense_views(self) -> Ints:
        """Label the cells, then the horizontal windows of cells, then the squares."""
        layout, codec = self.layout, self.codec
        states = np.zeros((codec.layer_count, 1, len(layout.start_fields)), np.int32)
        states[:, 0, FIRST_EATEN_FIELD:] = np.arange(codec.layer_count)[:, None]
        codes = self._get_codes(states, np.arange(layout.cell_count))
        codes = codes.reshape(-1, layout.height, layout.width)
        views = _label_windows(_label_windows(codes, self.sight, 2), self.sight, 1)
        return codec.join_layers(views, views.max() + 1 + np.arange(len(codec.exit_endings)))

    def _label_views(self, states: Ints) -> Ints:
        """Treat the characters of each view as the digits of a number."""
        layout = self.layout
        labels: Ints = np.zeros(len(states), np.int64)
        alphabet = sorted({ord(OFF_MAP), *map(ord, layout.tiles)})
        digits = np.searchsorted(alphabet, np.arange(alphabet[-1] + 1))
        radii = (min(self.sight, length - 1) for length in (layout.height, layout.width))
        for down, right in product(*(range(-radius, radius + 1) for radius in radii)):
            if (int(labels.max()) + 1) * len(alphabet) >= MAX_LABEL:
                labels = _compute_ranks(labels)
            labels = labels * len(alphabet) + digits[self._get_shifted_codes(states, down, right)]
        return labels

    def _get_shifted_codes(self, states: Ints, down: Ints | int, right: Ints | int) -> Ints:
        """Return the character at an offset from the agent."""
        layout = self.layout
        row, column = np.divmod(states[..., AGENT], layout.width)
        is_visible = row < layout.height
        row, column = row + down, column + right
        is_visible = is_visible & (row >= 0) & (row < layout.height)
        is_visible = is_visible & (column >= 0) & (column < layout.width)
        codes = self._get_codes(states, np.where(is_visible, row * layout.width + column, 0))
        return np.where(is_visible, codes, ord(OFF_MAP))

    def _get_codes(self, states: Ints, cells: Ints) -> Ints:
        """Return the character on `cells` in `states` [..., field], which broadcast together.

        Eaten tiles, unlocked doors and open gates are floor. A box or an enemy hides its cell.
        """
        layout, grid, state_format = self.layout, self.tables, self.state_format
        tiles, bits = grid.tile_indices[cells], grid.eaten_bits[cells]
        is_floor = np.zeros(np.broadcast_shapes(states.shape[:-1], cells.shape), bool)
        for word in range(state_format.word_count):
            eaten = states[..., FIRST_EATEN_FIELD + word]
            is_floor |= (bits // WORD_BITS == word) & (eaten >> bits % WORD_BITS & 1 > 0)
        for index, (character, tile) in enumerate(layout.tiles.items()):
            if character in layout.used_tiles and (tile.needs or tile.gate) and not tile.wall:
                is_floor |= (tiles == index) & self._is_passable(states, character)
        ground_codes, box_codes = self._codes_by_tile
        codes = np.where(is_floor, ord(FLOOR), ground_codes[tiles])
        for field in range(state_format.first_box_field, state_format.first_enemy_field):
            codes = np.where(states[..., field] == cells, box_codes[tiles], codes)
        for enemy, start in reversed(list(enumerate(layout.enemy_cells.tolist()))):
            is_here = states[..., state_format.first_enemy_field + enemy] == cells
            codes = np.where(is_here, self._code_by_tile[layout.get_tile(start)], codes)
        return codes

    def _is_passable(self, states: Ints, character: str) -> Ints:
        """Return whether a door or a gate is open, in each of `states`."""
        tile, gates = self.layout.tiles[character], self.layout.gate_characters
        gate_bit = 1 << gates.index(character) if tile.gate else 0
        is_open = (states[..., SWITCHES] & gate_bit > 0) != (tile.gate != "closed")
        if not tile.needs:
            return is_open
        word_count = self.state_format.word_count
        key_words = np.array(
            split_words(self.layout.get_eaten_bits(str(tile.needs)), word_count), int
        )
        eaten = states[..., FIRST_EATEN_FIELD : FIRST_EATEN_FIELD + word_count]
        return is_open & (eaten & key_words).any(axis=-1)

    @cached_property
    def _code_by_tile(self) -> dict[Tile, int]:
        """Equal tiles share one character."""
        tiles = self.layout.tiles
        return {tile: ord(key) for key, tile in reversed(tiles.items())} | {
            tiles[FLOOR]: ord(FLOOR)
        }

    @cached_property
    def _codes_by_tile(self) -> tuple[Ints, Ints]:
        """By tile index: the character of its cell with nothing on it, and with a box on it."""
        used_tiles = self.layout.used_tiles.values()
        code_by_tile = self._code_by_tile

        def find_code(is_box: bool, is_target: bool, default: int) -> int:
            matches = (t for t in used_tiles if (t.box, t.target) == (is_box, is_target))
            return next((code_by_tile[t] for t in matches if not (t.enemy or t.start)), default)

        target_code = find_code(False, True, ord(FLOOR))
        box_code = find_code(True, False, find_code(True, True, ord(FLOOR)))
        filled_code = find_code(True, True, box_code)
        ground_codes, box_codes = [], []
        for tile in self.layout.tiles.values():
            vacated_code = target_code if tile.target else ord(FLOOR)
            ground_codes.append(vacated_code if tile.box or tile.enemy else code_by_tile[tile])
            box_codes.append(filled_code if tile.target else box_code)
        return np.array(ground_codes, np.int32), np.array(box_codes, np.int32)


def _compute_ranks(values: Ints) -> Ints:
    """Return the dense rank of each of `values`."""
    return np.unique(values, return_inverse=True)[1].reshape(values.shape)


def _label_windows(values: Ints, radius: int, axis: int) -> Ints:
    """Label each element so that equal labels mean equal `values` within `radius` along `axis`."""
    digits = np.moveaxis(_compute_ranks(values) + 1, axis, 0)  # 0 is off the map
    base, length = int(digits.max()) + 1, len(digits)
    radius = min(radius, length - 1)
    labels: Ints = np.zeros(digits.shape, np.int64)
    for shift in range(-radius, radius + 1):
        if (int(labels.max()) + 1) * base >= MAX_LABEL:
            labels = _compute_ranks(labels)
        labels *= base
        overlap = length - abs(shift)
        labels[max(-shift, 0) :][:overlap] += digits[max(shift, 0) :][:overlap]
    return np.moveaxis(labels, 0, axis)
