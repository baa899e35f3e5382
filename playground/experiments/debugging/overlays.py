"""The overlays of a policy. Each takes `PolicyAnalysis.from_policy(level, policy)`."""

from dataclasses import replace

import numpy as np

from playground.agents.policies.table import TablePolicy, compute_probabilities
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.mdp.arrays import Floats
from playground.mdp.policy import get_greedy_mask
from playground.render.overlay import Overlay


def build_policy_overlay(analysis: PolicyAnalysis) -> Overlay:
    """pi: the most probable actions, and every action's probability."""
    return replace(_build_base_overlay(analysis, "agent policy"), probabilities=analysis.table)


def build_value_overlay(analysis: PolicyAnalysis) -> Overlay:
    """V^pi, and Q^pi for boards whose cells are actions."""
    return replace(_build_base_overlay(analysis, "agent V^π"), values=analysis.values, q=analysis.q)


def build_action_value_overlay(analysis: PolicyAnalysis) -> Overlay:
    """The policy's own estimates of Q if it has any, or else the exact Q^pi."""
    if analysis.learned_q is None:
        title, values, q = "agent Q^π", analysis.values, analysis.q
    else:
        q = np.where(analysis.model.legal, analysis.learned_q, -np.inf)
        title, values = "agent learned Q", q.max(axis=1)
    overlay = _build_base_overlay(analysis, title)
    return replace(overlay, values=values, q=q, shows_action_values=True)


def build_regret_overlay(analysis: PolicyAnalysis, by_action: bool = False) -> Overlay:
    """The regret per visit: V*(s) minus the policy's mean Q*(s, a), or else V*(s) - Q*(s, a)."""
    solution = analysis.solution
    with np.errstate(invalid="ignore"):
        gaps = np.where(solution.best, 0, solution.values[:, None] - solution.q)
    overlay = _build_base_overlay(analysis, "regret V*-Q*" if by_action else "regret")
    return replace(
        overlay, values=analysis.regrets, q=gaps, shows_action_values=by_action, is_cost=True
    )


def build_weighted_regret_overlay(analysis: PolicyAnalysis) -> Overlay:
    """The regret per episode, which ranks the states by how much each costs."""
    visits = analysis.visits[:, None]
    q = np.where(visits > 0, analysis.action_regrets, 0) * visits
    overlay = _build_base_overlay(analysis, "regret × visits")
    return replace(overlay, values=analysis.weighted_regrets, q=q, is_cost=True)


def build_visit_overlay(analysis: PolicyAnalysis, source: str = "agent") -> Overlay:
    title = _format_title(analysis, f"{source} visits")
    return build_count_overlay(analysis.table * analysis.visits[:, None], title)


def build_count_overlay(action_visits: Floats, title: str) -> Overlay:
    """`action_visits` is by [state, action]."""
    visits = action_visits.sum(axis=1)
    return Overlay(visits, action_visits, visible_mask=visits > 0, title=title)


def build_table_overlay(policy: TablePolicy) -> Overlay:
    """The table itself, by observation index. It is all that a level with no model can show."""
    table = policy.table_values
    modal_mask = get_greedy_mask(table)
    if policy.table_kind == "q":
        return Overlay(table.max(axis=1), table, modal_mask, title="agent learned Q")
    probabilities = compute_probabilities(table, np.ones(table.shape, bool), "probabilities")
    return Overlay(best_action_mask=modal_mask, probabilities=probabilities, title="agent policy")


def _build_base_overlay(analysis: PolicyAnalysis, title: str) -> Overlay:
    """Show the policy's most probable actions, and flag those that are suboptimal."""
    overlay = Overlay(
        best_action_mask=analysis.modal_mask,
        visible_mask=analysis.known_mask,
        title=_format_title(analysis, title),
    )
    flagged = analysis.modal_mask & (analysis.action_regrets > 0)
    # Under partial observability, no policy need be able to take the optimal actions.
    if analysis.level.world.hidden_information or not flagged.any():
        return overlay
    return overlay.flag_suboptimal_actions(flagged)


def _format_title(analysis: PolicyAnalysis, title: str) -> str:
    return title if analysis.observations is None else f"{title} (observed)"
