"""A user's update rule gives the same values compiled and interpreted, or is not compiled."""

import math
import signal
from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from playground.agents.learning.user.checked_lowering import GuardFailure
from playground.agents.learning.user.compiler import NotCompilableError, compile_update
from playground.agents.learning.user.reference_check import UpdateMismatchError

PARAMETERS = "q, s, a, r, s2, alpha, gamma"
INTEGERS = [0, 1, -1, 3, -7, 40, 64, 70, 2**31, -(2**45), 3**30, 2]
FLOATS = [0.0, 1.0, -2.5, 0.5, 0.1, 3.7, 800.0, 1e19, -1e300, math.inf, -math.inf, math.nan]


def define_update(*lines, parameters=PARAMETERS, **global_values):
    namespace = {"math": math, "np": np, **global_values}
    exec(f"def update({parameters}):\n" + "".join(f"    {line}\n" for line in lines), namespace)
    return namespace["update"]


def start_run(update, is_compiled, level="lake", **settings):
    defaults = {"learner": update, "steps": 3000, "seed": 1, "initial_q": 0}
    run = Run(pg.load(level), read_settings(defaults | settings))
    run.compile_if_faster = lambda: None
    if is_compiled:
        run.compile_loop()
        assert run.trainer.compiled_loop is not None, run.learner.notes
    return run


def assert_same_or_fallback(*statements):
    """Each statement is a branch of one rule, selected by `s2`, since compiling is slow."""
    update = define_update(*(f"if s2 == {i}: {line}" for i, line in enumerate(statements)))
    compiled_update = compile_update(update, uses_next_action=False)
    rng = np.random.default_rng(0)
    inputs = list(zip(product(INTEGERS, INTEGERS), product(FLOATS, FLOATS), strict=True))
    for index, statement in enumerate(statements):
        compiled_count = 0
        for (s, a), (r, alpha) in inputs:
            expected = rng.normal(size=(3, 19))
            expected[1, 2] = alpha
            actual, arguments = expected.copy(), (s, a, r, index, alpha, 0.9)
            compiled_update.budget[0] = 1000
            try:
                compiled_update.dispatcher(actual, *arguments)
            except GuardFailure, ArithmeticError, ValueError:
                continue
            with np.errstate(all="ignore"):
                update(expected, *arguments)
            assert np.array_equal(actual, expected, equal_nan=True), (statement, arguments)
            compiled_count += 1
        assert compiled_count, statement


def test_scalar_arithmetic_matches_python():
    expressions = [
        *("s ** a", "r ** a", "r ** alpha", "s * a * a % 7", "(s * 200 + s * 200) * 1.0 - 1"),
        *("s << a", "s >> a", "s / a", "s // a", "s % a", "r / alpha", "r // alpha", "r % alpha"),
        *("round(r)", "int(r)", "math.floor(r)", "math.log(r)", "math.sqrt(r)", "math.exp(r)"),
        *("max(r, alpha)", "min(alpha, r)", "(r > 0) + s", "(s if a else 0.5) * s % 7"),
    ]
    assert_same_or_fallback(*(f"q[0, 0] = {expression}" for expression in expressions))


@pytest.mark.slow
def test_array_arithmetic_matches_numpy():
    assert_same_or_fallback(
        "q[0, 0] = q[1].sum()",
        "q[0, 0] = np.mean(q[1, :5])",
        "q[0, 0] = sum(q[1])",
        "q[0, 0] = max(q[1])",
        "q[0, 0] = q[1].max() + q[1].argmin()",
        "q[0, 0] = q[1][q[2, : 19 - a % 2] > -9].sum()",
        "q[0, 0] = np.array([value * r for value in q[1]]).sum()",
        "q[1, 1:] += q[1 + a % 2, :-1]",
    )


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("q[s, a] = (q[s, a] > 0) + (q[s2, a] > 0)", "line 2 applies `add` to bool and bool"),
        ("q[s, a] = ~(r > 0)", "`invert` to bool"),
        ("q[s, a] = round(r, 2)", "calls `round`"),
        ("q[s, a] = np.float32(r) * alpha", "float32"),
        ("q[s, a] = sum((r, alpha, gamma))", "calls `sum`"),
        ("q[s, a] = np.empty(1)[0]", "calls `empty`"),
        ("if r: value = 1\n    q[s, a] = value", "line 3, `value` may be unassigned"),
        ("if s < 0: return 0\n    return update(q, s, a, r, s2, alpha, gamma)", "recursive"),
    ],
)
def test_operation_that_could_differ_is_not_compiled(line, reason):
    with pytest.raises(NotCompilableError, match=reason):
        compile_update(define_update(line), uses_next_action=False)


def test_negative_integer_power_is_a_fraction():
    run = start_run(define_update("q[s, a] += 2 ** -(a + 1)"), is_compiled=True).run_to_completion()
    assert (run.q * [2, 4, 8, 16]).sum() == 3000
    assert "line 2, an integer power has a negative exponent" in run.notes[0]


def test_rare_fallback_repeats_no_write_and_loses_none():
    update = define_update(
        "q[0, 0] += 1",
        "q[s, a] += (1 << (70 if q[0, 0] % 500 == 0 else 0)) % 7",
        "q[4] *= 0.5",
    )
    # The table is larger than a stage, so a checkpoint spans several compiled calls.
    actual, expected = (start_run(update, flag).run_to_completion() for flag in (True, False))
    assert 0 < actual.trainer.interpreted_step_count < 300
    assert np.array_equal(actual.q, expected.q)
    assert np.array_equal(actual.trainer.visit_counts, expected.trainer.visit_counts)
    assert actual.totals == expected.totals


@pytest.mark.slow
def test_fallback_replays_reward_noise_across_blocks(monkeypatch):
    monkeypatch.setattr("playground.agents.learning.random_supply.BLOCK_SIZE", 4)
    update = define_update("q[s, a] += r * 2 ** (-1 if r > 2 else 0)")
    actual, expected = (
        start_run(update, flag, "bandit").run_to_completion() for flag in (True, False)
    )
    assert 0 < actual.trainer.interpreted_step_count < 3000
    assert np.array_equal(actual.q, expected.q)


def test_changed_global_is_seen_after_compilation():
    update = define_update("q[s, a] += INCREMENT", INCREMENT=1)
    run = start_run(update, is_compiled=True)
    run.run_steps(1000)
    update.__globals__["INCREMENT"] = 10
    assert run.run_to_completion().q.sum() == 1000 + 2000 * 10


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_signal_interrupts_an_infinite_loop_with_the_table_intact():
    update = define_update("while q[15, 0] == 100: pass", "q[15, 0] += 1")
    run = start_run(update, is_compiled=True)
    run.run_steps(1)

    def interrupt_once_looping(signal_number, frame):
        if frame.f_code is update.__code__:
            raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGVTALRM, interrupt_once_looping)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            run.run_to_completion()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
    assert run.steps == run.q.sum() == run.trainer.visit_counts.sum() == 100


def test_q_learning_with_annotations_and_optional_parameters_stays_compiled():
    update = define_update(
        "q[s, a] += alpha * (r + bonus + scale * gamma * q[s2].max() - q[s, a])",
        parameters="q: Undefined, s, a, r, s2, alpha, gamma, bonus: Undefined = 0.0, *, scale=1",
    )
    run = start_run(update, is_compiled=True).run_to_completion()
    assert run.trainer.interpreted_step_count == 0
    assert np.array_equal(run.q, start_run("q-learning", is_compiled=False).run_to_completion().q)
    assert run.q.any()


@pytest.mark.parametrize(
    "parameters", ["a2", "a2=None", "bonus=0, a2=None", "*, a2=None", "*, bonus=0, a2"]
)
def test_parameter_named_like_the_next_action_receives_it(parameters):
    update = define_update(
        "assert locals().get('bonus', 0) == 0",
        "q[s, a] += alpha * (r + gamma * q[s2, a2] - q[s, a])",
        parameters=f"{PARAMETERS}, {parameters}",
    )
    actual, expected = (
        start_run(learner, is_compiled=False, steps=300, initial_q=1).run_to_completion()
        for learner in (update, "sarsa")
    )
    assert np.array_equal(actual.q, expected.q)


def test_optional_eighth_parameter_keeps_its_default():
    update = define_update("q[s, a] += increment", parameters=f"{PARAMETERS}, increment=0.25")
    assert pg.train("lake", update, steps=100, initial_q=0).q.sum() == 25


def test_gamma_before_alpha_is_rejected():
    with pytest.raises(pg.InputError, match="`gamma` before `alpha`"):
        pg.train("lake", lambda q, s, a, r, s2, gamma=0.9, alpha=0.1: None, steps=10)


def test_against_detects_a_difference_far_below_the_largest_value():
    update = define_update(
        "q[s, a] += alpha * (r + (1 if s == 0 else gamma) * q[s2].max() - q[s, a])"
    )
    table = np.full((16, 4), 1e-20)
    table[14] = 1
    settings = read_settings({"learner": update, "steps": 1, "seed": 0})
    with pytest.raises(UpdateMismatchError, match="Update 1 differs"):
        Run(pg.load("lake"), settings, table, against="q-learning").run_to_completion()


ANNOTATED_SOURCE = """
from typing import TYPE_CHECKING

import gymnasium as gym
from gymnasium.envs.toy_text import FrozenLakeEnv

if TYPE_CHECKING:
    from numpy.typing import NDArray

def policy(state: NDArray):
    return 2

def get_increment(q: NDArray) -> NDArray:
    return 1

def update(q: NDArray, state, action, reward, next_state, alpha, gamma):
    q[state, action] += get_increment(q)

class Agent:
    def act(self, state: NDArray):
        return 2

    def learn(self, state: NDArray, action, reward, next_state, terminated):
        pass

def make_lake(desc: NDArray = None):
    return FrozenLakeEnv(desc=["SFG"], is_slippery=False)

if "DeferredAnnotations-v0" not in gym.registry:
    gym.register("DeferredAnnotations-v0", make_lake)
"""


def test_annotations_may_use_type_checking_imports(tmp_path):
    path = tmp_path / "annotated.py"
    path.write_text(ANNOTATED_SOURCE)
    try:
        assert start_run(f"{path}:update", is_compiled=True).run_to_completion().q.sum() == 3000
        level = pg.load("gym:DeferredAnnotations-v0", gamma=0.5)
        assert pg.evaluate(level, str(path)).value == pytest.approx(0.5)
        assert pg.train(level, f"{path}:Agent", steps=10).episodes == 5
    finally:
        gym.registry.pop("DeferredAnnotations-v0", None)
