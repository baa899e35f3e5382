import os
from pathlib import Path

import click

from playground.cli import options
from playground.cli.options import complete_level, load_and_print_notes
from playground.errors import InputError
from playground.formats.files import check_writable
lazy from playground.tui.app import require_terminal, run_screen
lazy from playground.tui.edit.screen import EditScreen


@click.command("edit")
@click.argument("level", required=False, metavar="[LEVEL | new", shell_complete=complete_level)
@click.argument("file", required=False, metavar="FILE]", type=options.FILE_PATH)
@options.change_options
@options.seed_option
@options.ascii_option
def command(
    level: str | None,
    file: Path | None,
    changes: dict[str, object],
    seed: int | None,
    ascii_only: bool,
) -> None:
    """Draw a level, and see after each stroke whether it can be won.

    A built-in level or a plain map is saved as a copy. Without a LEVEL, or with `new FILE`, it
    starts blank, from a generated level, or from a copy of any level.

    \b
    Examples:
      playground edit lake/classic
      playground edit new my-maze.toml
    """
    if level and level.lower().endswith(".toml") and file is None and not os.path.lexists(level):
        level, file = "new", Path(level)
    if file is not None:
        if level != "new" or file.suffix.lower() != ".toml":
            raise InputError(f"{file}: give one LEVEL to edit, or `new FILE.toml` to create one.")
        if os.path.lexists(file):
            raise InputError(f"{file}: the file exists. Omit `new` to edit it.")
        check_writable(file)
    loaded_level = None if level in (None, "new") else load_and_print_notes(str(level), changes)
    if loaded_level is None and changes:
        raise InputError("A new level has no keys to change yet. Set them in the editor, with f.")
    require_terminal("The editor", "A level is a text file, which `playground check` checks.")
    run_screen(EditScreen(loaded_level, file, seed), ascii_only)
