"""`--exact`: converts code whose output depends on the state alone to a table."""

import time
from random import Random

import numpy as np

from playground.agents.policies.code import CodePolicy, PolicyAdapter, PolicyInput
from playground.errors import InputError, prefix_errors
from playground.formats.tables.containers import find_table
from playground.formats.tables.table import Table
from playground.mdp.policy import Step, sample_action
from playground.mdp.reachability import find_decision_states
from playground.mdp.solution import ProgressCallback
from playground.mdp.world import World
from playground.text import format_count, format_percent

# Two passes over a small level would miss a rare random action, so more follow within a budget.
CALL_BUDGET = 5000
TIME_BUDGET = 0.5  # seconds


def extract_table(
    adapter: PolicyAdapter, exact_world: World | None, progress: ProgressCallback | None = None
) -> Table | None:
    """Return the code's table, or tabulate it over `exact_world`. None means simulate it."""
    if adapter.is_table:
        with prefix_errors(adapter.name):
            return find_table(adapter.agent)
    if exact_world is None:
        return None
    return _tabulate_policy(CodePolicy(exact_world, adapter), progress)


def _tabulate_policy(policy: CodePolicy, progress: ProgressCallback | None) -> Table:
    world, model = policy.world, policy.world.model
    assert model is not None
    states = np.flatnonzero(find_decision_states(model)).tolist()
    rows: dict[int, list[float]] = {}  # the first result for each observation index
    rng = Random(0)
    deadline, pass_index, call_count = time.monotonic() + TIME_BUDGET, 0, 0
    while pass_index < 2 or (0 < call_count < CALL_BUDGET and time.monotonic() < deadline):
        policy.start_episode(pass_index)
        for state in states:
            if progress:
                progress(min(call_count / (2 * len(states)), 1))
            row = list(policy.get_probabilities(state))
            first = rows.setdefault(world.get_observation_index(state), row)
            if row != first and not np.allclose(row, first, rtol=0, atol=1e-6):
                raise InputError(
                    f"{policy.name}: {PolicyInput.from_state(world, state)} it chose"
                    f" {_format_choice(first, world)} and later {_format_choice(row, world)}, so"
                    " its result does not depend on the state alone. Leave out --exact to simulate"
                    " it, or return probabilities instead of sampling from them."
                )
            if policy.observes_steps:  # a stateful policy changes only if it observes steps
                action = sample_action(row, rng.random)
                outcome = world.step(state, action, rng.random)
                policy.observe_step(Step.from_outcome(state, action, outcome))
            call_count += 1
        pass_index += 1
        rng.shuffle(states)
    notes = _add_worst_case_rows(policy, rows)
    cells = np.zeros((world.observation_count, model.action_count))
    cells[list(rows)] = np.reshape(list(rows.values()), (-1, model.action_count))
    return Table(cells, columns=world.actions, kind="probabilities", notes=notes)


def _add_worst_case_rows(policy: CodePolicy, rows: dict[int, list[float]]) -> tuple[str, ...]:
    """Add the states that only another opponent reaches. The code need not work in those."""
    states = policy.world.list_states_against_any_opponent()
    failure_count = 0
    for state in states:
        if state not in rows:
            try:
                rows[state] = list(policy.get_probabilities(state))
            except InputError:
                failure_count += 1
    if not failure_count:
        return ()
    return (
        f"It fails in {format_count(failure_count, 'state')} that only another opponent can reach."
        " Its worst case assumes random moves there.",
    )


def _format_choice(probabilities: list[float], world: World) -> str:
    support = [(name, p) for name, p in zip(world.actions, probabilities, strict=True) if p]
    return " or ".join(name if p == 1 else f"{name} ({format_percent(p)})" for name, p in support)
