"""`mcts` and `mcts:N` as the names of a policy."""

import re

from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.policy import Policy
lazy from playground.games.tictactoe.players import SearchPolicy, parse_search_name
lazy from playground.games.tictactoe.side import Side


def is_search_name(spec: object) -> bool:
    """`mcts:NAME` is not one: it names code in the user's module `mcts`."""
    return isinstance(spec, str) and bool(re.fullmatch(r"(?i)mcts(:(?![a-z_]).*)?", spec.strip()))


def load_search_policy(name: str, level: Level, is_background: bool) -> Policy:
    if not isinstance(level.world, Side):
        raise InputError(
            f"{name} searches the moves of two players, and {level.id} is not a board game. Give"
            " another policy."
        )
    simulation_count = parse_search_name(name)
    assert simulation_count is not None
    return SearchPolicy(level.world, simulation_count, name.strip().lower(), is_background)
