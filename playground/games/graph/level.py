"""Builds a graph level from its document."""

from playground.games.graph.look import GraphLook
from playground.games.graph.observations import ObservedGraphWorld
from playground.games.graph.rules import GraphKeys, GraphWorld
from playground.games.keys import Document, read_keys
from playground.games.level import Level


def build(document: Document, id: str) -> Level:
    keys = read_keys(GraphKeys, document)
    world = (ObservedGraphWorld if keys.observations else GraphWorld)(keys)
    max_steps = max(100, 4 * len(world.states)) if keys.ends else 100
    return Level(id, document, keys, world, GraphLook(world), max_steps)
