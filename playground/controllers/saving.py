"""What a screen can save, by suffix. A writer holds a snapshot, so any thread can run it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from os.path import lexists
from pathlib import Path
from typing import NamedTuple

from playground.errors import InputError
from playground.formats import pictures
from playground.formats.files import check_writable, parse_path, write_bytes, write_text
from playground.formats.overlay_table import format_overlay_csv
from playground.formats.recording import EPISODE_FORMATS, RECORDING_SUFFIX, save_episode
from playground.formats.suffixes import describe_formats, select_format
from playground.games.level import Level
from playground.mdp.episode import Episode, generate_seed
from playground.mdp.policy import Policy
from playground.render.export.panel import Panel
from playground.render.overlay import Overlay


class SaveFormat(NamedTuple):
    description: str
    write: Callable[[Path], None]
    follow_up: str = ""  # for the notification; {path} stands for the file


type SaveFormats = Mapping[str, SaveFormat]
"""By suffix. The first is the default."""


def list_figure_formats(panels: Sequence[Panel]) -> dict[str, SaveFormat]:
    def write_figure(path: Path) -> None:
        write_bytes(path, pictures.encode_figure_panels(panels, path.suffix.lower()[1:]))

    suffixes = pictures.FIGURE_SUFFIXES if panels else ()
    return dict.fromkeys(suffixes, SaveFormat("a picture", write_figure))


def list_table_formats(level: Level, overlay: Overlay | None) -> dict[str, SaveFormat]:
    if overlay is None or not overlay.has_content:
        return {}

    def write_table(path: Path) -> None:
        write_text(path, format_overlay_csv(level, overlay))

    return {".csv": SaveFormat("a table", write_table)}


def list_episode_formats(
    level: Level, episode: Episode, player: str, overlay: Overlay | None
) -> dict[str, SaveFormat]:
    snapshot = episode.build_snapshot(episode.step_count)

    def write_gif(path: Path) -> None:
        write_bytes(path, pictures.encode_episode(level, snapshot, overlay))

    write_episode = partial(save_episode, level=level, episode=snapshot, player=player)
    follow_ups = {RECORDING_SUFFIX: " See it with: playground replay {path}"}
    formats = {
        suffix: SaveFormat(entry.description, write_episode, follow_ups.get(suffix, ""))
        for suffix, entry in EPISODE_FORMATS.items()
    }
    return formats | {".gif": SaveFormat("an animation", write_gif)}


def list_rollout_formats(
    level: Level, policy: Policy, overlay: Overlay | None
) -> dict[str, SaveFormat]:
    """Offer a GIF of a new episode. `policy` must never raise `Pending`."""

    def write_gif(path: Path) -> None:
        episode = pictures.run_episode(level, policy, generate_seed())
        write_bytes(path, pictures.encode_episode(level, episode, overlay))

    return {".gif": SaveFormat("an animation", write_gif)}


def suggest_file_name(stem: str, formats: SaveFormats) -> str:
    """Number `stem` so that the name stays unused if the suffix is changed."""
    stems = (f"{stem}-{number}" for number in count(1))
    unused = next(s for s in stems if not any(lexists(s + suffix) for suffix in formats))
    return unused + next(iter(formats))


def resolve_output(text: str, formats: SaveFormats) -> tuple[Path, SaveFormat]:
    """Return the new file that `text` names, and its format. With no suffix, it has the default."""
    path = parse_path(text.strip())
    if not path.name or "\0" in text:
        raise InputError(f"Type a file name that ends in {describe_formats(formats)}.")
    if not path.suffix:
        path = path.with_suffix(next(iter(formats)))
    save_format = select_format(path, formats)
    if lexists(path):
        raise InputError(f"{path}: the file exists. Choose another name.")
    if lexists(path.parent):  # otherwise the writer creates it
        check_writable(path)
    return path, save_format
