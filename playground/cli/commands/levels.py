import click

from playground.cli.options import json_option
from playground.cli.output import print_json, print_table, print_text
from playground.formats import catalogue


@click.command("levels")
@json_option
def command(as_json: bool) -> None:
    """List the built-in levels and your own.

    \b
    Example:
      playground levels --json
    """
    entries = catalogue.list_entries()
    if as_json:
        print_json([dict(zip(entry._fields, entry[:4], strict=False)) for entry in entries])
        return
    print_table(("LEVEL", "GAME", "NAME"), [entry[:3] for entry in entries])
    directory = catalogue.get_user_level_directory()
    print_text(f"\nLevels saved in {directory} are listed as {catalogue.USER_GROUP}/NAME.")
