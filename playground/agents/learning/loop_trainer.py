"""A trainer whose loop is one plain function: it starts interpreted, and is compiled on demand."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from playground.agents.learning.episode_sums import (
    EpisodicTrainer,
)
from playground.agents.learning.random_supply import BLOCK_SIZE, RandomBlock, RandomSupply
from playground.agents.learning.trainer import INTERPRETED_SLICE, Trainer
from playground.games.level import Level
from playground.mdp.jit import compile_loop, to_memoryviews

# The approximate times to load a built-in learner's loop from the cache, and to compile a user's.
LOAD_SECONDS, COMPILE_SECONDS = 1.5, 2.5
# A step may loop over 10,000 arms or traces, so a slice's length adapts to the measured step time.
TARGET_SLICE_SECONDS = 0.05
FIRST_SLICE, MAX_SLICE_GROWTH = 64, 8  # steps; the factor from one slice's limit to the next

type LoopResult = tuple[Any, ...]
type Loop = Callable[..., LoopResult]
"""loop(*inputs, block, begin, end, *state) runs steps `begin` to `end` of a `RandomBlock`.

It may stop earlier. The first element of its result is the index of the next step.
"""

type CompiledLoop = Callable[..., LoopResult | None]  # None defers to the interpreter

# By built-in loop, so that many short runs together justify compiling. Infinite once it is.
_total_interpreted_seconds: defaultdict[Loop, float] = defaultdict(float)


class LoopTrainer(Trainer):
    """The interpreted loop needs no setup time. Both modes give the same results."""

    compiled_loop: CompiledLoop | None

    def set_loop(self, loop: Loop, can_compile: bool, is_built_in: bool = True) -> None:
        self._interpreted_loop, self.compiled_loop = loop, None
        self._can_compile, self._is_built_in = can_compile, is_built_in
        self.interpreted_step_count, self._interpreted_seconds = 0, 0.0
        self._max_slice = FIRST_SLICE

    def should_compile(self, remaining_step_count: float) -> bool:
        if not self._can_compile:
            return False
        seconds = _total_interpreted_seconds[self._interpreted_loop] if self._is_built_in else 0.0
        step_count = self.interpreted_step_count
        if step_count >= INTERPRETED_SLICE or self._interpreted_seconds > TARGET_SLICE_SECONDS:
            seconds_per_step = self._interpreted_seconds / max(step_count, 1)
            seconds += remaining_step_count * seconds_per_step
        return seconds > (LOAD_SECONDS if self._is_built_in else COMPILE_SECONDS)

    def compile_loop(self) -> None:
        can_compile, self._can_compile = self._can_compile, False
        if can_compile and (loop := self.get_compilable_loop()) is not None:
            # Without its runtime, Numba does not count references to the arrays at each step.
            compiled = compile_loop(loop, cache=self._is_built_in, _nrt=False, error_model="numpy")
            self.compiled_loop = self.wrap_compiled_loop(compiled)
            self._max_slice = INTERPRETED_SLICE
            if self._is_built_in:
                _total_interpreted_seconds[self._interpreted_loop] = math.inf

    def get_compilable_loop(self) -> Loop | None:
        return self._interpreted_loop

    def wrap_compiled_loop(self, compiled: Loop) -> CompiledLoop:
        return compiled

    def call_loop(
        self, inputs: tuple[object, ...], block: RandomBlock, begin: int, end: int, *state: object
    ) -> LoopResult:
        compiled, end = self.compiled_loop, min(end, begin + self._max_slice)
        start_time = time.thread_time()
        if compiled and (result := compiled(*inputs, block, begin, end, *state)):
            self._adapt_slice(result[0] - begin, time.thread_time() - start_time)
            return result
        start_time, end = time.thread_time(), min(end, begin + INTERPRETED_SLICE)
        block = to_memoryviews(block)._replace(rule=block.rule)  # a memoryview cannot return a row
        with np.errstate(over="ignore", invalid="ignore"):  # divergence has its own message
            result = self._interpreted_loop(*to_memoryviews(inputs), block, begin, end, *state)
        seconds = time.thread_time() - start_time
        self.interpreted_step_count += result[0] - begin
        self._interpreted_seconds += seconds
        if self._is_built_in:
            _total_interpreted_seconds[self._interpreted_loop] += seconds
        if not compiled:
            self._adapt_slice(result[0] - begin, seconds)
        return result

    def _adapt_slice(self, step_count: int, seconds: float) -> None:
        """Limit the next slice, given that `step_count` steps have just taken `seconds`."""
        max_slice = min(self._max_slice * MAX_SLICE_GROWTH, BLOCK_SIZE)
        if seconds > 0:  # the clock is coarse on Windows
            max_slice = min(max_slice, math.ceil(step_count * TARGET_SLICE_SECONDS / seconds))
        self._max_slice = max(max_slice, 1)


class EpisodicLoopTrainer(LoopTrainer, EpisodicTrainer):
    """Its loop's `state` is a `LoopProgress`, and then a position of the loop's own.

    The loop returns the next step's index, the sums, the totals, the position and the latest step.
    """

    supply: RandomSupply

    def advance_loop(
        self,
        level: Level,
        inputs: tuple[object, ...],
        position: Iterable[object],
        max_step_count: int,
        last_episode: int,
    ) -> tuple[Any, Any]:
        """Call the loop once, and return its new position and its latest step."""
        begin, end = self.supply.reserve_steps(max_step_count)
        progress = self.build_progress(level, end - begin, last_episode)
        self.supply.used_count, sums, totals, position, latest_step = self.call_loop(
            inputs, self.supply.block, begin, end, progress, tuple(position)
        )
        self.step_count += self.supply.used_count - begin
        self.store_progress(sums, totals)
        return position, latest_step
