"""One match: two policies, each on a fixed side. It is exact if both have tables."""

from typing import NamedTuple

import numpy as np

from playground.experiments.tournament.players import Player
from playground.games.tictactoe.side import Side
from playground.games.tictactoe.states import NumberedSpace
from playground.games.tictactoe.worlds import LiveOpponent
from playground.mdp.arrays import Floats
from playground.mdp.episode import EpisodeLoop
from playground.mdp.model import Ending
from playground.mdp.solution import ProgressCallback

_SCORES = frozendict({Ending.WIN: 1.0, Ending.DRAW: 0.5, Ending.LOSS: 0.0})


class MatchResult(NamedTuple):
    """One player's probabilities of each ending, or their frequencies."""

    win: float
    draw: float
    loss: float
    game_scores: Floats | None = None  # by episode number; None if the result is exact

    @property
    def score(self) -> float:
        return self.win + self.draw / 2

    def swap_players(self) -> MatchResult:
        scores = None if self.game_scores is None else 1 - self.game_scores
        return MatchResult(self.loss, self.draw, self.win, scores)


def play_match(
    side: Side, first: Player, second: Player, seed: int, count: int, progress: ProgressCallback
) -> MatchResult:
    """Return the result of `first`, who plays `side` and moves first, in `count` games."""
    if first.table is not None and second.table is not None:
        return _compute_exact_result(side, (first.table, second.table))
    world, scores = LiveOpponent(side.config, second), np.empty(count)
    world.space = side.space
    for number in range(count):
        progress(number / count)
        episode = EpisodeLoop(world, 1.0, side.rules.cell_count, seed, number)
        scores[number] = _SCORES[episode.run_policy(first).ending]
    win, draw, loss = (float(np.mean(scores == score)) for score in _SCORES.values())
    return MatchResult(win, draw, loss, scores)


def _compute_exact_result(side: Side, tables: tuple[Floats, Floats]) -> MatchResult:
    """Advance the distribution over positions, one ply at a time."""
    space = side.space
    assert isinstance(space, NumberedSpace)
    states, probabilities = np.array([side.root_state]), np.ones(1)
    wins, draw, mover = [0.0, 0.0], 0.0, 0
    while len(states):
        flows = probabilities[:, None] * tables[mover][states]
        is_played = flows > 0
        next_states = space.swapped_states[space.successors[states][is_played]]
        states, indices = np.unique(next_states, return_inverse=True)
        probabilities = np.bincount(indices, flows[is_played])
        is_won, is_open = space.won_mask[states], space.endings[states] == Ending.NONE
        wins[mover] += float(probabilities[is_won].sum())
        draw += float(probabilities[~is_won & ~is_open].sum())
        states, probabilities, mover = states[is_open], probabilities[is_open], 1 - mover
    return MatchResult(wins[0], draw, wins[1])
