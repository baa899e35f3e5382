"""One run of a sweep, as a worker executes it: train, then evaluate the greedy policy."""

import time
from functools import lru_cache, partial
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from playground.agents.learning.hyperparameters import TABULAR_SETTINGS
from playground.agents.learning.params import format_params
from playground.agents.learning.run import Curve, Run
from playground.agents.learning.settings import Settings, serialize_settings
from playground.agents.policies.opponents import apply_training_opponent
from playground.agents.policies.options import OpponentSpec, PolicyOptions
from playground.errors import InputError
from playground.experiments.evaluation.bandit_report import build_bandit_report
from playground.experiments.evaluation.simulation import Simulation
from playground.experiments.sweep.isolation import ProcessKey, call_in_subprocess
from playground.experiments.sweep.serialization import Packed
from playground.experiments.sweep.sources import track_user_files
from playground.games.level import Level
from playground.mdp.evaluation.exact import evaluate_within_limit
from playground.usercode.loading import seed_global_rngs

CURVE_POINT_COUNT = 50
TEST_EPISODE_COUNT = 200  # if the greedy policy has to be simulated
TEST_SEED = 2**40  # common random numbers for all runs, distinct from those of training

# The arguments of `apply_training_opponent`.
type PackedLevel = Packed[tuple[Level, OpponentSpec | None, PolicyOptions]]


class MeasuredCurve(Struct, frozen=True):
    title: str
    unit: str
    x: list[int]
    y: list[float]


class Trial(Struct, kw_only=True, frozen=True):
    """`value`, `total_reward` and `wins` are the greedy policy's. NaN means unknown."""

    format: Literal[1] = 1
    settings: str  # including the defaults that were chosen for the level
    steps: int
    episodes: int
    seconds: float
    exact: bool
    value: float
    total_reward: float
    wins: float
    while_learning: float  # the mean total reward of the training episodes, with exploration
    x: list[int]  # in steps, or in episodes if the run's length was given in those
    curve: list[float]  # the mean total reward of the episodes since the previous point
    notes: list[str]
    measures: dict[str, float] = {}  # see `Measures`
    measure_curve: MeasuredCurve | None = None
    files: dict[str, str] = {}  # the digest of each of the user's files that it read
    packages: frozenset[str] = frozenset()  # NAME-VERSION of those installed when it was saved


def run_trial(
    level: PackedLevel,
    settings: Packed[Settings],
    seed: int,
    should_compile: bool,
    process_key: ProcessKey | None,
) -> Trial | InputError:
    """Run in a subprocess, unless `process_key` is None: then no user's code is involved."""
    try:
        if process_key is None:
            return _train_learner(_unpack_level(level), settings.unpack(), seed, should_compile)
        call = partial(_run_user_code, level, settings, seed, should_compile)
        return call_in_subprocess(process_key, call)
    except InputError as error:  # such as a rule that diverges with these settings
        return error


def _run_user_code(
    packed_level: PackedLevel, settings: Packed[Settings], seed: int, should_compile: bool
) -> Trial:
    with track_user_files() as digests:
        level = _unpack_level(packed_level)
        if level.world.model is None:  # its opponent may keep state from earlier runs
            level = _unpack_level.__wrapped__(packed_level)
        seed_global_rngs(seed % 2**32)  # for an environment, or a module that samples on import
        trial = _train_learner(level, settings.unpack(), seed, should_compile)
    return replace(trial, files=digests)


def _train_learner(level: Level, settings: Settings, seed: int, should_compile: bool) -> Trial:
    start_time = time.perf_counter()
    run = Run(level, replace(settings, seed=seed))
    if should_compile and run.learner.is_built_in:
        run.compile_loop()  # the cost is amortised over later runs, which `Run` cannot foresee
    run.run_to_completion()
    is_exact, value, total_reward, win_probability = _evaluate_greedy_policy(run)
    x, curve = _downsample_curve(run.curve, by_episodes=bool(run.settings.episodes))
    values = serialize_settings(run.settings)
    names = [setting.name for setting in TABULAR_SETTINGS if setting.name in values]
    measures, measure_curve = run.measures, None
    for item in measures.curves[-1:] if measures and measures.values else ():
        ends, means = item.downsample(CURVE_POINT_COUNT)
        measure_curve = MeasuredCurve(item.title, item.unit, ends.tolist(), means.tolist())
    return Trial(
        settings=format_params({name: values[name] for name in names} | dict(run.settings.params)),
        steps=run.steps,
        episodes=run.episodes,
        exact=is_exact,
        value=value,
        total_reward=total_reward,
        wins=win_probability,
        while_learning=run.totals.total_reward / run.episodes if run.episodes else np.nan,
        x=x,
        curve=curve,
        notes=run.notes,
        measures=measures.values if measures else {},
        measure_curve=measure_curve,
        seconds=time.perf_counter() - start_time,
    )


@lru_cache(2)
def _unpack_level(packed_level: PackedLevel) -> Level:
    """Runs of one level are consecutive, so a worker builds its model once."""
    level, opponent, options = packed_level.unpack()
    return apply_training_opponent(level, opponent, **options)


def _evaluate_greedy_policy(run: Run) -> tuple[bool, float, float, float]:
    """Return whether the evaluation is exact, the value, the total reward and the win rate."""
    if report := build_bandit_report(run):
        return False, np.nan, report.total_reward, 0.0
    level, policy, value = run.level, run.policy, run.compute_greedy_value()
    if value is not None and (table := policy.build_table()) is not None:
        evaluation = evaluate_within_limit(level.model, table, level.max_steps)
        return True, value, float(evaluation.total_reward), float(evaluation.outcomes["win"])
    simulation = Simulation(level, policy, TEST_SEED, lambda statistics: None)
    statistics = simulation.run_episodes(TEST_EPISODE_COUNT)
    value, _ = statistics.estimate_value() or (np.nan, np.nan)
    win_rate = statistics.result_counts["win"] / TEST_EPISODE_COUNT
    return False, float(value), float(statistics.total_rewards.mean), win_rate


def _downsample_curve(curve: Curve, by_episodes: bool) -> tuple[list[int], list[float]]:
    """Average over bins of stages. A bin in which no episode ended repeats the previous mean."""
    edges = np.arange(1, CURVE_POINT_COUNT + 1) * len(curve.steps) / CURVE_POINT_COUNT
    ends = np.unique(np.ceil(edges)).astype(int) - 1
    stage_sums = np.nan_to_num(curve.total_reward) * np.diff(curve.episodes, prepend=0)
    sums = np.add.reduceat(stage_sums, np.r_[0, ends[:-1] + 1])
    counts = np.diff(curve.episodes[ends], prepend=0)
    last_nonempty = np.maximum.accumulate(np.where(counts, np.arange(len(ends)), 0))
    means = (sums / np.where(counts, counts, np.nan))[last_nonempty]
    return (curve.episodes if by_episodes else curve.steps)[ends].tolist(), means.tolist()
