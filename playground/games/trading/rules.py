"""A market whose price follows a hidden trend, with heavy noise.

A position is a stake of 100, long (+1) or short (-1), or none. So a day's profit is the position
times the price's change in percent.
"""

from bisect import bisect_right
from math import sqrt
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from playground.games.keys import LevelKeys, Probability
from playground.mdp.model import Outcome
from playground.mdp.sampling import UniformSource, sample_normal
from playground.mdp.world import World

Percent = Annotated[float, Meta(ge=0, le=10, description="a number from 0 to 10")]

POSITION_CHANGES = (1, -1, 0)  # by action
MAX_PRICE_CHANGE = 50.0  # percent in a day, which keeps the price above 0
SMOOTHING = 0.1  # the weight of the latest change in the momentum
WARM_UP_DAY_COUNT = 20  # simulated before the first action
CHART_DAY_COUNT = 160  # the price history that a state holds
MOMENTUM_EDGES = (-1.5, -0.8, -0.25, 0.25, 0.8, 1.5)  # of bins, in standard deviations


class TradingKeys(LevelKeys, kw_only=True, frozen=True):
    trend: Percent = 0.4
    switch: Probability = 0.03
    noise: Percent = 1.5
    growth: Annotated[float, Meta(ge=-10, le=10, description="a number from -10 to 10")] = 0.03
    fee: Percent = 0.1


class MarketState(NamedTuple):
    """It holds no future prices. The agent observes the first three fields."""

    change: float  # of the price since yesterday, in percent
    momentum: float  # a moving average of the changes
    position: int
    trend: int  # +1 or -1
    chart: tuple[tuple[float, int], ...]  # each day's price, and the position held up to it


class Market(World[MarketState]):
    actions = ("buy", "sell", "hold")
    missing_model_reason = "the market's trend is hidden and its prices are real numbers"
    hidden_information = "the trend"
    observation_count = 3 * (len(MOMENTUM_EDGES) + 1)  # positions times momentum bins
    training_defaults = frozendict(steps=300_000, alpha=(0.05, 0.001), epsilon=(0.5, 0.1))

    def __init__(self, keys: TradingKeys) -> None:
        self.keys = keys
        momentum_std = sqrt(keys.noise**2 * SMOOTHING / (2 - SMOOTHING) + keys.trend**2 / 2)
        self.bin_edges = [edge * momentum_std for edge in MOMENTUM_EDGES]
        high = np.array([MAX_PRICE_CHANGE, MAX_PRICE_CHANGE, 1], np.float32)
        self.observation_bounds = -high, high
        typical_high = np.array([2 * (keys.noise + keys.trend), 2 * momentum_std, 1])
        self.typical_bounds = -typical_high, typical_high

    def reset(self, rng: UniformSource) -> MarketState:
        day = MarketState(0.0, 0.0, 0, 1 if rng() < 0.5 else -1, ((100.0, 0),))
        for _ in range(WARM_UP_DAY_COUNT):
            day = self._advance_day(day, 0, rng)
        return day

    def step(self, state: MarketState, action: int, rng: UniformSource) -> Outcome[MarketState]:
        """The order is filled at today's price, before tomorrow's price is sampled."""
        position = state.position + POSITION_CHANGES[action]
        if abs(position) > 1:
            position = state.position
        day = self._advance_day(state, position, rng)
        fee = self.keys.fee if position != state.position else 0.0
        return Outcome(day, position * day.change - fee + 0.0)

    def _advance_day(self, day: MarketState, position: int, rng: UniformSource) -> MarketState:
        """The samples do not depend on `position`, so a seed gives every policy the same prices."""
        keys = self.keys
        trend = -day.trend if rng() < keys.switch else day.trend
        change = sample_normal(rng, keys.growth + trend * keys.trend, keys.noise)
        if abs(change) > MAX_PRICE_CHANGE:
            change *= MAX_PRICE_CHANGE / abs(change)
        momentum = day.momentum + SMOOTHING * (change - day.momentum)
        chart = day.chart[-CHART_DAY_COUNT:]
        chart += ((chart[-1][0] * (1 + change / 100), position),)
        return MarketState(change, momentum, position, trend, chart)

    def get_observation_index(self, state: MarketState) -> int:
        return 3 * bisect_right(self.bin_edges, state.momentum) + state.position + 1

    def get_observation(self, state: MarketState) -> NDArray[np.float32]:
        return np.array(state[:3], np.float32)

    def get_info(self, state: MarketState) -> dict[str, object]:
        return {"change": state.change, "momentum": state.momentum, "position": state.position}
