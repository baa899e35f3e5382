"""The arguments of Gymnasium's FrozenLake, validated and converted to level keys."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
lazy from gymnasium.envs.toy_text.frozen_lake import MAPS, generate_random_map

from playground.errors import LevelError
from playground.games.grid.layout import GridKeys, Layout
from playground.games.keys import Flag, Probability, Reward, read_value

LAKE_ARGUMENTS: dict[str, Any] = {
    "desc": Annotated[
        list[str] | str | None, Meta(description='a list of rows, such as ["SFH", "FFG"]')
    ],
    "map_name": Annotated[Literal["4x4", "8x8"] | None, Meta(description='"4x4" or "8x8"')],
    "is_slippery": Flag,
    "success_rate": Probability,
    "reward_schedule": Annotated[
        tuple[Reward, Reward, Reward],
        Meta(description="three numbers: the rewards of the goal, a hole and ice"),
    ],
}


def read_arguments(values: Mapping[str, object]) -> dict[str, Any]:
    """Return the validated arguments. `desc` becomes rows of S, F, H and G."""
    if isinstance(desc := values.get("desc"), list | tuple | np.ndarray):
        values = {**values, "desc": list(map(_to_row_text, desc))}
    arguments = {key: read_value(LAKE_ARGUMENTS[key], values[key], (key,)) for key in values}
    if (rows := arguments.get("desc")) is not None:
        if isinstance(rows, str):  # from a command line, where any separator may divide the rows
            rows = "".join(c if c.isalpha() or c == "." else " " for c in rows).upper().split()
        # Gymnasium treats any other letter as ice.
        translation = dict.fromkeys(map(ord, set("".join(rows)) - set("SHG")), "F")
        arguments["desc"] = [row.translate(translation) for row in rows]
        try:
            Layout(GridKeys(game="lake", map=arguments["desc"]))
        except LevelError as error:
            raise LevelError(f"in desc, {error}", ("desc",), error.map_row) from None
    return arguments


def to_level_keys(values: Mapping[str, object]) -> dict[str, object]:
    """Return the changes to `lake/gym-4x4` that give the same model as these arguments."""
    arguments = read_arguments(values)
    keys: dict[str, object] = {}
    if arguments.get("desc") is not None:
        keys["map"] = arguments["desc"]
    elif "map_name" in arguments:
        name = arguments["map_name"]
        keys["map"] = generate_random_map() if name is None else MAPS[name]
    if "is_slippery" in arguments or "success_rate" in arguments:
        success_rate = arguments.get("success_rate", 1 / 3)
        keys["slip"] = 1 - success_rate if arguments.get("is_slippery", True) else 0.0
    if "reward_schedule" in arguments:
        goal, hole, keys["step_reward"] = arguments["reward_schedule"]
        keys["tiles"] = {"G": {"reward": goal}, "H": {"reward": hole}}
    return keys


def _to_row_text(row: object) -> str:
    """A row may be text, bytes, or a sequence of either, as an environment's `desc` is."""
    if isinstance(row, list | tuple | np.ndarray):
        return "".join(map(_to_row_text, row))
    return row.decode("latin-1") if isinstance(row, bytes) else str(row)
