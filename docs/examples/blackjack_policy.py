"""The policy that Sutton and Barto evaluate in example 5.1: stick only on 20 or 21.

playground evaluate textbook/blackjack --policy docs/examples/blackjack_policy.py --exact
"""


def policy(state, info):
    return "stick" if info["player_sum"] >= 20 else "hit"
