"""Exports a level's model as a .npz file that NumPy and SciPy alone can read."""

from pathlib import Path
from typing import Any

import numpy as np

from playground.formats.files import open_atomic
from playground.games.level import Level

FORMAT_VERSION = 1


def save_model(path: Path, level: Level, overwrite: bool = False) -> None:
    """Write `path`. `scipy.sparse.load_npz` reads its transitions, and `numpy.load` the rest."""
    model = level.model
    arrays: dict[str, Any] = {
        "version": FORMAT_VERSION,
        # SciPy's CSR fields, with one row for each (state, action) pair, as in `Model`.
        "format": b"csr",
        "_is_array": True,
        "shape": (model.state_count * model.action_count, model.state_count),
        "indptr": model.outcome_offsets,
        "indices": model.next_state,
        "data": model.probability,
        "reward": model.reward,
        "R": model.expected_reward,
        "legal": model.legal,
        "start": model.start,
        "ending": model.ending,
        "exists": model.exists,
        "actions": level.actions,
        "gamma": level.gamma,
        "max_steps": level.max_steps,
    }
    if model.reward_sd is not None:
        arrays["reward_sd"] = model.reward_sd
    with open_atomic(path, overwrite) as file:
        np.savez_compressed(file, **arrays)
