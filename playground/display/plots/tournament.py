"""The plots of a tournament."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from playground.display.figures import Chart, Plots
from playground.display.plots.axes import format_label, label_axes, label_rows
from playground.display.plots.matrix import draw_matrix
from playground.experiments.tournament.results import Score, Tournament
from playground.render.export.style import SERIES_COLOURS

SCORE_LABEL = "Score (win 100%, draw 50%)"


def list_tournament_plots(tournament: Tournament) -> Plots:
    totals = {name: total for name, _, total in tournament.standings if total}
    size = 0.36 * len(totals)
    charts = {
        "standings": Chart(partial(_draw_standings, tournament, totals), 4.8, 1.8 + size),
        "pairings": Chart(partial(_draw_pairings, tournament, list(totals)), 3 + size, 1.8 + size),
    }
    return Plots(charts, [list(charts.values())] if totals else ())


def _draw_standings(
    tournament: Tournament, totals: dict[str, Score], axes: Axes, label: str | None
) -> None:
    for row, (score, low, high, is_exact) in enumerate(totals.values()):
        error = None if is_exact else [[score - low], [high - score]]
        axes.errorbar(score, row, xerr=error, fmt="o", color=SERIES_COLOURS[0], capsize=3)
    label_rows(axes, [format_label(name, 28) for name in totals] or ["no results"])
    axes.set_xlim(-0.03, 1.03)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", alpha=0.3)
    suffix = "" if all(total.exact for total in totals.values()) else ", with 95% interval"
    label_axes(axes, label or tournament.level.name, SCORE_LABEL + suffix)


def _draw_pairings(tournament: Tournament, names: list[str], axes: Axes, label: str | None) -> None:
    label_axes(axes, label or "Pairings", "Opponent", "Policy")
    if not names:
        return
    rows = [[tournament.get_score(policy, opponent) for opponent in names] for policy in names]
    scores = np.array([[score and score.score for score in row] for row in rows], float)
    texts = [[f"{100 * score.score:.0f}" if score else "" for score in row] for row in rows]
    bar = draw_matrix(axes, scores, texts, names, names)
    bar.set_label(SCORE_LABEL)
    bar.formatter = PercentFormatter(1)
