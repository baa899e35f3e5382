"""The rules of a grid. Play, narration and every model call these functions and no others.

They change a state in place: a vector of integer fields, described in `state.py`. They run as plain
Python, and Numba compiles them for large models. Start reading at `step_agent`.
"""

# mypy: disable-error-code="no-any-return"
# An element of an array has the type Any.

from playground.games.grid.state import AGENT, FIRST_EATEN_FIELD, SWITCHES, WORD_BITS
from playground.games.grid.tables import (
    DOWN,
    KEEP_DIRECTION,
    LEFT,
    MOVES,
    NONE,
    RIGHT,
    STAY,
    UP,
    GridTables,
    TileRules,
    count_moves,
    split_diagonal,
)
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable
from playground.mdp.model import Ending

WIN, LOSS = int(Ending.WIN), int(Ending.LOSS)
MAX_ENEMY_MOVE_COUNT = 4


@jitable
def get_move(grid: GridTables, state: Ints, action: int, turn: int) -> tuple[int, float]:
    """Return the move `turn` quarter turns (-1, 0 or 1) from `action`, and its probability."""
    slip = 0.0 if action == STAY else get_tile(grid, state, state[AGENT]).slip
    return (action & ~3) + ((action + turn) & 3), slip / 2 if turn else 1 - slip


@jitable
def step_agent(grid: GridTables, state: Ints, move: int, visited: Ints, stamp: int) -> float:
    """Apply the agent's half of a step, given its `move` after any slip. Return the reward.

    `visited[cell]` is set to `stamp`, a number that it does not yet hold, along the agent's path.
    If the episode goes on, each enemy then makes one of its `list_enemy_moves`.
    """
    tile = get_tile(grid, state, state[AGENT])
    reward = tile.exit_reward
    if tile.leaves_on_exit:
        take_exit(grid, state, tile)
    else:
        cell = move_agent(grid, state, move, visited, stamp)[2]  # steps 1 to 3
        reward += enter_cell(grid, state, cell, move)  # step 4
        if are_targets_filled(grid, state) and not get_tile_ending(grid, state):
            reward += grid.completion_reward
    return reward + get_catch_reward(grid, state)  # step 5


@jitable
def move_agent(
    grid: GridTables, state: Ints, move: int, visited: Ints, stamp: int
) -> tuple[int, int, int]:
    """Return the agent's cell after the move, after the wind, and after sliding."""
    origin = state[AGENT]
    push_box(grid, state, move)  # step 1
    is_undone = find_obstacle(grid, state, move) != NONE  # step 2
    moved = origin if is_undone else get_clipped_neighbour(grid, origin, move)
    visited[origin] = visited[moved] = stamp
    blown = apply_wind(grid, state, moved, move, visited, stamp)
    if blown == origin:
        return moved, blown, blown
    return moved, blown, apply_slide(grid, state, blown, move, visited, stamp)  # step 3


@jitable
def push_box(grid: GridTables, state: Ints, move: int) -> None:
    cell = get_neighbour(grid, state[AGENT], move)
    field = find_box(grid, state, cell)
    if field == NONE or move > UP or not is_open(grid, state, cell, move):
        return
    beyond = get_neighbour(grid, cell, move)
    if not is_free(grid, state, beyond, move) or find_enemy(grid, state, beyond) != NONE:
        return
    # Boxes are interchangeable, so their cells are kept sorted.
    while field > grid.first_box_field and state[field - 1] > beyond:
        state[field], field = state[field - 1], field - 1
    while field + 1 < grid.first_enemy_field and state[field + 1] < beyond:
        state[field], field = state[field + 1], field + 1
    state[field] = beyond


@jitable
def find_obstacle(grid: GridTables, state: Ints, move: int) -> int:
    """Return the cell that undoes `move`, or NONE. The map's edge is the agent's own cell."""
    origin = state[AGENT]
    if move == STAY:
        return NONE
    for index in range(1 if move <= UP or grid.cut_corners else 3):
        # The move itself, and then the two straight moves that a diagonal one passes between.
        part = move if index == 0 else split_diagonal(move)[index - 1]
        cell = get_clipped_neighbour(grid, origin, part)
        if cell == origin or not can_enter(grid, state, cell, move):
            return cell
    return NONE


@jitable
def apply_wind(
    grid: GridTables, state: Ints, cell: int, move: int, visited: Ints, stamp: int
) -> int:
    """The wind of the column that was left pushes up. A move off the bottom uses up one cell."""
    if not len(grid.wind):
        return cell
    origin = state[AGENT]
    is_off_bottom = MOVES[move][0] > 0 and get_neighbour(grid, origin, DOWN) == NONE
    for _ in range(grid.wind[origin % grid.width] - is_off_bottom):
        if not can_enter(grid, state, get_neighbour(grid, cell, UP), UP):
            break
        cell -= grid.width
        visited[cell] = stamp
    return cell


@jitable
def apply_slide(
    grid: GridTables, state: Ints, cell: int, move: int, visited: Ints, stamp: int
) -> int:
    while True:
        direction = grid.tiles[grid.tile_indices[cell]].slide
        if direction == NONE or find_enemy(grid, state, cell) != NONE:
            return cell
        move = move if direction == KEEP_DIRECTION else direction
        ahead = get_neighbour(grid, cell, move)
        if not can_enter(grid, state, ahead, move) or visited[ahead] == stamp:
            return cell
        cell = ahead
        visited[cell] = stamp


@jitable
def enter_cell(grid: GridTables, state: Ints, cell: int, move: int) -> float:
    """Apply the tile on `cell`, where the agent's path ends. Return the reward."""
    if cell == state[AGENT]:
        return grid.step_reward if move == STAY else grid.bump_reward
    tile, bit = get_tile(grid, state, cell), grid.eaten_bits[cell]
    state[AGENT] = cell
    state[SWITCHES] ^= tile.toggled_gates
    if bit != NONE:
        state[FIRST_EATEN_FIELD + bit // WORD_BITS] |= 1 << bit % WORD_BITS
    is_teleport = tile.destination != NONE and not tile.acts_on_exit
    if is_teleport and not get_tile_ending(grid, state):
        state[AGENT] = tile.destination
    return tile.entry_reward


@jitable
def take_exit(grid: GridTables, state: Ints, tile: TileRules) -> None:
    if tile.exit_ending:  # one state off the map stands for each such ending
        for field in range(len(state)):
            state[field] = 0
        state[AGENT] = grid.cell_count + tile.exit_ending
    else:
        state[AGENT] = tile.destination


@jitable
def get_catch_reward(grid: GridTables, state: Ints) -> float:
    enemy = find_enemy(grid, state, state[AGENT])
    return 0.0 if enemy == NONE else grid.enemies[enemy].catch_reward


@jitable
def find_free_moves(grid: GridTables, state: Ints, enemy: int) -> int:
    """Return a mask with bit i set if `enemy` can make the straight move i."""
    cell, free_moves = state[grid.first_enemy_field + enemy], 0
    for move in range(4):
        free_moves |= is_free(grid, state, get_neighbour(grid, cell, move), move) << move
    return free_moves


@jitable
def list_enemy_moves(
    grid: GridTables,
    state: Ints,
    enemy: int,
    free_moves: int,
    cells: Ints,
    probabilities: Floats,
    begin: int,
) -> int:
    """Step 6. Write where `enemy` may go, and how likely each is, from index `begin`.

    Return their number, from 1 to 4. A patrol that is blocked has its heading reversed in `state`.
    """
    cell, heading_field = state[grid.first_enemy_field + enemy], grid.enemies[enemy].heading_field
    cells[begin], probabilities[begin] = cell, 1.0  # if no neighbour is free, it stays
    if heading_field != NONE:
        if not free_moves >> state[heading_field] & 1:
            state[heading_field] ^= 2  # left and right, or down and up
        if free_moves >> state[heading_field] & 1:
            cells[begin] += grid.cell_offsets[state[heading_field]]
    if heading_field != NONE or not free_moves:
        return 1

    # A random enemy is a chasing one with randomness 1. Each move changes the Manhattan distance
    # by 1, so the nearest neighbours are those towards the agent or, if none is free, all.
    randomness = grid.enemies[enemy].randomness
    closer_moves = find_moves_towards(grid, cell, state[AGENT]) if randomness < 1 else 0
    free_count, closer_count = count_moves(free_moves), count_moves(free_moves & closer_moves)
    random_share, chase_share, end = 1 / free_count, 0.0, begin
    if closer_count:
        random_share, chase_share = randomness / free_count, (1 - randomness) / closer_count
    for move in range(4):
        share = random_share + chase_share * (closer_moves >> move & 1)
        cells[end], probabilities[end] = cell + grid.cell_offsets[move], share
        end += free_moves >> move & (share > 0)  # a branch would often be mispredicted
    return end - begin


@jitable
def find_moves_towards(grid: GridTables, cell: int, goal: int) -> int:
    """Return a mask with bit i set if the straight move i leads closer to `goal`."""
    down = goal // grid.width - cell // grid.width
    right = goal - cell - down * grid.width
    return (right < 0) << LEFT | (down > 0) << DOWN | (right > 0) << RIGHT | (down < 0) << UP


# Endings. Each follows from the state alone.


@jitable
def get_ending(grid: GridTables, state: Ints) -> int:
    if state[AGENT] >= grid.cell_count:
        return state[AGENT] - grid.cell_count
    if find_enemy(grid, state, state[AGENT]) != NONE:
        return LOSS
    ending = get_tile_ending(grid, state)
    return WIN if not ending and are_targets_filled(grid, state) else ending


@jitable
def get_tile_ending(grid: GridTables, state: Ints) -> int:
    """Edible tiles end the episode once all of their kind have been eaten."""
    for group in range(len(grid.group_endings)):
        if not has_group_tile(grid, state, group, False):
            return grid.group_endings[group]
    return grid.tiles[grid.tile_indices[state[AGENT]]].entry_ending


@jitable
def are_targets_filled(grid: GridTables, state: Ints) -> bool:
    if not grid.target_count:
        return False
    filled_count = 0
    for field in range(grid.first_box_field, grid.first_enemy_field):
        filled_count += grid.tiles[grid.tile_indices[state[field]]].is_target
    return filled_count == grid.target_count


# Cells.


@jitable
def is_open(grid: GridTables, state: Ints, cell: int, move: int) -> bool:
    """Return whether `cell` is on the map, is not blocked, and is not one-way against `move`."""
    if cell == NONE:
        return False
    if not grid.tiles[grid.tile_indices[cell]].can_block:
        return True
    tile = get_tile(grid, state, cell)
    is_against = tile.one_way != NONE and tile.one_way != move
    return not (is_blocked(grid, state, tile) or is_against)


@jitable
def can_enter(grid: GridTables, state: Ints, cell: int, move: int) -> bool:
    return is_open(grid, state, cell, move) and find_box(grid, state, cell) == NONE


@jitable
def is_free(grid: GridTables, state: Ints, cell: int, move: int) -> bool:
    """Return whether a box or an enemy can enter `cell`."""
    return can_enter(grid, state, cell, move) and not get_tile(grid, state, cell).is_hazard


@jitable
def is_blocked(grid: GridTables, state: Ints, tile: TileRules) -> bool:
    """Return whether `tile` is a wall, a locked door or a closed gate."""
    if tile.is_wall:
        return True
    if tile.key_group != NONE and not has_group_tile(grid, state, tile.key_group, True):
        return True
    is_flipped = state[SWITCHES] & tile.gate_bit != 0
    return tile.gate_bit != 0 and is_flipped == tile.starts_open


@jitable
def get_tile(grid: GridTables, state: Ints, cell: int) -> TileRules:
    """Return the tile on `cell`. An eaten tile is floor."""
    bit = grid.eaten_bits[cell]
    if bit != NONE and state[FIRST_EATEN_FIELD + bit // WORD_BITS] >> bit % WORD_BITS & 1:
        return grid.tiles[grid.floor_tile]
    return grid.tiles[grid.tile_indices[cell]]


@jitable
def has_group_tile(grid: GridTables, state: Ints, group: int, is_eaten: bool) -> bool:
    """Return whether any edible tile of `group` has been eaten or, if not `is_eaten`, remains."""
    word_count = grid.first_box_field - FIRST_EATEN_FIELD
    for word in range(word_count):
        mask = grid.group_masks[group * word_count + word]
        if state[FIRST_EATEN_FIELD + word] & mask != (0 if is_eaten else mask):
            return True
    return False


@jitable
def find_box(grid: GridTables, state: Ints, cell: int) -> int:
    """Return the field of the box on `cell`, or NONE, by binary search."""
    low, high = grid.first_box_field, grid.first_enemy_field
    while low < high:
        middle = (low + high) >> 1
        if state[middle] == cell:
            return middle
        low, high = (middle + 1, high) if state[middle] < cell else (low, middle)
    return NONE


@jitable
def find_enemy(grid: GridTables, state: Ints, cell: int) -> int:
    """Return the first enemy on `cell`, or NONE."""
    for enemy in range(grid.enemy_count):
        if state[grid.first_enemy_field + enemy] == cell:
            return enemy
    return NONE


@jitable
def get_neighbour(grid: GridTables, cell: int, move: int) -> int:
    return NONE if grid.off_map_moves[cell] >> move & 1 else cell + grid.cell_offsets[move]


@jitable
def get_clipped_neighbour(grid: GridTables, cell: int, move: int) -> int:
    """A diagonal move off the map goes along its edge."""
    neighbour = get_neighbour(grid, cell, move)
    if neighbour == NONE and move > UP:
        vertical, horizontal = split_diagonal(move)
        neighbour = max(get_neighbour(grid, cell, vertical), get_neighbour(grid, cell, horizontal))
    return cell if neighbour == NONE else neighbour
