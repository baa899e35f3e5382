"""The presentation of trading: its scene, controls and descriptions."""

from playground.games.level import Look
from playground.games.trading.rules import Market, MarketState
from playground.mdp.episode import Episode
from playground.mdp.policy import Step
from playground.render.chart import ChartScene
from playground.render.choices import build_choices, format_state_value
from playground.render.overlay import Overlay
from playground.text import format_count, format_percent

_POSITIONS = {1: "long", 0: "out", -1: "short"}
_BUTTONS = {0: "↑ buy", 1: "↓ sell", 2: "→ hold"}


class TradingLook(Look[MarketState]):
    controls_hint = ("↑↓→", "buy, sell, hold")
    step_duration = 0.4

    is_continuing = True

    def __init__(self, market: Market) -> None:
        self.market, keys = market, market.keys
        self.controls = {"up": 0, "down": 1, "right": 2}
        self.rules = (
            "Each day, buy, sell or hold. Buying takes you from short to out, or from out to long,"
            f" and selling takes you back. Each trade costs {keys.fee:g}.\n"
            "Long, you earn the next day's change of the price in percent; short, the opposite.\n"
            f"The price has a hidden trend of {keys.trend:g}% a day, up or down, which turns with"
            f" probability {format_percent(keys.switch)} a day. Its noise has a standard deviation"
            f" of {keys.noise:g}%.\n"
            "An agent sees the last change, the momentum (a moving average of the changes) and its"
            " position. The state's number encodes a bin of momentum and a position."
        )

    def scene(
        self,
        state: MarketState,
        step: Step[MarketState] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> ChartScene:
        index = self.market.get_observation_index(state)
        prices, positions = zip(*state.chart, strict=True)
        caption = f"{_POSITIONS[state.position]} · {state.change:+.1f}%"
        caption += f" · momentum {state.momentum:+.2f}"
        action = None if step is None else step.action
        buttons = build_choices(_BUTTONS, overlay, index, pointer, action)
        return ChartScene(prices, positions, caption, buttons, format_state_value(overlay, index))

    def describe(self, state: MarketState) -> str:
        return f"{_POSITIONS[state.position]}, momentum {state.momentum:+.2f}"

    def narrate(self, step: Step[MarketState]) -> str:
        trade = step.next_state.position - step.state.position
        position = _POSITIONS[step.next_state.position]
        verb = f"{'bought' if trade > 0 else 'sold'}, now" if trade else "stayed"
        return f"{verb} {position}; the price went {step.next_state.change:+.1f}%"

    def describe_ending(self, episode: Episode[MarketState]) -> str:
        states = [step.next_state for step in episode.history]
        buy_and_hold = sum(state.change for state in states) - self.market.keys.fee
        aligned_count = sum(state.position == state.trend for state in states)
        return (
            f"Made {episode.total_reward:+.1f}; buy-and-hold made {buy_and_hold:+.1f}."
            f" With the hidden trend on {aligned_count:,} of {format_count(len(states), 'day')}."
        )

    def list_title_settings(self) -> list[str]:
        return [f"fee {self.market.keys.fee:g}"]

    def get_tunable_parameters(self) -> dict[str, float]:
        keys = self.market.keys
        return {"fee": keys.fee, "trend": keys.trend, "noise": keys.noise, "switch": keys.switch}
