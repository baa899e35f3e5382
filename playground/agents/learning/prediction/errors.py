"""The root-mean-square (RMS) error of the estimates after each episode."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import jitable

STATES_PER_STEP = 8  # on average, the error is recomputed for at most this many states per step


class ErrorTracker(NamedTuple):
    """An episode changes only the states that it visits, so on a large level only their errors
    are recomputed. All are from time to time, so that rounding errors do not accumulate.
    """

    states: Ints  # those that count; empty if the true values are unknown
    true_values: Floats
    squared_errors: Floats  # by state
    visited_states: Ints  # since all errors were recomputed
    cursors: Ints  # into `visited_states`: the end, and the start of the episode
    total: Floats  # one element: the sum of `squared_errors`
    error_sums: Floats  # by episode, over the runs
    run_counts: Ints  # by episode

    @classmethod
    def from_values(cls, states: Ints, true_values: Floats, episode_count: int) -> ErrorTracker:
        visited_states = np.zeros(len(states) // STATES_PER_STEP, np.uint32)
        by_state = states.astype(np.uint32), true_values, np.zeros(len(true_values))
        by_episode = np.zeros(episode_count), np.zeros(episode_count, np.int64)
        return cls(*by_state, visited_states, np.zeros(2, np.int64), np.zeros(1), *by_episode)

    def compute_mean_errors(self) -> Floats:
        """Return the RMS error after each episode that has ended, as a mean over the runs."""
        count = len(self.run_counts) - int(np.searchsorted(self.run_counts[::-1], 1))
        return self.error_sums[:count] / self.run_counts[:count]


@jitable
def record_visit(tracker: ErrorTracker, state: int) -> None:
    end = tracker.cursors[0]
    if end < len(tracker.visited_states):
        tracker.visited_states[end], tracker.cursors[0] = state, end + 1


@jitable
def record_error(tracker: ErrorTracker, values: Floats, episode_index: int) -> None:
    if not len(tracker.states) or episode_index >= len(tracker.error_sums):
        return
    end, begin, total = tracker.cursors[0], tracker.cursors[1], tracker.total[0]
    if episode_index == 0 or end == len(tracker.visited_states):
        end, total = 0, 0.0
        for state in tracker.states:
            error = values[state] - tracker.true_values[state]
            tracker.squared_errors[state] = error * error
            total += error * error
    for index in range(begin, end):
        state = tracker.visited_states[index]
        error = values[state] - tracker.true_values[state]
        total += error * error - tracker.squared_errors[state]
        tracker.squared_errors[state] = error * error
    tracker.cursors[0] = tracker.cursors[1] = end
    tracker.total[0] = total
    tracker.error_sums[episode_index] += sqrt(abs(total) / len(tracker.states))
    tracker.run_counts[episode_index] += 1
