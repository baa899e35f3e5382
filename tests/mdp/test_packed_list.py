from random import Random

import pytest

import playground as pg
from playground.agents.session import Session
from playground.mdp.episode import EpisodeLoop
from playground.mdp.packed_list import BLOCK_LENGTH, PackedList
from playground.mdp.policy import RandomPolicy


@pytest.mark.parametrize("distinct_count", [1, 256, 257, 10_000])
def test_packed_list_matches_a_list(distinct_count):
    rng, values = Random(0), [str(number) for number in range(distinct_count)]
    expected, packed = [], PackedList()
    for length in (BLOCK_LENGTH + 1, 2 * BLOCK_LENGTH, BLOCK_LENGTH, 5, 0):
        for item in rng.choices(values, k=BLOCK_LENGTH + 7):
            expected.append(item)
            packed.append(item)
        prefix = packed[:length]
        for key in (0, -1, BLOCK_LENGTH, slice(-9, None), slice(None, -9), slice(3, 5000, 7)):
            assert packed[key] == expected[key]
        assert packed.list_distinct_items() == list(dict.fromkeys(expected))
        del expected[length:], packed[length:]
        assert list(packed) == list(prefix) == expected
        prefix.append("extra")
        assert len(packed) == len(expected)


@pytest.mark.parametrize("length", [BLOCK_LENGTH, 2 * BLOCK_LENGTH])
def test_whole_list_is_a_prefix_when_its_length_is_a_multiple_of_the_block_length(length):
    packed = PackedList(range(length))
    assert packed[:length] == packed[:] == list(range(length))
    del packed[length:]
    packed.append(length)
    assert packed == list(range(length + 1))


def test_packed_list_rejects_a_bad_index_and_a_deletion_from_the_middle():
    packed = PackedList("abc")
    with pytest.raises(IndexError):
        packed[3]
    with pytest.raises(ValueError, match="suffix"):
        del packed[0:1]


def test_long_watched_episode_steps_back_and_resumes_exactly():
    step_count = 2 * BLOCK_LENGTH + 600
    changes = {"tiles": {"hole": {"ends": False, "reward": -1}, "goal": {"ends": False}}}
    level = pg.load("lake/classic", gamma=0.9999, max_steps=step_count, **changes)
    policy = RandomPolicy(level.world)
    loop = EpisodeLoop(level.world, level.gamma, step_count, seed=1)
    expected = [(loop.state, loop.discounted_return) for _ in loop.iterate_steps(policy)]

    session = Session(level, policy, seed=1)
    episode = session.episode
    for undone_count in (0, BLOCK_LENGTH + 700):
        session.undo_steps(undone_count)
        while not episode.is_over:
            session.try_step()
        assert isinstance(episode.history, PackedList)
        for count in (1, 511, 512, 513, BLOCK_LENGTH, BLOCK_LENGTH + 1, step_count):
            snapshot = episode.build_snapshot(count)
            assert (snapshot.state, snapshot.discounted_return) == expected[count - 1]
    assert session.visit_counts.total() == step_count
