"""The kinds of overlay that a board can show, and how each is built."""

from __future__ import annotations  # or NamedTuple would evaluate them, and resolve lazy imports

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum, auto
from typing import NamedTuple

lazy from playground.render.overlay import Overlay


class OverlayKind(StrEnum):
    VALUES = auto()
    GREEDY_ACTIONS = auto()
    ACTION_VALUES = auto()
    VISITS = auto()
    ERRORS = auto()
    TRUE_STATE = auto()


class OverlaySources(NamedTuple):
    """A controller's data, computed on demand. Each returns None while it has none."""

    build_values: Callable[[], Overlay | None]  # V, Q and the greedy actions
    build_visits: Callable[[], Overlay | None] = lambda: None
    build_errors: Callable[[], Overlay | None] = lambda: None
    policy_title: str = "optimal policy"
    q_title: str = "optimal Q*"


def build_overlay(kind: OverlayKind | None, sources: OverlaySources) -> Overlay | None:
    match kind:
        case OverlayKind.VALUES:
            return sources.build_values()
        case OverlayKind.GREEDY_ACTIONS if overlay := sources.build_values():
            return replace(overlay, values=None, q=None, title=sources.policy_title)
        case OverlayKind.ACTION_VALUES if overlay := sources.build_values():
            return replace(overlay, shows_action_values=True, title=sources.q_title)
        case OverlayKind.VISITS:
            return sources.build_visits()
        case OverlayKind.ERRORS:
            return sources.build_errors()
        case OverlayKind.TRUE_STATE:  # a board shows it under any overlay, even an empty one
            return Overlay(title="true state")
    return None
