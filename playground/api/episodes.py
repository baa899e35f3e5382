"""Single episodes from Python: rollouts, reviews and recordings."""

import os
from operator import attrgetter

import numpy as np

from playground.api.arguments import read_seed
from playground.display.progress import show_progress
from playground.errors import InputError
from playground.formats import recording
from playground.formats.files import parse_path
from playground.formats.level_loader import LevelLike, load
from playground.games.keys import Count, read_value, to_storable_value
from playground.games.level import Level
from playground.mdp import coaching
from playground.mdp.episode import Episode
from playground.mdp.solver.optimal import solve_model
lazy from playground.agents.policies.loader import load_policy
lazy from playground.agents.policies.options import PolicySpec
lazy from playground.usercode.loading import preserve_global_rngs


def rollout(
    level: LevelLike, policy: PolicySpec = "optimal", seed: int | None = None, number: int = 0
) -> Episode:
    """Run one episode: the one with index `number` among those that `watch` shows for `seed`."""
    level = load(level)
    seed = read_seed(seed)
    number = read_value(Count, to_storable_value(number), ("number",))
    with preserve_global_rngs(), show_progress("Running an episode"):
        episode = level.create_episode(seed, number).bind_level(level)
        return episode.run_policy(load_policy(policy, level))


def review(level: LevelLike, episode: Episode) -> coaching.Review | None:
    """Split the return into regret and randomness. Return None if the values are not finite."""
    level = _load_matching_level(level, episode)
    with show_progress("Reviewing") as progress:
        solution = solve_model(level.model, level.gamma, progress)
        return coaching.review_episode(level.model, solution, episode)


def save_episode(
    path: str | os.PathLike[str], level: LevelLike, episode: Episode, overwrite: bool = False
) -> None:
    """Write a recording for `playground replay` or, to a .csv file, the history."""
    level = _load_matching_level(level, episode)
    recording.save_episode(parse_path(path), level, episode, "a policy", overwrite)


def load_episode(path: str | os.PathLike[str]) -> recording.Recording:
    return recording.read_recording(parse_path(path))


def _load_matching_level(level: LevelLike, episode: Episode) -> Level:
    """Load `level`. Raise InputError if `episode` was played under different rules."""
    level = load(level)
    is_match = (level.gamma, level.max_steps) == (episode.gamma, episode.max_steps)
    is_match = is_match and level.actions == episode.world.actions
    models = level.world.model, episode.world.model
    if is_match and all(model is not None for model in models):
        names = ("probability", "next_state", "reward", "start")
        is_match = all(np.array_equal(*map(attrgetter(name), models)) for name in names)
    if not is_match:
        raise InputError(
            f"This episode was played under other rules than those of {level.id}. Give the level"
            " that it was played on, with the same changes."
        )
    return level
