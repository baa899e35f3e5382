import os
import subprocess
import sys
import time

import pytest

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.controllers.overlays import OverlayKind
from playground.controllers.play.controller import PlayController
from playground.controllers.what_if import WhatIfController
from playground.errors import InputError
from playground.formats.records import compute_fingerprint, load_records
from tests.controllers.host import FakeHost

WINNING_ACTIONS = ["down", "down", "right", "down", "right", "right"]


@pytest.fixture
def host():
    return FakeHost()


@pytest.fixture
def create_controller(host):
    def create_controller(level, *policies, opponent=None, seed=0, is_solved=True, **keys):
        config = PlayerConfig(policies, opponent)
        controller = PlayController(host, pg.load(level, **keys), config, seed)
        controller.analyzer.start_solver()
        if is_solved:
            host.run_jobs()
        return controller

    return create_controller


def submit_actions(controller, action_names):
    for name in action_names:
        controller.submit_action(controller.level.actions.index(name))


def run_episodes(controller, episode_count):
    controller.pace.change_speed(100)
    while controller.session.statistics.episode_count < episode_count:
        assert controller.advance_until(time.monotonic() + 0.005)


def save_file(path, text, modification_time):
    path.write_text(text)
    os.utime(path, (modification_time, modification_time))


def test_controllers_do_not_import_textual():
    code = "import sys, playground.controllers.play.controller; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_record_is_keyed_by_the_rules_that_it_was_set_under(host, create_controller):
    controller = create_controller("lake", slip=0)
    submit_actions(controller, WINNING_ACTIONS)
    host.run_jobs()
    assert controller.scores.record_note == "new record"
    [record] = load_records().values()
    assert (record.stars, record.best_return) == (3, pytest.approx(0.99**5))
    assert record.rules != compute_fingerprint(pg.load("lake").document)


def test_an_episode_that_ends_before_the_solver_still_earns_stars(host, create_controller):
    submit_actions(create_controller("lake", slip=0, is_solved=False), WINNING_ACTIONS)
    host.run_jobs()
    assert [record.stars for record in load_records().values()] == [3]


def test_only_the_episode_with_a_player_switch_sets_no_record(host, create_controller):
    controller = create_controller("lake", slip=0)
    controller.switch_player()
    controller.switch_player()
    assert controller.session.is_assisted
    controller.restart_episode()
    submit_actions(controller, WINNING_ACTIONS)
    host.run_jobs()
    assert controller.scores.record_note == "new record"


@pytest.mark.parametrize(("level", "expected"), [("classic/signpost", True), ("lake", False)])
def test_visits_are_assistance_only_under_partial_observability(create_controller, level, expected):
    controller = create_controller(level)
    controller.toggle_overlay(OverlayKind.VISITS)
    assert controller.session.is_assisted == expected
    controller.restart_episode()
    assert controller.session.is_assisted == expected


def test_changing_the_level_returns_the_controls_to_the_human(create_controller):
    controller = create_controller("lake/first-steps")
    controller.switch_player()
    controller.change_level(pg.load(controller.next_level_id))
    assert controller.session.is_manual and not controller.pace.is_running


def test_what_if_uses_the_configured_opponent(host, create_controller):
    controller = create_controller("tictactoe", opponent="perfect")
    what_if = WhatIfController(host, controller.level)
    what_if.step_value(-1)
    host.run_jobs()
    assert what_if.comparison.original.solution.start_value == 0
    controller.apply_parameters(what_if.changed_level)
    assert (controller.level.gamma, controller.level.keys.opponent) == (0.999, "perfect")
    assert controller.match.base_level.keys.opponent == "random"


def test_reloading_drops_what_if_changes_and_keeps_options(create_controller, tmp_path):
    save_file(path := tmp_path / "mine.toml", 'game = "lake"\nmap = "SFG"', 1)
    controller = create_controller(path, gamma=0.5)
    controller.apply_parameters(pg.load(controller.level, slip=0.15))
    assert controller.level.keys.slip == 0.15
    save_file(path, 'game = "lake"\nslip = 0.4\nmap = "SFG"', 2)
    controller.poll_changes()
    assert (controller.level.keys.slip, controller.level.gamma) == (0.4, 0.5)


def test_a_reloaded_level_keeps_its_id(create_controller, home):
    (home / "levels").mkdir(parents=True)
    save_file(path := home / "levels" / "pond.toml", 'game = "lake"\nmap = "SFG"', 1)
    controller = create_controller("my/pond")
    save_file(path, 'game = "lake"\nmap = "SFFFG"', 2)
    controller.poll_changes()
    assert (controller.level.id, controller.level.model.state_count) == ("my/pond", 5)


def test_a_level_and_a_policy_saved_together_are_both_reloaded(host, create_controller, tmp_path):
    level_path, policy_path = tmp_path / "mine.toml", tmp_path / "mine.py"
    save_file(level_path, 'game = "lake"\nmap = "SFG"', 1)
    save_file(policy_path, "def policy(state): return 'left'", 1)
    controller = create_controller(level_path, str(policy_path))
    try:
        save_file(level_path, 'game = "lake"\nname = "Longer"\nmap = "SFFG"', 2)
        save_file(policy_path, "def policy(state): return 'up'", 2)
        controller.poll_changes()
        run_episodes(controller, 1)
    finally:
        controller.match.close()
    assert host.notifications == [f"Reloaded {policy_path}."]
    assert controller.level.name == "Longer"
    assert {controller.level.actions[action] for _, action in controller.session.visit_counts} == {
        "up"
    }


def test_the_optimal_policy_reaches_the_optimal_mean_return(create_controller):
    controller = create_controller("lake", "optimal")
    run_episodes(controller, 1000)
    assert controller.analyzer.optimal_return == pytest.approx(0.596, abs=0.001)
    assert controller.session.statistics.mean_return == pytest.approx(0.596, abs=0.06)


def test_side_by_side_policies_use_common_random_numbers(create_controller):
    controller = create_controller("lake", "optimal", pg.solve("lake").policy)
    run_episodes(controller, 50)
    first, second = (session.statistics.recent_returns for session in controller.match.sessions)
    assert first == second
    assert len(set(first)) > 2


def test_visits_are_those_of_the_current_player(host, create_controller):
    controller = create_controller("lake", "random")
    controller.toggle_overlay(OverlayKind.VISITS)
    host.run_jobs()
    assert controller.get_overlay().values[1] > 0.5
    controller.switch_player()
    assert controller.get_overlay().values[1] == 0
    submit_actions(controller, ["left"])
    controller.poll_changes()
    assert controller.get_overlay().values[0] == 1


def test_a_human_opponent_requires_a_single_board(create_controller):
    with pytest.raises(InputError, match="one board"):
        create_controller("tictactoe", "optimal", "random", opponent="human")
