"""The card of each class of result. None starts a long enumeration."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from playground.display.card import MAX_ROW_COUNT, Card, Picture, PictureSource, Table
from playground.display.lookup import find_entry
from playground.displayable import Plottable
from playground.errors import InputError
from playground.games.level import Level
from playground.mdp.episode import Episode
from playground.mdp.solution import Solution
from playground.text import format_count, format_number, format_truncated_list
lazy from playground.agents.learning.run import Run
lazy from playground.agents.learning.settings import serialize_settings
lazy from playground.display.figures import encode_png
lazy from playground.display.plots.learning import list_curve_points
lazy from playground.experiments.comparison.result import Comparison
lazy from playground.experiments.debugging.diagnosis import Diagnosis
lazy from playground.experiments.evaluation.report import (
    Report,
    describe_method,
    list_report_notes,
    list_result_fields,
)
lazy from playground.experiments.prediction import Prediction
lazy from playground.experiments.sweep.results import Sweep
lazy from playground.experiments.tournament.results import Tournament
lazy from playground.formats.pictures import encode_episode
lazy from playground.games.analysis.level_check import LevelCheck, PackCheck
lazy from playground.mdp.coaching import Review
lazy from playground.packs.marking.marks import SCORE_NOTE, Marks, get_short_name
lazy from playground.packs.pack import Pack

MAX_LISTED_COUNT = 10  # of actions, states or errors


def build_card(result: object) -> Card:
    return find_entry(_BUILDERS, result)(result)


def create_plot_source(result: Plottable, title: str, kind: str | None = None) -> PictureSource:
    def draw_picture() -> Picture:
        figure = result.plot(kind=kind)
        data, metadata = encode_png(figure)
        return Picture(data, "png", title, metadata["width"])

    return draw_picture


def create_gif_source(level: Level, episode: Episode) -> PictureSource:
    return lambda: Picture(encode_episode(level, episode), "gif", f"An episode of {level.name}")


def _build_plot_card(result: Plottable, title: str, *blocks: str | Table) -> Card:
    return Card(title, blocks, [create_plot_source(result, title)])


def _build_fields(fields: dict[str, str | None]) -> Table:
    return Table([(name, text) for name, text in fields.items() if text], has_header=False)


def _build_result_table(fields: Iterable[tuple[str, str]]) -> Table:
    return Table(list(fields), has_header=False)


def _build_level_card(level: Level) -> Card:
    world, states = level.world, "not yet enumerated"
    if world.is_model_ready:
        states = "no exact model" if world.model is None else f"{world.model.state_count:,}"
    actions = (f"{index}: {name}" for index, name in enumerate(level.actions))
    fields = {
        "States": states,
        "Actions": format_truncated_list(actions, MAX_LISTED_COUNT),
        "Settings": ", ".join([f"γ {level.gamma:.15g}", *level.look.list_title_settings()]),
        "Step limit": f"{level.max_steps:,}",
        "Opponent": level.opponent_name,
    }
    title = f"{level.name} ({level.id})"
    return _build_plot_card(level, title, level.about, _build_fields(fields), *level.notes)


def _build_pack_card(pack: Pack) -> Card:
    rows = [("#", "level", "name", "about")]
    for level in islice(pack, MAX_ROW_COUNT):  # an entry reads its level's file
        rows.append((str(level.index + 1), level.id, level.entry.name, level.entry.about))
    title = f"{pack.name} ({pack.id}): {format_count(len(pack), 'level')}"
    omitted = f"... and {len(pack) - MAX_ROW_COUNT:,} more." * (len(pack) > MAX_ROW_COUNT)
    return Card(title, [pack.about, Table(rows), omitted])


def describe_episode(episode: Episode) -> dict[str, str | None]:
    return {
        "Result": episode.result or "unfinished",
        "Steps": f"{episode.step_count:,}",
        "Total reward": format_number(episode.total_reward, 4),
        "Return": f"{format_number(episode.discounted_return, 4)} (γ {episode.gamma:.15g})",
    }


def _build_episode_card(episode: Episode) -> Card:
    title = f"Episode {episode.number + 1:,}, seed {episode.seed}"
    blocks = [_build_fields(describe_episode(episode))]
    if not isinstance(level := episode.get_bound_level(), Level):
        return Card(title, blocks)
    return Card(f"{level.name}: {title.lower()}", blocks, [create_gif_source(level, episode)])


def _build_solution_card(solution: Solution) -> Card:
    level, schedule = solution.get_bound_level(), getattr(solution, "schedule", None)
    limit = "no step limit" if schedule is None else f"{format_count(len(schedule), 'step')} left"
    value = format_number(solution.start_value, 6)
    fields: dict[str, str | None] = {
        "Start value": f"{value} (γ {solution.gamma:.15g}, {limit})",
        "States": f"{len(solution.values):,}",
        "Error bound": f"{solution.error_bound:.1e}",
    }
    if not isinstance(level, Level):
        return _build_plot_card(solution, "Solution", _build_fields(fields))
    table = _build_fields(fields | {"Opponent": level.opponent_name})
    return _build_plot_card(solution, f"Solution of {level.name}", table, level.bound_note)


def _build_report_card(report: Report) -> Card:
    table, notes = _build_result_table(list_result_fields(report)), list_report_notes(report)
    title = f"{report.policy} on {report.level.name}"
    source = create_plot_source(report, title, None if report.analysis is None else "values")
    return Card(title, [describe_method(report), table, *notes], [source])


def _build_run_card(run: Run) -> Card:
    """`train` has printed the notes."""
    fields: dict[str, str | None] = {}
    if (measures := run.measures) is not None:
        fields |= measures.format_values()
    elif run.episodes:
        _, means, counts = list_curve_points(run, "total_reward")
        tail = slice(-max(len(counts) // 10, 1), None)
        mean = format_number(float(np.average(means[tail], weights=counts[tail])), 3)
        episodes = format_count(int(counts[tail].sum()), "training episode")
        fields["Total reward"] = f"{mean} on average in the last {episodes}"
    settings = serialize_settings(run.settings)
    fields["Settings"] = ", ".join(f"{k} {v}" for k, v in settings.items() if v not in (None, {}))
    title = "Stopped early. " * run.interrupted + run.summary
    return _build_plot_card(run, title, _build_fields(fields))


def _build_prediction_card(prediction: Prediction) -> Card:
    table = _build_result_table(prediction.iterate_result_fields())
    return _build_plot_card(prediction, prediction.summary, table, *prediction.notes)


def _build_sweep_card(sweep: Sweep) -> Card:
    blocks: list[str | Table] = []
    for group in sweep.groups:
        blocks += [sweep.format_title(group), Table(sweep.build_table(group))]
    title = f"Sweep of {format_count(len(sweep.rows), 'combination')}"
    title += f" on {format_count(len(sweep.seeds), 'seed')}"
    return _build_plot_card(sweep, title, *blocks, *sweep.notes)


def _build_comparison_card(comparison: Comparison) -> Card:
    table = Table(comparison.list_table_rows())
    return _build_plot_card(comparison, comparison.summary, table, *comparison.list_conclusions())


def _build_diagnosis_card(diagnosis: Diagnosis) -> Card:
    level = diagnosis.analysis.level
    rows = [("state", "", "chosen", "optimal", "regret per visit", "visits")]
    for state, regret, visits, chosen, best in diagnosis.states[:MAX_LISTED_COUNT]:
        names = level.look.describe(state), level.actions[chosen], level.actions[best]
        rows.append((str(state), *names, format_number(regret, 4), format_number(visits)))
    return _build_plot_card(diagnosis, diagnosis.summary, diagnosis.conclusion, Table(rows))


def _build_review_card(review: Review) -> Card:
    terms = {"Start value": review.start_value, "Regret": review.cost, "Randomness": review.luck}
    terms |= {"Value at truncation": review.truncated_value} if review.truncated_value else {}
    fields: dict[str, str | None] = {name: format_number(x, 4) for name, x in terms.items()}
    table = _build_fields(fields | {"Stars": f"{review.stars} of 3"})
    return _build_plot_card(review, review.sentence("The policy"), table)


def _describe_check(check: LevelCheck) -> dict[str, str | None]:
    return {
        "Can be won": {True: "yes", False: "no", None: "it has no goal state"}[check.winnable],
        "Shortest win": format_count(check.shortest or 0, "step") if check.winnable else "",
        "States": f"{check.states:,}",
    }


def _build_check_card(check: LevelCheck) -> Card:
    fields = _describe_check(check) | {"Opponent": check.level.opponent_name}
    if check.winnable:
        fields["Maximum win probability"] = check.format_win_probability()
    title = f"Check of {check.level.name}"
    return _build_plot_card(check, title, _build_fields(fields), *check.format_remarks())


def _build_pack_check_card(checks: PackCheck) -> Card:
    rows, errors = [["level", "can be won", "shortest win", "states"]], []
    for level_id, check in checks.items():
        if isinstance(check, InputError):
            errors.append(check.summary)
        else:
            rows.append([level_id, *map(str, _describe_check(check).values())])
    return Card(f"Check of {format_count(len(checks), 'level')}", [Table(rows), *errors])


def _build_marks_card(marks: Marks) -> Card:
    header = ["policy", *map(get_short_name, marks.levels), "mean"]
    errors = [[error] for error in marks.summarize_errors()]
    # The mean goes first, since the levels may not fit in the window.
    rows = [[row[0], row[-1], *row[1:-1]] for row in (header, *marks.list_table_rows()[1:])]
    tables = Table(rows), Table([["errors"], *errors])
    title = f"{'Stopped early. ' * marks.interrupted}Marks of "
    title += f"{format_count(len(marks.rows), 'submission')}, seed {marks.seed}"
    source = create_plot_source(marks, title, "histogram")
    return Card(title, [*tables, SCORE_NOTE], [source] * (len(marks.rows) > MAX_LISTED_COUNT))


def _build_tournament_card(tournament: Tournament) -> Card:
    title, errors = f"A tournament on {tournament.level.name}", tournament.errors.values()
    header, *rows = tournament.list_table_rows()
    blocks: list[str | Table] = [Table([[text.lower() for text in header], *rows])]
    blocks += [" ".join(tournament.describe_method())] if tournament.matches else []
    blocks += [*tournament.list_notes(), *(f"Withdrawn: {error.summary}" for error in errors)]
    return Card(title, blocks, [create_plot_source(tournament, title, "standings")])


_BUILDERS: dict[str, Callable[[Any], Card]] = {
    "Comparison": _build_comparison_card,
    "Diagnosis": _build_diagnosis_card,
    "Episode": _build_episode_card,
    "Level": _build_level_card,
    "LevelCheck": _build_check_card,
    "Marks": _build_marks_card,
    "Pack": _build_pack_card,
    "PackCheck": _build_pack_check_card,
    "Prediction": _build_prediction_card,
    "Report": _build_report_card,
    "Review": _build_review_card,
    "Run": _build_run_card,
    "Solution": _build_solution_card,
    "Sweep": _build_sweep_card,
    "Tournament": _build_tournament_card,
}
