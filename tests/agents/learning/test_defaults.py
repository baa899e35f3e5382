"""Training with no settings reaches the optimum."""

import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from playground.formats.catalogue import list_built_in_paths
from tests.agents.learning.worlds import build_graph

RELATIVE_TOLERANCE = 1e-3  # sampling cannot separate actions whose values are closer
# No deterministic policy without memory wins these.
MEMORY_LEVELS = ("classic/lookalikes", "classic/signpost", "textbook/short-corridor")
MODEL_FREE_LEVELS = ("classic/cartpole", "classic/trading", "classic/ten-arms", "textbook/testbed")
MODEL_FREE_LEVELS += ("tictactoe/connect-four", "tictactoe/gomoku", "tictactoe/gomoku-15")
MODEL_FREE_LEVELS += ("textbook/mountain-car",)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [name for name in list_built_in_paths() if name not in MEMORY_LEVELS + MODEL_FREE_LEVELS],
)
def test_defaults_solve_built_in_level(name):
    # The default run is too short for the rarest of this board's 161,029 positions.
    tolerance = 0.01 if name == "tictactoe/small-four" else RELATIVE_TOLERANCE
    # Wins and losses of 1 nearly cancel there, so the sampling error scales with the reward.
    absolute_tolerance = RELATIVE_TOLERANCE if name == "textbook/blackjack" else 1e-12
    level = pg.load(name)
    expected = pytest.approx(pg.solve(level).start_value, rel=tolerance, abs=absolute_tolerance)
    values = [pg.train(level, seed=seed).compute_greedy_value() for seed in range(3)]
    assert values == [expected] * 3


def test_defaults_collect_three_cheeses_in_the_best_order():
    run = pg.train("maze/three-cheeses", steps=2_000_000, seed=0)
    assert run.compute_greedy_value() == pytest.approx(2.3)


@pytest.mark.parametrize("scale", [1, 1e-9, 1e6])
def test_optimistic_initial_q_bounds_the_return(scale):
    transitions = [("a", "go", "b", scale), ("b", "go", "end", 1.5 * scale)]
    level = build_graph(transitions, gamma=1, ends={"end": "win"})
    run = Run(level, read_settings({"learner": "sarsa"}))
    assert run.settings.initial_q == pytest.approx(3 * scale, abs=0, rel=1e-9)
