"""A recorded episode, which can be moved to any of its steps."""

from collections.abc import Sequence
from typing import Any, Self

from playground.mdp.episode import Episode
from playground.mdp.model import Outcome
from playground.mdp.policy import Step


class Replay[S = Any](Episode[S]):
    """Applies `steps` from `start`, with the settings of `episode`. It never steps the world."""

    history: list[Step[S]]

    def __init__(self, episode: Episode[S], start: S, steps: Sequence[Step[S]]) -> None:
        self.start, self.steps = start, list(steps)
        settings = episode.gamma, episode.max_steps, episode.seed, episode.number
        super().__init__(episode.world, *settings)
        # The checkpoints always cover the whole recording, so that seeking is fast.
        if steps is episode.history:
            self._checkpoints = episode._checkpoints[:]
            self._past_probabilities = [None] * len(steps)
        else:
            for _, action, reward, next_state, *details in steps:
                self._apply_outcome(action, Outcome._make((next_state, reward, *details)))
            self.steps = list(self.history)
        self.seek_step(0)

    def _sample_start(self) -> S:
        return self.start

    def seek_step(self, step_count: int) -> Self:
        """Move forwards or back to just after `step_count` steps, clamped to the recording."""
        step_count = max(step_count, 0)
        del self.history[step_count:]
        self.history += self.steps[len(self.history) : step_count]
        self._restore_checkpoint()
        return self

    def rewind_to(self, step_count: int) -> None:
        self.seek_step(min(step_count, self.step_count))
