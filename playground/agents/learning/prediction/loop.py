"""The loop that all prediction methods share: follow the policy, and apply the method's rule."""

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
from playground.agents.learning.prediction.errors import ErrorTracker, record_error, record_visit
from playground.agents.learning.prediction.sampling import Sample
from playground.agents.learning.prediction.table import Transition, ValueTable
from playground.agents.learning.random_supply import RandomBlock
from playground.mdp.arrays import Floats, Ints
from playground.mdp.jit import UNSIGNED, jitable

type PredictionRule = Callable[..., None]
"""rule(table, transition, hyperparameters, memory) updates the table."""


class Runs(NamedTuple):
    """Independent repetitions, each from `initial_values`."""

    episode_count: int  # of one
    alpha_ratio: float  # by which alpha changes from one episode to the next
    initial_values: Floats
    value_sums: Floats  # of the runs that have ended
    ended_count: Ints  # one element


class Position(NamedTuple):
    state: Hashable = 0
    value_index: int = 0
    episode_index: int = 0  # in its run


@jitable
def start_run(runs: Runs, table: ValueTable) -> None:
    for index in range(len(table.values)):
        table.values[index], table.update_counts[index] = runs.initial_values[index], 0


@jitable
def end_run(runs: Runs, table: ValueTable) -> None:
    for index in range(len(table.values)):
        runs.value_sums[index] += table.values[index]
    runs.ended_count[0] += 1


@cache
def build_loop(
    start_episode: Callable[..., tuple[Hashable, int]],
    sample_step: Callable[..., Sample],
    rule: PredictionRule,
) -> Loop:
    def run_loop(
        sampler: object,
        table: ValueTable,
        memory: object,
        runs: Runs,
        tracker: ErrorTracker,
        visit_counts: Ints,
        first_params: Hyperparameters,
        random: RandomBlock,
        begin: int,
        end: int,
        progress: LoopProgress,
        position: Position,
    ) -> LoopResult:
        sums, totals, log, gamma, max_steps, last_episode = progress
        state, index, episode_index = position
        time, params = begin, first_params
        while True:
            if sums[LENGTH] == 0:
                if episode_index == 0:
                    start_run(runs, table)
                state, index = start_episode(sampler, random.start[time])
            if runs.alpha_ratio != 1 and (sums[LENGTH] == 0 or time == begin):
                alpha = first_params.alpha * runs.alpha_ratio ** float(episode_index)
                params = Hyperparameters(alpha, *first_params[1:])
            time, index = time & UNSIGNED, index & UNSIGNED

            action, (next_state, next_index, reward, ending, outcome_index) = sample_step(
                sampler, state, random.action[time], random.outcome[time], random.noise[time]
            )
            sums = add_step(sums, reward, gamma)
            is_last = ending != 0 or sums[LENGTH] == max_steps
            rule(table, Transition(index, reward, next_index, is_last), params, memory)

            visit_counts[index] += 1
            record_visit(tracker, index)
            if is_last:
                totals, sums = add_episode(totals, sums, ending, log), NEW_EPISODE
                record_error(tracker, table.values, episode_index)
                episode_index += 1
                if episode_index == runs.episode_count:
                    end_run(runs, table)
                    episode_index = 0
            time += 1
            if time == end or (is_last and totals[EPISODE_COUNT] == last_episode):
                break
            state, index = next_state, next_index
        latest_step = state, action, outcome_index
        return time, sums, totals, (next_state, next_index, episode_index), latest_step

    return run_loop
