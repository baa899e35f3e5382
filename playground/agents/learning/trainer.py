"""A trainer feeds experience to a learner."""

from abc import ABC, abstractmethod
from random import Random
from typing import NamedTuple

from playground.agents.learning.episode_log import Columns, EpisodeLog
from playground.agents.learning.explanation import UpdateRecord
from playground.agents.learning.measures import Measures
from playground.errors import InputError
from playground.mdp.arrays import Ints
from playground.mdp.policy import Step
from playground.mdp.sampling import UniformSource

INTERPRETED_SLICE = 2000  # steps between opportunities to report progress, or to stop
UINT32_SCALE = 2.0**-32  # maps 32 random bits to [0, 1)


class EpisodeTotals(NamedTuple):
    """Sums over the episodes that have ended."""

    episode_count: int = 0
    win_count: int = 0
    length: int = 0
    discounted_return: float = 0.0
    total_reward: float = 0.0
    rewarded_step_count: int = 0  # steps with a nonzero reward, the current episode's included


class Trainer(ABC):
    """A run's only way to advance its learner. Results do not depend on the calls' lengths."""

    step_count = 0
    totals = EpisodeTotals()
    visit_counts: Ints  # by observation index
    log: EpisodeLog | None = None  # if set, it gets a row for each episode that ends

    @abstractmethod
    def run_steps(self, max_step_count: int, last_episode: int) -> None:
        """Take at least one step. Stop after a time slice, or when episode `last_episode` ends."""

    @abstractmethod
    def run_explained_step(self) -> UpdateRecord: ...

    @abstractmethod
    def get_latest_step(self) -> Step | None: ...

    def compute_measures(self) -> Measures | None:
        """Return the results of a learner whose aim is not a policy."""
        return None

    def compute_step_means(self) -> Columns | None:
        """If the episodes are independent runs, return their means by step."""
        return None

    def update_opponent(self) -> None:
        """In self-play, make the opponent a copy of the learner as it is now."""
        raise InputError("This learner cannot learn by self-play. Leave out --opponent self.")

    def compile_loop(self) -> None:  # noqa: B027
        """Switch to machine code, if it can."""

    def should_compile(self, remaining_step_count: float) -> bool:
        return False


def create_world_rng(seed: int) -> UniformSource:
    return Random(f"training {seed}").random
