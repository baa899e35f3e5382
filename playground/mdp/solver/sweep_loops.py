"""The compiled loops of modified policy iteration, and the compact model that they read.

A state lists its distinct successors once. Each action is then one row: a reward, and a weight for
each successor. Most states of a map have the same rows as many others, so rows are deduplicated,
and a large model fits in the processor's cache. Indices are unsigned, so that Numba omits its test
for negative ones.
"""

from typing import NamedTuple

import numpy as np

from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.solver.task import TOLERANCE, UNDERFLOW

INLINE_COUNT = 4  # successors that are read by an unrolled loop: enough for a grid
HASH_TABLE_SIZE = 4096
DISALLOWED = -1e300


class CompactModel(NamedTuple):
    """States are indexed by their rank in the sweep. One more index is for all with value 0."""

    inline: Ints  # [state, INLINE_COUNT]: the first successors
    overflow: Ints  # any further successors, concatenated
    spans: Ints  # [state, 2]: the start and end in `overflow`
    rows: Floats
    row_offsets: Ints  # [state]


def fill_compact_model(
    offsets: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    allowed: Bools,
    ranks: Ints,
    gamma: float,
    compact: CompactModel,
    columns: Ints,
    hash_table: Ints,
) -> int:
    """Return the length of `compact.overflow`, or -1 if `compact.rows` is too small."""
    inline, overflow, spans, rows, row_offsets = compact
    action_count, zero_rank, overflow_count, end = allowed.shape[1], len(inline), 0, 0
    for state in range(len(ranks)):
        rank = ranks[state]
        if rank == zero_rank:
            continue
        width, spans[rank, 0] = 0, overflow_count
        first_pair, end_pair = state * action_count, (state + 1) * action_count
        outcomes = range(np.uint64(offsets[first_pair]), np.uint64(offsets[end_pair]))
        for outcome in outcomes:
            columns[ranks[np.uint32(next_state[outcome])]] = -1
        columns[rank] = columns[zero_rank] = 0
        for outcome in outcomes:
            target = ranks[np.uint32(next_state[outcome])]
            if columns[target] < 0:
                if width < INLINE_COUNT:
                    inline[rank, width] = target
                else:
                    overflow[overflow_count] = target
                    overflow_count += 1
                width += 1
                columns[target] = width
        spans[rank, 1], width = overflow_count, 1 + max(width, INLINE_COUNT)
        size = action_count * width
        if end + size > len(rows):
            return -1

        checksum = 0.0
        for action in range(action_count):
            pair = first_pair + action
            row, mean_reward, outflow = end + action * width, 0.0, 1 - gamma
            for index in range(np.uint64(row), np.uint64(row + width)):
                rows[index] = 0
            for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
                target, weight = np.uint32(next_state[outcome]), probability[outcome]
                mean_reward += weight * reward[outcome]
                outflow += gamma * weight * (target != state)
                rows[np.uint64(row + columns[ranks[target]])] += gamma * weight
            # Self-loops are eliminated: an action is repeated until it leaves its state.
            is_usable = allowed[state, action] and outflow > 0
            rows[row], repeat_count = mean_reward, 1 / outflow if is_usable else 0.0
            for index in range(np.uint64(row), np.uint64(row + width)):
                rows[index] *= repeat_count
                checksum += rows[index] * (index - end + 1.618) * (action + 2.718)
            if not is_usable:
                rows[row] = DISALLOWED

        key = int(min(abs(checksum), 1e9) * 104_729) % HASH_TABLE_SIZE
        candidate, is_equal = hash_table[key], True
        for index in range(size):
            is_equal &= rows[np.uint64(candidate + index)] == rows[np.uint64(end + index)]
        if is_equal and candidate + size <= end:
            row_offsets[rank] = candidate
        else:
            row_offsets[rank] = hash_table[key] = end
            end += size
    return overflow_count


def run_iterations(
    compact: CompactModel,
    has_overflow: bool,
    action_count: int,
    values: Floats,
    policy: Ints,
    worklist: Ints,
    relaxation: Floats,
    max_relaxation: float,
    threshold: float,
    iteration_count: int,
) -> float:
    """Stop early if no value changes by more than `threshold`. Return the last maximum change."""
    inline, overflow, spans, rows, row_offsets = compact
    state_count, max_change = len(policy), 0.0

    def compute_backup(state: int, row: int) -> float:
        start, rank = np.uint64(np.uint32(row)), np.uint64(state)
        value: float = rows[start]
        for column in range(INLINE_COUNT):
            value += rows[start + np.uint64(column + 1)] * values[inline[rank, column]]
        if has_overflow:
            for column in range(spans[rank, 1] - spans[rank, 0]):
                target = overflow[spans[rank, 0] + column]
                value += rows[row + 1 + INLINE_COUNT + column] * values[target]
        return value

    for _ in range(iteration_count):
        # Improvement: one sweep over all actions.
        max_change, worklist_size, switch_count = 0.0, 0, 0
        for state in range(state_count):
            overflow_count = spans[state, 1] - spans[state, 0] if has_overflow else 0
            width = np.uint32(1 + INLINE_COUNT + overflow_count)
            row, choice = int(row_offsets[state]), 0
            best = current = 2 * DISALLOWED
            for action in range(action_count):
                value = compute_backup(state, int(row + action * width))
                current = value if action == policy[state] else current
                choice, best = action if value > best else choice, max(best, value)
            # A tie keeps the current action, or at gamma 1 the policy could stall at a wall.
            switches = best - current > 1e-15 * abs(best)
            choice = choice if switches else policy[state]
            best = best if best > DISALLOWED else 0.0
            change = abs(best - values[state])
            values[state], policy[state], max_change = best, choice, max(max_change, change)
            row += int(choice * width)
            if max_relaxation:
                lower_sum = 1e-9
                for column in range(INLINE_COUNT):
                    lower_sum += rows[np.uint64(row + column + 1)] * (inline[state, column] < state)
                # With a larger factor, an error would grow as it propagates along the sweep.
                relaxation[worklist_size] = min(max_relaxation, max(1 / lower_sum - 1, 0))
            worklist[worklist_size, 0], worklist[worklist_size, 1] = state, row
            worklist_size += change > 0.1 * threshold
            switch_count += switches
        if max_change <= threshold:
            break
        # Evaluation: more sweeps when few actions switch, and when few values change.
        sweep_count = min(3 + 0.07 * state_count / (switch_count + 1), 14)
        for _ in range(int(sweep_count * (state_count / worklist_size) ** 0.5)):
            for index in range(worklist_size):
                rank = worklist[index, 0]
                value = compute_backup(rank, worklist[index, 1])
                if max_relaxation:
                    value += relaxation[index] * (value - values[rank])
                values[rank] = value
    return max_change


def add_geometric_series(first: Floats, second: Floats, third: Floats) -> None:
    """Assume that the changes keep shrinking by one ratio (Aitken's method). Update `third`."""
    product, norm = 0.0, UNDERFLOW
    for state in range(len(third)):
        previous = second[state] - first[state]
        product, norm = product + previous * (third[state] - second[state]), norm + previous**2
    ratio = min(max(product / norm, 0.0), 0.95)
    factor = ratio / (1 - ratio)
    for state in range(len(third)):
        latest = third[state] - second[state]
        # Values with large relative changes are excluded: their errors could create local maxima.
        third[state] += latest * factor * (abs(latest) < 1e-3 * abs(third[state]))


def fill_greedy_policy(
    q: Floats, allowed: Bools, estimate: Floats, values: Floats, policy: Ints
) -> tuple[float, float]:
    """Fill `values` and `policy`. Return the span of `values - estimate`, and max |values|."""
    decrease = increase = scale = 0.0
    for state in range(len(q)):
        best, choice = -np.inf, policy[state]
        for action in range(q.shape[1]):
            value = q[state, action] = q[state, action] if allowed[state, action] else -np.inf
            choice, best = action if value > best else choice, max(best, value)
        if choice >= 0:
            values[state], policy[state], scale = best, choice, max(scale, abs(best))
            decrease = max(decrease, estimate[state] - best)
            increase = max(increase, best - estimate[state])
        if not np.isfinite(estimate[state]):
            increase = np.inf
    return decrease + increase, scale


def fill_tie_masks(
    q: Floats, values: Floats, tied_gap: float, best_gap: float, tied: Bools, best: Bools
) -> None:
    """Mark the actions within each gap of the maximum. Tiny values have tiny errors, and gaps."""
    for state in range(len(q)):
        value = values[state]
        max_gap = TOLERANCE * abs(value) + UNDERFLOW
        min_tied, min_best = value - min(tied_gap, max_gap), value - min(best_gap, max_gap)
        for action in range(q.shape[1]):
            action_value = q[state, action]
            tied[state, action] = action_value >= min_tied
            best[state, action] = action_value >= min_best
