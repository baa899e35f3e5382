"""Overlays of a watched agent, breakpoints, stepping back and past episodes."""

import time

import numpy as np
import pytest

import playground as pg
from playground import limits
from playground.agents.player_config import PlayerConfig
from playground.controllers.overlays import OverlayKind
from playground.controllers.play.controller import PlayController
from playground.controllers.play.episode_list import EpisodeListController
from playground.mdp.policy import Policy
from tests.controllers.host import FakeHost

CORRIDOR = {"map": "S.G", "slip": 0, "gamma": 0.5}
HALF_LEFT = np.array([[0, 0, 1, 0], [0.5, 0, 0.5, 0], [1, 0, 0, 0]])


class CountingPolicy(Policy):
    """Has no table, like code. It plays right, and counts its calls."""

    call_count = 0

    def get_probabilities(self, state):
        self.call_count += 1
        return [0, 0, 1.0, 0]


@pytest.fixture
def host():
    return FakeHost()


@pytest.fixture
def watch(host):
    def create_controller(level, *policies, table=None, is_solved=True, **keys):
        config = PlayerConfig(policies, None, {"table": table})
        controller = PlayController(host, pg.load(level, **keys), config, seed=3)
        controller.analyzer.start_solver()
        if is_solved:
            host.run_jobs()
        return controller

    return create_controller


def run_until_paused(controller):
    controller.debugger.run_to_breakpoint()
    controller.pace.change_speed(0)  # makes the first step due at once
    deadline = time.monotonic() + 60
    while controller.pace.is_running:
        assert time.monotonic() < deadline
        controller.advance_until(time.monotonic() + 0.005)


def make_steps(controller, step_count):
    for _ in range(step_count):
        controller.step_once()


def finish_episodes(controller, episode_count):
    while controller.session.statistics.episode_count < episode_count:
        controller.match.start_step()


def test_each_source_shows_its_own_values(host, watch):
    controller = watch("lake", HALF_LEFT, table="probabilities", **CORRIDOR)
    expected_values = {
        "agent V^π": [2 / 7, 4 / 7],
        "optimal V*": [0.5, 1],
        "regret": [0, 0.375],
        "regret × visits": [0, 0.75],
    }
    for title, values in [*expected_values.items()] * 2:
        controller.overlays.select_next_source()
        host.run_jobs()
        overlay = controller.get_overlay()
        assert (overlay.title, list(overlay.values[:2])) == (title, pytest.approx(values))


def test_the_policy_overlay_has_probabilities_and_flags_the_suboptimal_action(host, watch):
    controller = watch("lake", HALF_LEFT, table="probabilities", **CORRIDOR)
    controller.toggle_overlay(OverlayKind.GREEDY_ACTIONS)
    host.run_jobs()
    overlay = controller.get_overlay()
    assert [overlay.format_action(1, action, 5) for action in range(4)] == ["!50%", "", "★50%", ""]


def test_side_by_side_agents_show_their_own_q(host, watch):
    q = np.arange(12.0).reshape(3, 4)
    controller = watch("lake", q, "optimal", **CORRIDOR)
    controller.toggle_overlay(OverlayKind.ACTION_VALUES)
    host.run_jobs()
    learned, exact = map(controller.get_overlay, (0, 1))
    assert (learned.title, learned.q[1].tolist()) == ("agent learned Q", [4, 5, 6, 7])
    assert (exact.title, list(exact.q[1])) == ("agent Q^π", pytest.approx([0.25, 0.5, 1, 0.5]))


def test_code_shows_only_what_has_been_observed_and_no_human_move(host, watch):
    controller = watch("lake", CountingPolicy(), map="S...G", slip=0)
    make_steps(controller, 1)
    controller.toggle_overlay(OverlayKind.GREEDY_ACTIONS)
    host.run_jobs()
    assert controller.get_overlay().title == "agent policy (observed)"
    assert controller.get_overlay().visible_mask.tolist() == [1, 0, 0, 0, 0]
    controller.switch_player()
    controller.submit_action(2)
    controller.switch_player()
    make_steps(controller, 1)
    for _ in range(2):
        host.run_jobs()
        controller.poll_changes()
    assert controller.get_overlay().visible_mask.tolist() == [1, 0, 1, 0, 0]


def test_a_table_shows_its_q_on_a_level_with_no_model(watch):
    level = pg.load("classic/cartpole")
    controller = watch(level, np.tile([3.0, 7.0], (level.world.observation_count, 1)))
    controller.toggle_overlay(OverlayKind.VALUES)
    assert controller.get_overlay().q[0].tolist() == [3, 7]


@pytest.mark.parametrize(
    ("condition", "is_expected"),
    [
        ("mistake", lambda step, best: not best[step.state, step.action]),
        ("slip", lambda step, _: step.event != step.action),
        ("win", lambda step, _: step.next_state == 15),
        ("loss", lambda step, _: step.next_state in (5, 7, 11, 12)),
        ("state=9", lambda step, _: step.next_state == 9),
        ("cell=2,1", lambda step, _: step.next_state == 9),
        ("reward < 0", lambda step, _: step.reward < 0),
        ("reward>.5", lambda step, _: step.reward > 0.5),
    ],
)
def test_a_breakpoint_pauses_on_the_first_step_where_it_holds(watch, condition, is_expected):
    level = pg.load("lake/classic")
    best = pg.solve(level).best
    expected = next(
        (number, index)
        for number in range(1000)
        for index, step in enumerate(pg.rollout(level, "random", 3, number).history, 1)
        if is_expected(step, best)
    )
    controller = watch(level, "random")
    controller.debugger.set_conditions(condition)
    run_until_paused(controller)
    assert (controller.episode.number, controller.episode.step_count) == expected
    assert controller.debugger.hit is not None


def test_a_timeout_breakpoint_ignores_a_win_on_the_last_step(watch):
    controller = watch("lake", "random", map="SG", slip=0, max_steps=1)
    controller.debugger.set_conditions("timeout")
    for _ in range(20):
        run_until_paused(controller)
        assert controller.episode.state == 0
    assert controller.session.statistics.result_counts["win"]


def test_a_mistake_breakpoint_waits_for_the_solver(host, watch):
    controller = watch("lake", [0, 0, 0], is_solved=False, **CORRIDOR)
    controller.debugger.set_conditions("mistake")
    controller.debugger.run_to_breakpoint()
    controller.pace.change_speed(0)
    controller.advance_until(time.monotonic() + 0.01)
    assert not controller.episode.history
    host.run_jobs()
    run_until_paused(controller)
    assert controller.episode.step_count == 1


@pytest.mark.parametrize(
    ("level", "condition", "message"),
    [
        ("lake", "mistkae", "Did you mean mistake"),
        ("lake", "reward", "quote the condition"),
        ("lake", "reward<nan", "not a breakpoint condition"),
        ("lake", "state=16", "from 0 to 15"),
        ("lake", "cell=4,0", "rows 0 to 3"),
        ("maze/t-maze", "cell=0,0", "wall"),
        ("classic/robot", "cell=0,0", "no row and column"),
        ("classic/cartpole", "slip", "no move slips"),
        ("classic/cartpole", "mistake", "not known"),
    ],
)
def test_a_meaningless_condition_is_refused(cli, level, condition, message):
    result = cli("watch", level, "--break-on", condition)
    assert (result.status, message in result.err) == (2, True)


def test_stepping_back_and_forward_changes_no_result_and_calls_no_policy(watch):
    keys = {"map": "S" + "." * 20 + "G", "slip": 0.5, "step_reward": -1}
    controller = watch("lake", policy := CountingPolicy(), **keys)
    returns = []
    for _ in range(6):
        returns.append((controller.episode.state, controller.episode.discounted_return))
        controller.step_once()
    for expected in returns[::-1]:
        controller.step_back()
        episode = controller.session.displayed_episode
        assert (episode.state, episode.discounted_return) == expected
    make_steps(controller, 6)
    assert (policy.call_count, controller.match.is_rewound) == (6, False)
    finish_episodes(controller, 1)
    expected = pg.rollout(pg.load("lake", **keys), CountingPolicy(), seed=3)
    assert controller.episode.history == expected.history


def test_taking_over_at_an_earlier_step_discards_the_later_ones(watch):
    controller = watch("lake", "optimal", **CORRIDOR)
    make_steps(controller, 2)
    controller.step_back()
    controller.switch_player()
    assert (controller.episode.state, controller.session.statistics.episode_count) == (1, 0)
    assert controller.debugger.list_episodes() == []
    controller.submit_action(0)
    assert [step.next_state for step in controller.episode.history] == [1, 0]


def test_the_log_is_bounded_but_keeps_the_last_loss_and_the_extremes(watch, monkeypatch):
    monkeypatch.setattr(limits, "WATCHED_EPISODES", 3)
    controller = watch("lake", "optimal", slip=0.2)
    episodes = [pg.rollout(controller.level, controller.session.policy, 3, n) for n in range(60)]
    finish_episodes(controller, 60)
    kept = [entry.episode for entry in controller.debugger.list_episodes()]
    assert [episode.number for episode in kept[:3]] == [59, 58, 57]
    assert len(kept) <= 9
    for select in (min, max):
        assert select(e.discounted_return for e in kept) == select(
            e.discounted_return for e in episodes
        )
    last_loss = [episode for episode in episodes if episode.result == "loss"][-1]
    assert controller.debugger.find_last_loss().episode.history == last_loss.history


def test_the_episode_list_sorts_by_return_in_both_directions(host, watch):
    controller = watch("lake", "random")
    finish_episodes(controller, 20)
    episodes = EpisodeListController(host, controller.debugger.list_episodes())
    for is_reversed in (False, True):
        episodes.sort_entries("return")
        returns = [entry.episode.discounted_return for entry in episodes.entries]
        assert returns == sorted(returns, reverse=is_reversed)
        assert len(set(returns)) > 3


def test_a_snapshot_of_a_long_episode_equals_the_episode_cut_off_there():
    keys = {"map": "S...", "step_reward": -1, "gamma": 0.999}
    snapshot = pg.rollout(pg.load("maze", max_steps=3000, **keys), "random", 0).build_snapshot(2000)
    expected = pg.rollout(pg.load("maze", max_steps=2000, **keys), "random", 0)
    assert (snapshot.history, snapshot.state) == (expected.history, expected.state)
    assert snapshot.discounted_return == pytest.approx(-(1 - 0.999**2000) / 0.001)
    assert list(snapshot.probabilities) == [0.25] * 4
