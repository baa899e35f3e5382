import click

from playground.agents.player_config import PlayerConfig
from playground.agents.policies.unused_options import reject_unused_options
from playground.cli.options import ascii_option, level_options, start_state_option
from playground.cli.policy_options import policy_options
from playground.games.level import Level
lazy from playground.agents.policies.options import PolicyOptions
lazy from playground.api.screens import run_play_screen


@click.command("watch")
@level_options
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="P",
    help="optimal (the default), random, FILE.py[:NAME], MODULE:NAME or a table file."
    " Give two to see them side by side, on the same seeds.",
)
@policy_options
@start_state_option
@click.option(
    "--break-on",
    multiple=True,
    metavar="CONDITION",
    help="Run at maximum speed until it holds: mistake, slip, win, loss, draw, timeout, state=N,"
    ' cell=ROW,COLUMN, "reward<X" or "reward>X". Repeatable.',
)
@ascii_option
def command(
    level: Level,
    seed: int | None,
    policies: tuple[str, ...],
    opponent: str | None,
    policy_keywords: PolicyOptions,
    start_state: int | None,
    break_on: tuple[str, ...],
    ascii_only: bool,
) -> None:
    """Watch a policy play, and debug it. D diagnoses it, and ? lists the other keys.

    \b
    Examples:
      playground watch maze
      playground watch lake --policy optimal --policy random
      playground watch lake --policy random --break-on loss
    """
    reject_unused_options(policy_keywords, [*policies, opponent])
    config = PlayerConfig(policies or [None], opponent, policy_keywords, start_state)
    run_play_screen(level, config, seed, ascii_only, break_on)
