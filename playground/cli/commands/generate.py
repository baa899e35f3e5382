import re
from pathlib import Path

import click

from playground.cli.options import force_option, json_option, out_option, seed_option
from playground.cli.output import print_json, print_text
from playground.errors import InputError
from playground.formats.files import check_writable, write_text
from playground.formats.level_writer import to_toml
from playground.games.grid.generators import registry
from playground.mdp.episode import generate_seed
from playground.text import quote_value


@click.command("generate")
@click.argument("game", type=click.Choice(list(registry.GENERATORS), case_sensitive=False))
@click.option("--size", metavar="WxH", help="Columns by rows, walls included.  [default: 9x9]")
@click.option("--holes", metavar="P", help="Lakes: the fraction of holes.  [default: 0.2]")
@click.option("--slip", metavar="P", help="Lakes: the slip probability, up to 2/3.  [default: 0.2]")
@click.option("--loops", metavar="N", help="Mazes: walls to remove, each adding a cycle.")
@click.option("--shocks", metavar="N", help="Mazes: shocks. One path to the cheese has none.")
@click.option("--keys", metavar="N", help="Mazes: keys, each with its door, up to 4.")
@click.option("--cats", metavar="N", help="Cats that chase the agent.")
@click.option("--boxes", metavar="N", help="Boxes to push onto targets, which replace the goal.")
@click.option("--ice", metavar="P", help="The fraction of the floor that is sliding ice.")
@click.option(
    "--difficulty",
    type=click.Choice(registry.DIFFICULTIES, case_sensitive=False),
    help="Use a preset of the home screen instead of the options above.",
)
@seed_option
@out_option("Write the level to this .toml file instead of printing it.")
@force_option
@json_option
def command(
    game: str,
    difficulty: str | None,
    seed: int | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **options: str | None,
) -> None:
    """Generate a random lake or maze that can be won.

    Its optimal policy tries to win, and a seed gives the same file on every machine.

    \b
    Examples:
      playground generate lake --size 8x8 --seed 1 --out lake.toml
      playground generate maze --size 21x11 --loops 4 --shocks 3 --keys 2
      playground generate maze --cats 1 --ice 0.2
      playground generate maze --difficulty hard
    """
    settings = {key: value for key, value in options.items() if value is not None}
    seed = generate_seed() if seed is None else seed
    if out is not None:
        check_writable(out, force)
    if difficulty is None:
        width, height = _parse_size(settings.pop("size", "9x9"))
        document = registry.generate_document(game, width, height, seed, **settings)
    elif option_name := next(iter(settings), None):
        raise InputError(f"--difficulty sets --{option_name} itself. Leave one of them out.")
    else:
        document = registry.generate_by_difficulty(game, difficulty, seed)

    if out is not None:
        write_text(out, to_toml(document), force)
    if as_json:
        print_json({"file": out and str(out), "seed": seed, "level": document})
    elif out is None:
        print_text(to_toml(document).rstrip("\n"))
    else:
        print_text(f"Wrote {out}: {document['name']}.")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x×*,]\s*(\d{1,9})\s*)?", text, re.IGNORECASE)
    if match is None:
        raise InputError(f"--size {quote_value(text)}: write columns x rows, such as 12x8.")
    return int(match[1]), int(match[2] or match[1])
