"""Self-play: its two samplers, every kind of learner, and the agents that result."""

from random import Random

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import list_learner_names, read_settings
from playground.agents.learning.run import Run
from playground.agents.policies.opponents import apply_training_opponent
from playground.errors import InputError
from tests.games.tictactoe.reference import ReferenceBoard

# 694 positions, with a draw under perfect play.
SMALL_BOARD = {"rows": 3, "columns": 3, "line_length": 3, "gravity": True}


def create_run(keys, **settings):
    level = apply_training_opponent(pg.load("tictactoe", **keys), "self")
    return Run(level, read_settings({"seed": 0, **settings}))


def update(q, state, action, reward, next_state, alpha, gamma):
    q[state, action] += alpha * (reward + gamma * q[next_state].max() - q[state, action])


class Recorder:
    """It has no values(), and act() has a side effect that only its own moves may cause."""

    def __init__(self):
        self.sides, self.pending_count = set(), 0

    def act(self, state, info):
        cells = info["board"]
        assert info["side"] == ("X" if cells.count("X") == cells.count("O") else "O")
        if not np.isscalar(state):
            assert state[0].ravel().tolist() == [c == info["side"] for c in cells if c != "/"]
        self.sides.add(info["side"])
        self.pending_count += 1
        return info["action_mask"].argmax()

    def learn(self, state, action, reward, next_state, terminated):
        assert self.pending_count == 1
        self.pending_count = 0


class TableAgent:
    def __init__(self, n_states, n_actions):
        self.q, self.rng = np.zeros((n_states, n_actions)), Random(0)

    def act(self, state, info):
        return self.rng.choice(np.flatnonzero(info["action_mask"]).tolist())

    def learn(self, state, action, reward, next_state, terminated, info):
        next_value = 0 if terminated else self.q[next_state][info["action_mask"] > 0].max()
        self.q[state, action] += 0.2 * (reward + next_value - self.q[state, action])


@pytest.mark.parametrize("keys", [{}, SMALL_BOARD, {**SMALL_BOARD, "side": "O"}])
@pytest.mark.parametrize("learner", ["q-learning", Recorder])
def test_every_step_follows_the_rules_on_both_sides(keys, learner):
    run, results = create_run(keys, learner=learner, steps=10_000), set()
    world = run.level.world
    for _ in range(400):
        run.run_explained_step()
        step, board = run.trainer.get_latest_step(), ReferenceBoard(world.rules)
        mark = board.mark = run.learner.world.get_mover_mark(step.state)
        side = world if mark == world.mark else run.level.swap_sides().world
        board.cells = list(map(list, side.format_board(step.state).split("/")))
        for action in (step.action, step.event)[: 1 + (step.event != world.no_reply)]:
            assert action in board.list_actions()
            board.play_action(action)
        assert side.format_board(step.next_state) == board.text
        assert bool(step.ending) == (not board.list_actions())
        assert step.reward == (0 if not board.winner else 1 if board.winner == mark else -1)
        results.add((mark, step.reward))
    assert results == {(mark, reward) for mark in "XO" for reward in (-1, 0, 1)}


@pytest.mark.parametrize(
    "learner", [update, pytest.param(TableAgent, marks=pytest.mark.slow), "sarsa"]
)
def test_learners_never_lose_on_a_small_board(learner):
    run = pg.train("tictactoe", learner, opponent="self", seed=0, steps=25_000, **SMALL_BOARD)
    assert run.compute_worst_case_values() == {"X": 0, "O": 0}


def test_default_agent_never_loses_once_saved(tmp_path):
    path = tmp_path / "agent.npz"
    pg.train("tictactoe", opponent="self", seed=7).save(path)
    for side in "XO":
        report = pg.evaluate("tictactoe", path, side=side)
        assert (report.worst_case_value, report.outcomes["loss"], report.notes) == (0, 0, ())
        assert pg.evaluate("tictactoe", "optimal", side=side, opponent=path).value == 0


@pytest.mark.slow
@pytest.mark.parametrize("learner", list_learner_names("tabular"))
def test_tabular_learners_never_lose_on_19_seeds_of_20(learner):
    runs = (pg.train("tictactoe", learner, opponent="self", seed=seed) for seed in range(200, 220))
    assert sum(run.compute_worst_case_values() == {"X": 0, "O": 0} for run in runs) >= 19


def test_seed_alone_determines_the_table():
    whole, sliced = (create_run({}, steps=6000) for _ in range(2))
    whole.compile_loop()
    whole.run_to_completion()
    while not sliced.is_done:
        sliced.run_steps(77)
    assert np.array_equal(whole.q, sliced.q)
    assert not np.array_equal(whole.q, create_run({}, steps=6000, seed=1).run_to_completion().q)


def test_resuming_keeps_both_sides(tmp_path):
    keys, path = {"opponent": "self", "seed": 0, **SMALL_BOARD}, tmp_path / "agent.npz"
    first = pg.train("tictactoe", steps=3000, **keys)
    first.save(path)
    assert (pg.train("tictactoe", resume=path, steps=1, **keys).q != first.q).sum() <= 1


def test_interruption_returns_the_agent_so_far():
    def interrupt(fraction):
        if fraction > 0.3:
            raise KeyboardInterrupt

    run = pg.train("tictactoe", opponent="self", steps=3000, progress=interrupt)
    assert run.interrupted and 900 <= run.steps < 3000
    assert run.compute_worst_case_values().keys() == {"X", "O"}


def test_planes_are_from_the_learners_side():
    level = pg.load("tictactoe", observation="planes", **SMALL_BOARD)
    assert pg.train(level, Recorder, opponent="self", steps=200).learner.agent.sides == {"X", "O"}


@pytest.mark.parametrize("learner", ["ppo", pytest.param("dqn", marks=pytest.mark.slow)])
def test_network_plays_either_side_of_connect_four(learner, tmp_path):
    level, path = pg.load("tictactoe/connect-four"), tmp_path / "agent.npz"
    first, second = (pg.train(level, learner, opponent="self", seed=0, steps=600) for _ in range(2))
    first.save(path)
    keys = {"side": "O", "opponent": path, "episodes": 5, "seed": 0}
    reports = [pg.evaluate(level, policy, **keys) for policy in (path, second.policy)]
    assert reports[0].steps == reports[1].steps
    assert first.compute_worst_case_values() == {}


def test_sweep_compares_self_play_with_another_opponent():
    level = pg.load("tictactoe", **SMALL_BOARD)
    sweep = pg.sweep(level, opponent=["self", "random"], steps=300, seeds=1, workers=1)
    assert len({str(row.value) for row in sweep.rows}) == 2


@pytest.mark.parametrize(
    ("level", "learner", "message"),
    [
        ("lake", None, "no opponent"),
        ("tictactoe", "ucb", "bandit learner"),
        ("tictactoe", "td", "prediction learner"),
        ("tictactoe/connect-four", "sarsa", "table"),
    ],
)
def test_refusals_name_their_cause(level, learner, message):
    with pytest.raises(InputError, match=message):
        pg.train(level, learner, opponent="self")
