from functools import partial

import click

from playground.agents.player_config import PlayerConfig
from playground.cli.options import ascii_option, level_options, start_state_option
from playground.cli.policy_options import policy_options
from playground.games.level import Level
from playground.packs.progress import load_level_or_resume
lazy from playground.agents.policies.options import PolicyOptions
lazy from playground.api.screens import run_play_screen


@click.command("play")
@partial(level_options, load_level=load_level_or_resume)
@policy_options
@start_state_option
@ascii_option
def command(
    level: Level,
    seed: int | None,
    opponent: str | None,
    policy_keywords: PolicyOptions,
    start_state: int | None,
    ascii_only: bool,
) -> None:
    """Play a level, or the next level of a pack. Press ? for its rules and keys.

    \b
    Examples:
      playground play course/
      playground play lake --slip 0.1
      playground play tictactoe --opponent human
    """
    run_play_screen(
        level, PlayerConfig((), opponent, policy_keywords, start_state), seed, ascii_only
    )
