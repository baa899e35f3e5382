"""Runs a user's compiled rule, and rolls back any update that the machine code cannot finish."""

from collections.abc import Callable
from functools import partial

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.loop_trainer import Loop, LoopResult
from playground.agents.learning.random_supply import RandomBlock
from playground.agents.learning.user.compiler import CompiledUpdate
from playground.mdp.arrays import Floats, Ints
from playground.mdp.fingerprint import get_fingerprint
from playground.mdp.sampling import ModelSampler

OPERATION_BUDGET = 2**24  # loop iterations and array elements per compiled call
INITIAL_STEP_LIMIT = 2000
FREQUENT_FALLBACK_COUNT = 10


class RecoverableLoop:
    """A failed update may have written anywhere in `q`, so recovery replays from a checkpoint.

    A checkpoint lasts for at least `q.size` steps, which keeps its cost per step constant.
    """

    def __init__(
        self,
        loop: Loop,
        function: Callable[..., object],
        update: CompiledUpdate,
        on_frequent_fallback: Callable[[str], None],
    ) -> None:
        self._loop, self._function, self._update = loop, function, update
        self._on_frequent_fallback = on_frequent_fallback
        self._checkpoint: tuple[Floats, Ints] | None = None
        self._calls: list[Callable[[Floats, Ints], object]] = []  # since the checkpoint
        self._step_count = 0  # of those calls
        self._step_limit = INITIAL_STEP_LIMIT
        self._fallback_count = 0

    def __call__(
        self,
        sampler: ModelSampler,
        q: Floats,
        update_count: Ints,
        visit_counts: Ints,
        params: Hyperparameters,
        random: RandomBlock,
        begin: int,
        end: int,
        *episode_arguments: object,
    ) -> LoopResult | None:
        """Run at least one step, or return None if the next step must be interpreted."""

        def run_call(call_end: int, q: Floats, visit_counts: Ints) -> LoopResult:
            self._update.budget[0], update_count[0] = OPERATION_BUDGET, 0
            arrays = sampler, q, update_count, visit_counts
            return self._loop(*arrays, params, random, begin, call_end, *episode_arguments)

        # It is stored again only on success, so interpreted or interrupted steps invalidate it.
        checkpoint, self._checkpoint = self._checkpoint, None
        if get_fingerprint(self._function) != self._update.fingerprint:
            self._count_fallback("a global value that it reads has changed since compilation")
            return None
        if checkpoint is None or self._step_count >= q.size:
            checkpoint, self._calls, self._step_count = (q.copy(), visit_counts.copy()), [], 0
        call = partial(run_call, min(end, begin + self._step_limit))
        try:
            result = call(q, visit_counts)
        except Exception as error:
            completed_count = int(update_count[0])
            for earlier_call in self._calls:
                earlier_call(*checkpoint)
            replayed = run_call(begin + completed_count, *checkpoint) if completed_count else None
            np.copyto(q, checkpoint[0])
            np.copyto(visit_counts, checkpoint[1])
            if not completed_count:
                self._count_fallback(str(error) or type(error).__name__)
            return replayed
        step_count = result[0] - begin
        operation_count = OPERATION_BUDGET - int(self._update.budget[0])
        self._step_limit = 1 + step_count * OPERATION_BUDGET // (2 * operation_count + 1)
        self._calls.append(call)
        self._step_count += step_count
        self._checkpoint = checkpoint
        return result

    def _count_fallback(self, reason: str) -> None:
        self._fallback_count += 1
        if self._fallback_count == FREQUENT_FALLBACK_COUNT:
            self._on_frequent_fallback(reason)
