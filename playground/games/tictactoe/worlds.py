"""A board as an environment. The opponent is part of it: one step is a move and the reply."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from playground.games.tictactoe.model import build_model
from playground.games.tictactoe.rules import Position
from playground.games.tictactoe.side import TOO_LARGE_REASON, Side, SideConfig
from playground.games.tictactoe.states import NumberedSpace, State
from playground.mdp.arrays import Floats
from playground.mdp.model import Model, Outcome
from playground.mdp.policy import Pending, Policy, Step, build_one_hot, sample_action
from playground.mdp.sampling import OutcomeSampler, UniformSource


class MovedState:
    """A state that records the move that led to it. It equals the plain state."""

    last_action: int
    opponent_state: State | None = None  # the state that the opponent saw, if the move was its own
    was_pending = False  # whether the move was awaited, so that screens showed the state before it


class _MovedNumber(int, MovedState):
    pass


class _MovedPosition(Position, MovedState):
    pass


def _record_move(state: State, action: int) -> _MovedNumber | _MovedPosition:
    moved = _MovedPosition(*state) if isinstance(state, Position) else _MovedNumber(state)
    moved.last_action = action
    return moved


class LiveOpponent(Side):
    """Each reply is requested from the opponent's policy: a person, code or a search."""

    def __init__(self, config: SideConfig, opponent: Policy[State]) -> None:
        super().__init__(config)
        self.opponent, self._opponent = opponent, _RetrySafePolicy(opponent)
        self.is_rewindable = not opponent.observes_steps

    @property
    def missing_model_reason(self) -> str:  # type: ignore[override]
        if not self.is_tabular:
            return TOO_LARGE_REASON
        return "the opponent's probabilities are not known (code can declare them with --exact)"

    def reset(self, rng: UniformSource) -> State:
        self._opponent.start_episode(int(rng() * 2**32))
        return self._sample_start(rng)

    def step(self, state: State, action: int, rng: UniformSource) -> Outcome[State]:
        next_state, reply = self.space.apply_action(state, action), self.no_reply
        self._notify_opponent(state, next_state)
        if not (ending := self.space.get_ending(next_state)):
            try:
                next_state = self._sample_reply(next_state, rng)
            except Pending as pending:
                pending.state = _record_move(next_state, action)
                raise
            reply = next_state.last_action
            if ending := self.space.get_ending(next_state):
                self._notify_opponent(next_state, next_state)
        return Outcome(next_state, self.config.rewards[ending], ending, reply)

    @contextmanager
    def script_replies(self, replies: Sequence[int]) -> Iterator[None]:
        action_count = len(self.actions)
        self._opponent.script = (build_one_hot(reply, action_count) for reply in replies)
        try:
            yield
        finally:
            self._opponent.script = None

    def _sample_start(self, rng: UniformSource) -> State:
        state: State = self.space.get_start_state(self.config.start)
        try:
            return self._sample_reply(state, rng) if self.config.opponent_opens else state
        except Pending as pending:
            pending.state = state
            raise

    def _sample_reply(self, state: State, rng: UniformSource) -> _MovedNumber | _MovedPosition:
        mirror, was_pending = self.space.mirror, self._opponent.is_waiting
        opponent_state = self.space.swap_players(state)
        reply = sample_action(self._opponent.get_probabilities(opponent_state), rng)
        moved = _record_move(mirror.swap_players(mirror.apply_action(opponent_state, reply)), reply)
        moved.opponent_state, moved.was_pending = opponent_state, was_pending
        return moved

    def _notify_opponent(self, state: State, next_state: State) -> None:
        """The opponent's step runs from its move until just after the agent's next move."""
        if isinstance(state, MovedState) and self.opponent.observes_steps:
            next_state = self.space.swap_players(next_state)
            ending = self.space.mirror.get_ending(next_state)
            reward = self.config.rewards[ending]
            step = Step(state.opponent_state, state.last_action, reward, next_state, ending)
            self._opponent.observe_step(step)


class KnownOpponent(LiveOpponent):
    """Against an opponent with a table of probabilities, a board that fits has an exact model.

    A larger board is simulated, with the same use of random numbers.
    """

    missing_model_reason = TOO_LARGE_REASON

    @cached_property
    def model(self) -> Model | None:
        space, opponent_table = self.space, self.opponent.build_table()
        if not isinstance(space, NumberedSpace) or opponent_table is None:
            return None
        start = self._compute_start_distribution(space, opponent_table)
        return build_model(space, opponent_table, self.config.rewards, start)

    @property
    def is_model_ready(self) -> bool:
        """A model takes longer to build than its positions take to list."""
        return "model" in vars(self) or self._is_quick_to_enumerate

    def _compute_start_distribution(self, space: NumberedSpace, opponent_table: Floats) -> Floats:
        start, state = np.zeros(space.state_count), space.get_start_state(self.config.start)
        if self.config.opponent_opens:
            state = space.swap_players(state)
            openings = np.flatnonzero(opponent_table[state])
            start_states = space.swapped_states[space.successors[state, openings]]
            start[start_states] = opponent_table[state, openings]
        else:
            start[state] = 1
        return start

    @cached_property
    def sampler(self) -> OutcomeSampler | None:
        return None if self.model is None else OutcomeSampler(self.model)

    def with_start_state(self, state: int) -> Self:
        assert self.model is not None
        world = copy(self)
        world.start_state, world.model = state, self.model.with_start_state(state)
        world.sampler = OutcomeSampler(world.model)
        return world

    def reset(self, rng: UniformSource) -> State:
        if (sampler := self.sampler) is not None:
            return sampler.sample_start(rng)
        if not self.config.opponent_opens:
            rng()
        return self._sample_start(rng)

    def step(self, state: State, action: int, rng: UniformSource) -> Outcome[State]:
        if (sampler := self.sampler) is None:
            return super().step(state, action, rng)
        return sampler.sample_outcome(state, action, rng)  # type: ignore[arg-type, return-value]

    def get_action_mask(self, state: State) -> Sequence[bool]:
        if (model := self.model) is None:
            return super().get_action_mask(state)
        mask: list[bool] = model.legal[state].tolist()
        return mask


class _RetrySafePolicy(Policy[State]):
    """Forwards to `policy`, but drops the notification that a retry after `Pending` repeats."""

    def __init__(self, policy: Policy[State]) -> None:
        self._policy = policy
        self._notification: object = None  # the latest seed or step
        self.is_waiting = False
        self.script: Iterator[Sequence[float]] | None = None  # replaces the policy's next results

    def get_probabilities(self, state: State) -> Sequence[float]:
        if self.script is not None and (scripted := next(self.script, None)) is not None:
            self.is_waiting = False
            return scripted
        self.is_waiting = True
        probabilities = self._policy.get_probabilities(state)
        self.is_waiting = False
        return probabilities

    def start_episode(self, seed: int) -> None:
        self._notify_once(self._policy.start_episode, seed)

    def observe_step(self, step: Step[State]) -> None:
        self._notify_once(self._policy.observe_step, step)

    def _notify_once[T](self, notify: Callable[[T], None], notification: T) -> None:
        if not (self.is_waiting and notification == self._notification):
            notify(notification)
            self._notification, self.is_waiting = notification, False
