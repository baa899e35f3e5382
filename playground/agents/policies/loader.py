"""Loads a policy from `--policy`, or from the equivalent Python object."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from playground.agents.policies.actions import ActionMapping
from playground.agents.policies.code import CodeContext, CodePolicy, PolicyAdapter, is_table
from playground.agents.policies.exact import extract_table
from playground.agents.policies.fitting import build_table_policy
from playground.agents.policies.options import PolicySpec
from playground.agents.policies.parametric import ParametricPolicy, build_parametric_policy
from playground.agents.policies.row_keys import get_grid_shape
from playground.agents.policies.search import is_search_name, load_search_policy
from playground.agents.policies.sides import describe_transfer
from playground.agents.policies.table import GreedyPolicy
from playground.errors import InputError, prefix_errors, suggest_name, suggest_nearest_name
from playground.formats.agent_file import (
    SavedAgent,
    check_observation_indices,
    parse_agent,
)
from playground.formats.agent_migration import migrate_agent
from playground.formats.files import parse_path
from playground.formats.level_loader import load
from playground.formats.parameter_file import AgentParameters, parse_parameters
from playground.formats.tables.columns import find_sheet_table
from playground.formats.tables.containers import find_table, is_container
from playground.formats.tables.reader import read_table_file
from playground.formats.tables.sheet import Sheet
from playground.formats.tables.table import Table, TableKind
from playground.games.level import Level
from playground.mdp.arrays import Ints
from playground.mdp.policy import DeterministicPolicy, HorizonPolicy, Policy, RandomPolicy
from playground.mdp.solution import ProgressCallback, Solution
from playground.mdp.solver.optimal import solve_model
from playground.text import quote_value
from playground.usercode.loading import CodeSource
lazy from playground.agents.policies.isolated import IsolatedPolicy
lazy from playground.mdp.horizon.solver import HorizonSolution

BUILT_IN_POLICIES = ("optimal", "random")
TABLE_KINDS = ("q", "probabilities")


class OptimalPolicy(DeterministicPolicy):
    """Keeps its solution, so that evaluating it needs no second solve."""

    def __init__(self, solution: Solution, action_count: int) -> None:
        super().__init__(solution.policy, action_count)
        self.solution = solution


def load_policy(
    spec: PolicySpec,
    level: Level,
    *,
    exact: bool = False,
    table: TableKind | None = None,
    action_order: str | Sequence[str] | None = None,
    isolated: bool = False,
    progress: ProgressCallback | None = None,
) -> Policy:
    """`spec` is a name, a path, a function, a class, an object, an array, a list or a dict.

    With `isolated`, code loads in a child process, and `get_probabilities` raises its errors.
    """
    if table not in (None, *TABLE_KINDS):
        hint = suggest_name(str(table), TABLE_KINDS)
        raise InputError(f"--table {quote_value(table)} is not known. {hint}")
    name = get_policy_name(spec)
    actions = ActionMapping(level.actions, action_order, level.world.first_action_number)
    build_policy = partial(build_table_policy, level=level, name=name, actions=actions, kind=table)
    if isinstance(spec, GreedyPolicy) and spec.world is not level.world:
        return _transfer_policy(spec, level)
    if isinstance(spec, ParametricPolicy) and spec.world is not level.world:
        return build_parametric_policy(spec.agent, level, name)
    if isinstance(spec, Policy):
        return spec
    if isinstance(spec, Solution):
        solved_actions = spec.schedule if isinstance(spec, HorizonSolution) else spec.policy
        return _build_state_policy(solved_actions, level, name)
    if is_search_name(spec):
        policy = load_search_policy(name, level, is_background=isolated)
        options = {"--exact": exact, "--table": table, "--action-order": action_order}
        for flag in filter(options.get, options):  # it may be meant for another policy of the job
            policy.notes += (f"It is a search, so {flag} does not apply to it.",)
        return policy
    if (source := find_user_code(spec)) is not None:
        if exact and level.world.model is None:
            raise InputError(
                f"{name}: --exact needs an exact model, and {level.id} has none, because"
                f" {level.world.missing_model_reason}. Leave out --exact."
            )
        context = CodeContext.from_level(level, actions)
        if isolated:
            return IsolatedPolicy(source, name, level.world, context, exact, build_policy)
        adapter = PolicyAdapter(source, name, context)
        extracted = extract_table(adapter, level.world if exact else None, progress)
        return CodePolicy(level.world, adapter) if extracted is None else build_policy(extracted)

    contents: object = spec
    if isinstance(spec, str | os.PathLike):
        if name.lower() in BUILT_IN_POLICIES:
            is_random = name.lower() == "random"
            return RandomPolicy(level.world) if is_random else _solve_policy(level, progress)
        path = _find_policy_file(name)
        contents = read_table_file(path)
        if agent := parse_parameters(contents, path) or parse_agent(contents, path):
            policy = _load_agent(agent, level, name, table)
            if action_order is not None:
                policy.notes += ("It stores its action names, so --action-order does not apply.",)
            return policy
    with prefix_errors(name):
        if isinstance(contents, Sheet):
            row_count, map_shape = level.world.observation_count, get_grid_shape(level)
            saved_table = find_sheet_table(contents, level.actions, row_count, map_shape)
        else:
            saved_table = find_table(contents, table)
    return build_policy(saved_table)


def find_user_code(spec: object) -> object:
    """Return the code that `spec` names or is, or None for a table or a built-in policy."""
    if is_search_name(spec):
        return None
    if isinstance(spec, str | os.PathLike):
        source = CodeSource.from_spec(get_policy_name(spec), "policy")
        if source is None or (not source.is_file and Path(spec).is_file()):
            return None
        source.check_exists()
        return source
    return None if is_table(spec) or isinstance(spec, Policy | Solution) else spec


def get_policy_name(spec: object) -> str:
    if isinstance(spec, str | os.PathLike):
        return os.fsdecode(spec)
    if isinstance(spec, Policy):
        return spec.name
    if isinstance(spec, Solution):
        return "optimal"
    return "table" if is_container(spec) else getattr(spec, "__name__", type(spec).__name__)


def _find_policy_file(name: str) -> Path:
    path = parse_path(name)
    if path.exists():
        return path
    if path.suffix:
        raise InputError(f"{name}: there is no such file. Check the path.")
    names = [*BUILT_IN_POLICIES, "mcts", *(file.name for file in Path().glob("*.py"))]
    raise InputError(
        f"{name}: there is no such policy. Give optimal, random, mcts, FILE.py[:NAME], MODULE:NAME"
        f" or a table's file. {suggest_nearest_name(name, names) or ''}".rstrip()
    )


def _solve_policy(level: Level, progress: ProgressCallback | None) -> Policy:
    notes: tuple[str, ...] = ()
    if level.opponent_name is not None and level.world.model is None and level.world.is_tabular:
        level = load(level, opponent="perfect")
        notes = ("The opponent's policy is not known, so it plays as against a perfect one.",)
    solution = solve_model(level.model, level.gamma, progress)
    policy = OptimalPolicy(solution, len(level.actions))
    policy.notes = notes
    return policy


def _build_state_policy(actions: Ints, level: Level, name: str) -> Policy:
    """Return a solver's policy, after checking that `actions` is valid on `level`."""
    model, action_count = level.world.model, len(level.actions)
    state_count = level.world.observation_count if model is None else model.state_count
    if actions.shape[-1] != state_count or actions.max() >= action_count:
        raise InputError(f"{name}: this is the solution of another level than {level.id}.")
    if model is not None and not model.legal[range(state_count), actions].all():
        raise InputError(f"{name}: it chooses actions that {level.id} does not allow.")
    if actions.ndim == 1:
        return DeterministicPolicy(actions, action_count, name)
    return HorizonPolicy(actions, action_count, level.max_steps, name)


def _transfer_policy(learned: GreedyPolicy, level: Level) -> Policy:
    check_observation_indices(learned.level, level)
    table = Table(learned.table_values, kind="q")
    policy = build_table_policy(table, level, learned.name, ActionMapping(level.actions, None))
    source = learned.level
    policy.notes += describe_transfer(source.id, source.document, learned.table_values, level)
    return policy


def _load_agent(
    agent: SavedAgent | AgentParameters, level: Level, name: str, kind: TableKind | None
) -> Policy:
    if isinstance(agent, AgentParameters):
        if kind is not None:
            raise InputError(f"{name}: this agent is not a table. Leave out --table.")
        return build_parametric_policy(agent, level, name)
    agent = migrate_agent(agent, level)
    agent.check_compatibility(level)
    is_by_state = not agent.is_indexed_by_observation(level)
    if agent.policy is not None and (agent.policy.ndim == 2 or is_by_state):
        policy = _build_state_policy(agent.policy, level, name)
    else:
        q = agent.q if agent.policy is None or kind == "q" else None
        table = Table(np.asarray(agent.policy)) if q is None else Table(q, kind="q")
        policy = build_table_policy(table, level, name, ActionMapping(level.actions, None))
    policy.notes += describe_transfer(agent.level_id, agent.document, agent.q, level)
    return policy
