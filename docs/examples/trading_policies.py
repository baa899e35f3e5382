"""Two baseline policies for the trading level."""


def buy_and_hold(state, info):
    return "buy" if info["position"] < 1 else "hold"


def follow_the_trend(state, info):
    """It holds when the momentum is too weak to repay the fee."""
    if abs(info["momentum"]) < 0.15:
        return "hold"
    return "buy" if info["momentum"] > 0 else "sell"


policy = follow_the_trend
