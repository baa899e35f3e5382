"""Other solvers. Each takes a model, does its set-up untimed, and gives a job that solves it."""

import time

import numpy as np
import stormpy
from mdp._core import _mdp_core
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_array
from stormpy import datastructures, environments, models


def build_transition_matrix(model):
    shape = model.legal.size, model.state_count
    matrix = csr_array(
        (model.probability, model.next_state, model.outcome_offsets), shape, copy=True
    )
    matrix.sum_duplicates()
    return matrix


def prepare_storm(model, gamma):

    entries = build_transition_matrix(model).tocoo()
    builder = datastructures.SparseMatrixBuilder[float](
        rows=model.legal.size,
        columns=model.state_count,
        entries=entries.nnz,
        has_custom_row_grouping=True,
        row_groups=model.state_count,
    )
    groups = list(range(0, model.legal.size, model.action_count))
    builder.add_next_values(
        entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), groups
    )
    labels = models.StateLabeling(model.state_count)
    labels.add_label("init")
    labels.add_label_to_state("init", 0)
    rewards = models.SparseRewardModel[float](
        optional_state_action_reward_vector=model.expected_reward.ravel().tolist()
    )
    parts = models.SparseModelComponents[float](builder.build(), labels, {"reward": rewards})
    mdp = models.SparseMdp[float](parts)
    environment = stormpy.Environment()
    solver = environment.solver().min_max()
    solver.method = environments.MinMaxMethod.VALUE_ITERATION
    solver.precision, solver.relative_termination_criterion = stormpy.Rational("1/1000000"), False
    (formula,) = stormpy.parse_properties(f"Rmax=? [Cdiscount={gamma}]")

    def run_job():
        result = stormpy.model_checking(
            mdp, formula, extract_scheduler=True, environment=environment
        )
        return lambda: np.array([result.get_value(state) for state in range(model.state_count)])

    return run_job


def prepare_quantecon(model, gamma):

    states, actions = np.divmod(np.arange(model.legal.size), model.action_count)
    problem = DiscreteDP(
        model.expected_reward.ravel(), build_transition_matrix(model), gamma, states, actions
    )

    def run_job():
        result = problem.solve("modified_policy_iteration", epsilon=1e-6, max_iter=10**6, k=100)
        return lambda: result.v

    return run_job


def time_mdplib(model, expected_values, timeout):
    """Gauss-Seidel at gamma 1, and whether it got within 1e-6 in `timeout` seconds.

    It has no bound to stop by, so it is stopped as soon as it is seen to be right.
    """

    pairs = np.repeat(np.arange(model.legal.size), np.diff(model.outcome_offsets))
    columns = (
        *np.divmod(pairs, model.action_count),
        model.next_state,
        model.probability,
        model.reward,
    )
    table = np.column_stack(columns)
    index = _mdp_core.build_transition_index(table)
    values, seconds = [0.0] * model.state_count, 0.0
    while seconds < timeout:
        started = time.perf_counter()
        values = _mdp_core.vigs_cpp(table, index, model.state_count, 1.0, 0.0, values, 50, 1)[
            "value"
        ]
        seconds += time.perf_counter() - started
        if np.abs(np.array(values) - expected_values).max() <= 1e-6:
            return seconds, True
    return seconds, False
