"""Selects the solver's method. The selection depends only on these options and on the model."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from playground.mdp.model import Model

# Up to this many active states, solving takes less time than importing Numba.
MAX_SMALL_STATE_COUNT = 3_000
MAX_SMALL_ACYCLIC_STATE_COUNT = 10_000
MAX_SMALL_DETERMINISTIC_STATE_COUNT = 25_000

_size_cache: WeakKeyDictionary[Model, bool] = WeakKeyDictionary()


class SolverOptions(NamedTuple):
    # Whether to use Numba, SciPy and the methods for large models. None decides by model size.
    compiled: bool | None = None
    # SuperLU holds the GIL while it orders a matrix, which would freeze a screen. An interactive
    # solve orders it by nested dissection instead, and the factorisation takes up to twice as long.
    interactive: bool = False

    def is_compiled(self, model: Model) -> bool:
        if self.compiled is not None:
            return self.compiled
        if model not in _size_cache:
            _size_cache[model] = _is_large(model)
        return _size_cache[model]


DEFAULT_OPTIONS = SolverOptions()
INTERACTIVE_OPTIONS = SolverOptions(interactive=True)  # for a screen's background jobs


def _is_large(model: Model) -> bool:
    active_count = int(np.count_nonzero(model.active_mask))
    if model.is_deterministic:
        return active_count > MAX_SMALL_DETERMINISTIC_STATE_COUNT
    if not MAX_SMALL_STATE_COUNT < active_count <= MAX_SMALL_ACYCLIC_STATE_COUNT:
        return active_count > MAX_SMALL_STATE_COUNT
    # If no transition lowers the state index, as in Tic-Tac-Toe, few sweeps are needed.
    state_offsets = model.outcome_offsets[: -1 : model.action_count]
    min_next_state = np.minimum.reduceat(model.next_state, state_offsets)
    return bool((min_next_state < np.arange(model.state_count)).any())
