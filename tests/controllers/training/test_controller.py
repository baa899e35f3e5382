import time
from contextlib import contextmanager
from math import inf

import numpy as np

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.controllers.overlays import OverlayKind
from playground.controllers.training.controller import TrainingController
from playground.formats.agent_directory import list_saved_agents
from playground.formats.agent_file import read_agent
from tests.controllers.host import FakeHost


@contextmanager
def start_training(host=None, resume_path=None, **settings):
    """Yield a controller that trains at maximum speed."""
    settings = read_settings({"seed": 2, **settings})
    controller = TrainingController(host or FakeHost(), pg.load("lake"), resume_path, settings)
    controller.pace.speed = inf
    controller.start_run()
    try:
        yield controller
    finally:
        controller.close()


def run_until(controller, condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert controller.error is None and time.monotonic() < deadline
        controller.advance_until(deadline)
        time.sleep(0.002)


def test_new_settings_and_a_new_run_preserve_a_finished_table():
    with start_training(host := FakeHost(), steps=3000) as controller:
        run_until(controller, lambda: controller.is_finished)
        q = controller.snapshot.q
        controller.change_settings({"learner": "q-learning", "alpha": "0.1", "steps": "3000"})
        assert "Space continues from this table" in host.notifications[-1]
        assert np.array_equal(controller.snapshot.q, q)
        controller.start_run()
        [agent] = list_saved_agents()
        assert np.array_equal(read_agent(agent.path).q, q)


def test_continuing_saves_the_finished_table_and_starts_from_it():
    expected = pg.train("lake", steps=3000, seed=2).q
    with start_training(steps=3000) as controller:
        run_until(controller, lambda: controller.is_finished)
        controller.toggle_pause()
        controller.toggle_pause()
        run_until(controller, lambda: controller.snapshot)
        assert np.array_equal(controller.snapshot.q, expected)
        assert (list(controller.previous_runs), controller.settings.seed) == ([1], 3)
    [agent] = list_saved_agents()
    assert np.array_equal(read_agent(agent.path).q, expected)


def test_new_initial_q_replaces_a_resumed_table(tmp_path):
    pg.train("lake", steps=100, seed=0).save(path := tmp_path / "agent.npz")
    with start_training(resume_path=path) as controller:
        controller.pace.is_running = False
        assert np.array_equal(controller.initial_table, read_agent(path).q)
        controller.change_settings({"learner": "q-learning", "initial_q": "5"})
        run_until(controller, lambda: controller.snapshot)
        assert controller.snapshot.q[0].tolist() == [5] * 4


def test_overlay_changes_without_a_step():
    with start_training() as controller:
        controller.pace.is_running = False
        run_until(controller, lambda: controller.snapshot)
        snapshot = controller.snapshot
        controller.toggle_overlay(OverlayKind.GREEDY_ACTIONS)
        run_until(controller, lambda: controller.snapshot is not snapshot)
        assert snapshot.overlay.values is not None and controller.snapshot.overlay.values is None
        assert controller.snapshot.step_count == 0
