import numpy as np
import pytest

import playground as pg


@pytest.mark.parametrize("slip", [0, 0.3])
def test_block_size_does_not_change_the_solution(slip, monkeypatch):
    expected = pg.solve("lake/gym-8x8", slip=slip)
    monkeypatch.setattr("playground.mdp.solver.policy_iteration.BLOCK_OUTCOME_COUNT", 70)
    actual = pg.solve("lake/gym-8x8", slip=slip)
    assert np.array_equal(actual.q, expected.q)
    assert np.array_equal(actual.best, expected.best)
