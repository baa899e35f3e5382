import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

from playground.agents.learning.settings import EPISODES
from playground.agents.policies.loader import find_user_code
from playground.agents.policies.options import PolicyOptions
from playground.agents.policies.unused_options import reject_unused_options
from playground.cli import options, output
from playground.cli.options import load_and_print_notes
from playground.cli.policy_options import EXIT_INTERRUPTED, EXIT_PARTIAL_FAILURE, policy_options
from playground.errors import InputError
from playground.experiments.debugging.analysis import get_modal_mask
from playground.experiments.evaluation.batch import BatchEvaluation, PolicyResult, PreparedLevel
from playground.experiments.evaluation.ranking import rank_results
from playground.experiments.evaluation.report import Report, format_estimate
from playground.experiments.evaluation.submissions import expand_policy_arguments
from playground.experiments.evaluation.worker import DEFAULT_TIMEOUT, EvaluationSettings
from playground.formats.files import check_writable
from playground.games.level import Level
from playground.mdp.episode import generate_seed
from playground.mdp.reachability import find_decision_states
from playground.mdp.speedups import compute_action_values
from playground.packs.pack import Pack, resolve_pack
from playground.render.overlay import Overlay
from playground.text import format_count, format_number, format_percent, print_note
lazy from playground.cli.marking import run_marking
lazy from playground.cli.tournament import print_tournament
lazy from playground.packs.marking.marks import require_csv_suffix
lazy from playground.packs.marking.runner import Marking


@click.command("evaluate")
@click.argument("level", shell_complete=options.complete_level)
@options.change_options
@options.seed_option
@click.option(
    "--policy",
    "policies",
    multiple=True,
    required=True,
    metavar="P",
    help="optimal, random, mcts[:N], FILE.py[:NAME], MODULE:NAME, a table's file, or a directory."
    " Several are ranked.",
)
@click.argument("extra_policies", nargs=-1, metavar="")  # the rest of an expanded --policy *.py
@policy_options
@click.option(
    "--episodes",
    metavar="N",
    help="Episodes to simulate. [default: 10,000, down to 1,000 for slow code or a pack]",
)
@click.option(
    "--timeout",
    type=click.IntRange(min=1, max=10**9),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="The time limit for code to return one action.",
)
@click.option(
    "--tournament",
    is_flag=True,
    help="On a board, the policies play each other on both sides: --episodes games a side, or 100.",
)
@options.start_state_option
@options.out_option("With a pack: write the scores to this .csv file.")
@options.force_option
@options.json_option
@options.ascii_option
def command(
    level: str,
    changes: dict[str, object],
    seed: int | None,
    policies: tuple[str, ...],
    extra_policies: tuple[str, ...],
    opponent: str | None,
    policy_keywords: PolicyOptions,
    episodes: str | None,
    timeout: int,
    tournament: bool,
    start_state: int | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    ascii_only: bool,
) -> int:
    """Evaluate a policy, and compare it with the optimum.

    With a pack in place of LEVEL, mark every policy on each of its levels.

    Tables are evaluated exactly; code is simulated, unless you give --exact. The value is the
    expected return R1 + gamma R2 + ..., with the first reward undiscounted and no step limit.

    \b
    Examples:
      playground evaluate lake --policy random
      playground evaluate lake --policy docs/examples/lake_policy.py --policy optimal
      playground evaluate lake/ --policy random --policy optimal
      playground evaluate tictactoe --tournament --policy random --policy mcts:20 --policy optimal
    """
    arguments = [*policies, *extra_policies]
    specs = expand_policy_arguments(arguments, partial(output.print_text, err=True))
    reject_unused_options(policy_keywords, [*specs, opponent])
    is_ranking = len(arguments) > 1 or specs != arguments
    episode_count = None if episodes is None else EPISODES.parse_value(episodes)
    seed = generate_seed() if seed is None else seed
    settings = EvaluationSettings(
        seed, episode_count, opponent, policy_keywords, timeout, start_state=start_state
    )
    if isinstance(pack := resolve_pack(level), Pack):
        if start_state is not None or tournament:
            flag = "--tournament" if tournament else "--start-state"
            raise InputError(f"{flag} is for one level, and not for a pack. Leave it out.")
        if out is not None:
            require_csv_suffix(out)
            check_writable(out, force)
        marking = Marking(pack, specs, settings, changes)
        return run_marking(marking, partial(_print_output, Counter(), True), out, force, as_json)
    if out is not None or force:
        raise InputError(f"--out and --force are for a pack, and {level} is a level. Use --json.")
    loaded_level = load_and_print_notes(level, changes)
    if tournament:
        on_output = partial(_print_output, Counter(), True)
        return print_tournament(loaded_level, specs, settings, on_output, as_json)
    return _evaluate_level(loaded_level, specs, settings, is_ranking, as_json)


def _evaluate_level(
    level: Level, specs: list[str], settings: EvaluationSettings, is_ranking: bool, as_json: bool
) -> int:
    on_output, is_interrupted = partial(_print_output, Counter(), is_ranking), False
    with output.show_progress_bar("Evaluating") as progress:
        batch = BatchEvaluation(
            [PreparedLevel(level, settings, progress)], specs, progress, on_output
        )
        try:
            batch.run_workers()
            results = [result for (result,) in batch.results]
        except KeyboardInterrupt:
            results, is_interrupted = batch.list_interrupted_results(), True
    if is_ranking:
        _print_ranking(results, as_json)
    elif (report := results[0].report) is None:
        assert results[0].error is not None
        raise results[0].error
    elif as_json:
        output.print_json(
            report.as_json() | {"diagnosis": report.diagnosis and report.diagnosis.as_json()}
        )
    else:
        _print_report(report)
    if is_interrupted:
        return EXIT_INTERRUPTED
    return EXIT_PARTIAL_FAILURE if any(result.error for result in results) else 0


def _print_output(counts: Counter[str], is_ranking: bool, name: str, text: str) -> None:
    """Limit each policy's line count: a print at every step would hide the result."""
    lines, remaining_count = text.splitlines(), (5 if is_ranking else 500) - counts[name]
    counts[name] += len(lines)
    if remaining_count >= 0:
        if len(lines) > remaining_count:
            lines[remaining_count:] = ["(further output is omitted)"]
        text = "\n".join(f"{name}: {line}" if is_ranking else line for line in lines)
        print_note(text)  # `print_text` would overwrite the progress bar


def _print_report(report: Report) -> None:
    level = report.level
    output.print_text(f"{report.policy} on {level.name}\n")
    if report.values is not None and report.table is not None:
        modes = get_modal_mask(report.table)
        with np.errstate(invalid="ignore"):
            q = compute_action_values(level.model, report.values, level.gamma)
        overlay = Overlay(report.values, q, modes, visible_mask=find_decision_states(level.model))
        output.print_scene(level.build_initial_scene(overlay))
        output.print_text()
    output.print_text(str(report))
    output.print_text(output.RETURN_NOTE)
    if report.giveaways and report.table is not None and not level.world.hidden_information:
        output.print_text("\nStates with the most regret:")
        rows = [
            (
                f"{state} ({level.look.describe(state)})",
                f"{level.actions[chosen]} ({format_percent(report.table[state, chosen])})",
                level.actions[best],
                format_number(regret, 4),
                format_number(visits),
            )
            for state, regret, visits, chosen, best in report.giveaways
        ]
        output.print_table(("STATE", "CHOSEN", "BEST", "REGRET PER VISIT", "VISITS"), rows)
    if report.diagnosis is not None and report.diagnosis.conclusion:
        output.print_text(
            "\n"
            + textwrap.fill(f"Diagnosis: {report.diagnosis.conclusion}", 80, break_on_hyphens=False)
        )
    elif not report.exact and level.world.model is not None:
        exact_hint = "give --exact, or " * (find_user_code(report.policy) is not None)
        output.print_text(f"For a diagnosis, {exact_hint}press D in `playground watch`.")


def _print_ranking(results: Sequence[PolicyResult], as_json: bool) -> None:
    results, ranked_field = rank_results(results)
    ranked = [(result.rank, result.report) for result in results if result.report]
    failures = [result for result in results if result.error]
    if as_json:
        errors = [{"policy": result.name, "error": str(result.error)} for result in failures]
        output.print_json([{"rank": rank, **report.as_json()} for rank, report in ranked] + errors)
        return
    rows = [
        (
            str(rank),
            report.policy,
            format_estimate(report.value, report.value_ci95),
            format_estimate(report.total_reward, report.ci95),
            format_percent(report.outcomes["win"]),
            "exact" if report.episodes is None else f"{report.episodes:,}",
        )
        for rank, report in ranked
    ]
    rows += [("-", result.name, "failed", "", "", "") for result in failures]
    output.print_table(("", "POLICY", "VALUE", "TOTAL REWARD", "WINS", "EPISODES"), rows)
    if reports := [report for _, report in ranked]:
        output.print_text("\n" + "\n".join(_describe_ranking(reports, ranked_field)))
    for report in reports:
        for note in report.notes:
            output.print_text(f"{report.policy}: {note}")
    if failures:
        output.print_text()
    for error in filter(None, (result.error for result in failures)):
        output.print_text(error.format_located_summary())


def _describe_ranking(reports: Sequence[Report], ranked_field: str) -> Iterator[str]:
    first, hidden = reports[0], reports[0].level.world.hidden_information
    yield f"Ranked by {'value, then total reward' if ranked_field == 'value' else 'total reward'}."
    limit = format_count(first.max_steps, "step")
    yield f"Value: γ {first.gamma:.15g}, no step limit. Total reward: within {limit}."
    if first.opponent is not None:
        yield f"Opponent: {first.opponent}."
    if first.optimal_value is not None:
        maxima = f"value {format_number(first.optimal_value, 4)}"
        if first.ceiling is not None:
            maxima += f", total reward {format_number(first.ceiling, 4)}"
        label = f"Optimal for an agent that knew {hidden}" if hidden else "Optimal"
        yield f"{label}: {maxima}."
    for estimate in [report for report in reports if not report.exact][:1]:
        yield f"Estimates use common random numbers (seed {estimate.seed}), with 95% intervals."
    if stopped := [report.policy for report in reports if report.interrupted]:
        yield f"Stopped early: {', '.join(stopped)}."
