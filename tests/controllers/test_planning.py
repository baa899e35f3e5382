import math

import pytest

import playground as pg
from playground.controllers.planning import PlanningController
from tests.controllers.host import FakeHost


def test_steps_requested_during_a_sweep_are_not_dropped():
    controller = PlanningController(host := FakeHost(), pg.load("lake"), None)
    for _ in range(3):
        controller.step_once()
    host.run_jobs()
    assert controller.sweep_count == 3


@pytest.mark.parametrize("method_index", range(3))
def test_each_method_converges_and_then_pauses(method_index):
    level = pg.load("lake")
    optimal_table = pg.solve(level).policy[:, None] == range(4)
    controller = PlanningController(host := FakeHost(), level, optimal_table * 1.0)
    for _ in range(method_index):
        controller.select_next_method()
    controller.pace.change_speed(100)
    controller.toggle_pause()
    while controller.advance_until(math.inf):
        host.run_jobs()
    assert controller.has_converged
    assert controller.overlay.values[0] == pytest.approx(0.5963, abs=1e-4)
