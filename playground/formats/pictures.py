"""Picture files: a scene as a figure, and an episode as a GIF."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from playground import limits
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.mdp.model import Ending
from playground.mdp.policy import Policy
from playground.render.colours import BAD, GOOD, GREY, STOCHASTIC, WHITE
from playground.render.export.libraries import require_libraries
from playground.render.export.panel import Panel
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.render.tilemap import Cell, TileScene
from playground.text import format_number, format_signed
lazy from playground.render.export.animation import Keyframe, Line, format_fields, iterate_frames
lazy from playground.render.export.figure import create_panel_figure
lazy from playground.render.export.gif import encode_gif
lazy from playground.render.export.style import encode_figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
PICTURE_SUFFIXES = (*FIGURE_SUFFIXES, ".gif")
# In milliseconds. A long episode plays faster, to last about TARGET_DURATION.
MIN_STEP_DURATION, MAX_STEP_DURATION, BOARD_STEP_DURATION = 40, 360, 1100
TARGET_DURATION = 20_000


def build_panel(
    level: Level, scene: Scene, overlay: Overlay | None, details: Sequence[str] = ()
) -> Panel:
    """Title `scene` with the level's name, and caption it with its settings and `details`."""
    settings = [f"γ = {level.gamma:g}", *level.look.list_title_settings()]
    return Panel(scene, overlay, level.name, ", ".join([*settings, *details]))


def encode_figure_panels(panels: Sequence[Panel], file_format: str) -> bytes:
    """`file_format` is png, svg or pdf."""
    require_libraries()
    return encode_figure(create_panel_figure(panels), file_format)


def run_episode(level: Level, policy: Policy, seed: int) -> Episode:
    """Stop after `limits.PICTURE_STEPS` steps, if the episode has not ended."""
    episode = level.create_episode(seed)
    policy.start_episode(episode.policy_seed)
    for _ in islice(episode.iterate_steps(policy), limits.PICTURE_STEPS):
        pass
    return episode


def build_trajectory_scene(level: Level, episode: Episode) -> Scene:
    """Return a map at the start, with the agent's moves, or any other scene at the end."""
    look, overlay = level.look, Overlay()
    scene = look.scene(episode.start, overlay=overlay)
    if not isinstance(scene, TileScene):
        return look.build_episode_scene(episode, overlay)
    moves: list[tuple[Cell, Cell]] = []
    for step in islice(dict.fromkeys(episode.history), limits.TRAJECTORY_STEPS):
        if (cells := look.scene(step.next_state, step, overlay).get_step_cells()) is not None:
            moves.append(cells)
    scene.board.trajectory = list(dict.fromkeys(moves))
    return scene


def _list_shown_steps(episode: Episode) -> list[int]:
    """Return the step counts that a GIF shows: all, or else evenly spaced ones with both ends."""
    count = min(len(episode.history) + 1, limits.GIF_FRAMES)
    return np.rint(np.linspace(0, len(episode.history), count)).astype(int).tolist()


def encode_episode(level: Level, episode: Episode, overlay: Overlay | None = None) -> bytes:
    """Return a GIF of at most `limits.GIF_FRAMES` frames."""
    require_libraries()
    step_counts = _list_shown_steps(episode)
    max_duration = MAX_STEP_DURATION if level.side_names is None else BOARD_STEP_DURATION
    if level.look.step_duration is not None:
        max_duration = round(1000 * level.look.step_duration)
    duration = max(min(TARGET_DURATION // len(step_counts), max_duration), MIN_STEP_DURATION)
    title = [(level.name, WHITE), (f"  gamma {level.gamma:g}, seed {episode.seed}", GREY)]
    keyframes = _iterate_keyframes(level, episode, step_counts, overlay)
    timing = len(step_counts), round(duration, -1), limits.GIF_FRAMES
    return encode_gif(iterate_frames(keyframes, *timing, title, overlay))


def _iterate_keyframes(
    level: Level, episode: Episode, step_counts: list[int], overlay: Overlay | None
) -> Iterator[Keyframe]:
    for step_count in step_counts:
        snapshot = episode.build_snapshot(step_count)
        scene = level.look.build_episode_scene(snapshot, overlay)
        yield Keyframe(scene, _format_status(level, snapshot, len(episode.history)))


def _format_status(level: Level, episode: Episode, total_step_count: int) -> list[Line]:
    look, state = level.look, episode.state
    step = episode.history[-1] if episode.history else None
    description = look.describe_observation(state)
    if level.world.model is not None and not level.world.hidden_information:
        description = f"{state} ({description})"
    numbers = {
        "step": str(episode.step_count).ljust(len(str(total_step_count))),
        "reward": ("-" if step is None else format_signed(step.reward)).ljust(6),
        "return": format_number(episode.discounted_return),
    }
    event: Line = []
    if episode.is_over:
        colour = {Ending.WIN: GOOD, Ending.LOSS: BAD}.get(episode.ending, WHITE)
        event = [(look.describe_ending(episode), colour)]
    elif step is not None:
        event = [(look.narrate(step), STOCHASTIC if look.has_slipped(step) else GREY)]
    return [format_fields([("state", description)]), format_fields(numbers.items()), event]
