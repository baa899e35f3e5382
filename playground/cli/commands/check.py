from collections.abc import Callable, Iterator
from functools import partial

import click

from playground.cli import options
from playground.cli.output import print_json, print_text, show_progress_bar
from playground.errors import InputError, prefix_errors
from playground.formats.level_loader import load
from playground.games.analysis.level_check import JSON_FIELDS, LevelCheck
from playground.games.level import Level
from playground.packs.pack import Pack, resolve_pack
from playground.text import format_count


@click.command("check")
@click.argument(
    "files", metavar="LEVEL...", nargs=-1, required=True, shell_complete=options.complete_level
)
@options.change_options
@options.seed_option
@options.json_option
def command(
    files: tuple[str, ...], changes: dict[str, object], seed: int | None, as_json: bool
) -> int:
    """Check levels or packs, and say whether they can be won.

    Prints each level's shortest win, the maximum probability of a win within its step limit, and
    remarks. The exit status is 2 if any cannot be read, or else 1 if any cannot be won.

    \b
    Examples:
      playground check lake/classic maze/two-bites
      playground check levels/maze/*.toml --json
      playground check lake/
    """
    reports: list[dict[str, object]] = []
    for file, load_level in _iterate_loaders(files):
        try:
            level = options.print_notes(load_level(**changes), file)
            fields, summary, remarks = _check_level(level, file)
        except InputError as error:
            reports.append({"file": file, "error": str(error)})
            print_text(str(error), err=True)
        else:
            reports.append({"file": file, **fields, "remarks": remarks})
            if not as_json:
                print_text("\n  ".join([f"{file}: {summary}.", *remarks]))
    error_count = sum("error" in report for report in reports)
    unwinnable_count = sum(report.get("winnable") is False for report in reports)
    if as_json:
        print_json(reports)
    elif len(reports) > 1:
        levels = format_count(len(reports), "level")
        print_text(f"\n{levels}: {unwinnable_count} cannot be won, {error_count} cannot be read.")
    return 2 if error_count else 1 if unwinnable_count else 0


def _iterate_loaders(names: tuple[str, ...]) -> Iterator[tuple[str, Callable[..., Level]]]:
    """Yield each level's name, and a function from key changes to the level."""
    for name in names:
        try:
            pack = resolve_pack(name)
            if isinstance(pack, Pack):
                pack.require_levels()
        except InputError as error:
            yield name, partial(_raise_error, error)
            continue
        if isinstance(pack, Pack):  # DIRECTORY/*.toml gives the manifest and its levels
            yield from ((level.id, level.load_level) for level in pack if level.id not in names)
        else:
            yield name, partial(load, name)


def _raise_error(error: InputError, **changes: object) -> Level:
    raise error


def _check_level(level: Level, file: str) -> tuple[dict[str, object], str, list[str]]:
    """Return the JSON fields, the summary and the remarks."""
    fields: dict[str, object] = {"opponent": level.opponent_name}
    if level.world.model is None:
        remark = f"There is no exact model: {level.world.missing_model_reason}."
        return fields | dict.fromkeys(JSON_FIELDS), "valid", [remark]
    with prefix_errors(file), show_progress_bar(f"Solving {level.name}") as progress:
        check = LevelCheck.from_level(level, progress)
        return fields | check.as_json(), _format_summary(check), check.format_remarks()


def _format_summary(check: LevelCheck) -> str:
    details = format_count(check.states, "state")
    if check.level.opponent_name is not None:
        details += f"; opponent: {check.level.opponent_name}"
    if not check.winnable:
        return f"{'has no goal state' if check.winnable is None else 'CANNOT BE WON'}; {details}"
    length, percentage = format_count(check.shortest or 0, "move"), check.format_win_probability()
    return f"shortest path {length}; maximum win probability {percentage}; {details}"
