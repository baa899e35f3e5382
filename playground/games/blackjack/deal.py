"""The cards to display for a game.

The model keeps only totals. The individual cards affect nothing else, so they are sampled here
from their distribution given those totals.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from playground.games.blackjack.rules import DEALER_STICKS_AT, HIT, MAX_TOTAL, Hand, decode_state
from playground.mdp.policy import Step
from playground.render.cards import Card

RANK_COUNT, SUIT_COUNT = 13, 4


class Deal(NamedTuple):
    player_cards: list[Card]
    dealer_cards: list[Card]  # only the face-up card, until the dealer plays


def evaluate_cards(cards: Sequence[Card]) -> Hand:
    return Hand.from_cards(min(card.rank, 10) for card in cards)


def sample_deal(start_state: int, steps: Sequence[Step[int]], seed: str) -> Deal:
    """With the same `seed`, further `steps` only add cards."""
    rng, (hand, dealer_value) = Random(seed), decode_state(start_state)
    # Only a 21 that is no natural needs more than two cards.
    min_total = hand.total if hand.total == MAX_TOTAL else 0
    player_cards = _sample_cards(rng, [], min_total, lambda cards: evaluate_cards(cards) == hand)
    dealer_cards = [_sample_card(rng, dealer_value)]
    for step in steps:
        if step.action == HIT:
            player_cards.append(_sample_card(rng, step.event))
        else:
            dealer_cards = _sample_dealer_cards(rng, dealer_cards, step.event)
    return Deal(player_cards, dealer_cards)


def _sample_dealer_cards(rng: Random, first_cards: list[Card], result: int) -> list[Card]:
    return _sample_cards(
        rng, first_cards, DEALER_STICKS_AT, lambda cards: evaluate_cards(cards).result == result
    )


def _sample_cards(
    rng: Random, first_cards: list[Card], min_total: int, is_accepted: Callable[[list[Card]], bool]
) -> list[Card]:
    """Draw until the total reaches `min_total`, and repeat that until the cards are accepted."""
    while True:
        cards = list(first_cards)
        while len(cards) < 2 or evaluate_cards(cards).total < min_total:
            cards.append(_sample_card(rng))
        if is_accepted(cards):
            return cards


def _sample_card(rng: Random, value: int | None = None) -> Card:
    if value is None or value == 10:
        value = rng.randint(value or 1, RANK_COUNT)
    return Card(value, rng.randrange(SUIT_COUNT))
