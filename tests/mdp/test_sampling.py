import numpy as np
import pytest

import playground as pg
from playground.mdp import sampling


@pytest.mark.parametrize("level_id", ["lake", "tictactoe"])
@pytest.mark.parametrize("uniform", [0.0, 0.15, 0.55, 0.95, 1 - 2**-53])
def test_all_entry_points_select_the_same_outcome(level_id, uniform):
    model = pg.load(level_id).model
    sampler = sampling.ModelSampler.from_model(model, np.arange(model.state_count))
    thresholds = sampling.compute_thresholds(model.probability, model.outcome_offsets)
    for action in range(model.action_count):
        indices = model.get_outcome_indices(0, action)
        index = sampling.select_outcome(thresholds, indices[0], indices[-1], uniform)
        assert sampling.sample_step(sampler, 0, action, int(uniform * 2**32), 0.0)[-1] == index
        outcome = sampling.OutcomeSampler(model).sample_outcome(0, action, lambda: uniform)
        assert outcome == model.get_outcome(int(index))
