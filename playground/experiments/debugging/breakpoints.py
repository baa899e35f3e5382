"""The conditions of `--break-on`."""

import math
import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from playground.errors import InputError, suggest_nearest_name
from playground.games.level import Level, Look
from playground.mdp.coaching import grade
from playground.mdp.episode import RESULTS, Episode
from playground.mdp.solution import Solution
from playground.render.tilemap import TileScene
from playground.text import quote_value

KEYWORDS = ("mistake", "slip", *RESULTS)
SYNTAX = f"{', '.join(KEYWORDS)}, state=N, cell=ROW,COLUMN, reward<X or reward>X"


class Breakpoint(NamedTuple):
    kind: str  # one of KEYWORDS, "state=", "cell=", "reward<" or "reward>"
    operands: tuple[float, ...] = ()

    def __str__(self) -> str:
        return self.kind + ",".join(f"{operand:.15g}" for operand in self.operands)

    def is_satisfied(self, level: Level, episode: Episode, solution: Solution | None) -> bool:
        """Test the latest step of `episode`. Before the first, only a state or a cell can match."""
        if self.kind == "state=":
            return get_state_number(level, episode.state) == self.operands[0]
        if self.kind == "cell=":
            return get_agent_cell(level, episode.state) == self.operands
        if not episode.history:
            return False
        step = episode.history[-1]
        match self.kind:
            case "mistake":
                if solution is None or solution.best[step.state, step.action]:
                    return False
                return not grade(solution, step.state, step.action).is_within_error
            case "slip":
                return level.look.has_slipped(step)
            case "reward<":
                return step.reward < self.operands[0]
            case "reward>":
                return step.reward > self.operands[0]
        return episode.result == self.kind


def get_state_number(level: Level, state: Hashable) -> int | None:
    """Return the state's index in the model or, without a model, its observation index."""
    if isinstance(state, int) and level.world.model is not None:
        return state
    return level.world.get_observation_index(state) if level.world.is_tabular else None


def get_agent_cell(level: Level, state: Hashable) -> tuple[int, int] | None:
    """Return the agent's (row, column), if it observes them."""
    info = {} if level.world.forwards_info else level.world.get_info(state)
    return (info["row"], info["column"]) if "row" in info and "column" in info else None


def parse_breakpoints(conditions: str | Iterable[str], level: Level) -> list[Breakpoint]:
    """Raise `InputError` for a condition that is malformed, or has no meaning on `level`."""
    texts = [conditions] if isinstance(conditions, str) else conditions
    breakpoints = list(dict.fromkeys(_parse_condition(str(text)) for text in texts))
    for entry in breakpoints:
        if problem := find_problem(entry, level):
            raise InputError(f"Cannot break on {entry}: {problem}.")
    return breakpoints


def _parse_condition(condition: str) -> Breakpoint:
    text = "".join(condition.lower().split())
    if text in KEYWORDS:
        return Breakpoint(text)
    if re.fullmatch(r"state=[0-9]{1,15}|cell=[0-9]{1,9},[0-9]{1,9}", text):
        kind, _, operands = text.partition("=")
        return Breakpoint(f"{kind}=", tuple(map(int, operands.split(","))))
    match = re.fullmatch(r"(reward[<>])([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", text)
    if match and math.isfinite(threshold := float(match[2])):
        return Breakpoint(match[1], (threshold,))
    hint = suggest_nearest_name(text, KEYWORDS) or ""
    if text == "reward":  # the shell has taken the rest as a redirection
        hint = 'In a shell, quote the condition: "reward<0".'
    raise InputError(
        f"{quote_value(condition)} is not a breakpoint condition. Give {SYNTAX}. {hint}".rstrip()
    )


def find_problem(entry: Breakpoint, level: Level) -> str | None:
    """Return why `entry` can never be satisfied on `level`, if that is evident."""
    world = level.world
    match entry.kind:
        case "mistake" if world.model is None:
            return f"the optimal actions are not known, because {world.missing_model_reason}"
        case "slip" if type(level.look).has_slipped is Look.has_slipped:
            return "no move slips in this game"
        case "state=" if world.model is None and not world.is_tabular:
            return "this level's states have no numbers"
        case "state=":
            model, state = world.model, int(entry.operands[0])
            state_count = world.observation_count if model is None else model.state_count
            if state >= state_count:
                return f"the states are numbered from 0 to {state_count - 1}"
            if model is not None and not model.exists[state]:
                return f"state {state} does not exist ({level.look.describe(state)})"
        case "cell=":
            return _find_cell_problem(level, *map(int, entry.operands))
    return None


def _find_cell_problem(level: Level, row: int, column: int) -> str | None:
    if level.opponent_name is not None or not get_agent_cell(level, level.create_episode(0).state):
        return "this level has no row and column that the agent observes. Give state=N"
    scene = level.build_initial_scene()
    if isinstance(scene, TileScene):
        height, width = scene.board.tile_indices.shape
        if row >= height or column >= width:
            return f"the map has rows 0 to {height - 1} and columns 0 to {width - 1}"
        if scene.board.solid_mask[scene.board.tile_indices[row, column]]:
            return "that cell is a wall"
    return None
