"""A grid's state as an image of zeros and ones, [plane, row, column], for neural networks."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from playground.games.grid.layout import Layout
from playground.games.grid.state import AGENT, SWITCHES, Fields
from playground.games.grid.tiles import DIRECTIONS, Tile
from playground.games.grid.trace import list_open_gates

type Planes = NDArray[np.float32]

MAX_CACHED_BYTES = 2**23

# The planes of tiles, in order. A level has those that one of its tiles needs.
TILE_PLANES: frozendict[str, Callable[[Tile], object]] = frozendict(
    {
        "wall": lambda tile: tile.wall,
        "win": lambda tile: tile.ends == "win",
        "loss": lambda tile: tile.ends == "loss",
        "draw": lambda tile: tile.ends == "draw",
        "bonus": lambda tile: tile.has_reward and not tile.ends and (tile.reward or 0) > 0,
        "penalty": lambda tile: tile.has_reward and not tile.ends and (tile.reward or 0) < 0,
        "teleport": lambda tile: tile.send_to,
        "edible": lambda tile: tile.once,
        "door": lambda tile: tile.needs,
        "gate": lambda tile: tile.gate,
        "switch": lambda tile: tile.toggles,
        "target": lambda tile: tile.target,
        "slide": lambda tile: tile.slide is True,
        **{f"slide_{d}": lambda tile, d=d: tile.slide == d for d in DIRECTIONS},
        **{f"one_way_{d}": lambda tile, d=d: tile.one_way == d for d in DIRECTIONS},
    }
)


class PlaneEncoder:
    """With `sight`, the image is the square around the agent, and what is off the map is wall."""

    def __init__(self, layout: Layout, sight: int | None) -> None:
        self.layout, self.sight = layout, sight
        tiles = layout.used_tiles.values()
        self._tile_names = [
            name
            for name, predicate in TILE_PLANES.items()
            if any(map(predicate, tiles)) or (name == "wall" and sight is not None)
        ]
        names = ["agent", *self._tile_names, *["box"] * bool(len(layout.box_cells))]
        kinds = [str(layout.get_tile(cell).enemy) for cell in layout.enemy_cells.tolist()]
        names += [kind for kind in ("random", "chase") if kind in kinds]
        names += [f"patrol_{direction}" for direction in DIRECTIONS if "patrol" in kinds]
        self.names = tuple(names)
        size = (layout.height, layout.width) if sight is None else (2 * sight + 1,) * 2
        self.shape = len(names), *size
        # The plane of each object, its field, and the field whose value is added to the plane.
        state_format = layout.state_format
        box_fields = range(state_format.first_box_field, state_format.first_enemy_field)
        self._objects: list[tuple[int, int, int | None]] = [(0, AGENT, None)]
        self._objects += [(names.index("box"), field, None) for field in box_fields]
        for enemy, kind in enumerate(kinds):
            plane = names.index("patrol_left" if kind == "patrol" else kind)
            heading_field = state_format.heading_fields.get(enemy)
            self._objects.append((plane, box_fields.stop + enemy, heading_field))
        self._backgrounds: dict[Fields, Planes] = {}  # by the switch mask and the eaten mask

    def encode_state(self, fields: Fields) -> Planes:
        layout, sight = self.layout, self.sight
        if fields[AGENT] >= layout.cell_count:
            return np.zeros(self.shape, np.float32)
        key = fields[SWITCHES : layout.state_format.first_box_field]
        if (background := self._backgrounds.get(key)) is None:
            background = self._build_background(fields)
            if len(self._backgrounds) * background.nbytes > MAX_CACHED_BYTES:
                self._backgrounds.clear()
            self._backgrounds[key] = background
        _, height, width = self.shape
        if sight is None:
            planes, cells = background.copy(), fields
        else:
            top, left = divmod(fields[AGENT], layout.width)
            planes = background[:, top : top + height, left : left + width].copy()
            cells = self._move_to_view(fields, top - sight, left - sight)
        values, plane_size = planes.ravel().data, height * width
        for plane, field, heading_field in self._objects:
            if cells[field] >= 0:
                heading = 0 if heading_field is None else fields[heading_field]
                values[(plane + heading) * plane_size + cells[field]] = 1.0  # type: ignore[call-overload]
        return planes

    def _move_to_view(self, fields: Fields, top: int, left: int) -> Fields:
        """Return `fields` with each object's cell as an index into the view, or -1 outside it."""
        cells, size = list(fields), self.shape[1]
        for _, field, _ in self._objects:
            row, column = divmod(fields[field], self.layout.width)
            row, column = row - top, column - left
            cells[field] = row * size + column if 0 <= row < size and 0 <= column < size else -1
        return tuple(cells)

    def _build_background(self, fields: Fields) -> Planes:
        """Return the tiles' planes, with a border of `sight` cells."""
        layout, border = self.layout, self.sight or 0
        planes = np.zeros((len(self.names), layout.cell_count), np.float32)
        eaten_mask = layout.state_format.get_eaten_mask(fields)
        eaten_cells = layout.find_eaten_cells(eaten_mask)
        for plane, name in enumerate(self._tile_names, 1):
            planes[plane] = layout.build_cell_mask(TILE_PLANES[name])
            if name == "door":
                planes[plane, layout.find_unlocked_cells(eaten_mask)] = 0
            elif name == "gate":
                planes[plane, list_open_gates(layout, fields)] = 0
            if name != "target":
                planes[plane, eaten_cells] = 0
        image = planes.reshape(-1, layout.height, layout.width)
        if not border:
            return image
        padded = np.zeros((len(image), *np.add(image.shape[1:], 2 * border)), np.float32)
        padded[self.names.index("wall")] = 1
        padded[:, border:-border, border:-border] = image
        return padded
