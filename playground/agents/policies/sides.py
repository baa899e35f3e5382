"""A board game's table on the other side. X and O move in disjoint sets of states."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from playground.agents.policies.table import has_distinct_values
from playground.formats.agent_file import describe_rule_mismatch
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.policy import RandomPolicy
from playground.mdp.reachability import find_reachable_states
from playground.mdp.world import World

DEFAULT_SIDE = "X"


def mirror_level(level: Level, opponent_world: World) -> Level:
    """Return `level` as its opponent sees it."""
    mirrored = replace(level, world=opponent_world, opponent=None)
    if level.side_names is None:
        return mirrored
    side = level.side_names[1]
    document = _remove_side(level.document) | ({} if side == DEFAULT_SIDE else {"side": side})
    return replace(mirrored, keys=structs.replace(level.keys, side=side), document=document)


def describe_transfer(
    level_id: str, document: Mapping[str, object] | None, q: Floats | None, level: Level
) -> tuple[str, ...]:
    """Return notes on using an agent of `level_id`, whose keys were `document`, on `level`."""
    if document is None or q is None or level.side_names is None:
        return describe_rule_mismatch(level_id, document, level)
    trained_side, side = document.get("side", DEFAULT_SIDE), level.side_names[0]
    notes = describe_rule_mismatch(level_id, match_side(document, level), level)
    if trained_side != side:
        untrained_count, state_count = _count_untrained_states(q, level)
        if 2 * untrained_count > state_count:  # self-play trains both sides
            counts = f"{untrained_count:,} of {state_count:,} states are untrained"
            return f"It was trained as {trained_side}, and plays {side} here: {counts}.", *notes
    return notes


def match_side(document: Mapping[str, object], level: Level) -> dict[str, object]:
    """Return `document` with the key `side` as `level` has it."""
    side = {"side": level.document["side"]} if "side" in level.document else {}
    return _remove_side(document) | side


def _remove_side(document: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in document.items() if key != "side"}


def _count_untrained_states(q: Floats, level: Level) -> tuple[int, int]:
    """Count the reachable states with a choice whose Q-values are all equal, and all of them."""
    model = level.world.model or level.with_opponent(RandomPolicy).world.model
    if model is None:
        return 0, 0
    legal = model.active_action_mask
    states = np.flatnonzero(find_reachable_states(model, legal) & (legal.sum(axis=1) > 1))
    return int((~has_distinct_values(q[states], legal[states])).sum()), len(states)
