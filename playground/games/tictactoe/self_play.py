"""A board as the environment of self-play. The opponent is a frozen copy of the learner.

To the learner this is an ordinary world, in which one step is a move and the reply, so every
update rule applies unchanged. States are from the mover's point of view, so one table or network
serves both sides. Two devices make it meet positions that its own best play avoids:

- The opponent makes some moves at random. The learner is therefore also rewarded for setting traps.
- Some episodes begin in a random position (exploring starts; Sutton and Barto, section 5.3).
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from playground.games.tictactoe.enumeration import ILLEGAL
from playground.games.tictactoe.rules import get_mark_to_move
from playground.games.tictactoe.side import Side, SideConfig
from playground.games.tictactoe.states import NumberedSpace, State
from playground.games.tictactoe.worlds import LiveOpponent
from playground.mdp.arrays import Bools
from playground.mdp.model import Outcome
from playground.mdp.policy import Policy, RandomPolicy, sample_action
from playground.mdp.sampling import UniformSource

RANDOM_REPLY_PROBABILITY = 0.1
# The other episodes begin at the level's start, or after one random move for the other side.
EXPLORING_START_PROBABILITY = 0.5


class SelfPlayWorld(Side):
    """The inherited methods are those of the side that moves first."""

    missing_model_reason = "in self-play the opponent changes as the agent learns"

    def __init__(self, config: SideConfig) -> None:
        super().__init__(config.swap_sides() if config.opponent_opens else config)
        self._random_policy: Policy[State] = RandomPolicy(self)
        configs = self.config, self.config.swap_sides()
        self._sides = {item.mark: LiveOpponent(item, self._random_policy) for item in configs}
        self.opponent: Policy[State] = self._random_policy  # the trainer replaces it
        self._learner_side = self._sides[self.mark]  # in the latest episode

    def reset(self, rng: UniformSource) -> State:
        uniform, states = rng(), [self.root_state]
        is_exploring = uniform < EXPLORING_START_PROBABILITY
        while is_exploring or len(states) < 2:  # a random game, or only its first move
            action = sample_action(self._random_policy.get_probabilities(states[-1]), rng)
            afterstate = self.space.apply_action(states[-1], action)
            if self.space.get_ending(afterstate):
                break
            states.append(self.space.swap_players(afterstate))
        state = states[int(rng() * len(states))]
        self._learner_side = self._sides[self.get_mover_mark(state)]
        return state

    def step(self, state: State, action: int, rng: UniformSource) -> Outcome[State]:
        space, reply = self._learner_side.space, self.no_reply
        next_state = space.apply_action(state, action)
        if not (ending := space.get_ending(next_state)):
            opponent_state = space.swap_players(next_state)
            policy = self._random_policy if rng() < RANDOM_REPLY_PROBABILITY else self.opponent
            reply = sample_action(policy.get_probabilities(opponent_state), rng)
            next_state = space.swap_players(space.apply_action(opponent_state, reply))
            ending = space.get_ending(next_state)
        return Outcome(next_state, self.config.rewards[ending], ending, reply)

    def get_mover_mark(self, state: State) -> str:
        return get_mark_to_move(self.space.get_position(state))

    def get_observation(self, state: State) -> int | NDArray[np.float32]:
        if self.is_tabular and self.observation_bounds is not None:  # a number has no viewpoint
            return self._find_side(state).get_observation(state)
        return super().get_observation(state)

    def get_info(self, state: State) -> dict[str, object]:
        return self._find_side(state).get_info(state)

    @cached_property
    def action_mask_table(self) -> Bools | None:  # type: ignore[override]
        if not isinstance(space := self.space, NumberedSpace):
            return None
        return (space.successors != ILLEGAL) & (space.turn_mask | space.mirror.turn_mask)[:, None]

    def _find_side(self, state: State) -> Side:
        """Return the side to move. Only the learner observes a terminal state."""
        is_over = self.space.get_ending(state)
        return self._learner_side if is_over else self._sides[self.get_mover_mark(state)]
