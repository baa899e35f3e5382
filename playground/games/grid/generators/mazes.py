"""Mazes: a random spanning tree, to which doors, loops and shocks are added.

Rooms lie on odd rows and columns, and the gap between two rooms is a wall or a passage.
A cell's index is row * stride + column, so a gap is the mean of its two rooms.
"""

from dataclasses import dataclass

import numpy as np

from playground import limits
from playground.errors import InputError
from playground.games.grid.generators.documents import CharacterGrid, format_map, select_gamma
from playground.games.grid.generators.portable_rng import PortableRng
from playground.mdp.arrays import Ints
from playground.text import format_count

LOCKS = (("K", "D", "green"), ("L", "E", "pink"), ("M", "F", "blue"), ("N", "O", "purple"))
MEAN_CORRIDOR_LENGTH = 8  # in rooms


class _PlacementError(InputError):
    """This maze has too few free cells for the settings. Another of its size may have enough."""


@dataclass
class _Tree:
    grid: CharacterGrid
    rooms: list[int]  # the start first, and each room after its parent
    parent: list[int]  # by cell: the next room towards the start
    depth: list[int]  # by cell: the distance from the start, in rooms

    def get_path(self, room: int) -> list[int]:
        path = [room]
        while self.depth[path[-1]]:
            path.append(self.parent[path[-1]])
        return path[::-1]


def generate_maze(
    width: int, height: int, rng: PortableRng, loops: int = 0, shocks: int = 0, keys: int = 0
) -> dict[str, object]:
    """The cheese is the only gain and has a path without shocks, so winning is optimal."""
    if min(width, height) < 3:
        raise InputError(f"a maze of {width}x{height} is too small. Ask for 3x3 or more.")
    border = int(min(width, height) >= 5)  # a smaller maze has no space for an outer wall
    rows, columns = ((side + 1) // 2 - border for side in (height, width))
    _check_settings(width, height, rows, columns, loops, shocks, keys)
    attempt_count = min(50, 20_000 // (rows * columns))
    while True:
        tree = _grow_tree(rows, columns, rng)
        try:
            step_count = _populate_maze(tree, rng, loops, shocks, keys)
            break
        except _PlacementError:
            if (attempt_count := attempt_count - 1) <= 0:
                raise
    grid = _stretch_grid(tree.grid if border else tree.grid[1:-1, 1:-1], height, width, border, rng)
    about = "Find the cheese." + (" Each door needs its key." if keys else "")
    about += " One way has no shock on it." if shocks else ""
    gamma = select_gamma(step_count)
    document = {"game": "maze", "about": about, "gamma": gamma, "map": format_map(grid)}
    return document | ({"tiles": _build_lock_tiles(keys)} if keys else {})


def _check_settings(
    width: int, height: int, rows: int, columns: int, loops: int, shocks: int, keys: int
) -> None:
    min_route_length = rows + columns - 2  # in rooms, from one corner to the other
    for noun, count, max_count in (
        ("key", keys, min(len(LOCKS), min_route_length - 1)),
        ("loop", loops, (rows - 1) * (columns - 1)),
        ("shock", shocks, 2 * (rows * columns - 1 - min_route_length) + loops),
    ):
        if count > max_count:
            larger = "" if noun == "key" and max_count == len(LOCKS) else ", or for a larger maze"
            raise InputError(
                f"a maze of {width}x{height} takes at most {format_count(max_count, noun)}, not"
                f" {count:,}. Ask for fewer{larger}."
            )
    fix_hint = "Each key doubles the states; ask for fewer, or for a smaller maze."
    limits.require_within(width * height << keys, limits.STATES, "states", fix_hint)


def _grow_tree(rows: int, columns: int, rng: PortableRng) -> _Tree:
    """The growing-tree algorithm: extend the newest room, and sometimes a random earlier one."""
    grid = np.full((2 * rows + 1, 2 * columns + 1), b"#")
    stride = grid.shape[1]
    unvisited = np.zeros((2 * rows + 2, stride), bool)  # a step off the map lands on a false cell
    unvisited[1:-1:2, 1::2] = True
    is_unvisited = unvisited.ravel().tolist()
    room = stride + 1
    is_unvisited[room] = False
    tree = _Tree(grid, [room], [room] * grid.size, [0] * grid.size)
    frontier, offsets = [room], (-2, 2 * stride, 2, -2 * stride)
    # Each iteration adds a room to `frontier` or removes one, so two samples per room suffice.
    for sample in rng.sample_integers(2 * rows * columns - 1).tolist():
        room = frontier[-1]
        sample, choice = divmod(sample, 12)  # a multiple of every number of neighbours
        if neighbours := [room + offset for offset in offsets if is_unvisited[room + offset]]:
            child = neighbours[choice % len(neighbours)]
            is_unvisited[child] = False
            tree.parent[child], tree.depth[child] = room, tree.depth[room] + 1
            tree.rooms.append(child)
            frontier.append(child)
        else:
            frontier.pop()
        if frontier and (not neighbours or sample % MEAN_CORRIDOR_LENGTH == 0):
            other = sample // MEAN_CORRIDOR_LENGTH % len(frontier)
            frontier[-1], frontier[other] = frontier[other], frontier[-1]
    rooms = np.array(tree.rooms)
    grid.flat[rooms] = grid.flat[(rooms + np.take(tree.parent, rooms)) // 2] = b"."
    return tree


def _populate_maze(tree: _Tree, rng: PortableRng, loops: int, shocks: int, keys: int) -> int:
    """Complete `tree.grid`, and return a bound on the length of its path without shocks."""
    cells = tree.grid.ravel()
    route = tree.get_path(max(tree.rooms, key=tree.depth.__getitem__))
    cells[route[0]], cells[route[-1]] = b"S", b"C"
    zones, key_rooms = _add_locks(tree, route, keys)
    is_safe = np.zeros(cells.size, bool)
    for path in map(np.array, (route, *map(tree.get_path, key_rooms))):
        is_safe[path] = is_safe[(path[1:] + path[:-1]) // 2] = True

    gaps = _open_loops(tree, zones, rng, loops)
    if shocks:
        # Half of the loops get a shock, the best shortcuts first. Other shocks are random.
        shortcuts = gaps[: min(shocks, (loops + 1) // 2)]
        cells[shortcuts] = b"!"
        unsafe = np.flatnonzero((cells == b".") & ~is_safe)
        cells[_sample_cells(unsafe, shocks - len(shortcuts), rng, "shock", len(shortcuts))] = b"!"
    route_length = 2 * len(route) - 1
    return route_length + 2 * (int(is_safe.sum()) - route_length)


def _add_locks(tree: _Tree, route: list[int], keys: int) -> tuple[Ints, list[int]]:
    """Divide the maze into zones with doors. Return each room's zone, and the keys' rooms."""
    cells = tree.grid.ravel()
    if not keys:
        return np.zeros(cells.size, int), []
    behind_doors = [route[1 + index * (len(route) - 2) // keys] for index in range(1, keys + 1)]
    zone, detour, on_route = [0] * cells.size, [0] * cells.size, set(route)
    for room in tree.rooms[1:]:
        zone[room] = zone[tree.parent[room]] + (room in behind_doors)
        detour[room] = 0 if room in on_route else detour[tree.parent[room]] + 1

    # A key lies before its door, preferably in a dead end, in a late zone, far from the route.
    zones, rooms = np.array(zone), np.array(tree.rooms[1:])
    is_dead_end = ~np.isin(rooms, tree.parent)
    rooms = rooms[np.lexsort((np.take(detour, rooms), zones[rooms], is_dead_end))]
    key_rooms = []
    for index, (room, (key, door, _)) in enumerate(zip(behind_doors, LOCKS, strict=False)):
        key_rooms.append(int(rooms[(zones[rooms] <= index) & (cells[rooms] == b".")][-1]))
        cells[key_rooms[-1]], cells[(room + tree.parent[room]) // 2] = key, door
    return zones, key_rooms


def _open_loops(tree: _Tree, zones: Ints, rng: PortableRng, loops: int) -> Ints:
    """Remove walls without bypassing a door. Return the new gaps, the best shortcut first."""
    height, stride = tree.grid.shape
    row, column = np.ogrid[:height, :stride]
    is_interior = (row % (height - 1) > 0) & (column % (stride - 1) > 0)
    walls = np.flatnonzero(is_interior & ((row + column) % 2 == 1) & (tree.grid == b"#"))
    offsets = np.where(walls // stride % 2, 1, stride)
    candidates = np.flatnonzero(zones[walls - offsets] == zones[walls + offsets])
    chosen = _sample_cells(candidates, loops, rng, "loop")
    gaps, offsets, depth = walls[chosen], offsets[chosen], np.array(tree.depth)
    tree.grid.flat[gaps] = b"."
    return gaps[np.argsort(-np.abs(depth[gaps - offsets] - depth[gaps + offsets]), kind="stable")]


def _sample_cells(cells: Ints, count: int, rng: PortableRng, noun: str, offset: int = 0) -> Ints:
    """Sample without replacement. `offset` counts the items already added, for the error."""
    if count > len(cells):
        raise _PlacementError(
            f"the maze has room for {format_count(offset + len(cells), noun)}, not"
            f" {offset + count:,}. Ask for fewer, or for a larger maze."
        )
    return rng.permute_items(cells)[:count] if count else cells[:0]


def _stretch_grid(
    grid: CharacterGrid, height: int, width: int, border: int, rng: PortableRng
) -> CharacterGrid:
    """Rooms and gaps give odd sides, so duplicate one line of gaps for an even side."""
    for axis, side in enumerate((height, width)):
        if side > grid.shape[axis]:
            gap_lines = range(1 + border, grid.shape[axis] - 1, 2)
            line = gap_lines[int(rng.sample_integers(1)[0]) % len(gap_lines)]
            copy = np.where(grid.take(line, axis) == b"#", b"#", b".")
            grid = np.insert(grid, line, copy, axis)
    return grid


def _build_lock_tiles(keys: int) -> dict[str, object]:
    tiles: dict[str, object] = {}
    for key, door, colour in LOCKS[:keys]:
        tiles[key] = {"name": f"{colour} key", "color": colour, "once": True}
        tiles[door] = {"name": f"{colour} door", "color": colour, "needs": key}
    return tiles
