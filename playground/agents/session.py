"""Consecutive episodes of one level, played by a human or a policy."""

from collections import Counter, deque
from collections.abc import Hashable

import numpy as np

from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import RESULTS, Episode
from playground.mdp.model import Outcome
from playground.mdp.packed_list import BLOCK_LENGTH, PackedList
from playground.mdp.policy import HumanPolicy, Pending, Policy, Step
from playground.mdp.sampling import UniformSource
from playground.mdp.world import World

type VisitCounts = Counter[tuple[int, int]]  # by (state, action) of the model


class EpisodeStatistics:
    """The results of finished episodes, in constant memory."""

    def __init__(self) -> None:
        self.result_counts = dict.fromkeys(RESULTS, 0)
        self.recent_returns: deque[float] = deque(maxlen=64)
        self._return_sum = 0.0

    @property
    def episode_count(self) -> int:
        return sum(self.result_counts.values())

    @property
    def mean_return(self) -> float:
        return self._return_sum / self.episode_count

    def add_episode(self, episode: Episode) -> None:
        self.result_counts[str(episode.result)] += 1
        self._return_sum += episode.discounted_return
        self.recent_returns.append(episode.discounted_return)

    def remove_episode(self, latest_episode: Episode) -> None:
        self.result_counts[str(latest_episode.result)] -= 1
        self._return_sum -= self.recent_returns.pop()


class Session:
    """A human plays if `policy` is None, and may otherwise take the controls from it."""

    episode: Episode
    intermediate_state: Hashable | None  # within a step that awaits the opponent's reply
    snapshot: Episode | None  # `episode` at an earlier step, while that step is displayed
    is_assisted: bool  # an assisted episode sets no record
    _player_name_by_step: PackedList[str]

    def __init__(self, level: Level, policy: Policy | None, seed: int) -> None:
        self.level, self.policy, self.seed = level, policy, seed
        self.human = HumanPolicy(level.world)
        self.is_manual = policy is None
        self.statistics = EpisodeStatistics()
        self._visit_counts: tuple[VisitCounts, VisitCounts] = Counter(), Counter()  # by `is_manual`
        self._has_model = level.world.model is not None
        self._latest_episode_number = 0
        self._start_episode(0)

    @property
    def player(self) -> Policy:
        return self.human if self.is_manual or self.policy is None else self.policy

    @property
    def has_human_opponent(self) -> bool:
        return isinstance(self.level.opponent, HumanPolicy)

    @property
    def player_names(self) -> str:
        """The players who have acted in this episode, who may no longer have the controls."""
        return " and ".join(self._player_name_by_step.list_distinct_items()) or self.player.name

    @property
    def has_human_player(self) -> bool:
        """Whether a human has made any move of this episode, other than as the opponent."""
        return self.human.name in self._player_name_by_step.list_distinct_items()

    @property
    def visit_counts(self) -> VisitCounts:
        """Those of the current player. A human's moves are no evidence about the policy."""
        return self._visit_counts[self.is_manual]

    @property
    def displayed_episode(self) -> Episode:
        return self.snapshot or self.episode

    @property
    def displayed_state(self) -> Hashable:
        if self.snapshot is not None:
            return self.snapshot.state
        return self.episode.state if self.intermediate_state is None else self.intermediate_state

    @property
    def awaited_human(self) -> HumanPolicy | None:
        """The player or the opponent, if it is a human's turn."""
        actor = self.player if self.intermediate_state is None else self.level.opponent
        is_live = self.snapshot is None and not self.episode.is_over
        return actor if is_live and isinstance(actor, HumanPolicy) else None

    def try_step(self) -> Step | None:
        """Make one step, or return None while an action is pending."""
        if isinstance(self.episode.world, _PlaceholderWorld):
            self._start_episode(self.episode.number)
            return None
        try:
            step = self.episode.step_policy(self.player)
        except Pending as pending:
            self.intermediate_state = pending.state
            return None
        self.intermediate_state = None
        self._player_name_by_step.append(self.player.name)
        if self.episode.step_count == BLOCK_LENGTH:  # a watched episode may run for hours
            self.episode.pack_history()
        if self.is_manual and self.policy is not None:
            self.policy.observe_step(step)
        if self._has_model:
            self._visit_counts[self.is_manual][step.state, step.action] += 1
        if self.episode.is_over:
            self.statistics.add_episode(self.episode)
        return step

    def prepare_timed_step(self) -> bool:
        """Return whether the timer can make a step. A human's last action is repeated."""
        if not self.is_manual:
            return True
        if self.episode.is_over or not self.episode.history:
            return False
        if self.human.pending_action is None:
            self.human.pending_action = self.episode.history[-1].action
        return True

    def start_next_episode(self, start_state: int | None = None) -> None:
        self._latest_episode_number = max(self._latest_episode_number, self.episode.number) + 1
        self._start_episode(self._latest_episode_number, start_state)

    def retry_episode(self, episode: Episode, step_count: int) -> None:
        """Give the human a copy of `episode` after `step_count` steps, with its random numbers."""
        level = self.level.with_start_state(episode.world.start_state)
        # A search in the background would raise `Pending` for each reply.
        with level.world.script_replies(level.list_replies(episode) or ()):
            copy = level.create_episode(episode.seed, episode.number)
            for step in episode.history[:step_count]:
                is_legal = not copy.is_over and level.world.get_action_mask(copy.state)[step.action]
                if not is_legal or copy.step_action(step.action).reward != step.reward:
                    break
        expected_state = episode.history[step_count - 1].next_state if step_count else episode.start
        observations = map(level.world.get_observation, (copy.state, expected_state))
        if copy.step_count != step_count or not np.array_equal(*observations):
            raise InputError(f"Cannot retry: seed {episode.seed} does not reproduce this episode.")
        self.episode, self.is_manual, self.human.pending_action = copy, True, None
        self._player_name_by_step = PackedList([self.human.name] * step_count)
        if self._has_model:
            self.visit_counts.update(step[:2] for step in copy.history)
        self._resume_assisted()

    def continue_session(self, previous: Session) -> None:
        """Replay the episode of `previous`, a session on the simulated form of this level."""
        self._start_episode(previous.episode.number)
        for step, name in zip(previous.episode.history, previous._player_name_by_step, strict=True):
            if self.episode.is_over:
                break
            state = self.episode.step_action(step.action).state
            self._player_name_by_step.append(name)
            if self._has_model:
                self._visit_counts[name == self.human.name][state, step.action] += 1
        self.episode.rewind_to(self.episode.step_count)  # this positions the policy's generator
        self.statistics, self.is_assisted = previous.statistics, previous.is_assisted
        self.is_manual = previous.is_manual
        if self.is_manual:
            self.human.pending_action = previous.episode.unanswered_action
        self._latest_episode_number = previous._latest_episode_number

    def undo_steps(self, step_count: int) -> None:
        """Discard the latest `step_count` steps."""
        if self.episode.is_over:
            self.statistics.remove_episode(self.episode)
        kept_count, names = self.episode.step_count - step_count, self._player_name_by_step
        for step, name in zip(self.episode.history[kept_count:], names[kept_count:], strict=True):
            self._visit_counts[name == self.human.name][step[:2]] -= self._has_model
        del names[kept_count:]
        self.episode.rewind_to(kept_count)
        self._resume_assisted()

    def _resume_assisted(self) -> None:
        self.intermediate_state = self.snapshot = None
        self.is_assisted = True
        if self.policy is not None:  # rebuild its memory from the shortened history
            self.policy.start_episode(self.episode.policy_seed)
            for step in self.episode.history:
                self.policy.observe_step(step)

    def _start_episode(self, episode_number: int, start_state: int | None = None) -> None:
        level = self.level.with_start_state(start_state)
        self.intermediate_state = self.snapshot = None
        self._player_name_by_step = PackedList()
        self.is_assisted = not self.is_manual or level.world.start_state is not None
        try:
            self.episode = level.create_episode(self.seed, episode_number)
        except Pending as pending:
            self.intermediate_state = pending.state
            placeholder = _PlaceholderWorld(self.level.actions, pending.state)
            self.episode = Episode(placeholder, self.level.gamma, 1, self.seed, episode_number)
        else:
            if self.policy is not None:
                self.policy.start_episode(self.episode.policy_seed)


class _PlaceholderWorld(World[Hashable]):
    """Holds the initial state while the opening move of the opponent is pending."""

    def __init__(self, actions: tuple[str, ...], initial_state: Hashable) -> None:
        self.actions, self.initial_state = actions, initial_state

    def reset(self, rng: UniformSource) -> Hashable:
        return self.initial_state

    def step(self, state: Hashable, action: int, rng: UniformSource) -> Outcome[Hashable]:
        raise Pending
