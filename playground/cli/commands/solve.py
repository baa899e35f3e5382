from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from playground.api.solver import solve_level
from playground.cli import options
from playground.cli.output import (
    RETURN_NOTE,
    print_json,
    print_scene,
    print_text,
    show_progress_bar,
)
from playground.cli.policy_options import policy_options
from playground.formats.json_values import mask_missing_states
from playground.games.analysis.level_analysis import LevelAnalysis, list_opponent_fields
from playground.games.level import Level
from playground.mdp.horizon.solver import HorizonSolution
from playground.mdp.solution import Solution
from playground.text import format_count, format_field_lines, format_number, format_truncated_list
lazy from playground.agents.policies.opponents import apply_opponent
lazy from playground.agents.policies.options import PolicyOptions
lazy from playground.formats.agent_file import check_agent_path, save_agent
lazy from playground.mdp.coaching import list_optimal_actions


@click.command("solve")
@options.level_options
@click.option(
    "--horizon",
    type=click.IntRange(min=1),
    metavar="T",
    help="Solve for T steps left. The optimal action then depends on the steps left.",
)
@options.out_option("Save Q* and the policy, for `watch` and `evaluate`: .npz, .json or .csv.")
@options.force_option
@policy_options
@options.json_option
@options.ascii_option
def command(
    level: Level,
    seed: int | None,
    horizon: int | None,
    out: Path | None,
    force: bool,
    opponent: str | None,
    policy_keywords: PolicyOptions,
    as_json: bool,
    ascii_only: bool,
) -> None:
    """Compute V*, Q* and an optimal policy.

    A value is the expected return R1 + gamma R2 + ..., with the first reward undiscounted. There is
    no step limit, unless you give --horizon.

    \b
    Examples:
      playground solve lake --slip 0.1
      playground solve lake/gym-4x4 --gamma 1 --horizon 100
    """
    if out is not None:
        check_agent_path(out, force, level)
    if opponent is not None:
        level = apply_opponent(level, opponent, **policy_keywords)

    with show_progress_bar("Solving") as progress:
        solution = solve_level(level, horizon, progress, refine=True)
    if out is not None:
        policy = solution.schedule if isinstance(solution, HorizonSolution) else solution.policy
        details = {"start_value": format_number(solution.start_value, 6)}
        save_agent(out, level, q=solution.q, policy=policy, details=details, overwrite=force)
    if as_json:
        print_json(_build_json(level, solution, horizon))
        return
    analysis = LevelAnalysis(level, solution)
    print_text(f"{level.name}\n")
    print_scene(level.build_initial_scene(analysis.build_overlay()))
    print_text("\n" + "\n".join(_format_summary(analysis, horizon)))
    if out is not None:
        print_text(f"Saved to {out}. Give it to `watch` or `evaluate` as --policy.")


def _build_json(level: Level, solution: Solution, horizon: int | None) -> dict[str, object]:
    return {
        "states": level.model.state_count,
        "actions": level.actions,
        "gamma": level.gamma,
        "horizon": horizon,
        "opponent": level.opponent_name,
        "start_value": solution.start_value,
        "error_bound": solution.error_bound,
        "values": mask_missing_states(solution.values, level.model),
        "policy": mask_missing_states(solution.policy, level.model),
    }


def _format_summary(analysis: LevelAnalysis, horizon: int | None) -> Iterator[str]:
    level, model, solution = analysis.level, analysis.model, analysis.solution
    starts = np.flatnonzero(model.start)
    limit = "no step limit" if horizon is None else f"{format_count(horizon, 'step')} left"
    mean = f", the mean over {len(starts):,} starts" if len(starts) > 1 else ""
    start_value = format_number(solution.start_value, 6)
    yield f"Start value  {start_value}{mean} (γ {level.gamma:.15g}, {limit})"
    if len(starts) == 1 and model.active_mask[start := starts[0]]:
        first, *tied = list_optimal_actions(solution, int(start))
        others = format_truncated_list((level.actions[action] for action in tied), 8)
        yield f"First move   {level.actions[first]}" + (f" (tied with {others})" if tied else "")
    yield from format_field_lines(list_opponent_fields(level))
    states = format_count(int(model.exists.sum()), "state")
    actions = format_count(model.action_count, "action")
    precision = max(solution.error_bound, 1e-15 * (model.max_abs_reward or 1))
    yield f"Model        {states}, {actions}; values are accurate to {precision:.1e}"
    yield RETURN_NOTE
    yield from filter(None, [level.bound_note])
    yield from level.notes
    if horizon is None:
        yield from analysis.format_remarks()
