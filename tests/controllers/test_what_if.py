import pytest

import playground as pg
from playground.controllers.what_if import WhatIfController
from playground.errors import InputError
from tests.controllers.host import FakeHost


def test_stepping_back_returns_to_an_original_value_between_presets():
    controller = WhatIfController(
        host := FakeHost(), pg.load("lake", map="S.G", slip=0, gamma=0.87)
    )
    controller.step_value(-1)
    assert controller.solve_job.is_running
    host.run_jobs()
    original, current, _ = controller.comparison
    assert (original.solution.start_value, current.solution.start_value) == (0.87, 0.85)
    assert controller.changed_level.gamma == 0.85
    controller.step_value(1)
    assert controller.changed_level is None


def test_an_invalid_value_changes_nothing():
    controller = WhatIfController(FakeHost(), pg.load("lake"))
    with pytest.raises(InputError, match="gamma"):
        controller.set_value("2")
    assert controller.changed_level is None
