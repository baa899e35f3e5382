"""The overlays that `render --overlay` and `plot(kind=...)` name, for any policy on any level."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from playground.agents.policies.loader import OptimalPolicy
from playground.agents.policies.table import TablePolicy
from playground.controllers.estimates import (
    build_binned_overlay,
    build_estimate_overlay,
    has_surface,
)
from playground.controllers.overlays import OverlayKind, OverlaySources, build_overlay
from playground.errors import InputError
from playground.experiments.debugging import overlays
from playground.experiments.debugging.analysis import (
    OBSERVED_EPISODE_COUNT,
    OBSERVED_STEP_COUNT,
    PolicyAnalysis,
    observe_policy,
)
from playground.games.analysis.level_analysis import LevelAnalysis
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.mdp.policy import Policy
from playground.render.overlay import Overlay
lazy from playground.agents.policies.parametric import ParametricPolicy
lazy from playground.formats.pictures import run_episode
lazy from playground.games.bandit.rules import Bandit

POLICY_OVERLAY_BUILDERS = frozendict[str, Callable[[PolicyAnalysis], Overlay]](
    values=overlays.build_value_overlay,
    policy=overlays.build_policy_overlay,
    q=overlays.build_action_value_overlay,
    visits=overlays.build_visit_overlay,
    regret=overlays.build_regret_overlay,
)
OPTIMAL_OVERLAY_KINDS = frozendict(
    values=OverlayKind.VALUES, policy=OverlayKind.GREEDY_ACTIONS, q=OverlayKind.ACTION_VALUES
)
OVERLAY_NAMES = tuple(POLICY_OVERLAY_BUILDERS)


def build_named_overlay(
    name: str, level: Level, policy: Policy, seed: int, is_animated: bool = False
) -> Overlay:
    """A policy with no table is observed in episodes with `seed`.

    With `is_animated`, the overlay must cover more than the start state.
    """
    if isinstance(level.world, Bandit) and level.world.model is None:
        return _build_bandit_overlay(name, level.world, run_episode(level, policy, seed))
    if level.world.model is None:
        return _build_estimated_overlay(name, level, policy, seed, is_animated)
    if not isinstance(policy, OptimalPolicy):
        has_table = policy.build_table() is not None
        observations = None if has_table else observe_policy(level, policy, seed)
        return POLICY_OVERLAY_BUILDERS[name](
            PolicyAnalysis.from_policy(level, policy, None, observations)
        )
    if name in OPTIMAL_OVERLAY_KINDS:  # these show every optimal action, not only the solver's
        return build_optimal_overlay(name, LevelAnalysis(level, policy.solution))
    analysis = PolicyAnalysis.from_policy(level, policy, policy.solution)
    if name == "visits":
        return overlays.build_visit_overlay(analysis, "optimal")
    return POLICY_OVERLAY_BUILDERS[name](analysis)


def build_optimal_overlay(name: str, analysis: LevelAnalysis) -> Overlay:
    """`name` is a key of `OPTIMAL_OVERLAY_KINDS`."""
    sources = OverlaySources(analysis.build_overlay)
    return build_overlay(OPTIMAL_OVERLAY_KINDS[name], sources) or Overlay()


def _build_estimated_overlay(
    name: str, level: Level, policy: Policy, seed: int, is_animated: bool
) -> Overlay:
    """With no model, there are only visit counts and an agent's own estimates."""
    world, overlay = level.world, None
    if name == "visits" and world.is_tabular:
        return _count_visits(level, policy, seed)
    if isinstance(policy, TablePolicy):
        overlay = overlays.build_table_overlay(policy)
    elif isinstance(policy, ParametricPolicy) and not (world.is_tabular or is_animated):
        states = level.look.list_drawn_states(level.create_episode(seed).state)
        if (estimates := policy.estimate_values(states)) is not None:
            overlay = build_estimate_overlay(estimates, None, name == "policy")
            overlay = replace(overlay, state_rows={state: row for row, state in enumerate(states)})
    elif isinstance(policy, ParametricPolicy) and (has_surface(world) or not is_animated):
        overlay = build_binned_overlay(
            world, policy.estimate_values, level.create_episode(seed).state
        )
    if overlay is not None and name == "policy":
        return replace(overlay, values=None, q=None, title="agent policy")
    if overlay is not None and name == "values" and overlay.values is not None:
        return overlay
    if overlay is not None and name == "q" and overlay.q is not None:
        return replace(overlay, shows_action_values=True, title="agent learned Q")
    fix_hint = "Leave out --overlay"
    if name != "regret" and (world.is_tabular or (name != "visits" and not is_animated)):
        fix_hint = "Give a trained agent that has them as --policy, or leave out --overlay"
    raise InputError(
        f"--overlay {name} needs exact values, and {level.id} has no exact model, because"
        f" {world.missing_model_reason}. {fix_hint}."
    )


def _build_bandit_overlay(name: str, bandit: Bandit[Any], episode: Episode) -> Overlay:
    """The arms differ between episodes, so these are the numbers of one episode."""
    means = np.array([[mean for mean, _ in bandit.get_distributions(episode.start)]])
    counts = np.bincount([step.action for step in episode.history], minlength=means.size)[None]
    if name == "policy":
        return Overlay(probabilities=counts / counts.sum(), title="agent policy (observed)")
    if name == "visits":
        return overlays.build_count_overlay(counts.astype(float), "agent visits (observed)")
    if name == "regret":
        return Overlay(q=counts * (means.max() - means), title="regret × visits", is_cost=True)
    return Overlay(q=means, title="true mean reward")


def _count_visits(level: Level, policy: Policy, seed: int) -> Overlay:
    """Return the mean visits per episode, by observation index."""
    world, counts = level.world, Counter[tuple[int, int]]()
    episode_count = step_count = 0
    while episode_count < OBSERVED_EPISODE_COUNT and step_count < OBSERVED_STEP_COUNT:
        episode = level.create_episode(seed, episode_count)
        policy.start_episode(episode.policy_seed)
        for _ in islice(episode.iterate_steps(policy), OBSERVED_STEP_COUNT):
            step = episode.history[-1]
            counts[world.get_observation_index(step.state), step.action] += 1
        episode_count, step_count = episode_count + 1, step_count + episode.step_count
    visits = np.zeros((world.observation_count, len(level.actions)))
    for pair, count in counts.items():
        visits[pair] = count / episode_count
    return overlays.build_count_overlay(visits, "agent visits (observed)")
