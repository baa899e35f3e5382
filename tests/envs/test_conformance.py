"""Gymnasium conformance of every built-in level, and of imported environments."""

import copy
import pickle
import warnings
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import playground as pg
from playground.formats import catalogue

IMPORTED = ["FrozenLake-v1", "CliffWalkingSlippery-v1", "Taxi", "Blackjack-v1", "MountainCar-v0"]
LEVELS = [*catalogue.list_built_in_paths(), *(f"gym:{env_id}" for env_id in IMPORTED)]


@cache
def load_level(id):
    """A short search has the same interface as a long one."""
    level = pg.load(id)
    return pg.load(level, opponent="mcts:5") if "mcts" in str(level.opponent_name) else level


@pytest.fixture(params=LEVELS)
def level(request):
    return load_level(request.param)


def run_random_steps(env, steps=40):
    """Actions are sampled without the mask, so some are illegal."""
    results = []
    for action in np.random.default_rng(1).integers(env.action_space.n, size=steps):
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return results


def test_env_checker_raises_no_warning(level):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(pg.make(level))


def test_step_results_have_gymnasium_types(level):
    env = pg.make(level)
    results = [env.reset(seed=0), *run_random_steps(env)]
    for observation, *_, info in results:
        assert observation in env.observation_space
        assert info["action_mask"].dtype == np.int8
        assert info["action_mask"].shape == (len(level.actions),)
        assert info["action_mask"].any()
    for _, reward, terminated, truncated, info in (step for step in results if len(step) == 5):
        assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
        assert info["move"] in env.action_space
        assert ("result" in info) == terminated


def test_seed_reproduces_results_after_caller_mutates_them(level):
    env = pg.make(level)
    first = [env.reset(seed=3), *run_random_steps(env)]
    expected = copy.deepcopy(first)
    for observation, *_, info in first:
        for value in (observation, *info.values()):
            if isinstance(value, np.ndarray):
                value.fill(7)
            elif isinstance(value, list | dict):
                value.clear()
        info.clear()
    assert data_equivalence([env.reset(seed=3), *run_random_steps(env)], expected, exact=True)


def test_copies_preserve_episode_and_rng_state(level):
    env = pg.make(level)
    env.reset(seed=5)
    run_random_steps(env, 3)
    clones = copy.copy(env), copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = run_random_steps(env)
    for clone in clones:
        assert data_equivalence(run_random_steps(clone), expected, exact=True)


def test_frames_render_after_steps(level):
    text_env, image_env = (pg.make(level, render_mode=mode) for mode in ("ansi", "rgb_array"))
    text_env.reset(seed=2), image_env.reset(seed=2)
    first_frame = image_env.render()
    for _ in range(2):
        run_random_steps(text_env, 3), run_random_steps(image_env, 3)
        assert text_env.render().strip()
        assert image_env.render().shape == first_frame.shape
    assert first_frame.std() > 0


def test_steps_match_p_table(level):
    env = pg.make(level)
    if level.world.model is None:
        assert not hasattr(env, "P")
        return
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=40):
        entries = env.P[env.s][action]
        _, reward, terminated, truncated, info = env.step(action)
        assert sum(entry[0] for entry in entries) == pytest.approx(1)
        matching_rewards = [
            r
            for *entry, r, is_terminal in entries
            if (*entry, is_terminal) == (info["prob"], env.s, terminated)
        ]
        assert matching_rewards if level.model.reward_sd is not None else reward in matching_rewards
        if terminated or truncated:
            env.reset()


def test_vector_results_have_gymnasium_types(level):
    envs = pg.make_vec(level, num_envs=3, max_steps=6)
    assert isinstance(envs, gym.vector.VectorEnv)
    envs.action_space.seed(0)
    observations, _ = envs.reset(seed=0)
    episode_counts = np.zeros(3, int)
    for _ in range(14):
        assert observations in envs.observation_space
        observations, rewards, terminated, truncated, info = envs.step(envs.action_space.sample())
        assert (rewards.dtype, terminated.dtype, truncated.dtype) == (float, bool, bool)
        assert info["action_mask"].shape == (3, len(level.actions))
        assert info["action_mask"].dtype == np.int8
        episode_counts += terminated | truncated
    assert (episode_counts >= 2).all()
