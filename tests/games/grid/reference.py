"""The manual's rules for a grid, read plainly. It shares no code with the engine."""

from collections import Counter
from itertools import product
from math import prod
from typing import NamedTuple

MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, 0)]
DIRECTIONS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
ENDINGS = [None, "win", "loss", "draw"]
MAZE_TILES = {
    "S": {"start": True},
    ".": {},
    "#": {"wall": True},
    "C": {"reward": 1, "ends": "win"},
    "!": {"reward": -1},
    "*": {"reward": 0.1, "once": True},
    "K": {"once": True},
    "D": {"needs": "K"},
}


class State(NamedTuple):
    """A cell is (row, column). Off the map, a state is the name of its ending instead."""

    agent: tuple
    eaten: frozenset
    open_gates: frozenset  # their characters
    boxes: frozenset
    enemies: tuple  # of (cell, heading); the heading is None unless it patrols


def add_move(cell, move):
    return cell[0] + move[0], cell[1] + move[1]


class Reference:
    def __init__(self, keys):
        self.keys, rows = {"slip": 0, "step_reward": 0, "moves": 4} | keys, keys["map"]
        self.height, self.width = len(rows), len(rows[0])
        self.characters = {(r, c): x for r, row in enumerate(rows) for c, x in enumerate(row)}
        tiles = MAZE_TILES | keys["tiles"]
        self.tiles = {cell: tiles[character] for cell, character in self.characters.items()}
        self.edible, self.targets = self.find_cells("once"), set(self.find_cells("target"))
        self.enemy_tiles = [self.tiles[cell] for cell in self.find_cells("enemy")]
        exits = [tile for tile in self.tiles.values() if tile.get("when") == "exit"]
        self.exit_endings = [end for end in ENDINGS[1:] if any(t.get("ends") == end for t in exits)]

    def find_cells(self, key):
        return [cell for cell, tile in self.tiles.items() if tile.get(key)]

    def list_starts(self):
        gates = {self.characters[c] for c, tile in self.tiles.items() if tile.get("gate") == "open"}
        enemies = tuple(
            (cell, DIRECTIONS[tile.get("heading", "right")] if tile["enemy"] == "patrol" else None)
            for cell, tile in zip(self.find_cells("enemy"), self.enemy_tiles, strict=True)
        )
        others = frozenset(), frozenset(gates), frozenset(self.find_cells("box")), enemies
        return [State(cell, *others) for cell in self.find_cells("start")]

    def get_tile(self, cell, state):
        tile = self.tiles[cell]
        if "enemy" in tile:  # its reward is that of being caught
            return {key: value for key, value in tile.items() if key != "reward"}
        return {} if cell in state.eaten else tile

    def is_open(self, cell, move, state):
        if cell not in self.tiles:
            return False
        tile = self.get_tile(cell, state)
        return not (
            tile.get("wall")
            or ("needs" in tile and all(self.characters[c] != tile["needs"] for c in state.eaten))
            or ("gate" in tile and self.characters[cell] not in state.open_gates)
            or ("one_way" in tile and DIRECTIONS[tile["one_way"]] != move)
        )

    def can_enter(self, cell, move, state):
        return self.is_open(cell, move, state) and cell not in state.boxes

    def is_free(self, cell, move, state):
        if not self.can_enter(cell, move, state):
            return False
        tile = self.get_tile(cell, state)
        return "send_to" not in tile and tile.get("ends") != "loss"

    def find_destination(self, tile):
        return next(c for c, character in self.characters.items() if character == tile["send_to"])

    def list_outcomes(self, state, action):
        """Return the probability by (executed move, next state, reward, ending)."""
        tile, outcomes = self.get_tile(state.agent, state), Counter()
        is_exit = tile.get("when") == "exit"
        exit_reward = tile.get("reward", 0) if is_exit else 0
        if is_exit and "ends" in tile:
            return Counter({(action, tile["ends"], exit_reward, tile["ends"]): 1})
        if is_exit and "send_to" in tile:
            halves = [(1, action, state._replace(agent=self.find_destination(tile)), 0, None)]
        else:
            slip = 0 if action == 8 else tile.get("slip", self.keys["slip"])
            down, right = move = MOVES[action]
            moves = [(1 - slip, move), (slip / 2, (right, -down)), (slip / 2, (-right, down))]
            halves = [(p, MOVES.index(m), *self.move_agent(state, m)) for p, m in moves if p]
        for probability, move, middle, reward, ending in halves:
            results = [(1, middle)]
            if not ending and self.find_catch_reward(middle) is None:
                results = self.move_enemies(middle)
            for share, final in results:
                catch_reward = self.find_catch_reward(final)
                total = round(reward + exit_reward + (catch_reward or 0), 9)
                result = ending if catch_reward is None else "loss"
                outcomes[move, final, total, result] += probability * share
        return outcomes

    def find_catch_reward(self, state):
        for (cell, _), tile in zip(state.enemies, self.enemy_tiles, strict=True):
            if cell == state.agent:
                return tile.get("reward", -1)
        return None

    def move_agent(self, state, move):
        """Return the state, the reward and the ending after steps 1 to 4."""
        origin, enemy_cells = state.agent, [cell for cell, _ in state.enemies]
        ahead = add_move(origin, move)
        beyond = add_move(ahead, move)
        is_push = ahead in state.boxes and move in DIRECTIONS.values()
        can_yield = self.is_free(beyond, move, state) and beyond not in enemy_cells
        if is_push and self.is_open(ahead, move, state) and can_yield:
            state = state._replace(boxes=state.boxes - {ahead} | {beyond})

        cell = min(max(ahead[0], 0), self.height - 1), min(max(ahead[1], 0), self.width - 1)
        required = [cell]
        if all(move) and not self.keys.get("cut_corners", True):
            required += [(ahead[0], origin[1]), (origin[0], ahead[1])]
        if not all(self.can_enter(c, move, state) for c in required):
            cell = origin
        occupied = {origin, cell}
        wind = self.keys["wind"][origin[1]] if "wind" in self.keys else 0
        for _ in range(wind - (ahead[0] == self.height)):
            if self.can_enter(above := add_move(cell, (-1, 0)), (-1, 0), state):
                occupied.add(cell := above)

        direction = move
        while cell != origin and "slide" in self.tiles[cell] and cell not in enemy_cells:
            direction = DIRECTIONS.get(self.tiles[cell]["slide"], direction)
            following = add_move(cell, direction)
            if following in occupied or not self.can_enter(following, direction, state):
                break
            occupied.add(cell := following)

        state, reward, ending = self.apply_tile(state, cell, move)
        if not ending and self.targets and self.targets <= state.boxes:
            return state, reward + self.keys.get("completion_reward", 1), "win"
        return state, reward, ending

    def apply_tile(self, state, cell, move):
        step_reward = self.keys["step_reward"]
        if cell == state.agent:
            bump_reward = self.keys.get("bump_reward", step_reward)
            return state, step_reward if move == (0, 0) else bump_reward, None
        tile = self.get_tile(cell, state)
        gates = set(tile.get("toggles", "")) & set(self.characters.values())
        state = state._replace(agent=cell, open_gates=state.open_gates ^ gates)
        if tile.get("when") == "exit":
            return state, step_reward, None
        ending = tile.get("ends")
        if tile.get("once"):
            state = state._replace(eaten=state.eaten | {cell})
            same_kind = {c for c in self.edible if self.characters[c] == self.characters[cell]}
            ending = ending if same_kind <= state.eaten else None
        if "send_to" in tile and not ending:
            state = state._replace(agent=self.find_destination(tile))
        return state, tile.get("reward", step_reward), ending

    def move_enemies(self, state):
        pairs = zip(state.enemies, self.enemy_tiles, strict=True)
        choices = [self.list_enemy_moves(state, *enemy, tile) for enemy, tile in pairs]
        return [
            (prod(p for p, _ in picks), state._replace(enemies=tuple(e for _, e in picks)))
            for picks in product(*choices)
        ]

    def list_enemy_moves(self, state, cell, heading, tile):
        moves = [m for m in DIRECTIONS.values() if self.is_free(add_move(cell, m), m, state)]
        if heading:
            heading = heading if heading in moves else (-heading[0], -heading[1])
            return [(1, (add_move(cell, heading) if heading in moves else cell, heading))]
        cells = [add_move(cell, move) for move in moves] or [cell]
        distances = {c: abs(c[0] - state.agent[0]) + abs(c[1] - state.agent[1]) for c in cells}
        nearest = [c for c in cells if distances[c] == min(distances.values())]
        randomness = tile.get("randomness", 0) if tile["enemy"] == "chase" else 1
        choices = [(randomness / len(cells), (c, None)) for c in cells]
        choices += [((1 - randomness) / len(nearest), (c, None)) for c in nearest]
        return [choice for choice in choices if choice[0]]

    def iterate_transitions(self):
        """Yield each reachable non-terminal state with each action and its outcomes."""
        states = self.list_starts()
        seen = set(states)
        for state in states:
            for action in range(self.keys["moves"]):
                outcomes = self.list_outcomes(state, action)
                yield state, action, outcomes
                for _, next_state, _, ending in outcomes:
                    if not ending and next_state not in seen:
                        seen.add(next_state)
                        states.append(next_state)

    def get_dense_index(self, state):
        """Return the documented number of a state on a map with no box, gate or enemy."""
        if state in self.exit_endings:
            return len(self.tiles) * 2 ** len(self.edible) + self.exit_endings.index(state)
        bits = sum(2**bit for bit, cell in enumerate(self.edible) if cell in state.eaten)
        return state.agent[0] * self.width + state.agent[1] + len(self.tiles) * bits
