"""`pg.evaluate`."""

import os
from collections.abc import Mapping, Sequence
from typing import cast

from playground.agents.policies.loader import get_policy_name, load_policy
from playground.agents.policies.opponents import apply_opponent, reject_human_opponent
from playground.agents.policies.options import OpponentSpec, PolicyOptions, PolicySpec
from playground.agents.policies.unused_options import reject_unused_options
from playground.display.progress import show_progress
from playground.errors import InputError
from playground.experiments.evaluation import evaluator
from playground.experiments.evaluation.report import Report
from playground.formats.level_loader import LevelLike, load
from playground.formats.tables.table import TableKind
from playground.mdp.episode import generate_seed
from playground.mdp.solution import ProgressCallback
from playground.packs.pack import Pack, resolve_pack
from playground.text import print_note, quote_value
from playground.usercode.loading import preserve_global_rngs
lazy from playground.agents.learning.settings import EPISODES, SEED
lazy from playground.experiments.evaluation.submissions import expand_policy_arguments
lazy from playground.experiments.evaluation.worker import EvaluationSettings
lazy from playground.experiments.tournament.results import Tournament
lazy from playground.experiments.tournament.runner import run_tournament
lazy from playground.packs.marking.marks import Marks
lazy from playground.packs.marking.runner import Marking


def evaluate(
    level: LevelLike | Pack,
    /,
    policy: PolicySpec,
    exact: bool = False,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    opponent: OpponentSpec | None = None,
    start_state: int | None = None,
    tournament: bool = False,
    progress: ProgressCallback | None = None,
    **keys: object,
) -> Report | Marks | Tournament:
    """Evaluate a policy: a name, a path, a function, an object, an array, a list or a dict.

    Tables are evaluated exactly. Code is simulated, in this process, unless `exact` declares that
    its result depends only on the state. Print the report for a summary.

    With a pack, `policy` is a directory, a pattern or a list of files. The result is their marks on
    every level: `.as_json()`, `.save("marks.csv")`.

    With `tournament`, `policy` is a list of policies, a dict of them by name, or a directory. They
    play each other on a board, `episodes` games a side. Print the result for the cross table.
    """
    reject_human_opponent(opponent)
    options = PolicyOptions(exact=exact, table=table, action_order=action_order)
    reject_unused_options(options, [policy, opponent])
    if isinstance(level := resolve_pack(level), Pack):
        if start_state is not None or tournament:
            keyword = "tournament" if tournament else "start_state"
            raise InputError(f"{keyword} is for one level, and not for a pack. Leave it out.")
        opponent = None if opponent is None else _to_argument(opponent)
        settings = _build_settings(seed, episodes, opponent, options)
        arguments = map(_to_argument, policy if isinstance(policy, list | tuple) else [policy])
        paths = expand_policy_arguments(arguments, print_note)
        reject_unused_options(options, [*paths, opponent])
        with show_progress("Marking", progress) as progress:
            marking = Marking(level, paths, settings, keys)
            return marking.evaluate_submissions(progress or (lambda _: None), lambda *_: None)
    with preserve_global_rngs(), show_progress("Evaluating", progress) as progress:
        if tournament:
            opponent = None if opponent is None else get_policy_name(opponent)
            settings = _build_settings(seed, episodes, opponent, options, start_state)
            specs = _name_policies(policy)
            reject_unused_options(options, specs.values())
            return run_tournament(
                load(level, **keys), specs, settings, progress or (lambda _: None), _print_output
            )
        level = apply_opponent(load(level, **keys), opponent, **options)
        level = level.with_start_state(start_state)
        loaded = load_policy(policy, level, **options)
        return evaluator.evaluate_policy(
            level,
            loaded,
            episodes=episodes,
            seed=seed,
            progress=progress,
            action_order=action_order,
        )


def _build_settings(
    seed: int | None,
    episodes: int | None,
    opponent: str | None,
    options: PolicyOptions,
    start_state: int | None = None,
) -> EvaluationSettings:
    seed = generate_seed() if seed is None else SEED.parse_value(seed)
    episodes = None if episodes is None else EPISODES.parse_value(episodes)
    return EvaluationSettings(seed, episodes, opponent, options, start_state=start_state)


def _name_policies(policies: PolicySpec) -> dict[str, PolicySpec]:
    """Directories and patterns are expanded. Objects with one name are numbered."""
    if isinstance(policies, Mapping):
        return {str(name): cast(PolicySpec, spec) for name, spec in policies.items()}
    specs: dict[str, PolicySpec] = {}
    for spec in policies if isinstance(policies, list | tuple) else [policies]:
        if isinstance(spec, str | os.PathLike):
            paths = expand_policy_arguments([get_policy_name(spec)], print_note)
            specs |= {path: path for path in paths}
        else:
            name = get_policy_name(spec)
            specs[f"{name} #{len(specs) + 1}" if name in specs else name] = spec
    return specs


def _print_output(name: str, text: str) -> None:
    print_note("\n".join(f"{name}: {line}" for line in text.splitlines()))


def _to_argument(spec: object) -> str:
    """Each submission runs in a process of its own, which loads it by name."""
    if not isinstance(spec, str | os.PathLike | float | int):
        raise InputError(f"A pack is marked by file name, and {quote_value(spec)} is not one.")
    return os.fsdecode(spec) if isinstance(spec, os.PathLike) else str(spec)
