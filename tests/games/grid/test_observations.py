"""Planes, views and `info` on grids that change, and levels that are too large for a model."""

import pickle
from collections import Counter

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import playground as pg
from playground import limits
from playground.errors import InputError
from playground.games.grid import simulation
from playground.games.registry import build_level

LEFT, DOWN, RIGHT, UP = range(4)
TILES = {
    "p": {"enemy": "patrol", "heading": "down"},
    "r": {"enemy": "random"},
    "t": {"toggles": "a"},
    "a": {"gate": "closed"},
    "$": {"box": True},
    "o": {"target": True},
}
SWARM = "S.#......... C.#.rrrrrrr. ..#.rrrrrrr. ..#.rrrrrrr. ..#.rrrrrrr. ..#........."


def build_grid(rows, **keys):
    return build_level({"game": "maze", "map": rows.split(), "tiles": TILES} | keys, "test")


def list_marked_cells(level, planes):
    pairs = zip(level.world.plane_names, planes, strict=True)
    return {name: np.flatnonzero(plane).tolist() for name, plane in pairs if plane.any()}


def test_planes_show_the_present_state():
    level = build_grid("St$.o KDa#p ....C", observation="planes")
    env = pg.make(level)
    planes, info = env.reset(seed=0)
    constant = {"wall": [8], "win": [14], "switch": [1], "target": [4]}
    initial = {"agent": [0], "edible": [5], "door": [6], "gate": [7], "box": [2]}
    assert list_marked_cells(level, planes) == constant | initial | {"patrol_down": [9]}
    assert (info["boxes"], info["enemies"], info["open_gates"]) == ([(0, 2)], [(1, 4)], [])
    for action in (DOWN, UP, RIGHT):
        planes, *_, info = env.step(action)
    later = {"agent": [1], "box": [2], "patrol_up": [4]}
    assert list_marked_cells(level, planes) == constant | later
    assert (info["eaten"], info["enemies"], info["open_gates"]) == (1, [(0, 4)], [(1, 2)])
    assert planes.dtype == np.float32 and planes in env.observation_space
    assert len(env.P) == level.model.state_count


def test_planes_with_sight_are_centred_on_the_agent():
    level = build_grid("S$.o r...", sight=1, observation="planes")
    expected = {"agent": [4], "wall": [0, 1, 2, 3, 6], "box": [5], "random": [7]}
    assert list_marked_cells(level, pg.make(level).reset(seed=0)[0]) == expected


def test_views_show_moving_things_where_they_are():
    level = build_grid("S$.o t.ap", sight=1)
    world, episode = level.world, level.create_episode(0)
    assert world.get_view(episode.state) == ("   ", " S$", " t.")
    assert world.get_view(episode.step_action(RIGHT).next_state) == ("   ", "S.$", "t.a")
    # With no cache, states share an observation exactly if they share a view and an ending.
    simulated, states = level.build_simulated_level().world, range(level.model.state_count)
    views = [(simulated.get_view(world.get_fields(s)), level.model.ending[s]) for s in states]
    pairs = set(zip(views, world.observation_indices.tolist(), strict=True))
    assert len(pairs) == len(set(views)) == world.observation_count < len(states)


@pytest.mark.parametrize(
    ("rows", "keys"), [("S$.o r...", {}), ("S.C", {"observation": "planes"}), (SWARM, {})]
)
def test_gymnasium_accepts_single_and_vector_environments(rows, keys):
    level = build_grid(rows, **keys)
    check_env(pg.make(level), skip_render_check=True)
    envs = pg.make_vec(level, num_envs=3)
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert envs.step(np.array([DOWN, RIGHT, UP]))[0] in envs.observation_space


def test_changing_an_info_list_changes_no_later_step():
    env = pg.make(build_grid("S$.o"))
    env.reset(seed=0)[1]["boxes"].clear()
    assert env.reset(seed=0)[1]["boxes"] == [(0, 1)]


def test_level_past_the_limit_is_simulated(tmp_path):
    level = build_grid(SWARM)
    assert level.world.is_model_ready and level.world.model is None
    with pytest.raises(InputError, match=f"limit of {limits.STATES:,}"):
        pg.solve(level)
    assert pg.evaluate(level, lambda planes: DOWN, episodes=5).value == 1
    episode = pg.rollout(level, "random", seed=1)
    pg.save_episode(tmp_path / "episode.json", level, episode)
    assert pg.load_episode(tmp_path / "episode.json").episode.history == episode.history
    with pytest.raises(InputError, match='no observation = "index"'):
        pg.make(build_grid(SWARM, observation="index"))


@pytest.mark.parametrize(("name", "limit"), [("STATES", 20), ("OUTCOMES", 100)])
def test_enumeration_gives_up_at_each_limit(monkeypatch, name, limit):
    monkeypatch.setattr(limits, name, limit)
    with pytest.raises(InputError, match=f"past the limit of {limit}\\."):
        pg.solve(build_grid("S... .r.. ...C"))


def test_the_last_of_many_enemies_moves_uniformly():
    """One uniform number has too few bits for all of their moves."""
    level = build_grid("S#" + "." * 39 + " .#." + "r" * 37 + ". .#" + "." * 39)
    episodes = (level.create_episode(seed) for seed in range(400))
    states = [level.world.decode_state(e.step_action(DOWN).next_state) for e in episodes]
    counts = Counter(state.enemy_cells[-1] for state in states)
    assert len(counts) == 4 and all(70 < count < 130 for count in counts.values())


@pytest.mark.slow
def test_compiled_simulation_repeats_the_interpreted_episodes(monkeypatch):
    def list_histories(level):
        return [pg.rollout(level, "random", seed=seed).history for seed in range(20)]

    expected = list_histories(build_grid(SWARM, slip=0.3))
    monkeypatch.setattr(simulation, "COMPILE_STEP_COUNT", 0)
    level = build_grid(SWARM, slip=0.3)
    assert list_histories(level) == list_histories(pickle.loads(pickle.dumps(level))) == expected


def test_vector_info_holds_an_eaten_mask_of_any_length():
    rows = SWARM.replace("S", ".") + " ############" + " ************" * 6 + " S..........."
    envs = pg.make_vec(build_grid(rows), num_envs=2)
    envs.reset(seed=0)
    for _ in range(4):
        envs.step(np.array([RIGHT, LEFT]))
    assert envs.step(np.array([UP, UP]))[-1]["eaten"].tolist() == [2**64, 2**60]
