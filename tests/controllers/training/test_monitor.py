"""Snapshots of a run: the explained update, and the comparison with the optimum."""

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.settings import MAX_STEP_COUNT
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.comparison import OptimalReference
from playground.controllers.training.monitor import TrainingMonitor
from tests.agents.learning.worlds import build_graph, build_maze


def start_monitor(level, table=None, **settings):
    monitor = TrainingMonitor(pg.load(level), None, {})
    monitor.start_run(read_settings({"seed": 2, **settings}), table)
    return monitor


def build_scaled_level(reward):
    transitions = [("a", "go", "b"), ("a", "stop", "end", reward / 4), ("b", "go", "end", reward)]
    return build_graph(transitions, gamma=0.5, ends={"end": "win"})


@pytest.mark.parametrize(
    ("learner", "target", "change", "side_effect"),
    [
        ("q-learning", "R + γ max Q(S',a) | 1 + 0.9×2 = 2.8", "2 + 0.5×(2.8 - 2) = 2.4", ""),
        ("sarsa", "R + γ Q(S',A') | 1 + 0.9×2 = 2.8", "2 + 0.5×(2.8 - 2) = 2.4", ""),
        ("sarsa-lambda", "R + γ Q(S',A') | 1 + 0.9×2 = 2.8", "2 + 0.5×(2.8 - 2) = 2.4", ""),
        ("expected-sarsa", "R + γ E Q(S',a) | 1 + 0.9×2 = 2.8", "2 + 0.5×(2.8 - 2) = 2.4", ""),
        (
            "dyna-q",
            "R + γ max Q(S',a) | 1 + 0.9×2 = 2.8",
            "2 + 0.5×(2.8 - 2) = 2.4",
            "then 5 planned",
        ),
        (
            "double-q",
            "R + γ Q2(S', argmax Q1) | error 0.8, in one table",
            "2 + 0.5×0.8/2 = 2.2",
            "mean of the two",
        ),
        ("monte-carlo", "the return, G | known when the episode ends", "was 2 now 2", ""),
        (lambda q, *_: q.fill(3), "its own rule | ", "was 2 now 3", ""),
    ],
)
def test_update_record_has_the_numbers_of_the_step(learner, target, change, side_effect):
    level = build_graph([("here", "stay", "here", 1)], gamma=0.9)
    monitor = start_monitor(level, learner=learner, steps=9, alpha=0.5, initial_q=2)
    record = monitor.advance_run(1, MAX_STEP_COUNT, False, None).update
    assert (record.choice, record.side_effect) == ("greedy", side_effect)
    assert (" | ".join(record.target), " ".join(record.change)) == (target, change)


def test_update_record_shows_a_tiny_next_value():
    table = np.array([[1e-20, 0], [4e-20, 0], [0, 0]])
    run = start_monitor(build_scaled_level(4e-20), table, steps=9, epsilon=0, seed=0).run
    assert run.run_explained_step().target[1] == "0 + 0.5×4e-20 = 2e-20"


def test_error_overlay_flags_states_with_a_suboptimal_action():
    table = np.array([[0.75, 0, 0.5, 0], [0, 0, 0.9, 0], [0, 0, 0, 0]])
    monitor = start_monitor(build_maze(["S.C"], gamma=0.5), table)
    snapshot = monitor.advance_run(0, MAX_STEP_COUNT, False, OverlayKind.ERRORS)
    assert snapshot.overlay.flagged_mask.tolist() == [True, False, False]
    assert snapshot.overlay.values[:2] == pytest.approx([0.25, -0.1])
    assert (snapshot.suboptimal_counts, snapshot.optimal_value, snapshot.greedy_values) == (
        (1, 2),
        0.5,
        [(0, 0)],
    )


@pytest.mark.parametrize("reward", [1, 1e-20])
def test_suboptimal_action_is_found_at_any_reward_scale(reward):
    find_states = OptimalReference(build_scaled_level(reward)).find_suboptimal_states
    assert find_states(np.array([[0, 1], [0, -np.inf], [0, 0]])).tolist() == [1, 0, 0]
    assert not find_states(np.array([[1, 0], [0, -np.inf], [0, 0]])).any()
