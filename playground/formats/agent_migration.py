"""Migrates agents saved for a Gymnasium level whose rows or action names have since changed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playground.formats.agent_file import SavedAgent
from playground.games.level import Level
from playground.mdp.arrays import Ints
lazy from playground.games.imported.bins import Bins, map_to_binned_rows
lazy from playground.games.imported.live import LiveWorld


def migrate_agent(agent: SavedAgent, level: Level) -> SavedAgent:
    """Return an agent that fits `level` and acts as `agent` did, or else `agent` itself."""
    if agent.game != "gym" or level.game != "gym":
        return agent
    world, document = level.world, agent.document or {}
    if agent.actions == tuple(f"action {index}" for index in range(len(level.actions))):
        agent = replace(agent, actions=level.actions) if world.first_action_number else agent
    is_same_id = str(document.get("id")).casefold() == str(level.document["id"]).casefold()
    if not is_same_id or document.get("arguments") != level.document.get("arguments"):
        return agent
    has_state_rows = _has_state_rows(agent, world.observation_count)
    if not isinstance(world, LiveWorld):
        if not has_state_rows or agent.policy is None:
            return agent
        # A solution has a row for each terminal copy, and info["is_success"] changes those.
        rows = np.arange(world.observation_count)[world.observation_indices]
        return _select_rows(agent, rows, [agent.states[row] for row in rows])
    # With state rows, it was saved from a P table that is no longer used.
    row_count = world.observation_count
    saved_rows = np.arange(row_count) if has_state_rows else _find_binned_rows(agent, world.bins)
    if saved_rows is None:
        return agent
    return _select_rows(agent, saved_rows, [f"row {row}" for row in range(row_count)])


def _has_state_rows(agent: SavedAgent, state_count: int) -> bool:
    """Return whether its rows are `state_count` named states, followed only by their copies."""
    return (
        len(agent.states) >= state_count
        and agent.states[0] != "row 0"
        and set(agent.states[state_count:]) <= set(agent.states[:state_count])
    )


def _find_binned_rows(agent: SavedAgent, bins: Bins) -> Ints | None:
    """Return the agent's row for each row of `bins`, if it was saved with coarser ones."""
    saved_count = len(agent.states)
    if saved_count >= bins.count:
        return None
    if saved_count == 1:  # the space had no table
        return np.zeros(bins.count, np.intp)
    binned = Bins(bins.space, bin_integers=True)
    is_binned = bins.is_exact and saved_count == binned.count
    return map_to_binned_rows(bins, binned) if is_binned else None


def _select_rows(agent: SavedAgent, rows: Ints, names: Sequence[str]) -> SavedAgent:
    q = None if agent.q is None else agent.q[rows]
    policy = None if agent.policy is None else agent.policy[..., rows]
    return replace(agent, states=names, q=q, policy=policy)
