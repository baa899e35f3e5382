"""`pg.save_image`."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from playground import limits
from playground.agents.policies.unused_options import reject_unused_options
from playground.api.arguments import read_seed
from playground.errors import InputError, suggest_name
from playground.formats import pictures
from playground.formats.files import check_writable, parse_path, write_bytes
from playground.formats.level_loader import LevelLike, load
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.export.libraries import require_libraries
from playground.render.overlay import Overlay
from playground.text import format_count, format_number, quote_value
lazy from playground.agents.player_config import get_default_policy
lazy from playground.agents.policies.loader import OptimalPolicy, load_policy
lazy from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
lazy from playground.agents.policies.options import OpponentSpec, PolicyOptions, PolicySpec
lazy from playground.controllers.named_overlays import OVERLAY_NAMES, build_named_overlay
lazy from playground.formats.tables.table import TableKind
lazy from playground.usercode.loading import preserve_global_rngs


@dataclass(frozen=True)
class SavedImage:
    """What `save_image` wrote. The fields from `steps` on are None if it shows no episode."""

    file: str
    format: str
    level: str
    overlay: str | None
    policy: str | None
    seed: int | None
    notes: tuple[str, ...] = ()
    steps: int | None = None
    discounted_return: float | None = None
    total_reward: float | None = None
    outcome: str | None = None

    def as_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        if self.steps is None or self.discounted_return is None:
            return f"Wrote {self.file}."
        return (
            f"Wrote {self.file}: policy {self.policy}, seed {self.seed},"
            f" {format_count(self.steps, 'step')}, return {format_number(self.discounted_return)}."
        )


def save_image(
    path: str | os.PathLike[str],
    level: LevelLike,
    policy: PolicySpec | None = None,
    *,
    overlay: str | None = None,
    seed: int | None = None,
    start_state: int | None = None,
    opponent: OpponentSpec | None = None,
    exact: bool = False,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    overwrite: bool = False,
    **keys: object,
) -> SavedImage:
    """Write the board as a .png, .svg or .pdf file, or one episode as a .gif file.

    `overlay` is values, policy, q, visits or regret, of `policy`, which is by default the optimal
    one. With a `policy` and no `overlay`, a figure shows one episode of it.
    """
    path = parse_path(path)
    _check_request(path, overlay, overwrite)
    is_gif = path.suffix.lower() == ".gif"
    has_episode = is_gif or (policy is not None and overlay is None)
    if seed is not None or has_episode:
        seed = read_seed(seed)
    level = load(level, **keys)
    image = SavedImage(str(path), path.suffix.lower()[1:], level.id, overlay, None, seed)
    options: PolicyOptions = {"exact": exact, "table": table, "action_order": action_order}
    reject_unused_options(options, [policy, opponent])
    with preserve_global_rngs():
        if opponent is not None:
            reject_human_opponent(opponent)
            level = apply_opponent(level, opponent, **options)
        level = level.with_start_state(start_state)
        drawn_overlay, episode, details = None, None, []
        if overlay is not None or has_episode:
            spec = get_default_policy(level) if policy is None else policy
            player = load_policy(spec, level, **options)
            image = replace(image, policy=player.name, notes=player.notes)
            if overlay is None or not isinstance(player, OptimalPolicy):
                details.append(f"policy {player.name}")  # an optimal overlay names it already
            if overlay is not None:
                drawn_overlay = build_named_overlay(overlay, level, player, seed or 0, is_gif)
            if has_episode:
                episode = pictures.run_episode(level, player, seed or 0)
                image = _add_episode(image, episode, is_gif)
        if is_gif and episode is not None:
            data = pictures.encode_episode(level, episode, drawn_overlay)
        else:
            data = _encode_figure(image, level, drawn_overlay, episode, details)
    write_bytes(path, data, overwrite)
    return image


def _check_request(path: Path, overlay: str | None, overwrite: bool) -> None:
    if path.suffix.lower() not in pictures.PICTURE_SUFFIXES:
        raise InputError(
            f"Cannot write {path}: the suffix is not supported. End the name in .png, .svg or .pdf"
            " for the board, or in .gif for an episode."
        )
    if overlay is not None and overlay not in OVERLAY_NAMES:
        fix_hint = suggest_name(str(overlay), OVERLAY_NAMES)
        raise InputError(f"There is no overlay {quote_value(overlay)}. {fix_hint}")
    check_writable(path, overwrite)
    require_libraries()


def _add_episode(image: SavedImage, episode: Episode, is_gif: bool) -> SavedImage:
    notes = list(image.notes)
    if not episode.is_over:
        notes.append(f"The episode was stopped at the limit of {limits.PICTURE_STEPS:,} steps.")
    if is_gif and episode.step_count >= limits.GIF_FRAMES:
        notes.append(f"A GIF has at most {limits.GIF_FRAMES} frames, so it skips steps evenly.")
    return replace(
        image,
        notes=tuple(notes),
        steps=episode.step_count,
        discounted_return=episode.discounted_return,
        total_reward=episode.total_reward,
        outcome=episode.result,
    )


def _encode_figure(
    image: SavedImage,
    level: Level,
    overlay: Overlay | None,
    episode: Episode | None,
    details: list[str],
) -> bytes:
    overlay = overlay or Overlay()  # even an empty overlay reveals what the agent cannot observe
    if episode is not None:
        scene = pictures.build_trajectory_scene(level, episode)
        details += [f"seed {episode.seed}", format_count(episode.step_count, "step")]
        details.append(f"return {format_number(episode.discounted_return)}")
    elif image.seed is not None:
        scene = level.look.build_episode_scene(level.create_episode(image.seed), overlay)
    else:
        scene = level.build_initial_scene(overlay)
    panel = pictures.build_panel(level, scene, overlay, details)
    return pictures.encode_figure_panels([panel], image.format)
