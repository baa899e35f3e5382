"""Ranks the results of several policies on one level."""

import math
from collections.abc import Sequence
from dataclasses import replace

from playground.experiments.evaluation.batch import PolicyResult
from playground.experiments.evaluation.optimality import merge_ties
from playground.experiments.evaluation.report import Report


def rank_results(results: Sequence[PolicyResult]) -> tuple[list[PolicyResult], str]:
    """Return the results by rank, with failures last, and the name of the ranked Report field.

    Values that are tied within the relative tolerance are ranked by total reward.
    """
    reports = [result.report for result in results if result.report]
    has_values = not any(report.value is None or math.isnan(report.value) for report in reports)
    ranked_field = "value" if has_values else "total_reward"

    def get_score(report: Report, field_name: str) -> float:
        """Slow code runs fewer episodes, but must tie with faster code that acts identically."""
        identical = [item for item in reports if item.first_batch == report.first_batch is not None]
        longest = max([report, *identical], key=lambda other: other.episodes or 0)
        # Optimal policies have equal values, whatever the solver's error in each.
        is_optimal_value = field_name == "value" and report.is_optimal
        return float(getattr(longest, "optimal_value" if is_optimal_value else field_name))

    resolution = max((report.value_resolution for report in reports if has_values), default=0.0)
    scores = merge_ties([get_score(report, ranked_field) for report in reports], resolution)
    totals = merge_ties([get_score(report, "total_reward") for report in reports])
    keys = list(zip(scores, totals, strict=True))
    ranks = [1 + sum(other > key for other in keys) for key in keys]
    evaluated = [result for result in results if result.report]
    ranked = [replace(result, rank=rank) for result, rank in zip(evaluated, ranks, strict=True)]
    ranked.sort(key=lambda result: result.rank or 0)
    return ranked + [result for result in results if not result.report], ranked_field
