"""Builders of small levels whose optimal values are known."""

from playground.games.registry import build_level


def build_graph(transitions, **keys):
    """Each transition is (from, action, to), optionally followed by reward and p."""
    names = ("from", "action", "to", "reward", "p")
    rows = [dict(zip(names, transition, strict=False)) for transition in transitions]
    return build_level(
        {"game": "graph", "start": rows[0]["from"], "transitions": rows, **keys}, "graph"
    )


def build_maze(rows, **keys):
    return build_level({"game": "maze", "map": rows, **keys}, "maze")
