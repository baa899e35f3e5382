"""What the acting loop stores, against the world's own steps."""

import os
import subprocess
import sys
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from tests.agents.learning.worlds import build_graph, build_maze


def start_run(level, learner="dqn", params=frozendict(), **settings):
    params = {"hidden_sizes": 4, **params}
    values = {"learner": learner, "steps": 1000, "seed": 0, "params": params, **settings}
    return Run(level, read_settings(values))


def test_cart_pole_transitions_are_those_of_gymnasium():
    run, env = start_run(pg.load("cartpole", max_steps=20)), gym.make("CartPole-v1").unwrapped
    world, encoder, stored = run.level.world, run.learner.encoder, run.learner.buffer.transitions
    visit_counts, starts, length = Counter(), [], 0
    for row in range(300):
        run.run_steps(1)
        step, length = run.trainer.get_latest_step(), length + 1
        env.reset()
        env.state = np.array(step.state)
        observation, reward, terminated, *_ = env.step(step.action)
        assert stored.features[row] == pytest.approx(encoder.encode_state(step.state), abs=1e-6)
        assert stored.next_features[row] / encoder.scales == pytest.approx(observation, abs=1e-6)
        assert (stored.actions[row], stored.rewards[row]) == (step.action, reward)
        assert stored.terminated[row] == terminated
        assert stored.truncated[row] == (length == 20 and not terminated)
        visit_counts[world.get_observation_index(step.state)] += 1
        starts += [step.state] if length == 1 else []
        length = 0 if terminated or length == 20 else length
    assert stored.terminated.any() and stored.truncated.any()
    assert {i: count for i, count in enumerate(run.trainer.visit_counts) if count} == visit_counts
    assert 0.04 < np.abs(starts).max() <= 0.05 and len(np.unique(starts)) == 4 * len(starts)


@pytest.mark.parametrize("observation", ["index", "planes"])
def test_full_buffer_keeps_the_latest_transitions(observation):
    level = build_maze(["S...C"], observation=observation)
    run = start_run(level, params={"buffer_size": 7}, epsilon=1)
    reference, steps = start_run(level, epsilon=1), []
    for _ in range(40):
        reference.run_steps(1)
        steps.append(reference.trainer.get_latest_step())
    run.run_steps(40)
    stored, encode_state = run.learner.buffer.transitions, run.learner.encoder.encode_state
    for number, step in list(enumerate(steps))[-7:]:
        assert stored.actions[number % 7] == step.action
        assert (stored.features[number % 7] == encode_state(step.state)).all()


def test_actions_follow_the_softmax_of_the_legal_logits():
    transitions = [("a", "x", "end", 0), ("a", "z", "end", 0), ("b", "y", "end", 0)]
    level = build_graph(transitions, ends={"end": "win"})
    run = start_run(level, "ppo", {"rollout_steps": 5000}, steps=4000)
    logits = {"x": 0, "y": 9, "z": np.log(3)}
    run.learner.actor.layers[-1].biases[:] = [logits[action] for action in level.actions]
    run.run_steps(3999)
    counts = Counter(level.actions[a] for a in run.learner.buffer.transitions.actions[:3999])
    assert set(counts) == {"x", "z"} and counts["z"] / 3999 == pytest.approx(0.75, abs=0.025)


def test_reinforce_updates_at_the_first_episode_end_after_its_rollout_length():
    level = build_graph([("a", "go", "a", 1)], gamma=0.5, max_steps=4)
    run, update_counts = start_run(level, "reinforce", {"rollout_steps": 6}), []
    for _ in range(17):
        run.run_steps(1)
        update_counts.append(run.learner.update_count)
    assert update_counts == [0] * 7 + [1] * 8 + [2] * 2


@pytest.mark.slow
def test_first_run_of_a_process_limits_every_blas_library_to_one_thread():
    code = """
import playground as pg
from playground.agents.learning.algorithms.ppo import Ppo
from threadpoolctl import threadpool_info
Ppo.update_networks = lambda *_: print(*(pool["num_threads"] for pool in threadpool_info()))
pg.train("cartpole", "ppo", steps=512)
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert set(output.split()) == {"1"}
