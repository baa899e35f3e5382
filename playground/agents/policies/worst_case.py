"""A policy on a board, against the opponent that minimises its value."""

from typing import Unpack

from playground.agents.policies.loader import find_user_code, get_policy_name, load_policy
from playground.agents.policies.options import PolicyOptions, PolicySpec
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import Policy, RandomPolicy
lazy from playground.agents.policies.isolated import IsolatedPolicy
lazy from playground.games.tictactoe.players import TabulatedPolicy
lazy from playground.games.tictactoe.side import TOO_LARGE_REASON, Side
lazy from playground.games.tictactoe.worst_case import WorstCase

WORST_CASE = "worst-case"  # the name of that opponent


def compute_worst_case_value(level: Level, table: Floats | None) -> float | None:
    """`table` is pi[state, action], or None for minimax. A one-player game has no such value."""
    return None if level.opponent_name is None else _solve_worst_case(level, table).value


def build_tabulable_level(level: Level) -> Level:
    """Return `level` if it has a model, or else the same board against the random opponent."""
    if level.world.model is None:
        level = level.with_opponent(RandomPolicy)  # raises in a one-player game
    if level.world.model is None:
        raise InputError(
            f"The opponent {WORST_CASE} needs an exact model, but {TOO_LARGE_REASON}. Use mcts."
        )
    return level


def load_tabulated_policy(
    spec: PolicySpec, level: Level, **options: Unpack[PolicyOptions]
) -> Policy:
    """Load a policy so that it has a table if it can. Code is tabulated in a child process."""
    tabulable_level = build_tabulable_level(level)
    if find_user_code(spec) is not None and not options.get("exact"):
        raise _build_table_error(get_policy_name(spec))
    is_optimal = isinstance(spec, str) and spec == "optimal"  # against the level's own opponent
    policy = load_policy(spec, level if is_optimal else tabulable_level, isolated=True, **options)
    return policy.wait_until_loaded() if isinstance(policy, IsolatedPolicy) else policy


def apply_worst_case_opponent(level: Level, policy: Policy) -> Level:
    """`policy` is a result of `load_tabulated_policy`."""
    if (table := policy.build_table()) is None:
        raise _build_table_error(policy.name)

    def build_opponent(_: object) -> Policy:
        return TabulatedPolicy(_solve_worst_case(level, table).build_opponent_table(), WORST_CASE)

    return level.with_opponent(build_opponent)


def _build_table_error(name: str) -> InputError:
    return InputError(
        f"The opponent {WORST_CASE} needs the probabilities of {name} in every state. Give a"
        " table, or --exact for code whose result depends only on the state."
    )


def _solve_worst_case(level: Level, table: Floats | None) -> WorstCase:
    assert isinstance(level.world, Side)
    return WorstCase(level.world, table, level.gamma)
