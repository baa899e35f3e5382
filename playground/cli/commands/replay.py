from pathlib import Path

import click

from playground.cli.options import FILE_PATH, ascii_option, force_option, json_option, out_option
from playground.cli.output import print_json, print_text
from playground.errors import InputError
from playground.formats.files import check_writable
from playground.formats.recording import Recording, read_recorded_level, save_episode
lazy from playground.api.episodes import review
lazy from playground.tui.app import require_terminal, run_prepared_screen
lazy from playground.tui.play.replay import ReplayScreen


@click.command("replay")
@click.argument("file", type=FILE_PATH)
@out_option("Write the history to a .csv file, instead of opening the screen.")
@force_option
@json_option
@ascii_option
def command(file: Path, out: Path | None, force: bool, as_json: bool, ascii_only: bool) -> None:
    """Step through a recorded episode, with its review. Ctrl+S in a game saves one.

    \b
    Examples:
      playground replay episode-1.json
      playground replay episode-1.json --out history.csv
    """
    level, build_recording = read_recorded_level(file)
    if out is None and not as_json:
        require_terminal("A replay", "For results without one, add --json or --out FILE.csv.")
        run_prepared_screen(level, lambda: ReplayScreen(*build_recording()), ascii_only)
        return
    recording = build_recording()
    if out is not None:
        if out.suffix.lower() != ".csv":
            raise InputError(f"{out}: the history is written as CSV. End the name in .csv.")
        check_writable(out, force)
        save_episode(out, *recording, overwrite=force)
        print_text(f"Saved {out}.", err=True)
    if as_json:
        print_json(_build_summary(recording))


def _build_summary(recording: Recording) -> dict[str, object]:
    level, episode, player = recording
    result = None if level.world.model is None else review(level, episode)
    return {
        "level": level.id,
        "player": player,
        "opponent": level.opponent_name,
        "result": episode.result,
        "steps": len(episode.history),
        "return": episode.discounted_return,
        "total_reward": episode.total_reward,
        "review": result
        and {
            "start_value": result.start_value,
            "cost": result.cost,
            "luck": result.luck,
            "unfinished": result.truncated_value,
            "stars": result.stars,
        },
    }
