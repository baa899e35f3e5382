from pathlib import Path

import click

from playground.cli import options
from playground.cli.output import print_json, print_text
from playground.cli.policy_options import policy_options
from playground.games.level import Level
lazy from playground.agents.policies.options import PolicyOptions
lazy from playground.api.pictures import save_image


@click.command("render")
@options.level_options
@options.out_option(".png, .svg or .pdf for the board, or .gif for an episode.", required=True)
@click.option(
    "--overlay",
    metavar="NAME",
    help="Draw the policy's values, policy, q, visits or regret over the board.",
)
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="P",
    help="optimal (the default), random, FILE.py[:NAME], MODULE:NAME or a table file."
    " With no --overlay, a figure shows one episode of it.",
)
@policy_options
@options.start_state_option
@options.force_option
@options.json_option
def command(
    level: Level,
    seed: int | None,
    out: Path,
    overlay: str | None,
    policies: tuple[str, ...],
    opponent: str | None,
    policy_keywords: PolicyOptions,
    start_state: int | None,
    force: bool,
    as_json: bool,
) -> None:
    """Draw a level for a report, or an episode as a GIF.

    \b
    Examples:
      playground render lake --overlay values --out values.pdf
      playground render lake --policy random --overlay regret --out regret.png
      playground render maze/round-the-block --seed 1 --out episode.gif
    """
    if len(policies) > 1:
        raise click.UsageError("A picture shows one --policy.")
    image = save_image(
        out,
        level,
        policies[0] if policies else None,
        overlay=overlay,
        seed=seed,
        start_state=start_state,
        opponent=opponent,
        overwrite=force,
        **policy_keywords,
    )
    if as_json:
        print_json(image.as_json())
    else:
        print_text("\n".join([str(image), *image.notes]))
