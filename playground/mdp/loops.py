"""Repetition within one episode: regret summed by state and action, and loops."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from playground.mdp.policy import Step

MIN_LOOP_VISIT_COUNT = 3


class ActionRegret(NamedTuple):
    state: int
    action: int
    visit_count: int
    regret: float  # summed over the visits, each discounted to the start
    first_step: int  # from 1


class Loop(NamedTuple):
    """The steps from the first to the last visit of one state."""

    state: int
    visit_count: int
    step_count: int
    state_count: int  # distinct states in those steps
    cause: ActionRegret | None  # a suboptimal action that was repeated in `state`


def sum_regrets(history: Sequence[Step[int]], regrets: dict[int, float]) -> list[ActionRegret]:
    """`regrets` has the suboptimal steps, by step number from 1. The largest sum is first."""
    numbers_by_pair: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for number in regrets:
        numbers_by_pair[history[number - 1].state, history[number - 1].action].append(number)
    sums = (
        ActionRegret(*pair, len(numbers), sum(regrets[number] for number in numbers), numbers[0])
        for pair, numbers in numbers_by_pair.items()
    )
    return sorted(sums, key=lambda entry: -entry.regret)


def find_loop(
    history: Sequence[Step[int]], action_regrets: Sequence[ActionRegret], is_stalled: bool
) -> Loop | None:
    """Find the loop through the repeated action with the most regret.

    An optimal policy revisits states too, so a loop without such an action is reported only if
    `is_stalled`: the episode was truncated, although the optimal policy terminates.
    """
    states = [step.state for step in history]
    repeated = (entry for entry in action_regrets if entry.visit_count >= MIN_LOOP_VISIT_COUNT)
    if (cause := next(repeated, None)) is not None:
        state = cause.state
    elif is_stalled and states:
        state = Counter(states).most_common(1)[0][0]
    else:
        return None
    indices = [index for index, visited in enumerate(states) if visited == state]
    if len(indices) < MIN_LOOP_VISIT_COUNT:
        return None
    loop_states = states[indices[0] : indices[-1] + 1]
    return Loop(state, len(indices), len(loop_states), len(set(loop_states)), cause)
