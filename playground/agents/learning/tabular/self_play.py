"""Self-play as a sampler of the tabular loop: the array form of `SelfPlayWorld`."""

from typing import NamedTuple

import numpy as np

from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.tabular.exploration import sample_epsilon_greedy
from playground.agents.learning.trainer import UINT32_SCALE
from playground.games.tictactoe.self_play import (
    EXPLORING_START_PROBABILITY,
    RANDOM_REPLY_PROBABILITY,
    SelfPlayWorld,
)
from playground.games.tictactoe.states import NumberedSpace
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, jitable
from playground.mdp.model import ENDINGS, Ending, Outcome
from playground.mdp.sampling import MAX_UINT32

WIN, LOSS = int(Ending.WIN), int(Ending.LOSS)
ENDING_COUNT = len(ENDINGS)


class SelfPlaySampler(NamedTuple):
    """Its fields for the start are those of `ModelSampler`, so `sample_start` serves both."""

    next_states: Ints  # [state, action]: the afterstate, as the next player sees it
    endings: Ints  # [state, action]: for the player who moves
    swapped_states: Ints
    rewards: Floats  # by Ending
    start_thresholds: Ints
    start_states: Ints
    start_observation_indices: Ints
    opponent_params: Hyperparameters
    opponent_q: Floats  # a copy of the learner's table

    @classmethod
    def from_world(cls, world: SelfPlayWorld, q: Floats) -> SelfPlaySampler:
        space = world.space
        assert isinstance(space, NumberedSpace) and isinstance(world.root_state, int)
        endings = np.where(space.won_mask, WIN, Ending.DRAW * (space.endings != Ending.NONE))
        next_states = space.swapped_states[space.successors]
        plies = space.list_reachable_plies(world.root_state)
        start_states = np.concatenate(plies).astype(np.uint32)
        # Unlike the end of a random game, a uniform start reaches every position equally often.
        probabilities = np.full(len(start_states), EXPLORING_START_PROBABILITY / len(start_states))
        opening = np.concatenate([np.full(len(ply), 1 / len(ply)) for ply in plies[:2]])
        probabilities[: len(opening)] += (1 - EXPLORING_START_PROBABILITY) * opening / opening.sum()
        return cls(
            next_states.astype(np.uint32),
            endings.astype(np.int8)[next_states],
            space.swapped_states.astype(np.uint32),
            np.array(world.config.rewards, np.float64),
            (probabilities[:-1].cumsum() * MAX_UINT32).astype(np.uint32),
            start_states,
            start_states,
            Hyperparameters(0.0, 1.0, RANDOM_REPLY_PROBABILITY, 0.0),
            q.copy(),
        )

    def decode_outcome(self, next_state: int, outcome_index: int) -> Outcome[int]:
        reply, ending = divmod(outcome_index, ENDING_COUNT)
        return Outcome(next_state, self.rewards.item(ending), ENDINGS[ending], reply)


@jitable
def sample_self_play_step(
    sampler: SelfPlaySampler, state: int, action: int, bits: int, noise: float
) -> tuple[int, int, float, int, int]:
    """Like `sample_step`. The outcome index encodes the reply and the ending."""
    state &= UNSIGNED
    opponent_state, ending = sampler.next_states[state, action], int(sampler.endings[state, action])
    if ending:
        next_state, reply = sampler.swapped_states[opponent_state], sampler.endings.shape[1]
    else:
        q, params = sampler.opponent_q, sampler.opponent_params
        reply = sample_epsilon_greedy(q, opponent_state, params, bits * UINT32_SCALE) & UNSIGNED
        next_state = sampler.next_states[opponent_state, reply]
        ending = int(sampler.endings[opponent_state, reply])
        ending = LOSS if ending == WIN else ending
    return next_state, next_state, sampler.rewards[ending], ending, reply * ENDING_COUNT + ending
