"""Builds a Blackjack level from its document."""

from playground.games.blackjack.look import BlackjackLook
from playground.games.blackjack.rules import Blackjack
from playground.games.keys import Document, LevelKeys, read_keys
from playground.games.level import Level


def build(document: Document, id: str) -> Level:
    return Level(id, document, read_keys(LevelKeys, document), Blackjack(), BlackjackLook(), 100)
