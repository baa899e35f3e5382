import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from playground.agents.policies.options import PolicyOptions
from playground.api.comparison import compare
from playground.cli import options
from playground.cli.output import print_json, print_scene, print_text
from playground.cli.policy_options import policy_options
from playground.experiments.comparison.result import DEFAULT_TOLERANCE
from playground.games.level import Level


@click.command("compare")
@options.level_options
@click.argument("file", type=options.FILE_PATH)
@click.option("--policy", "policies", metavar="P", help="Compare with P's values, not the optimum.")
@click.option(
    "--tolerance",
    default=str(DEFAULT_TOLERANCE),
    metavar="E",
    help="The largest error that passes.",
)
@policy_options
@options.json_option
@options.ascii_option
def command(
    level: Level,
    seed: int | None,
    file: Path,
    policies: str | None,
    tolerance: str,
    opponent: str | None,
    policy_keywords: PolicyOptions,
    as_json: bool,
    ascii_only: bool,
) -> int:
    """Compare your V or Q with the exact one, and explain the error.

    FILE is .npy, .npz, .csv, .json, .pkl or printed text. It holds a value for each state, in a
    list or laid out like the map, or a row of action values for each. The tolerance is 0.001 by
    default. The exit status is 1 if they differ.

    \b
    Examples:
      playground compare lake values.npy
      playground compare textbook/corners values.csv --policy random
    """
    with redirect_stdout(sys.stderr):
        result = compare(
            level, file, policies, tolerance=tolerance, opponent=opponent, **policy_keywords
        )
    if as_json:
        print_json(result.as_json())
    else:
        print_text(result.summary)
        if not result.matches:
            print_text("\nYours minus the exact value:")
            print_scene(result.build_scene())
            print_text()
        for line in result.format_details():
            print_text(line)
    return 0 if result.matches else 1
