from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.errors import InputError
from playground.mdp.episode import Episode, EpisodeLoop
from playground.mdp.model import Ending
from playground.mdp.policy import RandomPolicy
from playground.mdp.replay import Replay
from playground.mdp.rng import CHECKPOINT_INTERVAL, SeekableRng

LEFT, DOWN, RIGHT, UP = range(4)
LEVEL_IDS = "lake", "maze", "maze/two-bites", "tictactoe", "classic/cartpole"
LEVELS = {level_id: pg.load(level_id) for level_id in LEVEL_IDS}


def test_lake_outcomes_match_definition():
    outcomes = LEVELS["lake"].world.model.list_outcomes(4, RIGHT)
    actual = {item.next_state: (item.probability, item.reward, item.ending) for item in outcomes}
    assert actual == {5: (0.8, -1, Ending.LOSS), 0: (0.1, 0, 0), 8: (0.1, 0, 0)}


def test_step_frequencies_match_model_probabilities():
    level = LEVELS["lake"]
    counts = Counter(
        level.create_episode(seed).step_action(RIGHT).next_state for seed in range(4000)
    )
    assert [counts[state] / 4000 for state in (1, 4, 0)] == pytest.approx([0.8, 0.1, 0.1], abs=0.02)


@pytest.mark.parametrize(("gamma", "expected"), [(0, -1), (0.5, -1 - 0.5 + 0.25), (1, -1)])
def test_first_reward_is_not_discounted(gamma, expected):
    episode = pg.load("maze/two-bites", map="S..C", step_reward=-1, gamma=gamma).create_episode(0)
    for _ in range(3):
        episode.step_action(RIGHT)
    assert episode.discounted_return == expected
    assert (episode.total_reward, episode.average_reward) == (-1, pytest.approx(-1 / 3))
    assert [step[:4] for step in episode.history] == [(0, 2, -1, 1), (1, 2, -1, 2), (2, 2, 1, 3)]


@pytest.mark.parametrize(("action", "expected"), [(RIGHT, (True, False)), (LEFT, (False, True))])
def test_last_step_distinguishes_termination_from_truncation(action, expected):
    episode = pg.load("lake", map="SG", slip=0, max_steps=1).create_episode(0)
    episode.step_action(action)
    assert (episode.terminated, episode.truncated) == expected


@given(st.sampled_from(list(LEVELS.values())), st.integers(0, 10**6))
def test_seed_determines_episode(level, seed):
    first, second = (
        level.create_episode(seed).run_policy(RandomPolicy(level.world)) for _ in range(2)
    )
    assert first.history == second.history


@given(st.sampled_from(list(LEVELS.values())), st.integers(0, 10**6), st.data())
def test_rewind_and_replay_reproduce_episode(level, seed, data):
    policy = RandomPolicy(level.world)
    episode = level.create_episode(seed).run_policy(policy)
    history, expected_return = list(episode.history), episode.discounted_return
    step_count = data.draw(st.integers(0, len(history) - 1))

    replay = Replay(episode, episode.start, history).seek_step(len(history)).seek_step(step_count)
    episode.rewind_to(step_count)
    assert replay.history == episode.history == history[:step_count]

    while not episode.is_over:
        episode.step_policy(policy)
    assert (episode.history, episode.discounted_return) == (history, expected_return)


def test_rewind_restores_noisy_episode_without_stepping_the_world(monkeypatch):
    world = pg.load("classic/startups").world
    policy = RandomPolicy(world)
    episode = Episode(world, 0.999, CHECKPOINT_INTERVAL + 9, seed=0).run_policy(policy)
    expected = list(episode.history), episode.discounted_return, episode.total_reward
    with monkeypatch.context() as patch:
        patch.setattr(world, "step", None)
        episode.rewind_to(CHECKPOINT_INTERVAL + 1)
    while not episode.is_over:
        episode.step_policy(policy)
    assert (episode.history, episode.discounted_return, episode.total_reward) == expected


def test_episode_without_history_has_the_same_return():
    level = LEVELS["maze"]
    policy = RandomPolicy(level.world)
    expected = level.create_episode(3).run_policy(policy)
    episode = EpisodeLoop(level.world, level.gamma, level.max_steps, 3)
    assert episode.run_policy(policy).discounted_return == expected.discounted_return
    assert episode.step_count == len(expected.history)
    assert not hasattr(episode, "history")


@pytest.mark.parametrize(
    ("level_id", "changes"),
    [
        ("lake", {"slip": 0.5}),
        ("lake", {"step_reward": -0.5}),
        ("lake", {"gamma": 0.5}),
        ("lake", {"max_steps": 77}),
        ("maze/two-bites", {"map": "S..C"}),
    ],
)
def test_loaded_episode_is_accepted_only_with_matching_level(tmp_path, level_id, changes):
    original_path, copy_path = tmp_path / "original.json", tmp_path / "copy.json"
    original = pg.rollout(level_id, "random", seed=1)
    pg.save_episode(original_path, level_id, original)
    loaded_level, episode, _ = pg.load_episode(original_path)

    other_level = pg.load(level_id, **changes)
    with pytest.raises(InputError, match="other rules"):
        pg.review(other_level, episode)
    with pytest.raises(InputError, match="other rules"):
        pg.save_episode(copy_path, other_level, episode)
    assert not copy_path.exists()

    expected = pg.review(level_id, original)
    for level in (loaded_level, level_id):
        review = pg.review(level, episode)
        assert (review.luck, review.cost) == pytest.approx((expected.luck, expected.cost))
        pg.save_episode(copy_path, level, episode, overwrite=True)
        assert pg.load_episode(copy_path).episode.history == original.history


def test_seekable_rng_continues_from_any_index():
    generator, rng = Random("seed"), SeekableRng("seed")
    expected = [generator.random() for _ in range(3 * CHECKPOINT_INTERVAL)]
    for index in (5, 2 * CHECKPOINT_INTERVAL + 1, CHECKPOINT_INTERVAL, 0, CHECKPOINT_INTERVAL - 1):
        rng.seek_index(index)
        assert (rng.sample_counted(), rng.index) == (expected[index], index + 1)
