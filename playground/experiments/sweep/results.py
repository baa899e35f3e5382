"""A sweep's results: each combination's mean over its seeds, with a 95% confidence interval."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from playground.agents.learning.measures import MEASURE_LABELS
from playground.displayable import Plottable
from playground.errors import InputError
from playground.experiments.evaluation.optimality import merge_ties
from playground.experiments.evaluation.simulation import RunningMean
from playground.experiments.sweep.plan import Combination, Plan, Variant
from playground.experiments.sweep.trial import TEST_EPISODE_COUNT, Trial
from playground.mdp.solver.optimal import solve_model
from playground.render.curves import Band
from playground.text import align_columns, format_count, format_number, format_percent

METRICS = ("value", "total_reward", "wins", "while_learning")
UNUSED = "-"  # displayed for a setting that the row's learner does not use
type Record = dict[str, object]


class Estimate(NamedTuple):
    mean: float
    ci95: float  # half the interval's width; NaN for one seed, or for a mean that is not finite

    @classmethod
    def from_samples(cls, samples: Iterable[float]) -> Estimate:
        samples = list(samples)
        if len(samples) < 2 or not math.isfinite(sum(samples)):
            return cls(sum(samples) if samples else math.nan, math.nan)
        mean = RunningMean()
        for sample in samples:
            mean.add_sample(sample)
        return cls(mean.mean, mean.ci95)

    def __str__(self) -> str:
        decimals = 3 if abs(self.mean) < 10 else 1
        if math.isnan(self.ci95):
            return "-" if math.isnan(self.mean) else format_number(self.mean, decimals)
        # A tiny mean is printed in scientific notation, and its interval must not round to 0.
        is_negligible = self.ci95 < 0.005 * abs(self.mean)
        ci95 = round(self.ci95, decimals) if is_negligible else self.ci95
        return f"{format_number(self.mean, decimals)} ± {format_number(ci95, decimals)}"


@dataclass(frozen=True, eq=False)
class Row:
    """One combination. If any of its runs raised an error, it has no estimates and ranks last."""

    settings: dict[str, str]  # the learner, and the keys that vary and apply to it
    variant: Variant
    trials: dict[int, Trial]  # by seed
    error: str | None
    failed_seeds: list[int]  # whose greedy policy may loop for ever, with value -inf or undefined
    value: Estimate  # over the other seeds, if there are any
    total_reward: Estimate
    wins: Estimate
    while_learning: Estimate
    measures: dict[str, Estimate]  # a prediction's error, or a bandit learner's regret
    is_measured: bool = False  # `curve` is that of a measure, which all rows of the sweep have

    @classmethod
    def from_results(cls, point: Combination, results: Mapping[int, Trial | InputError]) -> Row:
        trials = {seed: result for seed, result in results.items() if isinstance(result, Trial)}
        errors = (f"seed {seed}: {results[seed]}" for seed in results if seed not in trials)
        error = next(errors, None)
        valid_trials = {} if error else trials
        exact_values = {seed: trial.value for seed, trial in valid_trials.items() if trial.exact}
        failed_seeds = [seed for seed in exact_values if not exact_values[seed] > -math.inf]
        values = [trial.value for seed, trial in valid_trials.items() if seed not in failed_seeds]
        samples = [list(map(attrgetter(name), valid_trials.values())) for name in METRICS]
        value, total, wins, learning = map(
            Estimate.from_samples, [values or samples[0], *samples[1:]]
        )
        means = value, total, wins, learning
        labels = point.labels | point.variant.labels
        results_by_seed = [trial.measures for trial in valid_trials.values()]
        measures = {
            name: Estimate.from_samples(result[name] for result in results_by_seed)
            for name in _list_common_keys(results_by_seed)
        }
        return cls(labels, point.variant, trials, error, failed_seeds, *means, measures)

    def get_estimate(self, name: str) -> Estimate:
        """`name` is one of METRICS, or a measure."""
        unknown = Estimate(math.nan, math.nan)
        return getattr(self, name) if name in METRICS else self.measures.get(name, unknown)

    @property
    def exact(self) -> bool:
        """Whether no run's greedy policy had to be simulated."""
        return all(trial.exact for trial in self.trials.values())

    @property
    def opponent(self) -> str | None:
        return self.variant.level.opponent_name

    @property
    def label(self) -> str:
        return self.format_label(self.settings)

    def format_label(self, keys: Container[str]) -> str:
        labels = [(key, value) for key, value in self.settings.items() if key in keys]
        return ", ".join(value if key == "learner" else f"{key} {value}" for key, value in labels)

    @cached_property
    def curve(self) -> Band:
        """The total reward of an episode during training, over the seeds that have ended one."""
        curves = [(trial.x, trial.curve) for trial in self.trials.values()]
        if self.is_measured:
            measured = (trial.measure_curve for trial in self.trials.values())
            curves = [(curve.x, curve.y) for curve in measured if curve is not None]
        x = min((x for x, _ in curves), key=len)
        points = zip(*(y for _, y in curves), strict=False)
        estimates = [Estimate.from_samples(filterfalse(math.isnan, point)) for point in points]
        return Band(np.array(x), *np.array(estimates).T)


class Sweep(Plottable):
    """`rows` are ranked, best first. Variants of the level are ranked separately."""

    def __init__(self, plan: Plan, rows: list[Row], resumed: int) -> None:
        self.level, self.seeds = plan.combinations[0].variant.level, plan.seeds
        self.resumed = resumed  # the number of runs that were loaded from the journal
        self.unit = "episodes" if plan.combinations[0].settings.episodes else "steps"
        valid_rows = [row for row in rows if not row.error]
        self.measure_names = _list_common_keys([row.measures for row in valid_rows])
        self.exact = all(row.exact for row in valid_rows) and not self.measure_names
        self.ranking_metric = "value" if self.exact else "total_reward"
        self.curve_title = "Total reward of an episode while learning"
        if self.measure_names:
            curve = next(iter(valid_rows[0].trials.values())).measure_curve
            assert curve is not None
            self.curve_title, self.unit = curve.title, curve.unit
            self.ranking_metric = self.measure_names[0]
            rows = [replace(row, is_measured=True) for row in rows]
        self._keys = plan.keys
        self._has_exact_rows = any(row.exact for row in valid_rows)
        groups = [list(group) for _, group in groupby(rows, lambda row: row.variant)]
        # If only the level varies, its variants are ranked against each other.
        groups = groups if len(groups[0]) > 1 else [rows]
        self.groups = [self._rank_rows(group) for group in groups]
        self.rows = [row for group in self.groups for row in group]

    @property
    def has_errors(self) -> bool:
        return any(row.error for row in self.rows)

    @cached_property
    def optimal_values(self) -> dict[Variant, float | None]:
        models = {row.variant: row.variant.level.world.model for row in self.rows}
        return {
            variant: None if model is None else solve_model(model, variant.level.gamma).start_value
            for variant, model in models.items()
        }

    @property
    def notes(self) -> list[str]:
        notes = [f"{row.label}, {row.error}" for row in self.rows if row.error]
        trials = (trial for row in self.rows for trial in row.trials.values())
        frequent_notes = Counter(note for trial in trials for note in trial.notes).most_common(5)
        notes += [f"In {format_count(count, 'run')}: {note}" for note, count in frequent_notes]
        if any(row.failed_seeds for row in self.rows) and self.exact:
            notes.append(
                "A seed fails if its greedy policy may loop for ever, with value -inf or undefined."
                " The value shown is the mean of the other seeds, and rows with fewer failed seeds"
                " rank higher."
            )
        if self.exact and any(row.value.mean == math.inf for row in self.rows):
            notes.append(
                "A value of inf means that a greedy policy collects reward for ever."
                " total_reward, in --out and --json, stops at the step limit."
            )
        if any(len({row.exact for row in group if not row.error}) > 1 for group in self.groups):
            notes.append(
                "The ranks compare estimates with exact values. The rows marked (estimate) are"
                f" means over {TEST_EPISODE_COUNT} simulated episodes for each seed."
            )
        return notes

    def summary(self) -> list[Record]:
        """Return one record for each combination."""
        return [
            {"rank": rank, **self._get_labels(row), "runs": len(row.trials)}
            | {
                key: part
                for name in (*METRICS, *self.measure_names)
                for key, part in zip((name, f"{name}_ci95"), row.get_estimate(name), strict=True)
            }
            | {"optimal_value": self.optimal_values[row.variant], "error": row.error}
            | {"failed_seeds": len(row.failed_seeds), "exact": None if row.error else row.exact}
            for group in self.groups
            for rank, row in enumerate(group, 1)
        ]

    def runs(self) -> list[Record]:
        """Return one record for each run that finished."""
        names = (*METRICS, "exact", "settings", "seconds")
        return [
            {**self._get_labels(row), "seed": seed}
            | {"steps_taken": trial.steps, "episodes_ended": trial.episodes}
            | {name: getattr(trial, name) for name in names}
            | {name: trial.measures.get(name) for name in self.measure_names}
            for row in self.rows
            for seed, trial in row.trials.items()
        ]

    def curves(self) -> list[Record]:
        """Return one record for each point of each combination's curve."""
        name = self.measure_names[-1] if self.measure_names else "total_reward"
        return [
            {**self._get_labels(row), f"after_{self.unit}": x, name: mean, "ci95": ci95}
            for row in self.rows
            if not row.error
            for x, mean, ci95 in zip(*(part.tolist() for part in row.curve), strict=True)
        ]

    def as_json(self) -> Record:
        return {
            "level": self.level.id,
            "seeds": self.seeds,
            "exact": self.exact,
            "ranked_by": self.ranking_metric,
            "resumed": self.resumed,
            "summary": self.summary(),
            "runs": self.runs(),
            "curves": self.curves(),
            "notes": self.notes,
        }

    def format_title(self, group: list[Row]) -> str:
        """Return the level's name, the keys that distinguish `group`, and the opponent."""
        labels = group[0].variant.labels if len(self.groups) > 1 else {}
        if group[0].opponent is not None and "opponent" not in self._keys:
            labels = labels | {"opponent": group[0].opponent}
        return ", ".join([self.level.name, *(f"{key} {value}" for key, value in labels.items())])

    def list_column_keys(self, group: list[Row]) -> list[str]:
        """Return the swept keys that are not in the group's title."""
        title_keys = group[0].variant.labels if len(self.groups) > 1 else {}
        return [key for key in self._keys if key not in title_keys]

    def build_table(self, group: list[Row]) -> list[list[str]]:
        """Return a header, and a line for each row of `group`."""
        keys = self.list_column_keys(group)
        optima = [self.optimal_values[row.variant] for row in group]
        columns = {self.ranking_metric.replace("_", " "): list(map(self._format_metric, group))}
        if self.exact:
            optimum_cells = ["-" if value is None else format_number(value, 3) for value in optima]
            columns[self.level.optimum_label] = optimum_cells
        if any(row.wins.mean > 0 for row in group):
            columns["wins"] = ["-" if row.error else format_percent(row.wins.mean) for row in group]
        columns["while learning"] = [str(row.while_learning) for row in group]
        if self.measure_names:
            columns = {
                MEASURE_LABELS[name]: [
                    "failed" if row.error else str(row.measures[name]) for row in group
                ]
                for name in self.measure_names
            }
        lines = [
            [str(rank), *(row.settings.get(key, UNUSED) for key in keys), *cells]
            for rank, (row, *cells) in enumerate(zip(group, *columns.values(), strict=True), 1)
        ]
        return [["#", *keys, *columns], *lines]

    def __repr__(self) -> str:
        tables = (
            [self.format_title(group), *align_columns(self.build_table(group))]
            for group in self.groups
        )
        return "\n\n".join([*map("\n".join, tables), *self.notes])

    def describe_metric(self, row: Row) -> str:
        """Return what qualifies the row's ranked mean, with a leading space, or an empty string."""
        if self.exact and row.failed_seeds:
            return f" ({len(row.failed_seeds)} of {format_count(len(self.seeds), 'seed')} failed)"
        return " (estimate)" if self._has_exact_rows and not row.exact else ""

    def _format_metric(self, row: Row) -> str:
        estimate = row.get_estimate(self.ranking_metric)
        return "failed" if row.error else f"{estimate}{self.describe_metric(row)}"

    def _get_labels(self, row: Row) -> dict[str, str | None]:
        """Return the same keys for every row, with None for a setting that it does not use."""
        labels = {key: row.settings.get(key) for key in self._keys}
        if row.opponent is not None:
            labels.setdefault("opponent", row.opponent)
        return labels

    def _rank_rows(self, rows: list[Row]) -> list[Row]:
        """Ties between policies are broken by the total reward during training."""

        def get_scores(row: Row) -> list[float]:
            names = self.ranking_metric, "total_reward", "while_learning"
            means = [row.get_estimate(name).mean for name in names]
            means[0] *= -1 if self.measure_names else 1  # a lower error or regret is better
            failure_count = len(row.failed_seeds) if self.exact else 0
            scores = [not row.error, -failure_count, *means]
            return [-math.inf if math.isnan(score) else score for score in scores]

        return _sort_with_ties({row: get_scores(row) for row in rows})


def _list_common_keys(mappings: Sequence[Mapping[str, object]]) -> list[str]:
    return [key for key in next(iter(mappings), ()) if all(key in other for other in mappings)]


def _sort_with_ties(scores: Mapping[Row, Sequence[float]]) -> list[Row]:
    """Sort by the first score, descending. Break ties by the remaining scores, recursively."""
    if len(scores) < 2 or not next(iter(scores.values())):
        return list(scores)
    rows = sorted(scores, key=lambda row: scores[row][0], reverse=True)
    merged_scores = dict(zip(rows, merge_ties([scores[row][0] for row in rows]), strict=True))
    ties = [{row: scores[row][1:] for row in tie} for _, tie in groupby(rows, merged_scores.get)]
    return [row for tie in ties for row in _sort_with_ties(tie)]
