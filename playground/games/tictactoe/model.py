"""A board game against a known opponent as an MDP. One step is a move and the reply."""

from collections.abc import Sequence

import numpy as np

from playground.games.tictactoe.enumeration import ILLEGAL
from playground.games.tictactoe.states import NumberedSpace
from playground.mdp.arrays import Floats, get_segment_indices
from playground.mdp.model import Ending, Model

_BLOCK_SIZE = 2**17  # state-action pairs that are filled in at a time, which bounds the memory


def build_model(
    space: NumberedSpace, opponent_table: Floats, rewards: Sequence[float], start: Floats
) -> Model:
    """`opponent_table` is pi[state as the opponent sees it, action], and `rewards` is by Ending.

    An outcome's event is the reply, or the number of actions if the move ended the game.
    """
    state_count, action_count = space.successors.shape
    is_move = (space.successors != ILLEGAL) & space.turn_mask[:, None]
    move_pairs = np.flatnonzero(is_move)
    afterstates = space.successors.ravel()[move_pairs]

    # What follows a move depends only on its afterstate. Each has a list of events.
    has_event = np.zeros((state_count, action_count + 1), bool)
    has_event[afterstates, action_count] = True
    replied_states = np.flatnonzero(has_event[:, action_count] & (space.endings == Ending.NONE))
    has_event[replied_states, :action_count] = opponent_table[space.swapped_states[replied_states]]
    has_event[replied_states, action_count] = False
    event_states, events = np.nonzero(has_event)
    event_counts = np.bincount(event_states, minlength=state_count)
    event_offsets = np.append(0, event_counts.cumsum())

    is_reply = events != action_count
    reply_pairs = space.swapped_states[event_states[is_reply]], events[is_reply]
    event_probabilities = np.ones(len(events))
    event_probabilities[is_reply] = opponent_table[reply_pairs]
    event_states[is_reply] = space.swapped_states[space.successors[reply_pairs]]
    event_rewards = np.array(rewards, float)[space.endings[event_states]]

    # Every pair that is not a move keeps these defaults: one outcome, a self-loop with reward 0.
    offsets = np.ones(is_move.size + 1, np.int64)
    offsets[0], offsets[1:][move_pairs] = 0, event_counts[afterstates]
    offsets.cumsum(out=offsets)
    next_state = np.arange(state_count, dtype=np.int32).repeat(np.diff(offsets[::action_count]))
    probability, reward = np.ones(len(next_state)), np.zeros(len(next_state))
    event = np.zeros(len(next_state), np.uint8)
    for first in range(0, len(move_pairs), _BLOCK_SIZE):
        block = slice(first, first + _BLOCK_SIZE)
        targets, _ = get_segment_indices(offsets, move_pairs[block])
        sources, _ = get_segment_indices(event_offsets, afterstates[block])
        probability[targets], reward[targets] = event_probabilities[sources], event_rewards[sources]
        next_state[targets], event[targets] = event_states[sources], events[sources]

    legal = is_move | ~space.turn_mask[:, None]
    ending, exists = space.endings.astype(np.int8), space.turn_mask | (space.endings != Ending.NONE)
    return Model(offsets, probability, next_state, reward, event, legal, start, ending, exists)
