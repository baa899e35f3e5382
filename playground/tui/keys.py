"""The keys that several screens share, so that each means one thing everywhere.

A binding's description goes in the key bar, and its tooltip in help and the palette.
"""

from typing import Literal

from textual.binding import Binding

from playground.controllers.overlays import OverlayKind
from playground.render.directions import ARROWS_BY_NAME
from playground.tui.lines import Span
lazy from playground.render.overlay import Overlay

ARROW_KEYS = {"left": "left,a,h", "down": "down,s,j", "right": "right,d,l", "up": "up,w,k"}
ARROW_BY_KEY = {key: arrow for arrow, keys in ARROW_KEYS.items() for key in keys.split(",")}
ARROW_BINDINGS = [
    Binding(keys, f"arrow('{arrow}')", show=False) for arrow, keys in ARROW_KEYS.items()
]

PLAY = Binding("enter", "play", "play", tooltip="Play this level")
WATCH = Binding("g", "watch", "watch", tooltip="Watch the agent, or else the optimal policy")
TRAIN = Binding("t", "train", "train", tooltip="Train an agent on this level")
EDIT = Binding("e", "edit", "edit", tooltip="Edit this level, or a copy of it")
WORST_CASE = Binding(
    "X",
    "watch_worst_case",
    "worst case",
    tooltip="Watch the opponent that best exploits it",
)

type OpenCommand = Literal["menu", "policy", "opponent"]
OPPONENT = Binding("O", "open('opponent')", "opponent", show=False, tooltip="Choose the opponent")
OPEN_BINDINGS = [
    Binding(
        "ctrl+o", "open('menu')", "open", tooltip="Open a level, pack, policy, agent or recording"
    ),
    Binding("G", "open('policy')", "policy", show=False, tooltip="Choose a policy to watch"),
    OPPONENT,
]


def bind_overlay(key: str, kind: OverlayKind, label: str, tooltip: str) -> Binding:
    """The screen's `action_overlay` receives the value of `kind`."""
    return Binding(key, f"overlay('{kind}')", label, tooltip=tooltip)


VALUES = bind_overlay(
    "v", OverlayKind.VALUES, "values", "State values and the policy, on the board"
)
OVERLAY_BINDINGS = [
    VALUES,
    bind_overlay("b", OverlayKind.GREEDY_ACTIONS, "policy", "The policy only, as arrows"),
    bind_overlay("x", OverlayKind.ACTION_VALUES, "Q", "Q for each action"),
    bind_overlay("o", OverlayKind.VISITS, "visits", "How often each state is visited"),
]

_KEY_SYMBOLS = {
    "question_mark": "?", "full_stop": ".", "plus": "+", "minus": "-", "escape": "esc",
    "left_square_bracket": "[", "right_square_bracket": "]", "greater_than_sign": ">",
    "left_curly_bracket": "{", "right_curly_bracket": "}", "f2": "F2",
    "equals_sign": "=", "comma": ",", "delete": "del", **ARROWS_BY_NAME,
}  # fmt: skip


def get_primary_key(binding: Binding) -> str:
    return binding.key.partition(",")[0]


def format_key(binding: Binding) -> str:
    key = get_primary_key(binding)
    return binding.key_display or _KEY_SYMBOLS.get(key, key)


SAVE_BOARD = Binding("ctrl+s", "save", "save", show=False, tooltip="Save a picture or a table")
SAVE_EPISODE = Binding(
    "ctrl+s", "save", "save", tooltip="Save a recording, a table, a GIF or a picture"
)


def format_overlay_title(overlay: Overlay | None) -> list[Span]:
    return [] if overlay is None else [(overlay.title, "good")]
