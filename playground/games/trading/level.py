"""Builds a trading level from its document."""

from playground.games.keys import Document, read_keys
from playground.games.level import Level
from playground.games.trading.look import TradingLook
from playground.games.trading.rules import Market, TradingKeys


def build(document: Document, id: str) -> Level:
    keys = read_keys(TradingKeys, document)
    market = Market(keys)
    return Level(id, document, keys, market, TradingLook(market), 100)
