"""`pg.play` and `pg.watch` in a notebook."""

from collections.abc import Sequence

from playground.agents.player_config import PlayerConfig, get_default_policy
from playground.agents.policies.loader import load_policy
from playground.agents.policies.opponents import apply_opponent, is_named_opponent
from playground.api.arguments import read_seed
from playground.display.episodes import play_episode, show_episodes
from playground.display.progress import show_progress
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.usercode.loading import preserve_global_rngs


def play_in_notebook(
    level: Level, config: PlayerConfig, seed: int | None, ascii_only: bool
) -> Episode:
    _reject_screen_options(ascii_only=ascii_only)
    with preserve_global_rngs():
        with show_progress("Preparing the level"):
            level = _configure_level(level, config)
            episode = level.create_episode(read_seed(seed)).bind_level(level)
        play_episode(level, episode)
    return episode


def watch_in_notebook(
    level: Level,
    config: PlayerConfig,
    seed: int | None,
    ascii_only: bool,
    break_on: str | Sequence[str],
) -> None:
    _reject_screen_options(ascii_only=ascii_only, break_on=break_on)
    seed, runs = read_seed(seed), []
    with preserve_global_rngs(), show_progress("Running an episode"):
        for spec in config.policies:
            policy_level = _configure_level(level, config)  # an opponent's code may have memory
            spec = get_default_policy(policy_level) if spec is None else spec
            policy = load_policy(spec, policy_level, **config.policy_options)
            episode = policy_level.create_episode(seed).run_policy(policy)
            runs.append((policy.name, policy_level, episode))
        show_episodes(runs)


def _configure_level(level: Level, config: PlayerConfig) -> Level:
    _reject_screen_options(**{'opponent="human"': is_named_opponent(config.opponent, "human")})
    level = apply_opponent(level, config.opponent, **config.policy_options)
    return level.with_start_state(config.start_state)


def _reject_screen_options(**options: object) -> None:
    for name in filter(options.get, options):
        raise InputError(f"{name} is for a terminal, and this is a notebook. Leave it out.")
