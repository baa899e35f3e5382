"""An MDP that is too large for a diagram, as a chart with the states along the x axis."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import MaxNLocator

from playground import limits
from playground.mdp.arrays import Bools, Floats
from playground.render.colours import DEFAULT, to_hex
from playground.render.diagram.graph import NamedModel
from playground.render.export.colour_field import draw_colour_field
from playground.render.export.colour_scale import PROBABILITY_SCALE, ColourScale
from playground.render.export.painter import Drawing, Painter
from playground.render.export.shapes import build_polygons
from playground.render.export.style import FOREGROUND, MUTED
from playground.render.overlay import Overlay
from playground.render.text_layout import clip_text
from playground.text import to_single_line

WIDTH, HEIGHT, MATRIX_SIDE = 5.6, 3.0, 4.2  # inches
MAX_BAR_COUNT, MAX_MARKER_COUNT, MAX_TICK_COUNT = 400, 2000, 21


def draw_state_chart(axes: Axes, named_model: NamedModel, overlay: Overlay) -> Drawing:
    model = named_model.model
    is_shown = overlay.restrict_to_visible(model.active_mask)
    weights = overlay.action_weights
    if overlay.shows_action_values and overlay.q is not None and model.action_count > 1:
        is_legal = is_shown[:, None] & model.legal
        scale = ColourScale.from_values(overlay.q[is_legal], overlay)
        _draw_matrix(axes, overlay.q, is_legal, scale, "action", named_model.action_names)
        drawing = Drawing(WIDTH, HEIGHT, scale, _mark_chosen_actions(axes, overlay, is_shown))
    elif overlay.values is not None:
        drawing = _draw_bars(axes, overlay, overlay.values, is_shown)
    elif weights is not None:
        is_taken = is_shown[:, None] & (weights > 0)
        _draw_matrix(
            axes,
            weights.astype(float),
            is_taken,
            PROBABILITY_SCALE,
            "action",
            named_model.action_names,
        )
        drawing = Drawing(
            WIDTH, HEIGHT, None if overlay.probabilities is None else PROBABILITY_SCALE
        )
    else:
        drawing = _draw_transitions(axes, named_model)
    axes.set(xlabel="state", xlim=(-0.5, model.state_count - 0.5))
    label_ticks(axes.xaxis, named_model.state_names)
    return drawing


def label_ticks(axis: Axis, names: Sequence[str]) -> None:
    """Name the integer positions: all of them, or else evenly spaced ones."""
    ticks: Sequence[int] = range(len(names))
    if len(names) > MAX_TICK_COUNT:
        positions = MaxNLocator(10, integer=True).tick_values(0, len(names) - 1)
        ticks = [int(position) for position in positions if 0 <= position < len(names)]
    labels = [clip_text(to_single_line(names[tick]), 16) for tick in ticks]
    axis.set_ticks(ticks, labels, parse_math=False, usetex=False, size=8)
    if isinstance(axis, XAxis) and len(labels) * (max(map(len, labels)) + 1) > 84:
        for label in axis.get_ticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")


def _draw_bars(axes: Axes, overlay: Overlay, values: Floats, is_shown: Bools) -> Drawing:
    """Past MAX_BAR_COUNT, a bar is the mean of consecutive states."""
    states = np.flatnonzero(is_shown & np.isfinite(values))
    stride = -(-len(values) // MAX_BAR_COUNT)
    groups, group_indices = np.unique(states // stride, return_inverse=True)
    heights = np.bincount(group_indices, values[states]) / np.bincount(group_indices)
    scale = ColourScale.from_values(heights, overlay)
    left, right, zeros = groups * stride - 0.5, (groups + 1) * stride - 0.5, 0 * heights
    corners = np.transpose(
        [(left, zeros), (left, heights), (right, heights), (right, zeros)], (2, 0, 1)
    )
    bars = [build_polygons([bar]) for bar in corners]
    line_width = min(20 / max(len(bars), 1), 0.5)
    Painter(axes).draw_paths(bars, scale.compute_colours(heights).tolist(), [MUTED], line_width)
    axes.update_datalim([(0, 0), (0, scale.minimum), (0, scale.maximum)])
    axes.axhline(0, color=to_hex(MUTED), linewidth=0.8).sticky_edges.y.append(0)
    if overlay.reference_values is not None:
        sample = states[::stride]
        true_values = overlay.reference_values[sample]
        axes.plot(sample, true_values, ".--", color=to_hex(FOREGROUND), label="true value")
        axes.legend()
    notes = [f"each bar is the mean of {stride:,} states"] * (stride > 1)
    if overlay.flagged_mask is not None and stride == 1:
        for state in states[overlay.flagged_mask[states]].tolist():
            axes.text(state, max(values.item(state), 0), "!", ha="center", va="bottom", size=8)
    if omitted_count := int(is_shown.sum()) - len(states):
        notes.append(f"{omitted_count:,} with no finite value are left out")
    axes.autoscale_view()
    return Drawing(WIDTH, HEIGHT, scale, "; ".join(notes))


def _draw_matrix(
    axes: Axes,
    values: Floats,
    mask: Bools,
    scale: ColourScale,
    row_title: str,
    row_names: Sequence[str],
) -> None:
    """`values` and `mask` are by [state, row]. Rows go upwards."""
    colours = np.where(mask, scale.compute_colours(values), DEFAULT).T
    draw_colour_field(Painter(axes), colours, (-0.5, -0.5, len(values), len(row_names)))
    axes.set(ylabel=row_title, ylim=(-0.5, len(row_names) - 0.5))
    label_ticks(axes.yaxis, row_names)


def _mark_chosen_actions(axes: Axes, overlay: Overlay, is_shown: Bools) -> str:
    """Return the note that explains the markers, if there are any."""
    if overlay.best_action_mask is None:
        return ""
    states, actions = np.nonzero(overlay.best_action_mask & is_shown[:, None])
    if len(states) > MAX_MARKER_COUNT:
        return ""
    size = min(260 / len(is_shown), 5)
    axes.plot(states, actions, "o", color="white", markersize=size, mec="black", mew=size / 6)
    return "dots: chosen actions"


def _draw_transitions(axes: Axes, named_model: NamedModel) -> Drawing:
    """Draw p(s' | s) under uniformly random actions, summed over groups of next states."""
    model, stride = named_model.model, -(-named_model.model.state_count // limits.VECTOR_MAP_SIDE)
    states, side = model.compute_source_states(), -(-model.state_count // stride)
    weights = model.probability * model.expand_to_outcomes(model.active_action_mask)
    cells = states // stride * side + model.next_state // stride
    matrix = np.bincount(cells, weights, side * side).reshape(side, side)
    matrix /= matrix.sum(axis=1, keepdims=True).clip(1e-300)
    # A few certain transitions would otherwise leave all the others blank.
    maximum = float(np.quantile(matrix[matrix > 0], 0.95)) if matrix.any() else 1
    scale = ColourScale(0, maximum, "probability")
    colours = np.where(matrix > 0, scale.compute_colours(matrix), DEFAULT).T
    draw_colour_field(Painter(axes), colours, (-0.5, -0.5, side * stride, side * stride))
    axes.set(ylabel="next state", ylim=(-0.5, model.state_count - 0.5))
    label_ticks(axes.yaxis, named_model.state_names)
    note = "transitions under random actions" + "; the scale is capped" * bool(
        matrix.max() > maximum
    )
    return Drawing(MATRIX_SIDE, MATRIX_SIDE, scale, note)
