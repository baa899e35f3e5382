"""The agent-environment loop: the policy selects an action, and the world returns its outcome."""

from collections.abc import Iterator, Sequence
from copy import copy
from random import Random
from typing import Any, NamedTuple, Self

from playground.displayable import Displayable, LevelBound
from playground.mdp.packed_list import PackedList
from playground.mdp.rng import SeekableRng
lazy from playground.mdp.model import Ending, Outcome
lazy from playground.mdp.policy import Policy, Step, sample_action
lazy from playground.mdp.sampling import UniformSource
lazy from playground.mdp.world import World

RESULTS = ("win", "loss", "draw", "timeout")
CHECKPOINT_INTERVAL = 512  # steps
MIN_SHARING_STEP, MAX_SHARED_COUNT = 1000, 50_000  # see `Episode._share_repeats`
SEED_COUNT = 100_000  # of generated seeds


class EpisodeLoop[S = Any]:
    """One episode and its return, R1 + gamma R2 + gamma^2 R3 + ..., in constant memory.

    `seed` and `number` determine all its random numbers. The world and the policy have separate
    generators, so that two policies can be compared with common random numbers.
    """

    def __init__(
        self, world: World[S], gamma: float, max_steps: int, seed: int, number: int = 0
    ) -> None:
        self.world, self.gamma, self.max_steps = world, gamma, max_steps
        self.seed, self.number = seed, number
        self._world_rng, self._policy_rng = self._create_rngs(
            f"world {seed} {number}", f"policy {seed} {number}"
        )
        self.policy_seed = int(self._policy_rng() * 2**32)
        self.state = self.start = self._sample_start()
        self.ending = Ending.NONE
        self.step_count = 0
        self.discount = 1.0  # gamma^step_count: the weight of the next reward in the return
        self.discounted_return = self.total_reward = 0.0
        self.probabilities: Sequence[float] | None = None  # from which the last action was sampled
        self._action: int | None = None  # selected, but the world has yet to return its outcome

    def iterate_steps(self, policy: Policy[S]) -> Iterator[Outcome[S]]:
        """Run the loop, yielding after each step.

        A player with no action yet raises `Pending`. Iterate again: no action is selected twice.
        """
        world, observes_steps = self.world, policy.observes_steps
        while not self.ending and self.step_count < self.max_steps:
            state, action = self.state, self._action
            if world.is_truncated(state):
                return
            if action is None:
                self.probabilities = policy.get_probabilities(state)
                self._action = action = sample_action(self.probabilities, self._policy_rng)
            outcome = world.step(state, action, self._world_rng)
            self._apply_outcome(action, outcome)
            if observes_steps:
                policy.observe_step(Step.from_outcome(state, action, outcome))
            yield outcome

    def _apply_outcome(self, action: int, outcome: Outcome[S]) -> None:
        self.state, reward, self.ending, _, _ = outcome
        self.total_reward += reward
        self.discounted_return += self.discount * reward
        self.discount *= self.gamma
        self.step_count += 1
        self._action = None

    def run_policy(self, policy: Policy[S]) -> Self:
        """Play a new episode to its end."""
        policy.start_episode(self.policy_seed)
        for _ in self.iterate_steps(policy):
            pass
        return self

    @property
    def is_over(self) -> bool:
        if self.ending or self.step_count >= self.max_steps:
            return True
        return self.world.is_truncated(self.state)

    @property
    def unanswered_action(self) -> int | None:
        """The action of a step for which the world raised `Pending`."""
        return self._action

    @property
    def terminated(self) -> bool:
        """Whether the state is terminal, so that its value is 0."""
        return self.ending != Ending.NONE

    @property
    def truncated(self) -> bool:
        """Whether the episode stopped in a non-terminal state, which still has a value."""
        return self.is_over and not self.terminated

    @property
    def result(self) -> str | None:
        """One of RESULTS, once the episode is over."""
        return self.ending.result if self.is_over else None

    @property
    def average_reward(self) -> float:
        return self.total_reward / self.step_count if self.step_count else 0.0

    def _sample_start(self) -> S:
        return self.world.reset(self._world_rng)

    def _create_rngs(self, world_seed: str, policy_seed: str) -> tuple[UniformSource, ...]:
        return Random(world_seed).random, Random(policy_seed).random


class _Checkpoint(NamedTuple):
    world_rng_index: int
    discount: float
    discounted_return: float
    total_reward: float


type _StepList[T] = list[T] | PackedList[T]  # see `Episode.pack_history`


class Episode[S = Any](EpisodeLoop[S], LevelBound, Displayable):
    """The loop, with a history and regular checkpoints, so that it can be rewound."""

    def __init__(
        self, world: World[S], gamma: float, max_steps: int, seed: int, number: int = 0
    ) -> None:
        super().__init__(world, gamma, max_steps, seed, number)
        self.history: _StepList[Step[S]] = []
        self._past_probabilities: _StepList[Sequence[float] | None] = []
        self._draw_counts: _StepList[int] = []  # of random numbers, by the world in each step
        self._world_rng_index = self._world_sequence.index  # after the latest step
        self._checkpoints = [_Checkpoint(self._world_rng_index, 1.0, 0.0, 0.0)]
        self._shared_steps: dict[Step[S], Step[S]] = {}
        self._shared_probabilities: dict[tuple[float, ...], tuple[float, ...]] = {}

    def step_policy(self, policy: Policy[S]) -> Step[S]:
        if next(self.iterate_steps(policy), None) is None:
            raise RuntimeError("Cannot step an episode that is over. Check is_over first.")
        return self.history[-1]

    def step_action(self, action: int) -> Step[S]:
        self._apply_outcome(action, self.world.step(self.state, action, self._world_rng))
        return self.history[-1]

    def rewind_to(self, step_count: int) -> None:
        """Restore the generators too, so that the same action gives the same outcome again."""
        del self.history[step_count:], self._past_probabilities[step_count:]
        del self._draw_counts[step_count:]
        del self._checkpoints[len(self.history) // CHECKPOINT_INTERVAL + 1 :]
        self._restore_checkpoint()
        self._world_sequence.seek_index(self._world_rng_index)
        self._policy_sequence.seek_index(1 + self.step_count)  # `policy_seed`, then one a step

    def build_snapshot(self, step_count: int) -> Self:
        """Return the episode as it was after `step_count` steps, to be read and never stepped."""
        snapshot = copy(self)
        snapshot.history = self.history[:step_count]
        snapshot._past_probabilities = self._past_probabilities[:step_count]
        snapshot._draw_counts = self._draw_counts[:step_count]
        snapshot._checkpoints = self._checkpoints[: step_count // CHECKPOINT_INTERVAL + 1]
        snapshot._restore_checkpoint()
        return snapshot

    def pack_history(self) -> None:
        """From now on, store a step that repeats in about a byte. `history` stops being a list."""
        self.history = PackedList(self.history)
        self._past_probabilities = PackedList(self._past_probabilities)
        self._draw_counts = PackedList(self._draw_counts)

    def _restore_checkpoint(self) -> None:
        """Move to the end of `history`: restore the last checkpoint, and add the later steps."""
        history, index = self.history, len(self.history) // CHECKPOINT_INTERVAL
        self.step_count, checkpoint = index * CHECKPOINT_INTERVAL, self._checkpoints[index]
        rng_index, self.discount, self.discounted_return, self.total_reward = checkpoint
        self._world_rng_index = rng_index + sum(self._draw_counts[self.step_count : len(history)])
        for _, action, reward, state, ending, event, probability in history[self.step_count :]:
            super()._apply_outcome(action, Outcome(state, reward, ending, event, probability))
        self.probabilities = self._past_probabilities[len(history) - 1] if history else None
        self.state = history[-1].next_state if history else self.start
        self.ending = history[-1].ending if history else Ending.NONE
        self._action = None

    def _apply_outcome(self, action: int, outcome: Outcome[S]) -> None:
        step, probabilities = Step.from_outcome(self.state, action, outcome), self.probabilities
        super()._apply_outcome(action, outcome)
        if self.step_count > MIN_SHARING_STEP and type(self.state) is int:
            step, probabilities = self._share_repeats(step)
        rng_index = self._world_sequence.index
        self.history.append(step)
        self._past_probabilities.append(probabilities)
        self._draw_counts.append(rng_index - self._world_rng_index)
        self._world_rng_index = rng_index
        if self.step_count % CHECKPOINT_INTERVAL == 0:
            sums = self.discounted_return, self.total_reward
            self._checkpoints.append(_Checkpoint(rng_index, self.discount, *sums))

    def _share_repeats(self, step: Step[S]) -> tuple[Step[S], Sequence[float] | None]:
        """A long episode repeats its steps, so equal ones share an object to save memory."""
        if len(self._shared_steps) + len(self._shared_probabilities) > MAX_SHARED_COUNT:
            self._shared_steps.clear()
            self._shared_probabilities.clear()
        step = self._shared_steps.setdefault(step, step)
        if self.probabilities is None:
            return step, None
        row = tuple(self.probabilities)
        return step, self._shared_probabilities.setdefault(row, row)

    def _create_rngs(self, world_seed: str, policy_seed: str) -> tuple[UniformSource, ...]:
        self._world_sequence = SeekableRng(world_seed)
        self._policy_sequence = SeekableRng(policy_seed)
        return self._world_sequence.sample_counted, self._policy_sequence.generator.random


def generate_seed() -> int:
    """Return a seed that is short enough to read off the screen and type again."""
    return Random().randrange(SEED_COUNT)
