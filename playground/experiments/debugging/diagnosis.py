"""A few sentences on where a policy loses value, and on the likely cause."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from playground.agents.policies.actions import ActionMapping
from playground.displayable import Plottable
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.debugging.causes import Cause, find_causes
from playground.experiments.debugging.state_report import StateReport, inspect_state
from playground.mdp.evaluation.exact import StateRegret, list_state_regrets
from playground.text import format_count, format_number

MAX_LISTED_STATE_COUNT = 100
MAX_ISOLATED_STATE_COUNT = 5  # so few suboptimal states are each named as the cause


@dataclass(frozen=True, eq=False)
class Diagnosis(Plottable):
    """Print it for the sentences."""

    summary: str
    causes: list[Cause]  # empty unless the evidence supports one
    suboptimal_count: int  # of the states in which it may take a suboptimal action
    # Those states by decreasing regret per episode, and then the ones that it never visits.
    states: list[StateRegret] = field(repr=False)
    conclusion: str  # the causes' texts, or else what the suboptimal states have in common
    analysis: PolicyAnalysis = field(repr=False)

    def inspect_state(self, state: int) -> StateReport:
        """Return the policy's actions and values in `state`, beside the optimal ones."""
        return inspect_state(self.analysis, state)

    def as_json(self) -> dict[str, object]:
        return {
            "summary": self.summary,
            "conclusion": self.conclusion,
            "causes": [cause._asdict() for cause in self.causes],
            "suboptimal_count": self.suboptimal_count,
        }

    def __str__(self) -> str:
        return f"{self.summary} {self.conclusion}".rstrip()


def diagnose_policy(
    analysis: PolicyAnalysis, action_order: str | Sequence[str] | None = None
) -> Diagnosis:
    """`action_order` is the one that the policy was loaded with."""
    level, solution = analysis.level, analysis.solution
    if not analysis.known_mask.any():
        return Diagnosis("It has not taken an action yet.", [], 0, [], "", analysis)
    hidden_information = level.world.hidden_information
    state_mask = analysis.known_mask & (not hidden_information)
    states = list_state_regrets(
        analysis.model,
        analysis.table,
        solution,
        analysis.visits,
        state_mask,
        MAX_LISTED_STATE_COUNT,
    )
    suboptimal_count = int((analysis.regrets[state_mask] > 0).sum())
    is_optimal = _is_optimal(analysis)
    order = ActionMapping(level.actions, action_order, level.world.first_action_number).order
    causes = [] if is_optimal else find_causes(analysis, order)

    if analysis.observations is None:
        value, optimum = (format_number(x, 3) for x in (analysis.start_value, solution.start_value))
        label = "an upper bound" if hidden_information else "an optimum"
        summary, noun = f"Its value is {value}, against {label} of {optimum}.", "state"
    else:
        episodes = format_count(analysis.observations.episode_count, "episode")
        summary, noun = f"This is from the {episodes} observed so far.", "observed state"
    all_states = format_count(int(analysis.known_mask.sum()), noun)
    if hidden_information:
        summary += f" To reach the bound, an agent would have to know {hidden_information}."
    elif is_optimal:
        summary += " It is optimal in every state that it reaches"
        summary += f", and suboptimal in {suboptimal_count:,} that it does not." if states else "."
    elif suboptimal_count:
        summary += f" It is suboptimal in {suboptimal_count:,} of {all_states}."

    conclusion = " ".join(cause.text for cause in causes)
    is_misread = any(cause.kind in ("action_order", "transposed") for cause in causes)
    if states and not (is_optimal or is_misread):
        errors = [_describe_error(analysis, entry) for entry in states[:MAX_ISOLATED_STATE_COUNT]]
        is_explained = any(cause.kind != "loop" for cause in causes)
        if suboptimal_count <= min(MAX_ISOLATED_STATE_COUNT, analysis.known_mask.sum() / 2):
            listed_errors = ", ".join(errors)
            conclusion = (
                f"{conclusion} Its errors: {listed_errors}."
                if is_explained
                else f"Its errors are isolated: {listed_errors}. {conclusion}".rstrip()
            )
        elif not is_explained:
            conclusion = f"{conclusion} The most regret comes from {errors[0]}.".lstrip()
    if analysis.observations is not None and not (is_optimal or is_misread or hidden_information):
        conclusion += " If it is code, --exact tests all its states for a cause."
    return Diagnosis(summary, causes, suboptimal_count, states, conclusion, analysis)


def _is_optimal(analysis: PolicyAnalysis) -> bool:
    if analysis.weighted_regrets.any():
        return False
    if analysis.observations is not None:
        return analysis.level.gamma < 1 or not analysis.timeout_probability
    # At gamma 1, a loop of actions with no regret can still miss the reward for ever.
    value, solution = analysis.start_value, analysis.solution
    tolerance = 2 * solution.error_bound + 1e-12
    return math.isclose(value, solution.start_value, rel_tol=1e-6, abs_tol=tolerance)


def _describe_error(analysis: PolicyAnalysis, entry: StateRegret) -> str:
    names = analysis.level.actions
    return f"{names[entry.chosen]} in state {entry.state} (optimal: {names[entry.best]})"
