"""What holds across the screens: the meaning of a key, and no row without content."""

import pkgutil
from collections import defaultdict
from importlib import import_module
from types import SimpleNamespace

import pytest
from textual.actions import parse as parse_action
from textual.binding import Binding

import playground as pg
from playground import tui
from playground.agents.player_config import PlayerConfig
from playground.render.text_layout import clip_player_name
from playground.tui.dialogs import Field, Form
from playground.tui.keys import format_key
from playground.tui.lines import measure_width
from playground.tui.play.screen import PlayScreen
from playground.tui.train import panel as train_panel
from tests.screens import open_screen, press_keys

HELP_DESCRIPTION_WIDTH = 64  # at 80 columns
# Actions whose names differ, by the meaning that they share. Any other action is its own meaning.
ACTIONS_BY_MEANING = {
    "move the cursor": "arrow move move_state move_selection seek_relative seek_turning_point",
    "activate the selection": "play apply challenge retry open start_here follow_outcome close",
    "act in place": "pace:pause painter:apply_tool graph_form:row task move_sort_key:0",
    "cycle the view or mode": "tab next_tab next_plots cycle_tool switch_player rotate_sections"
    " select_next_method move_sort_key complete",
    "select the adjacent item": "move_action painter:cycle_brush",
    "select by number": "painter:select_brush graph_form:state graph_form:action"
    " graph_form:outcome",
    "one step forward": "pace:step follow_action",
    "one step back": "debug:back retrace_action seek_relative:-1",
    "next": "next_level select_next_policy finish_episode",
    "new": "new add tile",
    "edit the selection": "edit tile:False graph_form:row",
    "delete": "painter:erase_cell delete_row forget_pack remove_level enter_parent",
    "restart": "restart_episode restart_method start_run restore_values"
    " regenerate_random_levels seek_relative:-1000000000",
    "undo": "undo_step undo_edit painter:undo",
    "parameters": "settings what_if",
    "coach": "toggle_coach errors",
    "hint": "show_hint find_remark",
    "type a value": "type type_state",
    "diagnosis": "debug:diagnose tab:Diagnosis",
    "inspector": "debug:inspect tab:State",
    "breakpoint": "debug:breakpoints breakpoint",
    "overlay source": "debug:source select_next_source",
    "go back": "back close",
    "help": "help close",
}


@pytest.fixture(scope="module")
def bindings():
    """Return the bindings of the application, and of every screen and dialog."""
    modules = map(
        import_module, (m.name for m in pkgutil.walk_packages(tui.__path__, "playground.tui."))
    )
    classes = {
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
    }
    return [binding for cls in classes for binding in vars(cls).get("BINDINGS", ())]


def list_meanings(binding):
    """An entry is an action's name, which may be followed by its first argument."""
    _, name, arguments = parse_action(binding.action)
    name = {"focus_next": "move", "focus_previous": "move"}.get(name, name)
    entry = ":".join(map(str, (name, *arguments[:1])))
    # These actions are generic, so their argument is the command.
    entries = {entry} if name in ("painter", "debug", "pace", "overlay") else {entry, name}
    return {entry} | {
        meaning for meaning, actions in ACTIONS_BY_MEANING.items() if entries & {*actions.split()}
    }


def find_conflicting_keys(bindings):
    meanings_by_key = defaultdict(list)
    for binding in Binding.make_bindings(bindings):
        meanings_by_key[binding.key].append(list_meanings(binding))
    return {key: sets for key, sets in meanings_by_key.items() if not set.intersection(*sets)}


def test_each_key_has_one_meaning_on_all_screens(bindings):
    assert find_conflicting_keys(bindings) == {}
    conflicts = [Binding("n", "new"), Binding("ctrl+z", "painter('undo')"), Binding("v", "save")]
    assert set(find_conflicting_keys([*bindings, *conflicts])) == {"n", "ctrl+z", "v"}


def test_each_key_fits_on_one_line_of_the_help(bindings):
    for binding in filter(lambda binding: binding.tooltip, bindings):
        assert len(binding.tooltip) <= HELP_DESCRIPTION_WIDTH, binding
        assert format_key(binding) not in ("comma", "slash") and len(format_key(binding)) <= 7


async def test_a_level_without_a_model_shows_no_optimum_and_no_state_columns():
    screen = PlayScreen(pg.load("tictactoe/connect-four"), PlayerConfig(opponent="human"))
    async with open_screen(screen) as pilot:
        text = await press_keys(pilot)
        assert "Episodes" not in text and "O opponent" in text
        text = await press_keys(pilot, *"3232323")
        assert "t action reward" in text and "Episodes 1" in text
        assert "Optimal" not in text and "next" not in text.replace("next episode", "").replace(
            "next level", ""
        )


@pytest.mark.parametrize(
    ("gamma", "expected"), [(1, "Return 0.000 undiscounted, γ 1"), (0.5, "0.00 undiscounted")]
)
async def test_the_undiscounted_return_is_shown_once(gamma, expected):
    async with open_screen(PlayScreen(pg.load("lake/first-steps", gamma=gamma))) as pilot:
        text = await press_keys(pilot)
        assert expected in text and text.count("undiscounted") == 1


async def test_the_editor_omits_the_win_probability_without_a_goal_state():
    async with open_screen(PlayScreen(pg.load("classic/robot"))) as pilot:
        text = await press_keys(pilot, "e")
        assert "no goal state" in text and "P(win)" not in text and "ctrl+s save" in text


async def test_the_tile_menu_opens_on_the_selected_tile():
    async with open_screen(PlayScreen(pg.load("maze/key"))) as pilot:
        await press_keys(pilot, "e")
        assert "Tile shock" in await press_keys(pilot, "5", "slash", "enter")


async def test_down_selects_the_next_field_of_a_form_that_scrolls():
    form = Form("Form", [Field(f"field {index}") for index in range(20)], dict)
    async with open_screen(PlayScreen(pg.load("classic/cartpole"))) as pilot:
        await pilot.app.push_screen(form)
        await press_keys(pilot)
        await pilot.press("down")
        assert form.focused is form.inputs["field 1"]


def test_a_long_path_keeps_its_file_name(tmp_path):
    assert clip_player_name(str(tmp_path / "q.npy"), 200) == "q.npy"
    assert clip_player_name("submissions/second-attempt/q.npy", 24) == "q.npy"
    assert clip_player_name("alice/q.npy", 24) == "alice/q.npy"


async def test_a_bandit_has_no_state_columns():
    async with open_screen(PlayScreen(pg.load("classic/ten-arms"))) as pilot:
        assert "t action reward" in await press_keys(pilot, "1")


def test_a_narrow_training_panel_clips_no_number():
    level = pg.load("lake/classic")
    snapshot = SimpleNamespace(
        optimal_value=0.9,
        suboptimal_counts=(6513, 9291),
        greedy_values=[(1, 0.5)],
        is_stochastic=False,
    )
    rows = train_panel._format_greedy_policy(level, snapshot, 30)
    assert max(map(measure_width, rows)) <= 30


async def test_picking_a_policy_keeps_the_seed():
    async with open_screen(PlayScreen(pg.load("lake/classic"), seed=0), (120, 24)) as pilot:
        await press_keys(pilot, "G")
        text = await press_keys(pilot, "down", "enter")
        assert "seed 0 ·" in text and "random" in text
