from pathlib import Path

import click

from playground.cli.options import force_option, json_option, level_options, out_option
from playground.cli.output import print_json, print_text
from playground.errors import InputError
from playground.formats.files import check_writable, write_text
from playground.formats.level_writer import to_toml
from playground.formats.model_file import save_model
from playground.games.level import Level


@click.command("export")
@level_options
@out_option("A .toml file for the level, or a .npz file for its model.", required=True)
@force_option
@json_option
def command(level: Level, seed: int | None, out: Path, force: bool, as_json: bool) -> None:
    """Write a level as TOML, or its model as sparse arrays.

    scipy.sparse.load_npz reads the transitions from a .npz file, one row for each state and
    action, and numpy.load reads the rest, such as the expected rewards R.

    \b
    Examples:
      playground export lake --slip 0.1 --out my-lake.toml
      playground export lake/gym-8x8 --out lake.npz
    """
    kind = {".toml": "level", ".npz": "model"}.get(out.suffix.lower())
    if kind is None:
        raise InputError(f"{out}: end the name in .toml for a level, or in .npz for its model.")
    check_writable(out, force)
    if kind == "model":
        save_model(out, level, force)
    else:
        write_text(out, to_toml(level.document, level.text), force)
    if as_json:
        print_json({"file": str(out), "holds": kind})
    else:
        print_text(f"Wrote {out}{f': the model of {level.name}' if kind == 'model' else ''}.")
