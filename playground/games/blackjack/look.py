"""The presentation of Blackjack: its scene, controls and descriptions."""

from collections.abc import Sequence

from playground.games.blackjack import rules
from playground.games.blackjack.deal import Deal, evaluate_cards, sample_deal
from playground.games.blackjack.rules import (
    ACTIVE_STATE_COUNT,
    Blackjack,
    Hand,
    decode_state,
    encode_state,
)
from playground.games.level import Look
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.render.cards import Card, CardRow, CardTableScene
from playground.render.choices import build_choices
from playground.render.overlay import Overlay
from playground.render.strategy_chart import ChartTable, StrategyChart
from playground.text import format_percent

_LABELS = frozendict({rules.STICK: "← stick", rules.HIT: "hit →"})
_DEALER_LABELS = ("A", *map(str, range(2, 11)))


def _build_chart_table(title: str, hands: Sequence[Hand]) -> ChartTable:
    rows = [
        ("BJ" if hand.is_natural else str(hand.total), encode_state(hand, rules.ACE))
        for hand in hands
    ]
    return ChartTable(title, _DEALER_LABELS, rows)


_CHART_TABLES = (
    _build_chart_table("no usable ace", [Hand(total) for total in range(21, 3, -1)]),
    _build_chart_table(
        "usable ace", [*(Hand(total, True) for total in range(21, 11, -1)), rules.HANDS[-1]]
    ),
)


class BlackjackLook(Look[int]):
    controls = frozendict(left=rules.STICK, right=rules.HIT)
    controls_hint = ("←→", "stick, hit")
    rules = (
        "Get closer to 21 than the dealer. → hits, which draws a card; above 21 you are bust, and"
        " lose. ← sticks, and the dealer then draws to 17 or more. J, Q and K count 10. An ace"
        " counts 11 while that does not bust you, and is then called usable; otherwise it counts"
        " 1.\n"
        "The reward is +1 for a win, -1 for a loss and 0 for a draw. A natural (BJ), which is 21"
        " with two cards, wins unless the dealer has one too. The deck is infinite.\n"
        "In the charts, a row is your sum and a column is the dealer's card. S is stick, and H is"
        " hit."
    )

    def scene(
        self,
        state: int,
        step: Step[int] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> CardTableScene:
        return _build_scene(state, [step] if step else [], "", overlay, pointer)

    def build_episode_scene(
        self, episode: Episode[int], overlay: Overlay | None = None, pointer: int | None = None
    ) -> CardTableScene:
        seed = f"{episode.seed} {episode.number}"
        return _build_scene(episode.state, list(episode.history), seed, overlay, pointer)

    def describe(self, state: int) -> str:
        if state >= ACTIVE_STATE_COUNT:
            return rules.FINAL_ENDINGS[state - ACTIVE_STATE_COUNT].result
        hand, dealer_card = decode_state(state)
        return f"player {_describe_hand(hand)}, dealer {_DEALER_LABELS[dealer_card - 1]}"

    def narrate(self, step: Step[int]) -> str:
        suffix = "" if step.probability is None else f", {format_percent(step.probability)}"
        if step.action == rules.HIT:
            card = "an ace" if step.event == rules.ACE else step.event
            return f"hit, drew {card}{', bust' * bool(step.ending)}{suffix}"
        result = {rules.BUST: "bust", rules.NATURAL: "natural"}.get(step.event, step.event)
        return f"stuck, dealer {result}{suffix}"

    def describe_ending(self, episode: Episode[int]) -> str:
        text = super().describe_ending(episode)
        if episode.truncated:
            return text
        step = episode.history[-1]
        if step.action == rules.HIT:
            return f"Bust. {text}"
        if step.event == rules.BUST:
            return f"The dealer is bust. {text}"
        hand, dealer = decode_state(step.state)[0], min(step.event, rules.MAX_TOTAL)
        return f"{'A natural' if hand.is_natural else hand.total} against {dealer}. {text}"


def _build_scene(
    state: int, steps: Sequence[Step[int]], seed: str, overlay: Overlay | None, pointer: int | None
) -> CardTableScene:
    start_state = steps[0].state if steps else state
    deal = Deal([], [])
    if start_state < ACTIVE_STATE_COUNT:
        deal = sample_deal(start_state, steps, f"{seed} {start_state}")
    is_over = state >= ACTIVE_STATE_COUNT
    chart_state = steps[-1].state if is_over and steps else state
    last_action = steps[-1].action if steps else None
    return CardTableScene(
        hands=[
            _build_card_row("Dealer", deal.dealer_cards),
            _build_card_row("Player", deal.player_cards),
        ],
        buttons=build_choices(_LABELS, None if is_over else overlay, state, pointer, last_action),
        chart=StrategyChart(overlay, _CHART_TABLES, Blackjack.actions, chart_state)
        if overlay
        else None,
    )


def _build_card_row(owner: str, cards: Sequence[Card]) -> CardRow:
    if len(cards) < 2:
        return CardRow(owner, "", [*cards, None])
    hand = evaluate_cards(cards)
    is_bust = hand.total > rules.MAX_TOTAL
    return CardRow(owner, f"bust {hand.total}" if is_bust else _describe_hand(hand), cards)


def _describe_hand(hand: Hand) -> str:
    """A hand with a usable ace is called soft."""
    return "natural" if hand.is_natural else f"{'soft ' * hand.has_usable_ace}{hand.total}"
