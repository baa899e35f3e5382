"""The key `observations`, and the levels that stand in a row."""

import numpy as np
import pytest

import playground as pg
from playground.render.overlay import Overlay
from playground.render.scene import View


def draw_text(level, state, overlay=None):
    view = View(60, 18, uses_pixels=False)
    return level.look.scene(state, overlay=overlay).draw_canvas(view).to_plain_text()


def test_states_with_one_name_share_an_observation():
    env = pg.make("textbook/short-corridor")
    assert env.observation_space.n == 2
    assert env.reset(seed=0)[0] == 0
    steps = [env.step(action) for action in (1, 0, 1)]
    assert [(step[0], step[4]["name"]) for step in steps] == [(0, "corridor")] * 2 + [(1, "exit")]


@pytest.mark.parametrize("right", [0.05, 2 - 2**0.5, 0.95])
def test_short_corridor_has_the_closed_form_value(right):
    """The expected number of steps is 2 (2 - p) / (p (1 - p)), which is least at 2 - sqrt(2)."""
    report = pg.evaluate("textbook/short-corridor", [[1 - right, right]] * 2, table="probabilities")
    assert report.value == pytest.approx(-2 * (2 - right) / (right * (1 - right)))
    assert report.value <= -11.656854


def test_long_random_walk_has_linear_values():
    values = pg.evaluate("textbook/random-walk-19", "random").values
    assert values[1:20] == pytest.approx((np.arange(1, 20) - 10) / 10, abs=1e-9)


def test_riverswim_has_its_known_values():
    assert pg.solve("classic/riverswim").values[[0, 5]] == pytest.approx(
        [37.8547, 43.8021], abs=1e-4
    )


@pytest.mark.parametrize("scenery", ["corridor", None])
def test_board_hides_the_state_until_an_overlay_reveals_it(scenery):
    level = pg.load("textbook/short-corridor", scenery=scenery)
    assert draw_text(level, 0) == draw_text(level, 2)
    assert draw_text(level, 0, Overlay()) != draw_text(level, 2, Overlay())


@pytest.mark.parametrize(
    ("observations", "message"),
    [
        ({"stret": "x"}, "Did you mean street"),
        ({"street": 1.5}, "observations.street is 1.5"),
        ({"street": "x", "casino": "x"}, "share an observation, but have different actions"),
    ],
)
def test_invalid_observations_are_rejected(observations, message):
    with pytest.raises(pg.InputError, match=message):
        pg.load("classic/maximisation-bias", observations=observations)
