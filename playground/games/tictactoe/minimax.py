"""Perfect play, by backward induction from the last ply to the first."""

import numpy as np

from playground.games.tictactoe.enumeration import ILLEGAL
from playground.games.tictactoe.states import NumberedSpace
from playground.mdp.arrays import Bools, Floats, Ints

_WIN_SCORE = 1000  # more than the plies of any game


def compute_minimax(space: NumberedSpace) -> tuple[Ints, Bools]:
    """Return the score of each state for the player to move, and the best actions [state, action].

    A score is positive for a win, 0 for a draw and negative for a loss. It shrinks by 1 for each
    ply before the end, so the best actions win early and lose late.
    """
    scores = np.where(space.won_mask, np.int16(-_WIN_SCORE), np.int16(0))
    is_best = np.zeros(space.successors.shape, bool)
    for states in reversed(space.list_plies()):
        afterstates = space.successors[states]
        is_legal = afterstates != ILLEGAL
        action_scores = -scores[space.swapped_states[afterstates]]
        action_scores -= np.sign(action_scores)
        best_scores = action_scores.max(axis=1, where=is_legal, initial=-_WIN_SCORE)
        scores[states] = np.where(is_legal.any(axis=1), best_scores, scores[states])
        is_best[states] = is_legal & (action_scores == best_scores[:, None])
    return scores, is_best


def build_minimax_table(space: NumberedSpace, random_probability: float) -> Floats:
    """Return pi[state, action]: minimax, or with `random_probability` a uniformly random move."""
    probabilities = _distribute_probability(random_probability, space.successors != ILLEGAL)
    if random_probability < 1:
        probabilities += _distribute_probability(1 - random_probability, compute_minimax(space)[1])
    return probabilities


def _distribute_probability(probability: float, action_mask: Bools) -> Floats:
    return action_mask * (probability / np.maximum(action_mask.sum(axis=1, keepdims=True), 1))
