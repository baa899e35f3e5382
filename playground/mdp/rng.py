"""A random number generator whose position is one integer, so that every step can save it."""

from random import Random

CHECKPOINT_INTERVAL = 4096  # numbers; each checkpoint is a copy of the generator's state


class SeekableRng:
    """The sequence of `Random(seed)`, which can be continued from any index."""

    def __init__(self, seed: str) -> None:
        self.generator = Random(seed)
        self.index = 0  # of the next number, provided that all are taken from `sample_counted`
        self._seed = seed
        self._checkpoints: list[tuple[object, ...]] = []  # created by the first seek past each

    def sample_counted(self) -> float:
        self.index += 1
        return self.generator.random()

    def seek_index(self, index: int) -> None:
        checkpoints, generator = self._checkpoints, self.generator
        checkpoint_index, offset = divmod(index, CHECKPOINT_INTERVAL)
        if not checkpoints:
            checkpoints.append(Random(self._seed).getstate())
        generator.setstate(checkpoints[min(checkpoint_index, len(checkpoints) - 1)])
        while len(checkpoints) <= checkpoint_index:
            generator.getrandbits(64 * CHECKPOINT_INTERVAL)  # each number consumes 64 bits
            checkpoints.append(generator.getstate())
        generator.getrandbits(64 * offset)
        self.index = index
