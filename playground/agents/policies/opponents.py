"""Applies `--opponent` to a level."""

import re
from dataclasses import replace
from typing import Unpack

from playground.agents.policies.loader import load_policy
from playground.agents.policies.options import OpponentSpec, PolicyOptions
from playground.agents.policies.search import is_search_name
from playground.agents.policies.sides import mirror_level
from playground.agents.policies.worst_case import WORST_CASE
from playground.errors import InputError
from playground.formats.level_loader import load
from playground.games.level import Level
from playground.mdp.policy import HumanPolicy, Policy, RandomPolicy
from playground.mdp.solution import ProgressCallback
from playground.mdp.world import World
lazy from playground.agents.policies.isolated import IsolatedPolicy

SELF = "self"
_POLICY_DEPENDENT_HINTS = frozendict(
    {
        SELF: "train, sweep and watch. Give a policy as the opponent, or on a screen human",
        WORST_CASE: "watch. evaluate reports the value against it as worst_case_value",
    }
)


def is_named_opponent(spec: object, name: str) -> bool:
    return isinstance(spec, str) and spec.strip().lower() == name


def apply_training_opponent(
    level: Level, spec: OpponentSpec | None, **options: Unpack[PolicyOptions]
) -> Level:
    """`spec` may also be "self". The level then keeps its own opponent, for evaluation."""
    if not is_named_opponent(spec, SELF):
        return apply_opponent(level, spec, **options)
    _require_two_players(level)
    return replace(level, is_self_play=True)


def apply_opponent(
    level: Level,
    spec: OpponentSpec | None,
    *,
    isolated: bool = False,
    progress: ProgressCallback | None = None,
    **options: Unpack[PolicyOptions],
) -> Level:
    """`spec` is "random", "perfect", "mcts", "human", a random move's probability, or a policy."""
    if spec is None:
        return level
    name = str(spec).strip().lower() if isinstance(spec, str | int | float) else ""
    if name in _POLICY_DEPENDENT_HINTS:
        _require_two_players(level)
        raise InputError(f"--opponent {name} is for {_POLICY_DEPENDENT_HINTS[name]}.")
    if name == "human":
        return level.with_opponent(HumanPolicy)
    if isinstance(spec, int | float) or is_built_in_opponent(spec):
        _require_two_players(level)
        return load(level, opponent=name)

    def build_opponent(world: World) -> Policy:
        mirrored = mirror_level(level, world)
        if name != "optimal":  # it must cover every reachable board, not only optimal play
            mirrored = mirrored.with_opponent(RandomPolicy)
        policy = load_policy(spec, mirrored, isolated=isolated, progress=progress, **options)
        if isolated and options.get("exact") and isinstance(policy, IsolatedPolicy):
            return policy.wait_until_loaded(progress)  # the model is built from its table
        return policy

    return level.with_opponent(build_opponent)


def is_built_in_opponent(spec: object) -> bool:
    """Return whether `spec` is a value of the level key `opponent`."""
    if not isinstance(spec, str):
        return isinstance(spec, int | float)
    name = spec.strip().lower()
    is_probability = re.fullmatch(r"[-+]?[\d.]+(/[\d.]+|e-?\d+)?", name)
    return bool(is_probability) or name in ("random", "perfect") or is_search_name(name)


def reject_human_opponent(opponent: object) -> None:
    """Raise `InputError` for a human opponent, in a job that has no screen."""
    if is_named_opponent(opponent, "human"):
        raise InputError("--opponent human needs keyboard input. Use it with play or watch.")


def _require_two_players(level: Level) -> None:
    level.with_opponent(HumanPolicy)  # raises in a one-player game
