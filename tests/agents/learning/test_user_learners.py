import pickle
from itertools import count

import numpy as np
import pytest

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.learning.run import Run
from playground.agents.learning.user.compiler import NotCompilableError, compile_update
from playground.agents.learning.user.reference_check import UpdateMismatchError
from tests.agents.learning.worlds import build_maze
from tests.paths import EXAMPLES

SIGNATURE_TEMPLATE = "def update(q, s, a, r, s2, alpha, gamma{}):\n"
CORRECT_UPDATE = "q[s, a] += alpha * (r + gamma * q[s2].max() - q[s, a])"


@pytest.fixture
def write_rule(tmp_path):
    def write_file(*lines, extra_parameters="", preamble=""):
        path = tmp_path / "rule.py"
        path.write_text(
            preamble
            + SIGNATURE_TEMPLATE.format(extra_parameters)
            + "".join(f"    {line}\n" for line in lines)
        )
        return path

    return write_file


def get_error_message(*arguments, **settings):
    with pytest.raises(pg.InputError) as error:
        pg.train(*arguments, **{"steps": 500, "seed": 0} | settings)
    return str(error.value)


@pytest.mark.parametrize("level", ["lake", "tictactoe"])
def test_example_rule_matches_q_learning(level):
    built_in_run = pg.train(level, steps=2500, seed=1)
    assert np.array_equal(
        built_in_run.q, pg.train(level, EXAMPLES / "q_update.py", steps=2500, seed=1).q
    )


def test_eighth_parameter_receives_the_next_action(write_rule):
    path = write_rule(
        "q[s, a] += alpha * (r + gamma * q[s2, a2] - q[s, a])", extra_parameters=", a2"
    )
    user_run = pg.train("lake", path, steps=1000, seed=1)
    assert np.array_equal(user_run.q, pg.train("lake", "sarsa", steps=1000, seed=1).q)


def test_compiled_rule_matches_and_reports_the_line_of_an_index_error(write_rule):
    path = write_rule(
        "q[s, a] += alpha * (r + gamma * get_max_value(q, s2) - q[s, a])",
        "if alpha == 0.125:",
        "    q[s + 16, a] = 1",
        preamble="def get_max_value(q, s): return q[s].max()\n",
    )
    run = Run(pg.load("lake"), read_settings({"learner": path, "steps": 6000, "seed": 1}))
    built_in = Run(pg.load("lake"), read_settings({"steps": 6000, "seed": 1}))
    run.compile_loop()
    for each_run in (run, built_in):
        each_run.run_steps(3000)
    assert run.trainer.compiled_loop is not None
    assert np.array_equal(run.q, built_in.q)
    run.change_settings(read_settings({"learner": path, "alpha": 0.125}))
    with pytest.raises(pg.InputError, match=r'(?s)IndexError.*rule.py", line 5'):
        run.run_to_completion()


@pytest.mark.slow
def test_edited_file_is_recompiled(write_rule):
    for value in (1, 2):
        run = pg.train("lake", write_rule(f"q[s, a] = {value}"), steps=2_000_000)
        assert run.trainer.compiled_loop is not None
        assert run.q.max() == value


def test_edit_within_the_same_second_is_loaded(write_rule):
    assert [pg.train("lake", write_rule(f"q[s, a] = {n}"), steps=9).q.max() for n in (1, 2)] == [
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("q[s2 + 16, a] = 1", 'rule.py", line 2'),
        ("q[s / 1, a] = 1", "only integers"),
        ("q[s, a] = float('nan')", "set q[state, action] to nan"),
        ("q[15, 0] = float('nan')", "left q[15, 0] at nan"),
        ("exit()", "it called exit"),
    ],
)
def test_rule_error_names_its_location(write_rule, line, expected):
    assert expected in get_error_message("lake", write_rule(line))


def test_illegal_actions_must_stay_illegal(write_rule):
    assert "must stay at -inf" in get_error_message("tictactoe", write_rule("q[s] = 0"))


def test_invalid_signature_or_learner_is_rejected():
    assert "must be those of update(q, state" in get_error_message("lake", lambda q, state: None)
    assert "is not a learner" in get_error_message("lake", 42)
    assert "no such file" in get_error_message("lake", "nowhere.py")


def test_negative_index_and_unchanged_table_have_notes(write_rule):
    note, *_ = pg.train("lake", write_rule("q[s - 1, a] += 1"), steps=50, seed=0).notes
    assert "line 2: the index -1" in note
    note, *_ = pg.train("lake", write_rule("return q[s, a] + r"), steps=50, seed=0).notes
    assert "never changed the table" in note


RECORDED_REWARDS = {}


def write_global_state(q, s, a, r, s2, alpha, gamma):
    RECORDED_REWARDS[s] = r


def write_random_value(q, s, a, r, s2, alpha, gamma):
    q[s, a] = np.random.rand()  # noqa: NPY002


def index_with_array(q, s, a, r, s2, alpha, gamma):
    q[s, a] = q[np.arange(s2 + 99)].max()


@pytest.mark.parametrize(
    ("update", "reason"),
    [
        (write_global_state, "RECORDED_REWARDS"),
        (write_random_value, "random numbers"),
        pytest.param(index_with_array, "indexes with an array", marks=pytest.mark.slow),
    ],
)
def test_uncompilable_rule_reports_the_reason(update, reason):
    with pytest.raises(NotCompilableError, match=reason):
        compile_update(update, uses_next_action=False)


def test_uncompilable_rule_is_interpreted_and_seeded():
    runs, settings = [], read_settings({"learner": write_random_value, "steps": 99, "seed": 5})
    for _ in range(2):
        runs.append(run := Run(pg.load("lake"), settings))
        run.compile_loop()
        run.run_to_completion()
    assert np.array_equal(runs[0].q, runs[1].q)
    assert "write_random_value is not compiled" in runs[0].notes[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (CORRECT_UPDATE.replace("gamma * ", ""), "no gamma"),
        (CORRECT_UPDATE.replace("q[s2]", "q[s]"), "the wrong state"),
        (CORRECT_UPDATE.replace("q[s, a] +=", "q[s2, a] +="), "the wrong state"),
        (CORRECT_UPDATE.replace(".max()", ".argmax()"), "argmax"),
        (CORRECT_UPDATE.replace("+=", "="), "= in place of +="),
        (CORRECT_UPDATE.replace("q[s2].max()", "q.max()"), "over other states"),
        (CORRECT_UPDATE.replace(".max()", ".min()"), "the min"),
        (CORRECT_UPDATE.replace(" - q[s, a]", ""), "not subtracted"),
        (CORRECT_UPDATE.replace("alpha * ", ""), "no alpha"),
        ("pass", "does not change the table"),
        (f"if r >= 0: {CORRECT_UPDATE}", "right on an ordinary step"),
    ],
)
def test_against_diagnoses_the_mistake(write_rule, line, cause):
    with pytest.raises(UpdateMismatchError) as error:
        pg.train("lake", write_rule(line), against="q-learning", steps=5000, seed=0)
    assert cause in error.value.json_fields["cause"]


def test_against_stops_at_the_first_difference(write_rule):
    path = write_rule(
        "calls.append(s)", CORRECT_UPDATE + " + (len(calls) == 77)", preamble="calls = []\n"
    )
    with pytest.raises(UpdateMismatchError) as error:
        pg.train("lake", path, against="q-learning", steps=500)
    fields = error.value.json_fields
    [entry] = fields["entries"]
    assert fields["update"] == 77
    assert (entry["state"], entry["action"]) == (fields["state"], fields["action"])
    assert entry["yours"] - entry["built_in"] == pytest.approx(1)


def test_against_sarsa_diagnoses_a_max_target(write_rule):
    with pytest.raises(
        UpdateMismatchError, match="max over the next actions in place of the next action"
    ):
        pg.train(
            "lake",
            write_rule(CORRECT_UPDATE, extra_parameters=", a2"),
            against="sarsa",
            steps=5000,
            seed=0,
        )


@pytest.mark.parametrize("level", ["lake", "tictactoe", "classic/cartpole"])
def test_against_accepts_an_equivalent_update(write_rule, level):
    path = write_rule("q[s, a] = (1 - alpha) * q[s, a] + alpha * (r + gamma * max(q[s2]))")
    run = pg.train(level, path, against="q-learning", steps=1000, seed=0)
    assert run.notes[0] == "All 1,000 updates agree with Q-learning."


class TabularAgent:
    def __init__(self, n_states, n_actions, gamma, alpha=1.0):
        self.q, self.gamma, self.alpha = np.zeros((n_states, n_actions)), gamma, alpha
        self.flags = set()

    def act(self, state, info):
        return np.random.choice(np.flatnonzero(info["action_mask"]))  # noqa: NPY002

    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.flags.add((terminated, truncated))
        target = reward + self.gamma * self.q[next_state].max() * (not terminated)
        self.q[state, action] += self.alpha * (target - self.q[state, action])


def test_class_receives_named_arguments_and_is_evaluated_by_its_values():
    level = build_maze(["S..C"], gamma=0.5, max_steps=9)
    run = pg.train(level, TabularAgent, steps=1000, seed=0)
    assert run.q[:3, 2].tolist() == [0.25, 0.5, 1]
    assert run.compute_greedy_value() == pytest.approx(0.25)
    assert run.learner.agent.flags == {(False, False), (True, False), (False, True)}
    assert run.notes == []
    assert pg.train(level, TabularAgent, steps=1, alpha=0.3).learner.agent.alpha == 0.3


@pytest.mark.parametrize(
    ("result", "expected"), [(None, "None"), (9, "not an action"), (4, "taken")]
)
def test_invalid_action_error_names_the_state_and_the_value(result, expected):
    agent_class = type("ConstantAgent", (), {"act": lambda *_: result, "learn": lambda *_: None})
    message = get_error_message("tictactoe", agent_class)
    assert "in state" in message and expected in message


def test_tile_coding_example_learns_cart_pole():
    run = pg.train("classic/cartpole", EXAMPLES / "tile_coding.py", steps=8000, seed=0)
    report = pg.evaluate(run.level, run.policy, episodes=10, seed=0)
    assert report.steps > 60  # the random policy's mean is 22


def test_against_probes_the_rule_if_no_reward_was_seen(write_rule):
    settings = {"against": "q-learning", "steps": 200, "seed": 0}
    run = pg.train("lake/gym-8x8", write_rule(CORRECT_UPDATE), **settings)
    assert not run.totals.rewarded_step_count
    assert not any("never changed" in note for note in run.notes)
    with pytest.raises(UpdateMismatchError, match=r"(?s)show nothing.*no gamma"):
        pg.train("lake/gym-8x8", write_rule(CORRECT_UPDATE.replace("gamma * ", "")), **settings)


def test_rule_with_a_done_parameter_is_rejected():
    with pytest.raises(pg.InputError, match="Take `done` out"):
        pg.train("lake", lambda q, s, a, r, s2, done, alpha, gamma: None, steps=10)


def build_failing_rule(failing_update):
    update_numbers = count(1)

    def update(q, state, action, reward, next_state, alpha, gamma):
        if next(update_numbers) == failing_update:
            raise ValueError("update failed")
        q[state, action] += 1

    return update


def test_late_exception_preserves_the_run(home):
    with pytest.raises(pg.InputError, match="update failed") as error:
        pg.train("lake", build_failing_rule(1501), steps=2000, initial_q=0, seed=0)
    [path] = (home / "agents").iterdir()
    assert str(path) in str(error.value)
    assert error.value.run.q.sum() == np.load(path)["q"].sum() == 1500
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


def test_early_exception_saves_nothing(home):
    with pytest.raises(pg.InputError, match="update failed") as error:
        pg.train("lake", build_failing_rule(11), steps=2000, initial_q=0, seed=0)
    assert error.value.run.q.sum() == 10
    assert not home.exists()
