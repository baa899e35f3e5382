import math

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.agents.session import Session
from playground.controllers.play.analyzer import Analyzer
from playground.controllers.play.replay import ReplayController
from playground.controllers.play.scorekeeper import Scorekeeper
from playground.games.analysis.level_analysis import LevelAnalysis
from tests.controllers.host import FakeHost


def create_controller(is_solved):
    level = pg.load("lake", slip=0)
    episode = level.create_episode(seed=0)
    for action_name in ("down", "right"):
        episode.step_action(level.actions.index(action_name))
    analysis = LevelAnalysis.from_level(level) if is_solved else None
    return ReplayController(FakeHost(), level, episode, "you", analysis)


def test_a_solved_replay_starts_at_its_first_turning_point():
    controller = create_controller(is_solved=True)
    assert controller.turning_steps == [2]
    assert len(controller.episode.history) == 2
    controller.seek_relative(-5)
    assert controller.episode.history == []
    controller.seek_turning_point(1)
    assert controller.analyzer.build_coach_message(controller.episode).kind == "suboptimal"


def test_a_long_episode_is_reviewed_in_a_job(monkeypatch):
    monkeypatch.setattr("playground.controllers.play.replay.MAX_SYNCHRONOUS_STEP_COUNT", 1)
    controller = create_controller(is_solved=True)
    controller.start_jobs()
    assert controller.review is None
    controller._host.run_jobs()
    assert controller.turning_steps == [2]
    assert len(controller.episode.history) == 2


def test_a_long_watched_episode_is_rated_in_a_job(monkeypatch):
    monkeypatch.setattr("playground.controllers.play.scorekeeper.MAX_SYNCHRONOUS_STEP_COUNT", 0)
    host, level = FakeHost(), pg.load("lake", map="SG", slip=0)
    session = Session(level, load_policy("optimal", level), seed=0)
    analyzer = Analyzer(host, level, print, LevelAnalysis.from_level(level))
    scores = Scorekeeper(host, session, analyzer)
    session.try_step()
    scores.finish_episode()
    assert scores.get_review() is None
    host.run_jobs()
    assert scores.get_review().stars == 3


def test_playback_pauses_at_the_end_and_then_restarts():
    controller = create_controller(is_solved=False)
    controller.pace.change_speed(100)
    controller.toggle_pause()
    while controller.advance_until(math.inf):
        pass
    assert controller.episode.is_over
    controller.toggle_pause()
    assert controller.episode.history == []
