"""Each lesson can be completed as its task says, and its obvious wrong answer fails."""

import textwrap

import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.controllers.play.controller import PlayController
from playground.controllers.task_tracker import TaskTracker
from playground.packs.progress import load_progress
from tests.controllers.host import FakeHost

LESSONS = {level.id.removeprefix("course/"): level for level in pg.load_pack("course/")}


class LessonPlayer:
    def __init__(self, name, config=None, seed=0, **changes):
        self.host, level = FakeHost(), pg.load(f"course/{name}", **changes)
        self.controller = PlayController(self.host, level, config or PlayerConfig(), seed)
        self.controller.analyzer.start_solver()
        self.host.run_jobs()

    def get_status(self):
        controller = self.controller
        controller.task_tracker.observe_session(controller.session, controller.analyzer.analysis)
        self.host.run_jobs()
        return controller.task_tracker.status

    def play_moves(self, moves):
        for move in moves:
            self.controller.submit_action("LDRU".index(move))
            self.get_status()
        return self.get_status()

    def play_optimal_episode(self):
        policy = pg.solve(self.controller.level).policy
        while not self.controller.episode.is_over:
            self.play_moves("LDRU"[policy[self.controller.episode.state]])
        return self.get_status()


@pytest.mark.parametrize(
    ("name", "moves", "expected_failure"),
    [
        ("state", "DDRRRRU", None),
        ("state", "L" * 100, "ended in a timeout, not a win"),
        ("reward", "UUDDDDRRRRUU", None),
        ("reward", "RRRR", "The return was 1.000, below 4"),
        ("return", "RRRRDRRU", None),
        ("return", "UUURRRRRRDDD", "The return was 1.000, below 3"),
        ("discount", "RRRR", None),
        ("discount", "LL", "The return was 0.800"),
        ("discount", "DDRRRDDLL", "The return was 0.839"),
        ("gamma", "LL", "ended in a draw"),
        ("gamma", "RRRDDLLL", "Step 1: right was not optimal; left was"),
        ("value", "DDRRRR", None),
        ("value", "RR", "Step 2: right was not optimal; down was"),
        ("action-value", "D", "Step 1: down was not optimal; left was"),
    ],
)
def test_a_route_completes_or_fails_its_task(name, moves, expected_failure):
    kind, message = LessonPlayer(name).play_moves(moves)
    assert kind == ("complete" if expected_failure is None else "failed")
    assert (expected_failure or LESSONS[name].task.explanation) in message
    assert load_progress().is_complete(LESSONS[name]) == (expected_failure is None)


@pytest.mark.parametrize(("gamma", "expected_kind"), [(0.89, "failed"), (0.9, "complete")])
def test_the_cheese_is_optimal_above_the_sixth_root_of_one_half(gamma, expected_kind):
    assert LessonPlayer("gamma", gamma=gamma).play_moves("RRRDDLLL").kind == expected_kind


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["slip", "policy", "action-value"])
def test_a_stochastic_lesson_does_not_depend_on_the_seed(name, seed):
    player = LessonPlayer(name, seed=seed)
    for _ in range(LESSONS[name].task.episodes):
        assert player.get_status().kind == "pending"
        status = player.play_optimal_episode()
        player.controller.restart_episode()
    assert status.kind == "complete"


def test_a_risky_move_fails_even_if_it_does_not_slip():
    players = (LessonPlayer("slip", seed=seed) for seed in range(50))
    player = next(p for p in players if p.play_moves("RRR") and p.controller.episode.state == 9)
    assert "right had a 15% probability of a loss" in player.get_status().message


def test_a_failure_resets_the_episode_count_unless_it_is_undone():
    player = LessonPlayer("action-value")
    tracker, controller = player.controller.task_tracker, player.controller
    player.play_optimal_episode()
    controller.restart_episode()
    assert (player.play_moves("U").kind, tracker.pass_count) == ("failed", 0)
    controller.undo_step()
    assert (player.get_status().kind, tracker.pass_count) == ("pending", 1)
    player.play_moves("U")
    controller.restart_episode()
    assert (player.play_optimal_episode().kind, tracker.pass_count) == ("pending", 1)


def test_changed_rules_a_chosen_start_and_a_policy_do_not_count():
    assert "a changed gamma" in LessonPlayer("discount", gamma=1).play_moves("LL").message
    assert (
        "start state" in LessonPlayer("state", PlayerConfig(start_state=8)).play_moves("R").message
    )
    player = LessonPlayer("discount")
    player.play_moves("RRR")
    player.controller.switch_player()
    player.controller.step_once()
    assert player.controller.episode.result == "win"
    assert "you play yourself" in player.get_status().message
    assert load_progress().completed_tasks == set()


def test_the_learner_task_needs_a_shortest_path():
    tracker = TaskTracker(FakeHost(), pg.load("course/learning"))
    tracker.observe_greedy_value(0.9**6)
    assert tracker.status.kind == "pending"
    tracker.observe_greedy_value(0.9**4)
    assert tracker.status.kind == "complete"


@pytest.mark.parametrize("name", LESSONS)
def test_the_texts_fit_80_columns(name):
    task = LESSONS[name].task
    assert len(task.text) <= 58
    failure = f"Step 10: right had a 15% probability of a loss. {task.hint} u undoes, r restarts."
    for text in (LESSONS[name].entry.about, task.explanation, failure):
        assert len(textwrap.wrap(text, 78)) <= 2


def test_the_highest_action_value_is_unique_at_two_decimals():
    q = pg.solve("course/action-value").q[[0, 3, 4]].round(2)
    assert ((q == q.max(axis=1, keepdims=True)).sum(axis=1) == 1).all()
