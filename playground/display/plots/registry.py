"""The plots of each class of result."""

from collections.abc import Callable
from typing import Any

from playground.display.figures import Plots
from playground.display.lookup import find_entry
lazy from playground.display.plots import boards, evaluation, learning, marks, sweep, tournament

# The lambdas defer each import to its first use.
_BUILDERS: dict[str, Callable[[Any], Plots]] = {
    "Comparison": lambda result: evaluation.list_comparison_plots(result),
    "Diagnosis": lambda result: boards.list_diagnosis_plots(result),
    "Level": lambda result: boards.list_level_plots(result),
    "LevelCheck": lambda result: boards.list_check_plots(result),
    "Marks": lambda result: marks.list_marks_plots(result),
    "Prediction": lambda result: learning.list_prediction_plots(result),
    "Report": lambda result: evaluation.list_report_plots(result),
    "Review": lambda result: evaluation.list_review_plots(result),
    "Run": lambda result: learning.list_run_plots(result),
    "Solution": lambda result: boards.list_solution_plots(result),
    "Sweep": lambda result: sweep.list_sweep_plots(result),
    "Tournament": lambda result: tournament.list_tournament_plots(result),
}


def list_plots(result: object) -> Plots:
    return find_entry(_BUILDERS, result)(result)
