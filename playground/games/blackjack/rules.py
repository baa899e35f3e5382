"""Blackjack with an infinite deck: Sutton and Barto, example 5.1, and Blackjack-v1 with sab=True.

A state is the player's hand and the dealer's face-up card, numbered
10 * (the hand's index in `HANDS`) + (the card - 1). The three terminal states come last.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from playground.mdp.model import Ending, Model
from playground.mdp.world import ModelWorld

STICK, HIT = 0, 1
ACE, MAX_TOTAL, DEALER_STICKS_AT = 1, 21, 17
CARD_PROBABILITIES = frozendict({card: (4 if card == 10 else 1) / 13 for card in range(1, 11)})
BUST, NATURAL = 22, 23  # the dealer's results besides the totals from 17 to 21


class Hand(NamedTuple):
    total: int = 0
    has_usable_ace: bool = False  # an ace counts as 11 in `total`
    is_natural: bool = False  # 21 with two cards

    @classmethod
    def from_cards(cls, cards: Iterable[int]) -> Hand:
        hand, card_count = cls(), 0
        for card in cards:
            hand, card_count = hand.add_card(card), card_count + 1
        return hand._replace(is_natural=card_count == 2 and hand.total == MAX_TOTAL)

    def add_card(self, card: int) -> Hand:
        hard_total = self.total - 10 * self.has_usable_ace + card
        is_usable = (self.has_usable_ace or card == ACE) and hard_total + 10 <= MAX_TOTAL
        return Hand(hard_total + 10 * is_usable, is_usable)

    @property
    def result(self) -> int:
        return NATURAL if self.is_natural else min(self.total, BUST)


# A natural has its own states, because it beats a dealer's 21 of three or more cards.
HANDS = (
    *(Hand(total) for total in range(4, 22)),
    *(Hand(total, True) for total in range(12, 22)),
    Hand(21, True, True),
)
ACTIVE_STATE_COUNT = 10 * len(HANDS)
FINAL_ENDINGS = Ending.WIN, Ending.DRAW, Ending.LOSS  # after the rewards 1, 0 and -1


def encode_state(hand: Hand, dealer_card: int) -> int:
    return 10 * HANDS.index(hand) + dealer_card - 1


def decode_state(state: int) -> tuple[Hand, int]:
    """Return the hand and the dealer's card in a non-terminal state."""
    return HANDS[state // 10], state % 10 + 1


def compute_reward(hand: Hand, dealer_result: int) -> int:
    """Return the reward for sticking. A dealer's natural only ties with another 21."""
    if hand.is_natural:
        return int(dealer_result != NATURAL)
    dealer_score = {BUST: 0, NATURAL: MAX_TOTAL}.get(dealer_result, dealer_result)
    return (hand.total > dealer_score) - (hand.total < dealer_score)


@cache
def compute_dealer_results(hand: Hand, card_count: int = 1) -> dict[int, float]:
    """Return the probability of each result, for a dealer who holds `hand`."""
    if hand.total >= DEALER_STICKS_AT:
        is_natural = card_count == 2 and hand.total == MAX_TOTAL
        return {hand._replace(is_natural=is_natural).result: 1.0}
    results: defaultdict[int, float] = defaultdict(float)
    for card, card_probability in CARD_PROBABILITIES.items():
        later_results = compute_dealer_results(hand.add_card(card), min(card_count + 1, 3))
        for result, probability in later_results.items():
            results[result] += card_probability * probability
    return dict(sorted(results.items()))


class Blackjack(ModelWorld):
    """An outcome's event is the card drawn after a hit, and the dealer's result after a stick."""

    actions = ("stick", "hit")

    def compile(self) -> Model:
        state_count = ACTIVE_STATE_COUNT + len(FINAL_ENDINGS)
        shape = state_count, len(self.actions), len(CARD_PROBABILITIES)
        outcomes = np.zeros((*shape, 4))  # the probability, next state, reward and event
        for state in range(ACTIVE_STATE_COUNT):
            for action, list_outcomes in ((STICK, _list_stick_outcomes), (HIT, _list_hit_outcomes)):
                rows = list_outcomes(*decode_state(state))
                outcomes[state, action, : len(rows)] = rows
        start = np.zeros(state_count)
        for (first, p), (second, q) in product(CARD_PROBABILITIES.items(), repeat=2):
            state = encode_state(Hand.from_cards([first, second]), ACE)
            start[state : state + 10] += p * q * np.array(list(CARD_PROBABILITIES.values()))
        probability, next_state, reward, event = np.moveaxis(outcomes, -1, 0)
        ending = np.array([*[Ending.NONE] * ACTIVE_STATE_COUNT, *FINAL_ENDINGS])
        return Model.from_padded(
            probability,
            next_state.astype(int),
            reward,
            event=event.astype(int),
            start=start,
            ending=ending,
        )

    def get_info(self, state: int) -> dict[str, object]:
        """In a terminal state, every value is 0 or False."""
        hand, dealer_card = decode_state(state) if state < ACTIVE_STATE_COUNT else (Hand(), 0)
        return {
            "player_sum": hand.total,
            "dealer_card": dealer_card,
            "usable_ace": hand.has_usable_ace,
            "natural": hand.is_natural,
        }


def _get_terminal_state(reward: int) -> int:
    return ACTIVE_STATE_COUNT + 1 - reward


def _list_stick_outcomes(hand: Hand, dealer_card: int) -> list[tuple[float, int, int, int]]:
    outcomes = []
    for result, probability in compute_dealer_results(Hand().add_card(dealer_card)).items():
        reward = compute_reward(hand, result)
        outcomes.append((probability, _get_terminal_state(reward), reward, result))
    return outcomes


def _list_hit_outcomes(hand: Hand, dealer_card: int) -> list[tuple[float, int, int, int]]:
    outcomes = []
    for card, probability in CARD_PROBABILITIES.items():
        if (next_hand := hand.add_card(card)).total > MAX_TOTAL:
            outcomes.append((probability, _get_terminal_state(-1), -1, card))
        else:
            outcomes.append((probability, encode_state(next_hand, dealer_card), 0, card))
    return outcomes
