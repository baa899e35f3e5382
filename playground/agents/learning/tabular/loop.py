"""The loop that all tabular learners share: select an action, take it, and apply the rule."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

from playground.agents.learning.episode_sums import (
    EPISODE_COUNT,
    LENGTH,
    NEW_EPISODE,
    LoopProgress,
    add_episode,
    add_step,
)
from playground.agents.learning.hyperparameters import Hyperparameters
from playground.agents.learning.loop_trainer import Loop, LoopResult
from playground.agents.learning.random_supply import RandomBlock
from playground.agents.learning.trainer import UINT32_SCALE
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED

NO_ACTION = -1

type UpdateRule = Callable[..., float]
"""rule(q, experience, hyperparameters, memory) updates `q`, and returns the TD error."""


class Experience(NamedTuple):
    """S, A, R, S', A', where a state is a row of the Q-table.

    A terminal state's row is all zeros, so no rule needs a case for termination. Truncation is
    not termination: the target bootstraps from the last state.
    """

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int  # NO_ACTION unless the learner `uses_next_action`
    is_last: bool  # the episode terminated or was truncated
    uniform_samples: Floats  # as many as the learner's `sample_count`


class Position(NamedTuple):
    state: Hashable = 0
    observation_index: int = 0
    action: int = NO_ACTION  # the next one, if it has been selected


class LatestStep(NamedTuple):
    state: Hashable
    observation_index: int
    action: int
    reward: float
    outcome_index: int  # in the model
    is_last: bool
    td_error: float


@cache
def build_loop(
    sample_start: Callable[..., tuple[Hashable, int]],
    sample_step: Callable[..., tuple[Hashable, int, float, int, int]],
    select_action: Callable[[Floats, int, Hyperparameters, float], int],
    rule: UpdateRule,
    uses_next_action: bool,
    action_count: int,
) -> Loop:
    """Specialise the loop for one sampler and one learner. It runs interpreted or compiled."""

    def run_loop(
        sampler: object,
        q: Floats,
        memory: object,
        visit_counts: Ints,  # [state, action]
        params: Hyperparameters,
        random: RandomBlock,
        begin: int,
        end: int,
        progress: LoopProgress,
        position: Position,
    ) -> LoopResult:
        assert q.shape[1] == action_count  # which lets the compiler unroll the loops over actions
        sums, totals, log, gamma, max_steps, last_episode = progress
        state, row, action = position
        time, samples, has_samples = begin, random.rule[begin], random.rule.shape[1] > 0
        while True:
            time, row = time & UNSIGNED, row & UNSIGNED
            if sums[LENGTH] == 0:
                state, row = sample_start(sampler, random.start[time])
                action = NO_ACTION
            if action == NO_ACTION:
                action = select_action(q, row, params, random.action[time] * UINT32_SCALE)
            action &= UNSIGNED

            next_state, next_row, reward, ending, outcome_index = sample_step(
                sampler, state, action, random.outcome[time], random.noise[time]
            )
            is_last = ending != 0 or sums[LENGTH] + 1 == max_steps
            next_action = NO_ACTION
            if uses_next_action:
                uniform = random.next_action[time] * UINT32_SCALE
                next_action = select_action(q, next_row, params, uniform) & UNSIGNED
            if has_samples:
                samples = random.rule[time]
            step = Experience(row, action, reward, next_row, next_action, is_last, samples)
            if params.is_sample_average:
                params = Hyperparameters(1 / (visit_counts[row, action] + 1), *params[1:])
            td_error = rule(q, step, params, memory)

            visit_counts[row, action] += 1
            sums = add_step(sums, reward, gamma)
            if is_last:
                totals, sums = add_episode(totals, sums, ending, log), NEW_EPISODE
            time += 1
            if time == end or totals[EPISODE_COUNT] == last_episode:
                break
            state, row, action = next_state, next_row, next_action
        latest_step = state, row, action, reward, outcome_index, is_last, td_error
        return time, sums, totals, (next_state, next_row, next_action), latest_step

    return run_loop
