"""Gymnasium's environments as levels: gym:ID."""

import sys
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import playground as pg
from playground.agents.player_config import PlayerConfig
from playground.games.imported.bins import Bins
from playground.mdp.horizon.solver import compute_optimal_return
from playground.mdp.model import Ending
from playground.mdp.policy import RandomPolicy
from playground.render.overlay import Overlay
from playground.render.scene import View
from playground.tui.play.screen import PlayScreen
from tests.screens import open_screen, wait_until


class TableEnv(gym.Env):
    """A user's environment that defines only `P` and `reset`."""

    def __init__(self, table, starts=(0,), action_count=1, size=3, source="nowhere"):
        self.P, self.starts = table, starts
        self.observation_space = gym.spaces.Discrete(len(table))
        self.action_space = gym.spaces.Discrete(action_count)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return int(self.np_random.choice(self.starts)), {}


def run_value_iteration(table, gamma):
    """Value iteration on `P`, as a reference implementation."""
    values = dict.fromkeys(table, 0.0)
    for _ in range(60):
        for state, actions in table.items():
            values[state] = max(
                sum(
                    p * (r + gamma * values[next_state] * (not terminated))
                    for p, next_state, r, terminated in entries
                )
                for entries in actions.values()
            )
    return np.array(list(values.values()))


def render_text(scene):
    return scene.draw_canvas(View(*scene.get_text_size(), uses_pixels=False)).to_plain_text()


def test_lakes_have_published_values():
    for env_id, value, limit in (
        ("FrozenLake-v1", 0.542026, 100),
        ("FrozenLake8x8-v1", 0.414640, 200),
    ):
        level = pg.load(f"gym:{env_id}")
        assert pg.solve(level).start_value == pytest.approx(value, abs=2e-6)
        assert level.max_steps == limit
    report = pg.evaluate("gym:FrozenLake-v1", "random")
    assert report.outcomes["win"] == pytest.approx(0.013940, abs=1e-6)
    assert report.outcomes["draw"] == 0


def test_taxi_has_published_optimal_return():
    level = pg.load("gym:Taxi-v4")
    assert compute_optimal_return(level.model, level.max_steps) == pytest.approx(7.93, abs=1e-6)
    assert level.model.state_count == level.world.observation_count == 500
    assert level.actions == ("south", "north", "east", "west", "pickup", "dropoff")


def test_cliff_action_order_is_up_right_down_left():
    level = pg.load("gym:CliffWalking-v1", gamma=1)
    solution = pg.solve(level)
    assert level.actions == ("up", "right", "down", "left")
    assert {key: level.look.controls[key] for key in level.actions} == {
        "up": 0, "right": 1, "down": 2, "left": 3
    }  # fmt: skip
    assert (solution.start_value, solution.policy[36], solution.policy[35]) == (-13, 0, 2)


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [("CliffWalkingSlippery-v1", {}), ("Taxi-v4", {"is_rainy": True}), ("FrozenLake-v1", {})],
)
def test_values_match_value_iteration_on_p_table(env_id, arguments):
    level = pg.load(f"gym:{env_id}", gamma=0.7, **arguments)
    expected = run_value_iteration(gym.make(env_id, **arguments).unwrapped.P, 0.7)
    solution, active = pg.solve(level), level.model.active_mask.copy()
    if env_id == "Taxi-v4":  # a passenger waiting at the destination is unreachable
        active &= np.arange(500) // 4 % 5 != np.arange(500) % 4
    assert solution.values[active] == pytest.approx(expected[active], abs=1e-5)
    assert not solution.values[~level.model.active_mask].any()


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [("CliffWalkingSlippery-v1", {}), ("Taxi-v4", {"is_rainy": True}), ("FrozenLake8x8-v1", {})],
)
def test_outcome_event_matches_displacement(env_id, arguments):
    level = pg.load(f"gym:{env_id}", **arguments)
    look, slip_count = level.look, 0
    for state in np.flatnonzero(level.model.active_mask).tolist():
        for action in range(4):
            for outcome in level.model.list_outcomes(state, action):
                displacement = tuple(
                    np.subtract(look.get_cell(outcome.next_state), look.get_cell(state))
                )
                assert outcome.reward == -100 or displacement in ((0, 0), look.moves[outcome.event])
                slip_count += any(displacement) and outcome.event != action
    assert slip_count > 100


def test_state_entered_with_and_without_termination_has_one_observation(register):
    table = {
        0: {0: [(1.0, 1, 1, False)], 1: [(1.0, 1, 3, True)]},
        1: {0: [(1.0, 0, 5, True)], 1: [(1.0, 0, -1, True)]},
    }
    level = pg.load(register(TableEnv, table=table, action_count=2), gamma=1)
    assert pg.solve(level).start_value == 6
    assert level.world.observation_count == pg.make(level).observation_space.n == 2
    assert pg.evaluate(level, np.array([1, 0])).total_reward == 3
    assert pg.evaluate(level, np.array([0, 1])).outcomes["loss"] == 1
    env, envs = pg.make(level), pg.make_vec(level)
    env.reset(), envs.reset()
    assert env.step(1)[:3] == (1, 3, True)
    assert envs.step([1])[0].tolist() == [1]


def test_probabilities_are_normalised_and_empty_action_is_illegal(register):
    thirds = [(0.333333, 1, 3, True), (0.333333, 1, 3, True), (0.333333, 1, 0, True)]
    level = pg.load(register(TableEnv, table=[[[], thirds], [[], []]], action_count=2))
    assert pg.solve(level).start_value == pytest.approx(2, abs=1e-9)
    assert level.world.get_action_mask(0) == [False, True]
    assert "66.7% to 1" not in render_text(level.look.scene(0))
    assert "33.3% to 1 (+3)" in render_text(level.look.scene(0))


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([(0.5, 0, 0, False), (0.4, 1, 0, True)], "probabilities that sum to 0.9, not 1"),
        ([(1.5, 0, 0, False), (-0.5, 1, 0, True)], "negative"),
        ([(float("nan"), 0, 0, False)], "NaN"),
        ([(1.0, 2, 0, False)], "leads outside states 0 to 1"),
        ([(1.0, 0.5, 0, False)], "leads outside"),
        ([(1.0, 0, float("inf"), False)], "reward"),
        ([(1.0, 0, 0)], "Each outcome must be"),
        (7, "not a list"),
    ],
)
def test_invalid_p_table_error_names_state_and_action(register, cli, entries, message):
    result = cli("solve", register(TableEnv, table={0: {0: [(1.0, 1, 0, False)]}, 1: {0: entries}}))
    assert result.status == 2
    assert "state 1 and action 0" in result.err
    assert message in result.err


def test_missing_start_distribution_is_estimated_with_a_note(register):
    table = {state: {0: [(1.0, 2, state, True)]} for state in range(3)}
    assert pg.load(register(TableEnv, table=table, starts=[1])).notes == ()
    level = pg.load(register(TableEnv, table=table, starts=[0, 1, 1, 1]))
    assert level.model.start[:3] == pytest.approx([0.25, 0.75, 0], abs=0.03)
    assert "estimated" in level.notes[0]


@pytest.mark.parametrize(
    ("settings", "states", "value"),
    [
        (["--set", "is_slippery=false"], 16, 0.99**5),
        (["--set", "is_slippery=False", "--set", "map_name=8x8"], 64, 0.99**13),
        (["--slip", "0"], 16, 0.99**5),
        (["--set", "success_rate=1", "--set", "reward_schedule=2,0,0"], 16, 2 * 0.99**5),
        (["--set", "desc=SF,HG", "--slip", "0"], 4, 0.99),
        (["--set", 'desc=["SF", "HG"]', "--slip", "0"], 4, 0.99),
    ],
)
def test_lake_arguments_are_set_from_command_line(cli, settings, states, value):
    solution = cli("solve", "gym:FrozenLake-v1", *settings, "--json").json
    assert (solution["states"], solution["start_value"]) == (states, pytest.approx(value))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gym:Taxy-v4"], "Did you mean Taxi-v4?"),
        (["gym:"], "no environment"),
        (["gym:Pendulum-v1"], "only Discrete ones"),
        (["gym:CartPole-v1"], "no exact model, because the environment has no P table"),
        (["gym:Taxi-v4", "--set", "fickle_passenger=true"], "fickle"),
        (["gym:Taxi-v4", "--set", "is_rainy=maybe"], "must be true or false"),
        (["gym:Taxi-v4", "--set", "is_rany=true"], "Did you mean is_rainy?"),
        (["gym:Taxi-v4", "--set", "render_mode=human"], "cannot be set from a level"),
        (["gym:FrozenLake-v1", "--set", "map_name=9x9"], '"4x4" or "8x8"'),
        (["gym:Reacher-v2"], "Reacher-v2 raised"),
    ],
)
def test_unsolvable_environment_prints_one_line_error(cli, arguments, message):
    result = cli("solve", *arguments)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_level_file_never_imports_modules_or_passes_text(tmp_path, monkeypatch, register):
    (tmp_path / "user_module.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "level.toml"
    path.write_text('game = "gym"\nid = "user_module:Taxi-v4"\n')
    with pytest.raises(pg.InputError, match=r"level.toml, line 2: .*names a module"):
        pg.load(path)
    assert "user_module" not in sys.modules

    register(TableEnv, table={0: {0: [(1.0, 0, 0, False)]}})
    for line, message in (
        ('source = "a.xml"', "cannot be set"),
        ('size = "a.xml"', "whole number"),
    ):
        path.write_text(f'game = "gym"\nid = "Made-v0"\n{line}\n')
        with pytest.raises(pg.InputError, match=f"line 3: .*{message}"):
            pg.load(path)

    assert pg.load("gym:user_module:taxi").name.startswith("Taxi-v")
    assert sys.modules.pop("user_module")


def test_wrapped_environment_has_no_model(register):
    def create_doubled_env():
        return gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda reward: 2 * reward)

    assert pg.load(register(create_doubled_env)).world.model is None
    assert pg.load(register(lambda: gym.make("FrozenLake-v1"))).model.state_count == 16


def test_environment_without_model_steps_from_any_earlier_state():
    level = pg.load("gym:CartPole-v1")
    episode = level.create_episode(seed=1).run_policy(RandomPolicy(level.world))
    reference_env = gym.make("CartPole-v1")
    reference_env.reset(seed=episode.start.seed)
    expected = [reference_env.step(step.action)[0].tolist() for step in episode.history]
    assert episode.result == "loss"

    others = [level.create_episode(seed) for seed in range(5)]
    state = episode.history[3].state
    detour = level.world.step(state, 1 - episode.history[3].action, None).next_state
    for step, observation in list(zip(episode.history, expected, strict=True))[3:]:
        state = level.world.step(state, step.action, None).next_state
        assert level.world.get_observation(state).tolist() == observation
        assert state == step.next_state != detour
        for other in others:
            other.rewind_to(0)


def test_blackjack_is_evaluated_by_simulation_and_has_a_table():
    level = pg.load("gym:Blackjack-v1")
    report = pg.evaluate(
        level, lambda hand: "hit" if hand[0] < 20 else "stick", episodes=3000, seed=0
    )
    assert not report.exact
    assert report.total_reward == pytest.approx(-0.35, abs=0.05)
    assert report.outcomes["draw"] > 0
    assert level.world.observation_count == 32 * 11 * 2


@pytest.mark.parametrize(
    ("space", "observation", "row", "count"),
    [
        (gym.spaces.Discrete(5, start=-2), 1, 3, 5),
        (gym.spaces.Tuple([gym.spaces.Discrete(3), gym.spaces.Discrete(4)]), (2, 1), 9, 12),
        (gym.spaces.MultiBinary(3), [1, 1, 0], 6, 8),
        (gym.spaces.Box(0, 4, (2,), int), [4, 0], 20, 25),
        (gym.spaces.Box(0, 1, (2,)), [0.07, 1.0], 1 * 20 + 19, 400),
        (gym.spaces.Box(-np.inf, np.inf, (1,)), [0.31], 11, 20),
        (gym.spaces.MultiDiscrete([1000] * 4), [1, 2, 3, 4], 0, 1),
        (gym.spaces.Text(5), "word", 0, 1),
        (gym.spaces.Box(0, 29, (2,), int), [29, 1], 871, 900),
        (gym.spaces.Box(0, 9999, (2,), int), [9999, 0], 380, 400),
        (gym.spaces.MultiBinary(17), [1] + [0] * 16, 2**16, 2**17),
        (gym.spaces.MultiDiscrete([2, 3], start=[-1, 5]), [0, 6], 4, 6),
        (
            gym.spaces.Dict(a=gym.spaces.Discrete(2), b=gym.spaces.Box(0, 1)),
            {"b": [0.07], "a": 1},
            21,
            40,
        ),
    ],
    ids=str,
)
def test_bins_map_observation_to_index(space, observation, row, count):
    assert (Bins(space).get_index(observation), Bins(space).count) == (row, count)


@pytest.mark.parametrize(
    ("env_id", "keys"), [("Taxi-v4", ["up", "4"]), ("Acrobot-v1", ["left", "1"])]
)
async def test_imported_level_plays_on_screen(env_id, keys):
    async with open_screen(PlayScreen(pg.load(f"gym:{env_id}"), PlayerConfig(), 0)) as pilot:
        await pilot.press(*keys)
        await wait_until(pilot, "step 2/")


def test_taxi_board_and_overlay_depend_on_passenger():
    level, env = pg.load("gym:Taxi-v4"), gym.make("Taxi-v4").unwrapped
    waiting, aboard = env.encode(0, 0, 0, 3), env.encode(0, 0, 4, 3)
    assert level.look.describe(waiting) == "row 0, column 0, red to blue"
    board = render_text(level.look.scene(env.encode(2, 2, 0, 3))).splitlines()
    assert board[1] == "│rider │      █      │      │  G   │"
    assert board[13] == "│  Y   █      │      █ drop │      │"

    solution = pg.solve(level)
    overlay = Overlay(
        solution.values, solution.q, solution.best, visible_mask=level.model.active_mask
    )
    assert (
        render_text(level.look.scene(waiting, overlay=overlay)).splitlines()[4].startswith("│  ↑ ")
    )
    assert render_text(level.look.scene(aboard, overlay=overlay)).splitlines()[4].startswith("│  ↓")
    view = View(36, 16, uses_pixels=False)
    clicks = [level.look.scene(state).get_action_at(view, 3, 1) for state in (waiting, aboard)]
    assert [*clicks, level.look.scene(aboard).get_action_at(view, 3, 7)] == [4, 5, 0]


def test_cliff_fall_is_narrated():
    level = pg.load("gym:CliffWalking-v1")
    episode = level.create_episode(0)
    assert level.look.narrate(episode.step_action(3)) == "left, hit the edge"
    assert level.look.narrate(episode.step_action(1)) == "right, fell off the cliff"
    assert (episode.state, episode.ending) == (36, Ending.NONE)


class ImageEnv(gym.Env):
    action_space = gym.spaces.Discrete(30, start=-1)

    def __init__(self, nested=False):
        image = gym.spaces.Box(0, 255, (40, 60, 3), np.uint8)
        parts = {"\x1b[2J": gym.spaces.MultiBinary(2), "view": image}
        self.observation_space = gym.spaces.Dict(parts) if nested else image

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        return self.observation_space.sample(), action, False, action == -1, {}


@pytest.mark.parametrize(
    ("env_id", "changes"),
    [
        ("FrozenLake-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"fickle_passenger": True, "is_rainy": True}),
        ("Acrobot-v1", {}),
        ("Made-v0", {}),
        ("Made-v0", {"nested": True}),
    ],
)
def test_scenes_render_at_any_size(register, env_id, changes):
    register(ImageEnv)
    level = pg.load(f"gym:{env_id}", max_steps=6, **changes)
    episode = level.create_episode(0).run_policy(RandomPolicy(level.world))
    assert level.look.describe_ending(episode)
    for step in episode.history:
        scene = level.look.scene(step.next_state, step, pointer=len(level.actions) - 1)
        text = level.look.narrate(step) + level.look.describe(step.next_state) + render_text(scene)
        assert "\x1b" not in text
        for size in ((1, 1), (7, 3), (40, 18), (90, 36)):
            for pixels in (True, False):
                canvas = scene.draw_canvas(view := View(*size, pixels, phase=0.6))
                assert (canvas.columns, canvas.rows) == size
                assert scene.get_action_at(view, 3, 2) in (None, *range(len(level.actions)))


class SelfTruncatingEnv(gym.Env):
    """One state with reward 1, which truncates after five steps."""

    observation_space = action_space = gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, 1, False, self.steps >= 5, {}


def test_environment_truncation_is_a_timeout(register):
    level = pg.load(register(SelfTruncatingEnv), gamma=0.9)
    episode = level.create_episode(seed=0).run_policy(RandomPolicy(level.world))
    assert (len(episode.history), episode.result) == (5, "timeout")
    report = pg.evaluate(level, "random", episodes=3)
    assert (report.outcomes["timeout"], report.total_reward, report.value) == (1, 5, None)
    run = pg.train(level, steps=2000, alpha=0.5, seed=0)
    assert (run.episodes, run.q[0, 0]) == (400, pytest.approx(10))
    for env in (pg.make(level), pg.make(level, render_mode="ansi")):
        env.reset()
        assert [env.step(0)[2:4] for _ in range(5)] == [(False, False)] * 4 + [(False, True)]


def test_rendering_and_copying_preserve_the_episode():
    envs = [pg.make("gym:CartPole-v1", render_mode=mode) for mode in (None, "ansi")]
    for env in envs:
        env.reset(seed=3)
        env.step(0)
    envs.append(deepcopy(envs[0]))
    terminated = False
    while not terminated:
        first, *others = (env.step(1) for env in envs)
        assert all(data_equivalence(first, other, exact=True) for other in others)
        terminated = first[2]
