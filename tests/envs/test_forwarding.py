"""An imported environment's info, action numbers, options and arguments."""

import threading
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

import playground as pg
from playground.agents.policies.actions import ActionMapping, InvalidActionError
from playground.games.imported.bins import Bins
from playground.games.imported.factory import create_stripped_env


class Echo(gym.Env):
    """One step, whose reward is the action."""

    def __init__(self, space=None, first_action=0, scale=1):
        self.observation_space = space or Discrete(1)
        self.action_space = Discrete(3, start=first_action)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {"advice": 2}

    def step(self, action):
        return self.observation_space.sample(), float(action), True, False, {"result": "custom"}


class MaskedEcho(Echo):
    def action_masks(self):
        return [False, True, False]


@pytest.mark.parametrize("use_p", [True, False])
def test_taxi_action_mask_is_forwarded(use_p):
    level, taxi = pg.load("gym:Taxi-v4", use_p=use_p), gym.make("Taxi-v4").unwrapped
    for env in (pg.make(level), pg.make(level, render_mode="ansi")):
        state, info = env.reset(seed=0)
        assert np.array_equal(info["action_mask"], taxi.action_mask(state))
        for action in range(6):
            state, *_, info = env.step(action)
            assert np.array_equal(info["action_mask"], taxi.action_mask(state))
            assert np.array_equal(env.action_masks(), taxi.action_mask(state))
    states, info = pg.make_vec(level, 2).reset(seed=0)
    assert np.array_equal(info["action_mask"], [taxi.action_mask(state) for state in states])


def test_masked_taxi_policy_earns_the_published_optimum():
    taxi = gym.make("Taxi-v4").unwrapped
    masks = np.array([taxi.action_mask(state) for state in range(500)])
    q = np.where(masks, pg.solve("gym:Taxi-v4", gamma=0.9).q, 0)

    def select_action(state, info):
        return np.where(info["action_mask"], q[state], -np.inf).argmax()

    report = pg.evaluate("gym:Taxi-v4", select_action, exact=True)
    assert report.total_reward == pytest.approx(7.93)


def test_info_and_action_masks_method_reach_code():
    class MaskableModel:
        def predict(self, observation, action_masks=None):
            return action_masks.argmax()

    assert pg.evaluate(Echo(), lambda state, info: info["advice"], episodes=2).total_reward == 2
    assert pg.evaluate(MaskedEcho(), MaskableModel(), episodes=2).total_reward == 1
    env = pg.make(MaskedEcho())
    env.reset()
    info = env.step(1)[4]
    assert (info["result"], info["action_mask"].tolist()) == ("custom", [0, 1, 0])


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_actions_keep_the_environments_numbers(render_mode):
    env = pg.make(Echo(first_action=-1), render_mode=render_mode)
    assert env.action_space == Discrete(3, start=-1)
    for action in (-1, 0, np.int64(1)):
        env.reset()
        _, reward, _, _, info = env.step(action)
        assert reward == info["move"] == action
    with pytest.raises(pg.InputError, match="from -1 to 1"):
        env.step(2)
    assert env.level.look.controls == {"0": 1, "1": 2}


def test_policy_actions_are_offset_by_first_action_number():
    names = pg.load(Echo(first_action=-1)).actions
    actions = ActionMapping(names, None, -1)
    assert [actions.parse_action(answer) for answer in (-1, "-1", 1, "action 1")] == [0, 0, 2, 2]
    assert ActionMapping(names, "1,0,-1", -1).user_action_numbers == [1, 0, -1]
    with pytest.raises(InvalidActionError):
        actions.parse_action(2)


@pytest.mark.parametrize(
    ("space", "key", "expected"),
    [
        (Discrete(3, start=-1), 1, 2),
        (Discrete(3, start=-1), 2, None),
        (MultiDiscrete([3, 3]), (2, 1), 7),
        (MultiDiscrete([3, 3]), (2, 0.5), None),
        (MultiDiscrete([3, 3]), 2, None),
        (MultiBinary([2, 2]), ((1, 0), (0, True)), 9),
        (Tuple([Discrete(2), Box(1, 3, (2,), int)]), (1, (3, 1)), 15),
        (Dict(x=Discrete(2), y=Discrete(3)), (1, 0), 3),
        (Dict(x=Discrete(2), y=Discrete(3)), (("y", 0), ("x", 1)), 3),
        (Dict(x=Discrete(2), y=Discrete(3)), {"x": 1}, None),
        (Dict(x=Discrete(2), y=Discrete(3)), ("a", "b"), None),
    ],
    ids=str,
)
def test_find_index_of_table_key(space, key, expected):
    assert Bins(space).find_index(key) == expected


def test_model_trained_on_a_structured_space_gets_it_unchanged():
    class Model:
        observation_space = MultiDiscrete([2, 2])

        def predict(self, observation):
            return len(observation)

    assert pg.evaluate(Echo(MultiDiscrete([2, 2])), Model(), episodes=2).total_reward == 2


def test_reset_options_reach_the_environment_and_its_copies():
    options = {"low": 0.1, "high": 0.11}
    env = pg.make("gym:CartPole-v1")
    for target in (env, pg.make_vec("gym:CartPole-v1", 2)):
        assert target.reset(seed=0, options=options)[0] == pytest.approx(0.105, abs=0.005)
    assert np.array_equal(deepcopy(env).step(0)[0], env.step(0)[0])


def test_replay_of_an_unseeded_environment_is_refused():
    class Unseeded(Echo):
        def reset(self, *, seed=None, options=None):
            return np.random.default_rng().random(1), {}

    world = pg.load(Unseeded(Box(0, 1))).world
    start = world.reset(lambda: 0.5)
    world.step(start, 0, None)
    with pytest.raises(pg.InputError, match=r"self\.np_random"):
        world.step(start, 1, None)


def test_none_arguments_are_resolved_or_refused(register):
    level = pg.load("gym:FrozenLake-v1", map_name=None)
    assert level.world.observation_count == 64
    assert np.array_equal(pg.load(level, gamma=0.5).model.ending, level.model.ending)
    assert pg.load(level, desc=None).world.observation_count == 16
    assert pg.load("gym:FrozenLake-v1", desc=["SG"], map_name=None).world.observation_count == 2
    with pytest.raises(pg.InputError, match="scale=None cannot be set"):
        pg.load(register(Echo), scale=None)


def test_environment_object_is_a_level():
    env = gym.make("FrozenLake-v1", desc=["SFH", "FFG"], is_slippery=False, max_episode_steps=9)
    level = pg.load(env)
    assert level.max_steps == 9
    assert pg.solve(level, gamma=0.5).start_value == 0.25
    assert pg.evaluate(env, pg.train(env, steps=2000, seed=0).policy).total_reward == 1
    doubled = gym.wrappers.TransformReward(env, lambda reward: 2 * reward)
    assert pg.evaluate(doubled, [1, 1, 1, 2, 2, 2], episodes=2).total_reward == 2
    assert pg.load(pg.make("lake")).id == "lake/classic"
    with pytest.raises(pg.InputError, match="already been constructed"):
        pg.load(env, is_slippery=True)


def test_unsupported_object_error_names_the_cause():
    locked = Echo()
    locked.lock = threading.Lock()
    for env, message in (
        (Echo, "is a class"),
        (gym.make_vec("FrozenLake-v1", 1), "VectorEnv"),
        (locked, "cannot be copied"),
    ):
        with pytest.raises(pg.InputError, match=message):
            pg.load(env)


def test_old_gym_api_is_rejected(register):
    class FourValues(Echo):
        def step(self, action):
            return 0, 0.0, True, {}

    class OldReset(FourValues):
        def reset(self):
            return 0

    class NoBaseClass:
        reset, step = OldReset.reset, OldReset.step

    wrapped = gym.wrappers.RecordEpisodeStatistics(FourValues())
    for level in (register(FourValues), OldReset(), wrapped, NoBaseClass()):
        with pytest.raises(pg.InputError, match="old Gym API"):
            pg.load(level)


@pytest.mark.parametrize("start", [0, -1])
def test_played_copy_has_an_equivalent_action_space(start):
    original = Echo(first_action=start)
    space = original.action_space
    fast_space = create_stripped_env(lambda: original).action_space
    assert fast_space is not space and fast_space == space and type(space) is Discrete
    for value in [*range(-3, 5), 2**70, True, 1.0, np.int64(1), np.int64(3), np.array(0), "1"]:
        assert fast_space.contains(value) == space.contains(value), value
