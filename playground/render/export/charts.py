"""A bandit, a market and learning curves as charts."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from playground.render.arms import ArmsScene
from playground.render.chart import ChartScene
from playground.render.choices import Choice
from playground.render.colours import to_hex
from playground.render.export.painter import Drawing
from playground.render.export.panel import Curves
from playground.render.export.state_chart import label_ticks
from playground.render.export.style import (
    BLUE,
    FOREGROUND,
    GREEN,
    LINE_STYLES,
    MUTED,
    VERMILION,
)
from playground.render.overlay import Overlay

MAX_VIOLIN_COUNT, MAX_SAMPLE_COUNT = 40, 100  # the latter for each arm
_LEGEND_BELOW = frozendict(loc="upper left", bbox_to_anchor=(0, -0.2), ncols=4, fontsize=8)


def draw_arms_scene(axes: Axes, scene: ArmsScene, overlay: Overlay | None) -> Drawing:
    """Draw each arm's reward distribution, if it is revealed, and the rewards received."""
    arm_count, foreground = len(scene.arms), to_hex(FOREGROUND)
    if scene.distributions:
        _draw_distributions(axes, scene)
    points = [
        (arm + 0.3 * (index * 0.618 % 1 - 0.5), reward)
        for arm, rewards in enumerate(scene.rewards)
        for index, reward in enumerate(rewards[-MAX_SAMPLE_COUNT:])
    ]
    if points:
        (line,) = axes.plot(*np.transpose(points), "o", label="reward received")
        line.set(color=to_hex(VERMILION), markersize=3, alpha=0.6, markeredgewidth=0)
    for arm, choice in enumerate(scene.arms[: MAX_VIOLIN_COUNT // 2]):
        count = len(scene.rewards[arm])
        text = choice.annotation.replace("-", "−") or (f"n={count:,}" if points else "")
        position = arm, 0.985, text
        axes.text(
            *position,
            transform=axes.get_xaxis_transform(),
            ha="center",
            va="top",
            size=8,
            color=foreground,
        )
    axes.margins(y=0.12)
    axes.set(xlabel="arm", ylabel="reward", xlim=(-0.6, arm_count - 0.4))
    label_ticks(axes.xaxis, [_remove_key(choice) for choice in scene.arms])
    if points or scene.distributions:
        axes.legend(**_LEGEND_BELOW)
    has_stars = any(choice.annotation.startswith("★") for choice in scene.arms)
    return Drawing(min(max(0.6 * arm_count, 3.4), 7), 2.8, note="★ chosen" * has_stars)


def draw_chart_scene(axes: Axes, scene: ChartScene, overlay: Overlay | None) -> Drawing:
    """Draw the price, shaded by the position held, with a marker at each trade."""
    prices, positions = np.array(scene.prices), np.array(scene.positions)
    days = np.arange(1 - len(prices), 1)
    axes.plot(
        days, prices, ".-" if len(days) == 1 else "-", color=to_hex(FOREGROUND), linewidth=1.2
    )
    for sign, colour, marker, names in (
        (1, GREEN, "^", ("long", "buy")),
        (-1, VERMILION, "v", ("short", "sell")),
    ):
        if (is_held := positions == sign).any():
            spans = [(day - 1, 1) for day in days[is_held]]
            bands = axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform())
            bands.set(color=to_hex(colour), alpha=0.2 - 0.08 * sign, linewidth=0, label=names[0])
        if len(trades := np.flatnonzero(np.sign(np.diff(positions)) == sign)):
            axes.plot(
                days[trades], prices[trades], marker, color=to_hex(colour), ms=5, label=names[1]
            )
    axes.set(xlabel="days from now", ylabel="price", xlim=(min(days[0], -10), 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if positions.any():
        axes.legend(**_LEGEND_BELOW)
    return Drawing(
        5.6, 2.8, note=describe_choices(scene.annotation, scene.buttons) or scene.caption
    )


def draw_curves(axes: Axes, curves: Curves, overlay: Overlay | None) -> Drawing:
    for (label, points), style in zip(curves.points_by_label.items(), cycle(LINE_STYLES)):
        x, y = np.reshape(points, (-1, 2)).T
        marker = "o" * (len(points) == 1)
        axes.plot(np.maximum(x, 1), y, style + marker, label=label, linewidth=1.4)
    if curves.optimum is not None and math.isfinite(curves.optimum):
        axes.axhline(
            curves.optimum, color=to_hex(MUTED), linewidth=0.9, dashes=(6, 3), label="optimum"
        )
    axes.set(xscale="log", xlabel=f"{curves.x_label} (log scale)")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.grid()
    if len(axes.lines) > 1:
        axes.legend(**_LEGEND_BELOW)
    return Drawing(3.6, 2.6)


def describe_choices(state_value: str, choices: Sequence[Choice]) -> str:
    """Return what an overlay says of the current state, for a scene with no map of its states."""
    parts = [
        f"{choice.label.strip(' ←→↑↓')} {choice.annotation}"
        for choice in choices
        if choice.annotation
    ]
    parts = [f"value {state_value}"] * bool(state_value) + parts
    return f"in this state: {', '.join(parts)}" if parts else ""


def _draw_distributions(axes: Axes, scene: ArmsScene) -> None:
    means, stds = np.transpose(scene.distributions)
    colour, deviations = to_hex(BLUE), np.linspace(-3, 3, 41)
    half_widths = 0.38 * np.exp(-(deviations**2) / 2)
    if len(means) <= MAX_VIOLIN_COUNT:
        for arm, (mean, std) in enumerate(scene.distributions):
            outline = mean + std * deviations, arm - half_widths, arm + half_widths
            label = None if arm else "distribution"
            axes.fill_betweenx(*outline, color=colour, alpha=0.25, linewidth=0, label=label)
    else:
        axes.vlines(range(len(means)), means - stds, means + stds, colour, alpha=0.3, label="±1 sd")
    arms = np.arange(len(means))
    axes.hlines(means, arms - 0.38, arms + 0.38, colour, linewidth=1.6, label="true mean")


def _remove_key(choice: Choice) -> str:
    """A label begins with the key that selects it on the screen."""
    return choice.label.removeprefix(f"{choice.action} ").strip() or choice.label
