"""The controls of games whose actions are picked from a list."""

from bisect import bisect_left
from collections.abc import Sequence

from playground.sequences import clamp_index

_POINTER_SHIFTS = frozendict(up=-1, down=1, left=-10, right=10)


def build_numbered_controls(
    actions: Sequence[str],
) -> tuple[dict[str, int], tuple[str, str], dict[int, str]]:
    """Return the keys, their hint and the action labels. Up to ten actions get digit keys."""
    if len(actions) > 10:
        return {}, ("↑↓ enter", "pick"), dict(enumerate(actions))
    keys = {str(action): action for action in range(len(actions))}
    labels = {action: f"{action} {name}" for action, name in enumerate(actions)}
    return keys, (f"0-{len(actions) - 1}" if len(actions) > 1 else "0", "pick"), labels


def move_action_pointer(legal_actions: Sequence[int], pointer: int | None, arrow: str) -> int:
    """Up and down move by one action and wrap around; left and right move by ten and clamp."""
    count = len(legal_actions)
    shift = 0 if pointer is None else _POINTER_SHIFTS.get(arrow, 0)
    index = min(bisect_left(legal_actions, pointer or 0), count - 1) + shift
    return legal_actions[index % count if abs(shift) == 1 else clamp_index(index, count)]
