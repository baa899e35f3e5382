"""Ctrl+S: asks for a file name, and saves in the background by its suffix."""

from collections.abc import Sequence
from pathlib import Path

from playground.controllers.jobs import Job
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.render.export.panel import Panel
from playground.tui.screen import BaseScreen
lazy from playground.controllers import saving
lazy from playground.formats.pictures import build_panel
lazy from playground.formats.suffixes import describe_formats
lazy from playground.tui.dialogs import Field, Form


def open_board_form[R](screen: BaseScreen[R], level: Level, details: Sequence[str] = ()) -> None:
    """Offer the board as a picture, and its overlay as a table. `details` go in the caption."""
    formats = list_board_formats(screen, level, [details])
    formats |= saving.list_table_formats(level, screen.board.overlay)
    _open_form(screen, "Save the board", "board", formats)


def open_episode_form[R](
    screen: BaseScreen[R],
    level: Level,
    episode: Episode,
    player: str,
    board_players: Sequence[str] = (),
) -> None:
    """Offer `episode`, and a picture of the boards. `board_players` are their captions."""
    formats = saving.list_episode_formats(level, episode, player, screen.board.overlay)
    formats |= list_board_formats(screen, level, [[name] for name in board_players] or [[]])
    _open_form(screen, "Save the episode", "episode", formats)


def list_board_formats[R](
    screen: BaseScreen[R],
    level: Level,
    details: Sequence[Sequence[str]],
    plot_panels: Sequence[Panel] = (),
) -> dict[str, saving.SaveFormat]:
    """`details` has the caption of each board. `plot_panels` go beside the boards."""
    panels = [
        build_panel(level, board.scene, board.overlay, board_details)
        for board, board_details in zip(screen.boards, details, strict=False)
        if board.scene is not None
    ]
    return saving.list_figure_formats([*panels, *plot_panels])


def start_saving[R](screen: BaseScreen[R], path: Path, save_format: saving.SaveFormat) -> None:
    """Write in a job, and report the result or the failure as a notification."""
    message = f"Saved {path}.{save_format.follow_up.format(path=path)}"
    screen.show_notification(f"Saving {path}…")
    Job(screen.save_runner).start(
        lambda _: save_format.write(path), lambda _: screen.show_notification(message)
    )


def _open_form[R](
    screen: BaseScreen[R], heading: str, stem: str, formats: saving.SaveFormats
) -> None:
    if not formats:
        return
    hint = f"End the name in {describe_formats(formats)}."
    field = Field("file", saving.suggest_file_name(stem, formats), hint)
    screen.app.push_screen(
        Form(
            heading,
            [field],
            lambda values: start_saving(screen, *saving.resolve_output(values["file"], formats)),
        )
    )
