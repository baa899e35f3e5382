"""User code as a policy, in this process."""

import os
import random
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces

import playground as pg
from playground.agents.policies.loader import load_policy
from playground.agents.policies.opponents import apply_opponent

LAKE = pg.load("lake/classic")
DETERMINISTIC_LAKE = pg.load("lake/classic", slip=0)
RIGHT = [0, 0, 1, 0]
PATH = {0: 1, 4: 1, 8: 2, 9: 1, 13: 2, 14: 2}  # a shortest path to the goal


def get_probabilities(spec, level=LAKE, state=0, **options):
    return list(load_policy(spec, level, **options).get_probabilities(state))


@pytest.mark.parametrize(
    "result",
    [
        *(2, np.int64(2), np.uint8(2), np.array(2), np.array([2]), np.array([[2]]), 2.0),
        *("right", " Right ", "R", "→", "2", np.str_("right"), (np.array(2), None)),
        *(RIGHT, np.float32(RIGHT), np.array([RIGHT]), {"right": 1.0}),
    ],
    ids=repr,
)
def test_action_formats_are_equivalent(result):
    assert get_probabilities(lambda state: result) == RIGHT


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (None, "returned None"),
        (-1, "returned -1"),
        (4, "returned 4"),
        (1.5, "returned 1.5"),
        (float("nan"), "returned nan"),
        (True, "returned true"),
        ("rigth", "Did you mean right?"),
        ([0.5, 0.5], "has 2 numbers"),
        ([0.3, 0.3, 0.3, 0], "sum to 0.9"),
        ([1.5, -0.5, 0, 0], "0 or more"),
        ([np.nan, 1, 0, 0], "sum to nan"),
    ],
)
def test_invalid_action_error_names_state_and_value(result, expected):
    with pytest.raises(pg.InputError, match=r"in state 9 \(row 2, column 1") as error:
        get_probabilities(lambda state: result, state=9)
    assert expected in str(error.value)


def test_rounded_probabilities_are_normalized():
    assert get_probabilities(lambda s: [0.333333] * 3 + [0]) == pytest.approx(
        [1 / 3] * 3 + [0], abs=1e-12
    )


@pytest.mark.parametrize("result", [0, [1 / 9] * 9])
def test_illegal_action_is_rejected(result):
    with pytest.raises(pg.InputError, match=r"X\.\./\.O\./\.\.\..*top-left is taken"):
        get_probabilities(lambda state: result, pg.load("tictactoe"), 1 + 2 * 3**4)


def test_info_is_a_new_dict_with_a_new_mask():
    received = []

    def policy(state, info):
        received.append(
            (state, info["board"], info["action_mask"].dtype, info["action_mask"].sum())
        )
        info["action_mask"][:] = 0
        info.clear()
        return 8

    loaded = load_policy(policy, pg.load("tictactoe"))
    loaded.get_probabilities(163), loaded.get_probabilities(163)
    assert received == [(163, "X../.O./...", np.int8, 7)] * 2


def test_info_is_passed_only_to_a_parameter_meant_for_it():
    assert get_probabilities(lambda state, action=2: action) == RIGHT
    assert get_probabilities(lambda state, info=None: info["column"], state=2) == RIGHT
    assert get_probabilities(lambda state, *, info: info["column"], state=2) == RIGHT


def test_action_order_applies_to_numbers_but_not_names():
    assert get_probabilities(lambda s: 1, action_order="up,right,down,left") == RIGHT
    assert get_probabilities(lambda s: [0, 1, 0, 0], action_order=["u", "r", "d", "l"]) == RIGHT
    assert get_probabilities(lambda s: "right", action_order="up,right,down,left") == RIGHT
    with pytest.raises(pg.InputError, match="each action once"):
        get_probabilities(lambda s: 1, action_order="up,up,down,left")


class Model:
    """Behaves as a Stable-Baselines3 model does."""

    action_space = spaces.Discrete(4)

    def __init__(self, observation_space):
        self.observation_space = observation_space

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic and self.observation_space.contains(observation)
        cell = observation if np.ndim(observation) == 0 else observation.argmax()
        return np.array(PATH.get(cell, 0)), None


@pytest.mark.parametrize("space", [spaces.Discrete(16), spaces.Box(0, 1, (16,), np.float32)])
def test_model_receives_observations_in_its_space(space):
    assert pg.evaluate(DETERMINISTIC_LAKE, Model(space), episodes=2).value == pytest.approx(0.99**5)


@pytest.mark.parametrize("space", [spaces.Discrete(64), spaces.Box(0, 1, (64,))])
def test_model_with_other_spaces_is_rejected(space):
    with pytest.raises(pg.InputError, match=r"64.*this level has 16 states"):
        load_policy(Model(space), LAKE)


def test_maskable_model_receives_action_masks():
    def predict(observation, action_masks=None):
        return np.flatnonzero(action_masks)[0], None

    report = pg.evaluate("tictactoe/perfect", SimpleNamespace(predict=predict), exact=True)
    assert report.outcomes["win"] == 0 and report.outcomes["loss"] > 0.5


def test_stateful_policy_is_reset_and_observes_steps():
    log = []

    class Agent:
        def reset(self):
            log.append("reset")

        def __call__(self, state):
            return PATH[state]

        def observe(self, *step):
            log.append(step)

    pg.evaluate(DETERMINISTIC_LAKE, Agent, episodes=2)
    assert log[:2] == ["reset", (0, 1, 0.0, 4, False)]
    assert log[6:8] == [(14, 2, 1.0, 15, True), "reset"]


def test_hooks_may_be_module_level_functions(write):
    file = write(
        "script.py",
        """
        moves = []
        def reset(): moves[:] = [2, 2, 1, 2, 1, 1]
        def observe(state): raise AssertionError("this signature is not a hook's")
        def policy(state): return moves.pop()
        """,
    )
    assert pg.evaluate(DETERMINISTIC_LAKE, file, episodes=3).outcomes["win"] == 1


def sample_random_action(state):
    return random.randrange(4) if np.random.random() < 0.5 else np.random.randint(4)  # noqa: NPY002


def test_stochastic_code_is_simulated_and_labelled_an_estimate():
    report = pg.evaluate("lake/gym-4x4", sample_random_action, episodes=4000, seed=1)
    assert not report.exact and "estimate" in str(report)
    assert abs(report.total_reward - 0.013940) < report.ci95 < 0.005


def test_seed_reproduces_results_and_preserves_global_rngs():
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, repeated, other = (
        pg.evaluate(LAKE, sample_random_action, episodes=50, seed=s) for s in (1, 1, 2)
    )
    assert first.as_json() == repeated.as_json() and first.value != other.value
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_exact_tabulates_code():
    report = pg.evaluate("lake/gym-4x4", lambda state: [0.25] * 4, exact=True)
    assert report.exact and report.outcomes["win"] == pytest.approx(0.013940, abs=1e-6)


def test_exact_queries_only_reachable_states(write):
    queried_states = set()
    level = pg.load(write("walled.toml", 'game = "maze"\nmap = "S.C.#."'))
    pg.evaluate(level, lambda state: queried_states.add(state) or "right", exact=True)
    assert queried_states == {0, 1}


class StatefulPolicy:
    total_reward = 0

    def predict(self, state):
        return int(self.total_reward < 0)

    def observe(self, state, action, reward, next_state, terminated):
        self.total_reward += reward


@pytest.mark.parametrize(
    "code", [sample_random_action, lambda s: int(random.random() < 0.01), StatefulPolicy]
)
def test_exact_rejects_stochastic_or_stateful_code(code):
    with pytest.raises(pg.InputError, match="does not depend on the state alone"):
        pg.evaluate(LAKE, code, exact=True)


def test_exact_requires_a_model():
    with pytest.raises(pg.InputError, match="Leave out --exact"):
        pg.evaluate("classic/cartpole", lambda state: 0, exact=True)


def test_file_imports_its_sibling_modules_and_is_not_main(write):
    text = """
        import sys
        from helper import ACTION
        assert __name__ != "__main__" and len(sys.argv) == 1
        def policy(state): return ACTION
        """
    write("ann/helper.py", "ACTION = 0"), write("bob/helper.py", "ACTION = 2")
    assert get_probabilities(write("ann/agent.py", text)) == [1, 0, 0, 0]
    assert get_probabilities(write("bob/agent.py", text)) == RIGHT


def test_edit_with_unchanged_mtime_is_loaded(write):
    file = write("agent.py", "from helper import ACTION\npolicy = lambda state: ACTION")
    for action in (0, 2):
        os.utime(write("helper.py", f"ACTION = {action}"), (1e9, 1e9))
        assert get_probabilities(file)[action] == 1


def test_spec_may_name_a_class_a_table_or_a_local_module(write):
    write("mine.py", "class Agent:\n    def predict(self, s): return 2\nTABLE = [2] * 16")
    for spec in ("mine.py:Agent", "mine:Agent", "mine:TABLE"):
        assert get_probabilities(spec) == RIGHT
    assert pg.evaluate(LAKE, "mine.py:TABLE").exact


@pytest.mark.parametrize(
    ("text", "spec", "expected"),
    [
        ("def polcy(state): ...", "a.py", "Did you mean polcy?"),
        ("policy = 3", "a.py", "3 is not a policy"),
        ("def policy(state:", "a.py", "SyntaxError"),
        ("import no_such_thing", "a:policy", "No module named 'no_such_thing'"),
        ("import sys; sys.exit(3)", "a.py", "it called exit(3)"),
        ("def policy(state): raise SystemExit", "a.py", "it called exit()"),
        ("def policy(): ...", "a.py", "takes 0 positional arguments"),
        ("", "b.py", "no such file"),
        ("", "b:policy", "no such module"),
        ("", "optimum", "Did you mean optimal?"),
    ],
)
def test_invalid_file_raises_input_error(write, text, spec, expected):
    write("a.py", text)
    with pytest.raises(pg.InputError) as error:
        get_probabilities(spec)
    assert expected in str(error.value)


def test_traceback_has_only_user_frames(write):
    file = write("a.py", "def inner():\n    return 1 / 0\ndef policy(state):\n    return inner()")
    with pytest.raises(pg.InputError, match=r"a\.py failed in state 0.*ZeroDivisionError") as error:
        get_probabilities(file)
    frames = [line for line in str(error.value).splitlines() if "File" in line]
    assert [frame.split(", ", 1)[1] for frame in frames] == [
        "line 4, in policy",
        "line 2, in inner",
    ]


def choose_first_legal(state, info):
    return info["action_mask"].argmax()


def choose_uniformly(state, info):
    return info["action_mask"] / info["action_mask"].sum()


@pytest.mark.parametrize("side", ["X", "O"])
def test_any_policy_can_be_the_opponent_of_either_side(side):
    level = pg.load("tictactoe", side=side)
    best = {"X": 191 / 192, "O": 874 / 945}[side]
    for opponent in (np.zeros((3**9, 9)), choose_uniformly):
        assert pg.solve(apply_opponent(level, opponent, exact=True)).start_value == pytest.approx(
            best
        )
    assert pg.solve(apply_opponent(level, "optimal")).start_value == 0


@pytest.mark.parametrize(("spec", "key"), [("Perfect", "perfect"), (0, 0), ("1/4", 0.25)])
def test_built_in_opponent_sets_the_level_key(spec, key):
    assert apply_opponent(pg.load("tictactoe"), spec).keys.opponent == key


def test_code_opponent_gives_an_estimate():
    report = pg.evaluate("tictactoe", "random", opponent=choose_uniformly, episodes=1500, seed=0)
    assert not report.exact and report.optimal_value is None and report.ceiling is None
    assert abs(report.total_reward - (737 / 1260 - 121 / 420)) < report.ci95
    assert (
        pg.evaluate("tictactoe", "optimal", opponent=choose_first_legal, episodes=9).outcomes[
            "loss"
        ]
        == 0
    )


def test_opponent_requires_two_players_and_human_requires_a_screen():
    with pytest.raises(pg.InputError, match="no opponent"):
        apply_opponent(LAKE, "perfect")
    with pytest.raises(pg.InputError, match="needs keyboard input"):
        pg.evaluate("tictactoe", "random", opponent="human")


def test_optional_parameter_of_observe_keeps_its_default_unless_it_is_terminated():
    received = []

    class WithStepSize:
        def __call__(self, state):
            return "down"

        def observe(self, state, action, reward, next_state, alpha=0.5):
            received.append(alpha)

    class WithDone(WithStepSize):
        def observe(self, state, action, reward, next_state, done=None):
            received.append(done)

    for policy in (WithStepSize, WithDone):
        pg.rollout(pg.load("lake", map="S\nF\nG", slip=0), policy)
    assert received == [0.5, 0.5, False, True]


def test_hooks_beside_a_function_may_have_optional_parameters(tmp_path):
    path = tmp_path / "hooks.py"
    path.write_text(
        "calls = []\n"
        "def reset(seed=None): calls.append(seed is not None)\n"
        "def observe(state, action, reward, next_state, done, alpha=0.5): calls.append(alpha)\n"
        "def policy(state, info=None, /):\n"
        "    return 'down' if info and calls == [True] + [0.5] * state else 'up'\n"
    )
    episode = pg.rollout(pg.load("lake", map="S\nF\nG", slip=0), path)
    assert (episode.result, len(episode.history)) == ("win", 2)
