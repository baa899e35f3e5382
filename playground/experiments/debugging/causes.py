"""Hypotheses about why a policy is suboptimal. Each is reported only if the evidence is strong."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from playground.agents.policies.row_keys import get_grid_shape
from playground.agents.policies.table import compute_probabilities
from playground.errors import InputError
from playground.experiments.debugging.analysis import PolicyAnalysis, get_modal_mask
from playground.formats.level_loader import load
from playground.formats.tables.table import TableKind
from playground.games.level import Level
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.policy import build_uniform_probabilities, get_greedy_mask
from playground.mdp.reachability import find_decision_states
from playground.mdp.solver.optimal import compute_start_value, solve_model
from playground.text import format_count, format_number, format_truncated_list

SIGNIFICANCE_LEVEL = 0.02  # the probability that a random table passes for a misread one
MIN_AGREEMENT = 0.7  # the fraction of states in which a corrected table must be optimal
MAX_BRUTE_FORCE_ACTION_COUNT = 6  # larger assignment problems are worth importing SciPy
MAX_ALTERNATIVE_STATE_COUNT = 5000  # each alternative level has to be solved
ALTERNATIVE_VALUES = frozendict(
    slip=("0", "0.05", "0.1", "0.2", "0.25", "0.3", "1/3", "0.4", "0.5", "2/3"),
    gamma=("0.5", "0.7", "0.8", "0.9", "0.95", "0.99", "0.999", "1"),
    opponent=("perfect", "random"),
)
MIN_UNTRAINED_SHARE = 0.25  # of the regret
MIN_LOOP_TIMEOUT_PROBABILITY = 0.1
MAX_LOOP_STATE_COUNT = 8
MIN_LOOP_SHARE = 0.4  # of the steps

type CauseKind = Literal[
    "action_order", "transposed", "slip", "gamma", "opponent", "untrained", "constant", "loop"
]


class Cause(NamedTuple):
    kind: CauseKind
    text: str
    states: tuple[int, ...] = ()  # examples, for "untrained" and "loop"
    values: tuple[str, ...] = ()  # the action order, or the values of the level's key


class Agreement(NamedTuple):
    """How often a table is optimal, over the states where it has a preference and that matters."""

    optimal_count: float
    state_count: int
    log_p_value: float  # an upper bound, for a table of random actions

    @classmethod
    def from_table(
        cls, table: Floats, best: Bools, legal: Bools, mask: Bools, includes_ties: bool = False
    ) -> Agreement:
        best, legal, table = best[mask], legal[mask], table[mask]
        modal_mask = get_modal_mask(table)
        has_preference = (legal & ~modal_mask).any(axis=1)
        is_evidence = (legal & ~best).any(axis=1) & (has_preference | includes_ties)
        if not (state_count := int(is_evidence.sum())):
            return cls(0, 0, 0)
        best, legal, modal_mask = best[is_evidence], legal[is_evidence], modal_mask[is_evidence]
        observed = float(((modal_mask & best).sum(axis=1) / modal_mask.sum(axis=1)).mean())
        expected = float(((legal & best).sum(axis=1) / legal.sum(axis=1)).mean())
        # Chernoff's bound: P(mean >= observed) <= exp(-n KL(observed || expected)).
        pairs = (observed, expected), (1 - observed, 1 - expected)
        divergence = sum(p * math.log(p / q) for p, q in pairs if p > 0)
        log_p_value = -state_count * divergence if observed > expected else 0
        return cls(observed * state_count, state_count, log_p_value)

    @property
    def fraction(self) -> float:
        return self.optimal_count / max(self.state_count, 1)

    def is_evidence_against(self, baseline: Agreement, log_hypothesis_count: float) -> bool:
        """Whether it is significant, by Bonferroni's correction, and halves `baseline`'s errors."""
        is_significant = self.log_p_value + log_hypothesis_count < math.log(SIGNIFICANCE_LEVEL)
        halves_errors = 2 * (1 - self.fraction) < 1 - baseline.fraction
        return is_significant and halves_errors and self.fraction >= MIN_AGREEMENT


def find_causes(analysis: PolicyAnalysis, action_order: Sequence[int]) -> list[Cause]:
    """A cause that explains the whole table is reported alone, without the symptoms.

    `action_order` is the one that the policy was loaded with.
    """
    if analysis.level.world.hidden_information:  # the optimal actions are then no evidence
        return list(filter(None, [_find_loop(analysis)]))
    constant = _find_constant(analysis)
    misreading = None if constant else _find_misreading(analysis, action_order)
    if cause := misreading or _find_other_level(analysis):
        return [cause]
    return list(filter(None, [constant, _find_untrained(analysis), _find_loop(analysis)]))


class _Reading(NamedTuple):
    """Another way to read the policy's table."""

    is_transposed: bool
    order: Ints  # by column, the action that it stands for
    table: Floats
    agreement: Agreement
    log_hypothesis_count: float  # of the readings that this one was selected from

    @property
    def is_permuted(self) -> bool:
        return bool((self.order != np.arange(len(self.order))).any())


def _measure_agreement(
    analysis: PolicyAnalysis, table: Floats, mask: Bools, includes_ties: bool = False
) -> Agreement:
    best, legal = analysis.solution.best, analysis.model.legal
    return Agreement.from_table(table, best, legal, mask, includes_ties)


def _iterate_readings(analysis: PolicyAnalysis) -> Iterator[_Reading]:
    """Yield the best permutation of the columns and, on a grid, the same for the transpose."""
    model, best = analysis.model, analysis.solution.best
    # Q also ranks the illegal actions, which may be legal once the columns are reordered.
    scores = analysis.table if analysis.learned_q is None else analysis.learned_q
    kind: TableKind = "probabilities" if analysis.learned_q is None else "q"
    is_observed = analysis.known_mask | (analysis.observations is None)
    identity = np.arange(model.action_count)
    for is_transposed, rows in enumerate(_iterate_row_orders(analysis.level)):
        mask = is_observed[rows] & analysis.optimal.known_mask
        preferred = build_uniform_probabilities(get_greedy_mask(scores[rows][mask]))
        orders: list[tuple[Ints, float]] = [(identity, 0.0)] if is_transposed else []
        if ((best_order := _solve_assignment(preferred.T @ best[mask])) != identity).any():
            orders.append((best_order, math.lgamma(model.action_count + 1)))
        for order, log_count in orders:
            table = compute_probabilities(scores[rows][:, np.argsort(order)], model.legal, kind)
            agreement = _measure_agreement(analysis, table, mask)
            yield _Reading(bool(is_transposed), order, table, agreement, log_count)


def _find_misreading(analysis: PolicyAnalysis, action_order: Sequence[int]) -> Cause | None:
    """Test whether reordering the table's columns, its rows or both makes it nearly optimal."""

    def measure_baseline(reading: _Reading) -> Agreement:
        """A transposed table has the empty rows of walls and holes where it needs a preference."""
        return _measure_agreement(
            analysis, analysis.table, analysis.known_mask, includes_ties=reading.is_transposed
        )

    readings = [
        entry
        for entry in _iterate_readings(analysis)
        if entry.agreement.is_evidence_against(measure_baseline(entry), entry.log_hypothesis_count)
    ]
    if not readings:
        return None
    reading = min(readings, key=lambda e: e.agreement.log_p_value + e.log_hypothesis_count)
    count, state_count, _ = reading.agreement
    evidence = f"it would be optimal in {count:,.0f} of {state_count:,} states"
    evidence += f" ({measure_baseline(reading).fraction:.0%} now)"
    if analysis.observations is None:
        value = compute_start_value(analysis.model, analysis.evaluate_table(reading.table))
        if not value > analysis.start_value:
            return None
        evidence += f", with value {format_number(value, 3)}"
    names = tuple(analysis.level.actions[reading.order[action]] for action in action_order)
    option = f"--action-order {','.join(names)}"
    if not reading.is_transposed:
        text = f"Its action order is probably permuted. With {option} {evidence}."
        return Cause("action_order", text, values=names)
    fix = "state = row × width + column" + f" and {option}" * reading.is_permuted
    text = f"Its rows and columns are probably swapped. With {fix}, {evidence}."
    return Cause("transposed", text, values=names if reading.is_permuted else ())


def _iterate_row_orders(level: Level) -> Iterator[Ints | slice]:
    """Yield the table's row for each state: as it is and, on a grid, in column-major order."""
    yield slice(None)
    if (shape := get_grid_shape(level)) is not None and min(shape) > 1:
        height, width = shape
        if height * width == level.model.state_count:
            yield np.arange(height * width).reshape(width, height).T.ravel()


def _solve_assignment(scores: Floats) -> Ints:
    """Return the permutation p with the highest sum of `scores[i, p[i]]`. Ties keep p[i] = i."""
    size = len(scores)
    scores = scores + 1e-6 * np.eye(size)
    if size > MAX_BRUTE_FORCE_ACTION_COUNT:
        return np.asarray(linear_sum_assignment(scores, maximize=True)[1])
    orders = np.array(list(permutations(range(size))))
    return np.asarray(orders[scores[range(size), orders].sum(axis=1).argmax()])


def _find_other_level(analysis: PolicyAnalysis) -> Cause | None:
    """Test whether the policy is optimal for another slip, gamma or opponent."""
    level, table, known_mask = analysis.level, analysis.table, analysis.known_mask
    baseline = _measure_agreement(analysis, table, known_mask)
    if not baseline.state_count or analysis.optimal.known_mask.sum() > MAX_ALTERNATIVE_STATE_COUNT:
        return None
    keys: list[CauseKind] = ["slip"] if "slip" in level.look.get_tunable_parameters() else []
    keys += ["opponent"] if level.opponent_name is not None else []
    matches: list[tuple[float, CauseKind, str]] = []
    for key in (*keys, "gamma"):
        for value in ALTERNATIVE_VALUES[key]:
            agreement = _measure_optimality(analysis, key, value)
            log_count = math.log(len(ALTERNATIVE_VALUES[key]))
            if agreement and agreement.is_evidence_against(baseline, log_count):
                matches.append((agreement.fraction, key, value))
    if not matches:
        return None
    max_fraction = max(fraction for fraction, _, _ in matches)
    values_by_key: dict[CauseKind, list[str]] = {}
    for fraction, key, value in matches:
        if fraction == max_fraction:
            values_by_key.setdefault(key, []).append(value)
    settings = ", and for ".join(
        f"{key} {' or '.join(values)}" for key, values in values_by_key.items()
    )
    key, values = next(iter(values_by_key.items()))
    text = f"It may have been made for other settings: it is optimal for {settings}."
    return Cause(key, text, values=tuple(values))


def _measure_optimality(analysis: PolicyAnalysis, key: str, value: str) -> Agreement | None:
    """Return None unless, with `key` set to `value`, it is optimal wherever it goes."""
    model, gamma, table = analysis.model, analysis.level.gamma, analysis.table
    try:
        if key == "gamma":
            gamma = float(value)
        else:
            level = load(analysis.level, **{key: value})
            if level.model.legal.shape != table.shape:
                return None
            model = level.with_start_state(analysis.level.world.start_state).model
        is_reached = find_decision_states(model, table > 0, analysis.options) & analysis.known_mask
        if key == "gamma" and _can_improve(analysis, gamma, is_reached):
            return None
        best = solve_model(model, gamma, None, analysis.options, refine=False).best
    except InputError:  # such as a gamma too close to 1 for this level
        return None
    if not is_reached.any() or ((table > 0) & ~best)[is_reached].any():
        return None
    return Agreement.from_table(table, best, model.legal, analysis.known_mask)


def _can_improve(analysis: PolicyAnalysis, gamma: float, mask: Bools) -> bool:
    """Test one step of policy improvement, which refutes optimality faster than solving does."""
    if analysis.observations is not None:  # its values are estimates
        return False
    evaluation = solve_model(analysis.chain, gamma, None, analysis.options, refine=False)
    values, tolerance = evaluation.values, 4 * evaluation.error_bound + 1e-9
    with np.errstate(invalid="ignore"):
        max_q = analysis.model.compute_action_values(values, gamma)[mask].max(axis=1)
        return bool((max_q > values[mask] + tolerance + 1e-6 * np.abs(values[mask])).any())


def _find_constant(analysis: PolicyAnalysis) -> Cause | None:
    rows = analysis.table[analysis.known_mask]
    if analysis.observations or len(rows) < 3 or (rows != rows[0]).any() or rows[0].max() < 1:
        return None
    name = analysis.level.actions[rows[0].argmax()]
    return Cause("constant", f"It ignores the state: it plays {name} in every one.")


def _find_untrained(analysis: PolicyAnalysis) -> Cause | None:
    """Find the states with no preference, in a policy that has a single action in most others."""
    is_untrained = analysis.uniform_mask & (analysis.weighted_regrets > 0)
    if analysis.learned_q is None:
        others = analysis.table[analysis.known_mask & ~analysis.uniform_mask]
        if analysis.observations or not len(others) or np.median(others.max(axis=1)) < 1:
            return None
    with np.errstate(invalid="ignore"):
        share = analysis.weighted_regrets[is_untrained].sum() / analysis.weighted_regrets.sum()
    if not share >= MIN_UNTRAINED_SHARE:
        return None
    states = np.flatnonzero(is_untrained)
    examples = states[np.argsort(-analysis.weighted_regrets[states], kind="stable")[:5]].tolist()
    reason = "has no preference" if analysis.learned_q is None else "has equal Q for all actions"
    text = (
        f"It is probably untrained in {format_count(len(states), 'state')} that it reaches"
        f" ({format_truncated_list(map(str, examples), 4)}): it {reason} there, which causes"
        f" {share:.0%} of its regret."
    )
    return Cause("untrained", text, tuple(examples))


def _find_loop(analysis: PolicyAnalysis) -> Cause | None:
    """Find a few states that take many of its steps, and far fewer of an optimal policy's."""
    if (timeout_probability := analysis.timeout_probability) < MIN_LOOP_TIMEOUT_PROBABILITY:
        return None
    visits = np.where(analysis.uniform_mask, 0, analysis.visits)  # a random walk is not a loop
    step_count = analysis.visits.sum()
    if np.sort(visits)[-MAX_LOOP_STATE_COUNT:].sum() < MIN_LOOP_SHARE * step_count:
        return None  # which saves evaluating the optimal policy
    states = np.flatnonzero((visits >= 3) & (visits >= 3 * analysis.optimal.visits))
    states = states[visits[states] >= visits[states].max(initial=0) / 3]
    loop_step_count = visits[states].sum()
    if not 0 < len(states) <= MAX_LOOP_STATE_COUNT or loop_step_count < MIN_LOOP_SHARE * step_count:
        return None
    states = states[np.argsort(-visits[states], kind="stable")]
    actions = analysis.table[states].argmax(axis=1)
    moves = (
        f"{analysis.level.actions[a]} in state {s}" for s, a in zip(states, actions, strict=True)
    )
    text = (
        f"It loops: {format_truncated_list(moves, 4)}. That takes {loop_step_count:,.0f} of its"
        f" {step_count:,.0f} steps, and {timeout_probability:.0%} of its episodes are truncated."
    )
    return Cause("loop", text, tuple(states.tolist()))
