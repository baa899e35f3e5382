"""The result of a training run, as text and as JSON fields."""

import textwrap
from collections.abc import Iterator

import numpy as np

from playground.agents.learning.measures import MeasureCurve
from playground.agents.learning.params import PARAMS, format_params
from playground.agents.learning.run import Run
from playground.agents.learning.settings import EPISODES, STEPS, Settings, serialize_settings
from playground.cli.output import format_scene
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.comparison import OptimalReference, build_learned_overlay
from playground.experiments.evaluation.report import Report, format_report
from playground.render.curves import Band, draw_curves
from playground.text import format_number, format_percent

CURVE_WIDTH, CURVE_HEIGHT = 76, 11


def build_json_fields(run: Run, report: Report) -> dict[str, object]:
    worst_case_values = run.compute_worst_case_values() if run.level.is_self_play else None
    return {
        "steps": run.steps,
        "episodes": run.episodes,
        **({} if (q := run.q) is None else {"q": q}),
        **({} if (by_step := run.by_step) is None else {"by_step": by_step}),
        **(measures.values if (measures := run.measures) else {}),
        **({} if worst_case_values is None else {"worst_case_values": worst_case_values}),
        "evaluation": report.as_json(),
        "settings": serialize_settings(run.settings),
        "curve": run.curve._asdict(),
        "notes": run.notes,
        "interrupted": run.interrupted,
    }


def format_summary(run: Run, report: Report, max_columns: int) -> Iterator[str]:
    level, q = run.level, run.q
    yield ("Stopped early. " if run.interrupted else "") + run.summary
    yield format_settings(run.settings, max_columns) + "\n"
    reference = None if level.world.model is None else OptimalReference(level)
    has_board = reference is not None and run.by_step is None
    if has_board and (overlay := build_learned_overlay(OverlayKind.VALUES, run, q, reference)):
        yield format_scene(level.build_initial_scene(overlay), max_columns) + "\n"
    if (measures := run.measures) is not None:
        yield from (format_curve(curve, max_columns) for curve in measures.curves[-1:])
        yield from (f"{label:17}{text}" for label, text in measures.format_values().items())
    first_line, *other_lines = format_report(report)
    yield f"{'The greedy policy' if q is not None else 'Its policy'}. {first_line}"
    yield from other_lines
    if level.is_self_play:
        if values := run.compute_worst_case_values():
            text = ", ".join(f"{format_number(values[side], 4)} as {side}" for side in values)
            yield f"It plays either side. Its worst-case value is {text}."
    elif report.is_optimal is not None:
        yield "It is optimal." if report.is_optimal else _format_optimality_gap(report)


def format_curve(curve: MeasureCurve, max_columns: int) -> str:
    """Return a titled plot and a blank line, or nothing for fewer than two points."""
    x, y = curve.downsample(CURVE_WIDTH)
    if len(x) < 2:
        return ""
    band = Band(x.astype(float), y, np.full(len(x), np.nan))
    canvas = draw_curves([band], curve.unit, min(max_columns - 1, CURVE_WIDTH), CURVE_HEIGHT)
    return f"{curve.title}\n{canvas.to_plain_text()}\n"


def _format_optimality_gap(report: Report) -> str:
    assert report.value is not None and report.optimal_value is not None
    gap = report.optimal_value - report.value
    if not gap > 0:  # the values underflow, or differ by less than their rounding error
        return "It is not optimal."
    ratio = gap / abs(report.optimal_value or float("nan"))
    percentage = f" ({format_percent(round(ratio, 3))})" if 0.001 <= ratio <= 1 else ""
    amount = format_number(gap, 4) if gap >= 1e-4 else f"{gap:.1e}"
    return f"It is {amount}{percentage} short of the optimum."


def format_settings(settings: Settings, max_columns: int) -> str:
    """The run's summary has the learner and the length already."""
    values = serialize_settings(settings)
    omitted_names = "learner", STEPS.name, EPISODES.name, PARAMS.name
    line = ", ".join(f"{name} {values[name]}" for name in values if name not in omitted_names)
    return "\n".join([line, *textwrap.wrap(format_params(settings.params), max_columns)])
