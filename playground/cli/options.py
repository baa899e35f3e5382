"""The options that commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path

import click
lazy from click.shell_completion import CompletionItem

from playground.errors import InputError
from playground.formats import catalogue
from playground.formats.files import parse_path
from playground.formats.level_loader import load, parse_changes
from playground.games.keys import merge_documents
from playground.games.level import Level
lazy from playground.cli.output import print_text

type Command = Callable[..., object]
type Decorator = Callable[[Command], Command]


class _FilePath(click.Path):
    def convert(self, value: str | os.PathLike[str], param: object, ctx: object) -> Path:
        return parse_path(value)


FILE_PATH = _FilePath()
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
ascii_option = click.option(
    "--ascii", "ascii_only", is_flag=True, help="Draw with plain ASCII only."
)
force_option = click.option("--force", is_flag=True, help="Replace --out if it exists.")
log_option = click.option(
    "--log", "log_path", type=FILE_PATH, metavar="FILE.csv", help="One row per episode."
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="The seed of all random numbers."
)
start_state_option = click.option(
    "--start-state", type=int, metavar="N", help="Start every episode in state N."
)


def out_option(help: str, required: bool = False) -> Decorator:
    return click.option("--out", type=FILE_PATH, metavar="FILE", required=required, help=help)


def combine_options(*decorators: Decorator) -> Decorator:
    """Return one decorator for several options, which --help lists in this order."""

    def add_options(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add_options


def complete_level(context: object, parameter: object, prefix: str) -> list[CompletionItem]:
    level_ids = catalogue.list_built_in_paths() | catalogue.list_user_paths()
    items = [CompletionItem(level_id) for level_id in level_ids if level_id.startswith(prefix)]
    return items or [CompletionItem(prefix, type="file")]


def level_key_option(name: str, metavar: str, help: str) -> Decorator:
    def get_last(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> str | None:
        _reject_repeats([name] * len(texts))
        return texts[-1] if texts else None

    return click.option(name, metavar=metavar, help=help, multiple=True, callback=get_last)


def _reject_repeats(keys: list[str]) -> None:
    """Other commands use the last value. In a sweep, that would silently drop the others."""
    if click.get_current_context().command.name == "sweep":
        for key in (key for key in keys if keys.count(key) > 1):
            raise InputError(f"{key} is given twice. Give it once, with commas between the values.")


def change_options(command: Command) -> Command:
    """Add the options that change a level's keys. The command gets them as `changes`."""

    @combine_options(
        level_key_option("--gamma", "G", "The discount factor, from 0 to 1."),
        level_key_option("--slip", "P", "The probability of slipping, such as 0.1 or 2/3."),
        level_key_option("--max-steps", "N", "The step limit."),
        click.option(
            "--set",
            "assignments",
            multiple=True,
            metavar="KEY=VALUE",
            help="Change any level key, such as tiles.hole.reward=-5. Repeatable.",
        ),
        click.option("--legend", metavar="0=floor,...", help="What a plain map's cells mean."),
        click.option("--start", metavar="ROW,COLUMN", help="Where a plain map starts, from 0,0."),
        click.option("--goal", metavar="ROW,COLUMN", help="Where a plain map's goal is."),
        click.option("--map-number", metavar="N", help="Which map of a file with several, from 1."),
    )
    @wraps(command)
    def run_with_changes(assignments: tuple[str, ...], **options: object) -> object:
        keys = ("gamma", "slip", "max_steps", "legend", "start", "goal", "map_number")
        values = {key: value for key in keys if (value := options.pop(key)) is not None}
        _reject_repeats([*values, *(text.rpartition("=")[0].strip() for text in assignments)])
        return command(changes=merge_documents(parse_changes(assignments), values), **options)

    return run_with_changes


def load_and_print_notes(name: str, changes: dict[str, object]) -> Level:
    return print_notes(load(name, **changes), name)


def print_notes(level: Level, name: str) -> Level:
    """Print the assumptions that were made in reading the level's file."""
    for note in level.notes:
        print_text(f"{name}: {note}", err=True)
    return level


def level_options(command: Command, load_level: Callable[..., Level] = load) -> Command:
    """Add LEVEL and its options. The command gets a loaded `level`, and `seed`."""

    @click.argument("level", shell_complete=complete_level)
    @change_options
    @seed_option
    @wraps(command)
    def run_with_level(level: str, changes: dict[str, object], **options: object) -> object:
        return command(level=print_notes(load_level(level, **changes), level), **options)

    return run_with_level
