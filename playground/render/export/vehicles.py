"""Cart-Pole and Mountain Car as line drawings."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from playground.render.cart import CartScene
from playground.render.export.charts import describe_choices
from playground.render.export.painter import Drawing, Painter, build_rectangle
from playground.render.export.shapes import build_arrow, build_polygons
from playground.render.export.state_maps import draw_surface
from playground.render.export.style import BACKGROUND, BLUE, FOREGROUND, MUTED, ORANGE, VERMILION
from playground.render.gauges import Gauge
from playground.render.overlay import Overlay
from playground.render.valley import ValleyScene

WIDTH, GROUND_Y, POLE_LENGTH, HINGE_HEIGHT = 5.0, 2.0, 1.5, 0.34  # inches
GROUND_FILL = 0xE4E8EE


def draw_cart_scene(axes: Axes, scene: CartScene, overlay: Overlay | None) -> Drawing:
    surface = scene.build_surface and scene.build_surface()
    # A network has estimates for the current state only.
    if (
        surface
        and surface.overlay.title
        and (surface.overlay.visible_mask is None or surface.overlay.visible_mask.sum() > 1)
    ):
        return draw_surface(axes, surface, "at the cart's current position and velocity")
    painter = Painter(axes)
    x = WIDTH / 2 + np.clip(scene.position, -1.1, 1.1) * (WIDTH / 2 - 0.5)
    painter.draw_paths([build_rectangle(0, GROUND_Y, WIDTH, 0.1)], [GROUND_FILL])
    track = Path([(0, GROUND_Y - 0.3), (0, GROUND_Y), (WIDTH, GROUND_Y), (WIDTH, GROUND_Y - 0.3)])
    painter.draw_paths([track], (), [FOREGROUND], 1.2)

    def rotate_about_hinge(path: Path, angle: float) -> Path:
        return path.transformed(Affine2D().rotate(angle).translate(x, GROUND_Y - HINGE_HEIGHT))

    ray = Path([(0, 0), (0, -POLE_LENGTH)])
    limits = [rotate_about_hinge(ray, sign * scene.angle_limit) for sign in (-1, 1)]
    painter.draw_paths(limits, (), [MUTED], 0.7, linestyles="--")
    _draw_car(painter, x, GROUND_Y, 0, scene.force_direction)
    pole = rotate_about_hinge(build_rectangle(-0.035, -POLE_LENGTH, 0.07, POLE_LENGTH), scene.angle)
    colour = VERMILION if scene.has_failed else ORANGE
    hinge = rotate_about_hinge(Path.circle((0, 0), 0.05), 0)
    painter.draw_paths([pole, hinge], [colour, BACKGROUND], [FOREGROUND], 0.7)
    note = describe_choices(scene.annotation, scene.buttons) or "dashed: the angle limit"
    return _finish_drawing(painter, scene.gauges, note)


def draw_valley_scene(axes: Axes, scene: ValleyScene, overlay: Overlay | None) -> Drawing:
    if scene.surface is not None and scene.surface.overlay.title:
        return draw_surface(axes, scene.surface)
    painter, xs = Painter(axes), np.linspace(0, WIDTH, len(scene.profile))
    ys = GROUND_Y - 1.4 * np.array(scene.profile)
    track = np.column_stack([xs, ys])
    ground = build_polygons([[*track, (WIDTH, GROUND_Y + 0.1), (0, GROUND_Y + 0.1)]])
    painter.draw_paths([ground], [GROUND_FILL])
    painter.draw_paths([Path(track)], (), [FOREGROUND], 1.2)
    x = scene.goal_x * WIDTH
    y = float(np.interp(x, xs, ys))
    flag = build_polygons([[(x, y), (x, y - 0.5), (x + 0.24, y - 0.41), (x, y - 0.32)]])
    painter.draw_paths([flag], [ORANGE], [FOREGROUND], 0.9)
    x = scene.car_x * WIDTH
    angle = np.arctan(np.interp(x, xs, np.gradient(ys, xs)))
    _draw_car(painter, x, float(np.interp(x, xs, ys)), angle, scene.force_direction, 0.7)
    return _finish_drawing(painter, scene.gauges, "")


def _draw_car(
    painter: Painter, x: float, y: float, angle: float, force_direction: int, zoom: float = 1
) -> None:
    """(`x`, `y`) is on the ground, between the wheels."""
    parts = [build_rectangle(-0.36, -HINGE_HEIGHT, 0.72, 0.24)]
    parts += [Path.circle((axle, -0.08), 0.08) for axle in (-0.21, 0.21)]
    if force_direction:
        arrow = build_arrow((0, force_direction), -0.8, -0.4, 0.16)
        parts.append(arrow.transformed(Affine2D().translate(0, -0.22)))
    transform = Affine2D().scale(zoom).rotate(angle).translate(x, y)
    paths = [part.transformed(transform) for part in parts]
    painter.draw_paths(
        paths, [BLUE, BACKGROUND, BACKGROUND, VERMILION][: len(paths)], [FOREGROUND], 0.8
    )


def _finish_drawing(painter: Painter, gauges: Sequence[Gauge], note: str) -> Drawing:
    """List the observation below the ground."""
    for index, gauge in enumerate(gauges):
        x = (index + 0.5) * WIDTH / len(gauges)
        painter.draw_text(x, GROUND_Y + 0.26, gauge.name, 8, MUTED)
        painter.draw_text(x, GROUND_Y + 0.43, gauge.text.replace("-", "−"))
    painter.set_bounds(-0.02, 0, WIDTH + 0.02, GROUND_Y + 0.55)
    return Drawing(WIDTH + 0.04, GROUND_Y + 0.55, note=note)
