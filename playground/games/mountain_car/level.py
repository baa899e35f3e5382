"""Builds a Mountain Car level from its document."""

from playground.games.keys import Document, read_keys
from playground.games.level import Level
from playground.games.mountain_car.look import MountainCarLook
from playground.games.mountain_car.rules import MountainCar, MountainCarKeys


def build(document: Document, id: str) -> Level:
    keys = read_keys(MountainCarKeys, document)
    world = MountainCar(keys)
    return Level(id, document, keys, world, MountainCarLook(world), 5000)
