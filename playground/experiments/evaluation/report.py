"""The result of evaluating a policy, and its text and JSON forms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from playground.displayable import Plottable
from playground.experiments.debugging.analysis import PolicyAnalysis
from playground.experiments.debugging.diagnosis import Diagnosis, diagnose_policy
from playground.games.analysis.level_analysis import list_opponent_fields
from playground.games.level import Level
from playground.mdp.arrays import Floats
from playground.mdp.evaluation.exact import StateRegret
from playground.text import format_count, format_field_lines, format_number, format_percent


@dataclass(frozen=True, kw_only=True, eq=False)
class Report(Plottable):
    """Unknown quantities are None."""

    policy: str
    exact: bool
    gamma: float
    max_steps: int
    value: float | None  # the expected return, with no step limit
    optimal_value: float | None
    is_optimal: bool | None = None  # None for an estimate, or where the optimum is not known
    worst_case_value: float | None = None  # on a board: against the opponent that minimises it
    # These four are within the step limit.
    total_reward: float
    ceiling: float | None  # the maximum expected total reward of any policy
    steps: float
    outcomes: dict[str, float]
    # These five are for an estimate.
    episodes: int | None = None
    ci95: float | None = None  # the half-width of the 95% confidence interval of total_reward
    value_ci95: float | None = None
    seed: int | None = None
    interrupted: bool = False
    value_resolution: float = field(default=0.0, repr=False)  # smaller values have no valid digit
    giveaways: list[StateRegret] = field(default_factory=list, repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    first_batch: tuple[float, ...] | None = field(default=None, repr=False)  # see `simulation`
    level: Level = field(repr=False)
    values: Floats | None = field(default=None, repr=False)  # v_pi, by state
    table: Floats | None = field(default=None, repr=False)  # pi[state, action]
    analysis: PolicyAnalysis | None = field(default=None, repr=False)
    action_order: str | Sequence[str] | None = field(default=None, repr=False)

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        """None for an estimate, and for a policy that depends on the number of steps left."""
        return None if self.analysis is None else diagnose_policy(self.analysis, self.action_order)

    @property
    def opponent(self) -> str | None:
        """The name of the opponent that the results assume. None in a one-player game."""
        return self.level.opponent_name

    def as_json(self) -> dict[str, object]:
        names = ["policy", "exact", "gamma", "max_steps", "value", "optimal_value"]
        names += ["total_reward", "ceiling", "steps", "outcomes", "is_optimal", "opponent"]
        names += ["worst_case_value"]
        if not self.exact:
            names += ["episodes", "ci95", "value_ci95", "seed", "interrupted"]
        fields = {name: getattr(self, name) for name in names}
        if self.exact:
            fields["giveaways"] = [regret._asdict() for regret in self.giveaways]
        if self.level.world.start_state is not None:
            fields["start_state"] = self.level.world.start_state
        return fields | {"notes": self.notes}

    def __str__(self) -> str:
        return "\n".join(format_report(self))


def format_report(report: Report) -> list[str]:
    return [
        describe_method(report),
        *format_field_lines(list_result_fields(report)),
        *list_report_notes(report),
    ]


def list_result_fields(report: Report) -> list[tuple[str, str]]:
    """Return the label and the text of each result."""
    optimum_label = f"{report.level.optimum_label:7}"
    value = format_estimate(report.value, report.value_ci95)
    total = format_estimate(report.total_reward, report.ci95)
    width = max(len(value), len(total))

    def format_result(text: str, max_label: str, maximum: float | None, note: str) -> str:
        reference = "" if maximum is None else f"{max_label} {format_number(maximum, 4):8}  "
        return f"{text:{width}}  {reference}({note})"

    results = [
        f"{result} {format_percent(probability)}"
        for result, probability in report.outcomes.items()
        if probability > 1e-6 or (probability and result == "win")
    ]
    unlimited = f"γ {report.gamma:.15g}, no step limit"
    limit = f"within {format_count(report.max_steps, 'step')}"
    fields = [
        ("Value", format_result(value, optimum_label, report.optimal_value, unlimited)),
        (
            "Total reward",
            format_result(total, optimum_label, report.ceiling, f"undiscounted, {limit}"),
        ),
        ("Episodes", f"{', '.join(results)}; {format_number(report.steps, 1)} steps on average"),
        *list_opponent_fields(report.level),
    ]
    if report.worst_case_value is not None:
        worst_case = format_number(report.worst_case_value, 4)
        fields.append(("Worst case", f"{worst_case}  (against the opponent that minimises it)"))
    if (start_state := report.level.world.start_state) is not None:
        fields.append(("Start", f"state {start_state} ({report.level.look.describe(start_state)})"))
    return fields


def list_report_notes(report: Report) -> list[str]:
    lines, hidden_information = [], report.level.world.hidden_information
    if hidden_information and report.optimal_value is not None:
        lines.append(f"To reach the bound, an agent would have to know {hidden_information}.")
    if report.value is not None and abs(report.value) < report.value_resolution:
        lines.append(f"The value is under the solver's error bound, {report.value_resolution:.1e}.")
    return [*lines, *report.notes]


def describe_method(report: Report) -> str:
    if report.episodes is None:
        return "Exact."
    prefix = "Stopped early. " if report.interrupted else ""
    episodes = format_count(report.episodes, "episode")
    return f"{prefix}An estimate from {episodes} (seed {report.seed}), with 95% intervals."


def format_estimate(mean: float | None, ci95: float | None) -> str:
    if mean is None:
        return "unknown"
    if ci95 is None or not math.isfinite(ci95):
        return format_number(mean, 4)
    is_rounding_error = ci95 < 1e-9 * abs(mean)
    return f"{format_number(mean, 4)} ± {format_number(0 if is_rounding_error else ci95, 4)}"
