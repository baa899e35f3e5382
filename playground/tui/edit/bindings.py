"""The editor's keys. `painter('NAME')` calls the method NAME of `Painter`."""

from textual.binding import Binding

from playground.tui import keys

JUMP_DISTANCE = 10  # cells
JUMP_KEYS = frozendict(home="left", pagedown="down", end="right", pageup="up")


def bind_painter(
    key: str, method: str, *arguments: object, label: str = "", tooltip: str = ""
) -> Binding:
    action = f"painter({', '.join(map(repr, (method, *arguments)))})"
    return Binding(key, action, label, tooltip=tooltip)


PAINT = bind_painter(
    "space", "apply_tool", label="paint", tooltip="Paint, or begin and end a shape"
)
UNDO = bind_painter("u", "undo", label="undo", tooltip="Undo")
REDO = bind_painter("U", "redo", tooltip="Redo")
ERASE = bind_painter(
    "delete,backspace", "erase_cell", label="erase", tooltip="Erase a cell or the selection"
)
SELECT = bind_painter(
    "S", "start_tool", "select", label="select", tooltip="Mark a corner of a selection"
)
WIRE = bind_painter(
    "W",
    "start_tool",
    "wire",
    label="wire",
    tooltip="Wire a switch to a gate: press it on each",
)
# Some terminals reserve Ctrl+V.
PASTE = bind_painter(
    "ctrl+v,insert",
    "paste_region",
    label="paste",
    tooltip="Paste, as Insert does; Space puts it down",
)
REGION_BINDINGS = [
    bind_painter(
        "M", "move_region", label="move", tooltip="Move the selection; Space puts it down"
    ),
    bind_painter("C", "copy_region", label="copy", tooltip="Copy the selection"),
    bind_painter("ctrl+x", "cut_region", label="cut", tooltip="Cut the selection"),
]
MIRROR_BINDINGS = [
    Binding(
        key,
        f"painter('mirror_region', '{axis}')",
        label,
        key_display=symbol,
        tooltip=f"Mirror the selection, or else the map, {axis}",
    )
    for key, symbol, axis, label in (
        ("vertical_line", "|", "left-right", "mirror"),
        ("underscore", "_", "up-down", "flip"),
    )
]
MAP_BINDINGS = [
    PAINT,
    Binding("slash", "choose_tile", "tiles", key_display="/", tooltip="Choose among all the tiles"),
    Binding("N", "tile", "new tile", tooltip="Create a tile"),
    Binding("e", "tile(False)", "edit tile", tooltip="Edit the selected tile"),
    Binding("R", "resize", "resize", tooltip="Resize the map"),
    Binding("i", "find_remark", tooltip="A hint: the next cell with a warning"),
    *(
        Binding(
            f"shift+{arrow}",
            f"painter('paint_and_move', '{arrow}')",
            key_display="shift+→",
            tooltip="Paint while moving" if arrow == "right" else "",
        )
        for arrow in keys.ARROW_KEYS
    ),
    ERASE,
    *(bind_painter(str(index + 1), "select_brush", index) for index in range(9)),
    bind_painter("right_square_bracket", "cycle_brush", 1, tooltip="The next tile"),
    bind_painter("left_square_bracket", "cycle_brush", -1, tooltip="The previous tile"),
    bind_painter("0", "pick_brush", tooltip="Select the tile under the cursor"),
    Binding(
        "tab", "cycle_tool(1)", "tool", tooltip="The next tool, such as line, fill, select or wire"
    ),
    Binding("shift+tab", "cycle_tool(-1)"),
    SELECT,
    *REGION_BINDINGS,
    PASTE,
    *MIRROR_BINDINGS,
    WIRE,
]
# These share keys with the map's. The screen enables one set or the other.
GRAPH_BINDINGS = [
    Binding("space,e", "graph_form('row')", "change", tooltip="Edit the state, action or outcome"),
    Binding("1", "graph_form('state')", "+state", tooltip="Add a state"),
    Binding("2", "graph_form('action')", "+action", tooltip="Add an action to this state"),
    Binding("3", "graph_form('outcome')", "+outcome", tooltip="Add an outcome to this action"),
    Binding("delete,backspace", "delete_row", "delete", tooltip="Delete the row"),
]
COMMON_BINDINGS = [
    keys.PLAY,
    keys.WATCH,
    keys.TRAIN,
    keys.VALUES,
    Binding("f", "settings", "settings", tooltip="Settings: name, gamma, rewards and the rest"),
    Binding("ctrl+s", "save", "save", tooltip="Save"),
    Binding("f2", "save(True)", tooltip="Save under another name"),
    *keys.ARROW_BINDINGS,
    *(Binding(key, f"arrow('{arrow}', {JUMP_DISTANCE})") for key, arrow in JUMP_KEYS.items()),
    UNDO,
    REDO,
]
