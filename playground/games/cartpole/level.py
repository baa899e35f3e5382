"""Builds a Cart-Pole level from its document."""

from playground.games.cartpole.look import CartPoleLook
from playground.games.cartpole.rules import CartPole, CartPoleKeys
from playground.games.keys import Document, read_keys
from playground.games.level import Level


def build(document: Document, id: str) -> Level:
    keys = read_keys(CartPoleKeys, document)
    world = CartPole(keys)
    return Level(id, document, keys, world, CartPoleLook(world), 500)
