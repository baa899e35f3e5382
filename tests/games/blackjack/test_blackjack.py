import re
from collections import Counter
from functools import cache
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import blackjack as reference_rules

import playground as pg
from playground.games.blackjack.rules import Hand, encode_state
from playground.mdp.policy import RandomPolicy
from playground.render.overlay import Overlay
from playground.render.scene import View
from playground.tui.play.screen import PlayScreen
from tests.screens import get_screen_text, open_screen, wait_until

LEVEL = pg.load("textbook/blackjack")


def test_values_match_known_answers():
    assert pg.solve(LEVEL).start_value == pytest.approx(-0.043113, abs=5e-7)
    evaluation = pg.evaluate(LEVEL, "docs/examples/blackjack_policy.py", exact=True)
    assert evaluation.value == pytest.approx(-0.350111, abs=5e-7)
    level = LEVEL.with_start_state(encode_state(Hand(13, True), 2))
    evaluation = pg.evaluate(level, "docs/examples/blackjack_policy.py", exact=True)
    assert evaluation.value == pytest.approx(-0.277204, abs=5e-7)


def test_outcomes_match_gymnasium_exactly(monkeypatch):
    """Gymnasium's `step` is run on every sequence of cards, with its draws scripted."""
    env, cards = gym.make("Blackjack-v1", sab=True).unwrapped, []
    monkeypatch.setattr(reference_rules, "draw_card", lambda _: cards.pop())
    deck = {card: count / 13 for card, count in Counter(reference_rules.deck).items()}

    @cache
    def compute_stick_rewards(player, dealer):
        env.player, env.dealer = list(player), list(dealer)
        if len(dealer) > 1 and reference_rules.sum_hand(env.dealer) >= 17:
            return np.arange(-1, 2) == env.step(0)[1]
        return sum(
            probability * compute_stick_rewards(player, tuple(sorted((*dealer, card))))
            for card, probability in deck.items()
        )

    for player, dealer_card in product([(10, 7), (1, 10), (1, 5, 5), (1, 1), (10, 10)], (1, 6, 10)):
        state = encode_state(Hand.from_cards(player), dealer_card)
        actual = np.zeros(3)
        for outcome in LEVEL.model.list_outcomes(state, 0):
            actual[int(outcome.reward) + 1] += outcome.probability
        assert actual == pytest.approx(compute_stick_rewards(player, (dealer_card,)), abs=1e-12)
        for outcome in LEVEL.model.list_outcomes(state, 1):
            env.player, env.dealer, cards[:] = list(player), [dealer_card, 2], [outcome.event]
            observation, reward, terminated, *_ = env.step(1)
            assert (outcome.reward, bool(outcome.ending)) == (reward, terminated)
            assert outcome.probability == pytest.approx(deck[outcome.event])
            info = LEVEL.world.get_info(outcome.next_state)
            assert terminated or (*observation, False) == tuple(info.values())


def test_displayed_cards_agree_with_the_episode():
    for seed in range(150):
        episode = LEVEL.create_episode(seed)
        first_cards = LEVEL.look.build_episode_scene(episode).hands[1].cards
        last = episode.run_policy(RandomPolicy(LEVEL.world)).history[-1]
        hands = LEVEL.look.build_episode_scene(episode).hands
        assert hands[1].cards[:2] == first_cards
        dealer, player = ([min(card.rank, 10) for card in hand.cards if card] for hand in hands)
        assert dealer[0] == LEVEL.world.get_info(last.state)["dealer_card"]
        if last.action:
            assert reference_rules.is_bust(player)
        else:
            scores = [reference_rules.score(hand) for hand in (player, dealer)]
            is_natural = reference_rules.is_natural(player) > reference_rules.is_natural(dealer)
            assert last.reward == (1 if is_natural else reference_rules.cmp(*scores))


def test_chart_shows_the_optimal_policy_of_the_textbook():
    scene = LEVEL.look.scene(0, None, Overlay(best_action_mask=pg.solve(LEVEL).best))
    view = View(48, 12, uses_pixels=False)
    lines = scene.draw_canvas(view).to_plain_text().splitlines()
    rows = {line[:2].strip(): re.sub(r"[^SH]", "", line) for line in lines[2:]}
    # Sutton and Barto, figure 5.2: with no usable ace, and then with one.
    assert rows["18"] == "SSSSSSSSSS" + "HSSSSSSSHH"
    assert rows["13"] == "HSSSSSHHHH" + "HHHHHHHHHH"
    assert rows["12"] == "HHHSSSHHHH" + "HHHHHHHHHH"
    assert scene.get_state_at(view, lines[1].rindex("2"), 10) == encode_state(Hand(13, True), 2)


async def test_cards_and_each_overlay_fit_a_small_screen():
    screen = PlayScreen(LEVEL, seed=1)
    async with open_screen(screen) as pilot:
        await wait_until(pilot, "Dealer")
        await pilot.press("v")
        await wait_until(pilot, "×0.01")  # only the hand's table, which leaves room for two digits
        assert "no usable ace" not in get_screen_text(pilot.app)
        await pilot.press("z")
        await wait_until(pilot, "×0.1")
        assert "no usable ace" in get_screen_text(pilot.app)
        await pilot.press("v", "left")
        await wait_until(pilot, "stuck, dealer")
