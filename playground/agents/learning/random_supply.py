"""Random numbers for a training loop, generated in blocks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import compile_loop
from playground.mdp.sampling import ModelSampler

BLOCK_SIZE = 2**17  # steps whose random numbers are generated at once


class RandomBlock(NamedTuple):
    """Random numbers by step. Unused ones are skipped, so slicing a run does not change it."""

    action: Ints  # 32 random bits, like the other integers
    next_action: Ints
    outcome: Ints
    noise: Floats  # standard normal
    start: Ints
    rule: Floats  # [step, sample_count]: for the algorithm


class RandomSupply:
    """NumPy generates random numbers in blocks, far faster than a loop can one by one.

    Each field of `RandomBlock` has its own stream, so the block size does not affect the results.
    """

    def __init__(
        self, seed: list[int], field_names: list[str], sample_count: int, is_normal: bool = False
    ) -> None:
        """Only `field_names` and `rule` are generated. `rule` is uniform unless `is_normal`."""
        names = RandomBlock._fields
        streams = map(np.random.SFC64, np.random.SeedSequence(seed).spawn(len(names)))
        self._streams = dict(zip(names, streams, strict=True))
        self._field_names, self._is_normal = field_names, is_normal
        size = min(BLOCK_SIZE, 2 * BLOCK_SIZE // max(sample_count, 1) * 2)
        self.size = self.used_count = size
        bits, samples = np.zeros(size, np.uint32), np.zeros((size, sample_count))
        self.block = RandomBlock(bits, bits, bits, np.zeros(size), bits, samples)
        self._fill_normals: Callable[[np.random.Generator, Floats], object]
        self._fill_normals = lambda rng, out: rng.standard_normal(out=out)

    def compile_normal_sampler(self) -> None:
        """Numba generates the same normal samples as NumPy, in about 70% of the time."""
        self._fill_normals = compile_loop(_fill_normals)

    def reserve_steps(self, max_step_count: int) -> tuple[int, int]:
        """Return a range of unused steps of `block`. The caller then sets `used_count`."""
        if self.used_count == self.size:
            self._refill_block()
        return self.used_count, min(self.used_count + max_step_count, self.size)

    def _refill_block(self) -> None:
        # New arrays, since RecoverableLoop may replay earlier blocks.
        arrays = self.block._asdict()
        for name in self._field_names:
            if name == "noise":
                arrays[name] = np.empty(self.size)
                self._fill_normals(np.random.Generator(self._streams[name]), arrays[name])
            else:
                arrays[name] = self._streams[name].random_raw(self.size // 2).view(np.uint32)
        self.block, self.used_count = RandomBlock(**arrays), 0
        if self.block.rule.size:
            rng = np.random.Generator(self._streams["rule"])
            if self._is_normal:
                self._fill_normals(rng, self.block.rule.reshape(-1))
            else:
                rng.random(out=self.block.rule)


def _fill_normals(rng: np.random.Generator, out: Floats) -> None:
    for index in range(len(out)):
        out[index] = rng.standard_normal()


def list_random_fields(sampler: ModelSampler) -> list[str]:
    """Return the fields of `RandomBlock` on which the steps of `sampler` depend."""
    is_used = {
        "outcome": sampler.is_stochastic,
        "start": len(sampler.start_states) > 1,
        "noise": len(sampler.reward_stds) > 0,
    }
    return list(filter(is_used.get, is_used))
