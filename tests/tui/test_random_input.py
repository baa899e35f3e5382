"""Random keys, clicks and resizes on every screen.

MONKEY_EVENTS=3000 makes it a long run, MONKEY_SEED selects the events, and `-m ""` adds the slow
scenarios.
"""

import os
import random
import subprocess
from functools import partial
from pathlib import Path

import pytest
from textual import events

import playground as pg
from playground.agents.learning.registry import read_settings
from playground.agents.player_config import PlayerConfig
from playground.controllers.picker.controller import PickerController
from playground.games.grid import world as grid_world
from playground.packs.editing import create_pack
from playground.tui.app import PlaygroundApp
from playground.tui.edit.screen import EditScreen
from playground.tui.home.pack_designer import PackDesignerScreen
from playground.tui.home.screen import HomeScreen
from playground.tui.planning import PlanningScreen
from playground.tui.play.replay import ReplayScreen
from playground.tui.play.screen import PlayScreen
from playground.tui.train.screen import TrainScreen
from tests.screens import drain_messages, open_screen

EVENT_COUNT = int(os.environ.get("MONKEY_EVENTS", 50))
KEYS = [
    *"abcdefghijklmnoprstuvwxyz0123456789",
    *["left", "right", "up", "down"] * 5,
    *["enter", "escape", "space", "tab", "full_stop"] * 3,
    *["plus", "minus", "equals_sign", "question_mark", "left_square_bracket", "backspace"],
    *["right_square_bracket", "home", "end", "pagedown", "shift+tab", "delete"],
    *["ctrl+s", "ctrl+t", "ctrl+z", "ctrl+n", "ctrl+p", "ctrl+o", "G", "O", "N", "K"],
    *["greater_than_sign", "T", "R", "U", "D", "S", "W", "f2", "shift+right"],
    *["comma", "V", "B", "E", "L", "I", "left_curly_bracket", "right_curly_bracket"],
]
GESTURES = [
    *[(events.MouseDown, events.MouseUp)] * 4,
    *[(events.MouseDown,), (events.MouseMove,), (events.MouseScrollDown,), (events.MouseScrollUp,)],
]
SIZES = [(80, 24), (120, 40), (20, 5), (1, 1), (200, 12), (41, 60)]

SCREENS = {
    "home": HomeScreen,
    "pack designer": lambda: PackDesignerScreen(
        create_pack(Path("copy"), "Copy", source=pg.load_pack("course/"))
    ),
    "lesson": lambda: PlayScreen(pg.load("course/policy"), seed=0),
    "lake": lambda: PlayScreen(pg.load("lake"), seed=0),
    "two humans": lambda: PlayScreen(
        pg.load("tictactoe", side="O"), PlayerConfig(opponent="human"), 0
    ),
    "side by side": lambda: PlayScreen(
        pg.load("maze", gamma=1), PlayerConfig(["optimal", "random"]), 0
    ),
    "no model": lambda: PlayScreen(pg.load("classic/cartpole"), seed=0),
    "graph": lambda: PlayScreen(pg.load("classic/startups"), seed=0),
    "code": lambda: PlayScreen(
        pg.load("lake"), PlayerConfig([lambda state: print(state) or state % 5]), 0
    ),
    "editor": lambda: EditScreen(pg.load("maze/key")),
    "training": lambda: TrainScreen(pg.load("lake")),
    "training, no colour": lambda: TrainScreen(pg.load("tictactoe")),
    "planning, no colour": lambda: PlanningScreen(pg.load("maze"), 7, None),
}


def create_play_screen(name, *policies, opponent=None, **keys):
    return PlayScreen(pg.load(name, **keys), PlayerConfig(policies, opponent), 0)


def create_train_screen(name, learner, opponent=None):
    settings = read_settings({"learner": learner, "seed": 0, "steps": 3000})
    return TrainScreen(pg.load(name), None, settings, PlayerConfig((), opponent))


def create_replay_screen(name, **keys):
    level = pg.load(name, **keys)
    return ReplayScreen(level, pg.rollout(level, "random", seed=1), "random")


def create_edit_screen(name):
    return EditScreen(pg.load(name))


CAT_MAZE, CONNECT_FOUR = "maze/round-the-block", "tictactoe/connect-four"
# A screen's factory, and the keys that lead from it to the feature under test
SLOW_SCENARIOS = {
    "breakpoints": (partial(create_play_screen, "lake", "random"), ["B"]),
    "inspector": (partial(create_play_screen, CAT_MAZE, "random", "optimal"), ["I"]),
    "inspector, graph": (partial(create_play_screen, "classic/signpost", "random"), ["I"]),
    "inspector, board": (partial(create_play_screen, "tictactoe", "random"), ["I"]),
    "diagnosis": (partial(create_play_screen, "classic/lookalikes", "random"), ["D"]),
    "episode list": (partial(create_play_screen, "lake", "random"), ["full_stop"] * 12 + ["E"]),
    "preview": (partial(create_play_screen, "lake/currents"), ["P"]),
    "review and retry": (partial(create_play_screen, "lake", max_steps=3), ["down"] * 3 + ["y"]),
    "replay": (partial(create_replay_screen, CAT_MAZE), []),
    "replay, no model": (partial(create_replay_screen, CONNECT_FOUR, opponent="mcts:5"), []),
    "file picker": (HomeScreen, ["ctrl+o", "enter"]),
    "opponent picker": (partial(create_play_screen, "tictactoe", "random"), ["O"]),
    "course": (partial(create_play_screen, "course/state"), ["n"]),
    "graph editor": (partial(create_edit_screen, "classic/robot"), ["3"]),
    "board editor": (partial(create_edit_screen, "tictactoe/quiet-move"), []),
    "regions": (partial(create_edit_screen, "maze/barricade"), ["S", "right", "down", "M"]),
    "wires": (partial(create_edit_screen, "maze/switch"), ["W"]),
    "model switch, playing": (partial(create_play_screen, CAT_MAZE), ["down", "n"]),
    "model switch, watching": (partial(create_play_screen, "maze/lure", "random"), ["n"]),
    "search": (partial(create_play_screen, CONNECT_FOUR, opponent="mcts:20"), ["enter", "i"]),
    "search against search, no colour": (
        partial(create_play_screen, "tictactoe/gomoku", "mcts:20", opponent="mcts:20"),
        [],
    ),
    "worst case": (partial(create_play_screen, "tictactoe", "random", opponent="worst-case"), []),
    "blackjack": (partial(create_play_screen, "textbook/blackjack", "optimal"), []),
    "mountain car": (partial(create_play_screen, "textbook/mountain-car", max_steps=20), []),
    "testbed": (partial(create_play_screen, "textbook/testbed", "random", max_steps=20), []),
    "trading": (partial(create_play_screen, "classic/trading", "random"), []),
    "gymnasium": (partial(create_play_screen, "gym:Acrobot-v1", "random", max_steps=20), []),
    "training, bandit": (partial(create_train_screen, "classic/ten-arms", "ucb"), []),
    "training, prediction": (partial(create_train_screen, "classic/random-walk", "td-lambda"), []),
    "training, linear": (partial(create_train_screen, "textbook/mountain-car", "linear-sarsa"), []),
    "training, dqn": (partial(create_train_screen, CAT_MAZE, "dqn"), []),
    "training, ppo, no colour": (partial(create_train_screen, "classic/cartpole", "ppo"), []),
    "training, self-play": (partial(create_train_screen, "tictactoe", "sarsa", "self"), []),
    "training, planes": (partial(create_train_screen, CONNECT_FOUR, "reinforce", "self"), []),
}
SCENARIOS = [
    *(pytest.param(name, create, [], id=name) for name, create in SCREENS.items()),
    *(
        pytest.param(name, *scenario, id=name, marks=pytest.mark.slow)
        for name, scenario in SLOW_SCENARIOS.items()
    ),
]
EXIT_KEYS = {"q", "ctrl+c", "ctrl+q"}


def choose_key(rng, screen):
    """Half of the keys are bound on `screen`, so that a new binding is tested without an edit."""
    bound_keys = sorted(screen.active_bindings.keys() - EXIT_KEYS)
    return rng.choice(bound_keys if bound_keys and rng.random() < 0.5 else KEYS)


async def send_keys(pilot, keys):
    for key in keys:
        pilot.app.simulate_key(key)
        await drain_messages(pilot)


def record_subprocess(children, popen, *arguments, **options):
    children.append(popen(*arguments, **options))
    return children[-1]


def confine_pickers(monkeypatch, root):
    """Random keys must not choose, and so run, a Python file outside `root`."""
    enter_directory = PickerController.enter_directory

    def enter_within_root(picker, directory):
        enter_directory(picker, directory if directory.is_relative_to(root) else root)

    monkeypatch.setattr(PickerController, "enter_directory", enter_within_root)


@pytest.mark.parametrize(("name", "create_screen", "entry_keys"), SCENARIOS)
async def test_random_input_never_crashes_the_app(
    name, create_screen, entry_keys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    confine_pickers(monkeypatch, tmp_path)
    if "no colour" in name:
        monkeypatch.setenv("NO_COLOR", "1")
    if "model switch" in name:
        monkeypatch.setattr(grid_world, "MAX_IMMEDIATE_MOVE_COUNT", 0)
    rng = random.Random(f"{name} {os.environ.get('MONKEY_SEED', 0)}")
    monkeypatch.setattr(PlaygroundApp, "exit", lambda app: None)  # Esc, or a click on "quit"
    children = []
    monkeypatch.setattr(subprocess, "Popen", partial(record_subprocess, children, subprocess.Popen))
    async with open_screen(create_screen()) as pilot:
        app = pilot.app
        await send_keys(pilot, entry_keys)
        for _ in range(EVENT_COUNT):
            sample, key = rng.random(), choose_key(rng, app.screen)
            x, y = rng.randrange(app.size.width), rng.randrange(max(app.size.height - 1, 1))
            if sample < 0.03:
                await pilot.resize_terminal(*rng.choice(SIZES))
            elif sample < 0.15:
                for event in rng.choice(GESTURES):
                    app.post_message(event(None, x, y, 0, 0, 1, False, False, False, x, y))
            elif sample < 0.19 and entry_keys:
                await send_keys(pilot, ["escape"] * (len(app.screen_stack) - 1) + entry_keys)
            else:
                app.simulate_key(key)
            await drain_messages(pilot)
        await pilot.pause()
        assert app.is_running
        assert app.return_code is None
    assert children or name not in ("code", "training")
    for child in children:
        child.wait(timeout=120)
