"""Builds a board level from its document."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from playground import limits
from playground.errors import InputError, LevelError
from playground.games.keys import Document, Flag, LevelKeys, Probability, Reward, Text, read_keys
from playground.games.level import Level, OpponentFactory
from playground.games.tictactoe.enumeration import is_far_past_limit
from playground.games.tictactoe.look import TicTacToeLook
from playground.games.tictactoe.notation import parse_position
from playground.games.tictactoe.players import (
    MINIMAX_REFUSAL,
    MinimaxPolicy,
    SearchPolicy,
    TabulatedPolicy,
    parse_search_name,
)
from playground.games.tictactoe.rules import CLASSIC_RULES, Rules, get_other_mark
from playground.games.tictactoe.side import TOO_LARGE_REASON, SideConfig
from playground.games.tictactoe.worlds import KnownOpponent, LiveOpponent
from playground.mdp.episode import Episode
from playground.mdp.policy import Policy, RandomPolicy
lazy from playground.games.tictactoe.self_play import SelfPlayWorld

Length = Annotated[
    int,
    Meta(ge=1, le=limits.BOARD_SIDE, description=f"a whole number from 1 to {limits.BOARD_SIDE}"),
]
Opponent = Annotated[
    Annotated[str, Meta(pattern=r"^(random|perfect|mcts(:.*)?)\Z")] | Probability,
    Meta(
        description='"random", "perfect", "mcts", "mcts:N", or the probability of a random move,'
        " from 0 to 1"
    ),
]


class Rewards(Struct, frozen=True, omit_defaults=True):
    win: Reward = 1.0
    loss: Reward = -1.0
    draw: Reward = 0.0


class TicTacToeKeys(LevelKeys, kw_only=True, frozen=True):
    gamma: Probability = 1.0
    rows: Length = 3
    columns: Length = 3
    line_length: Length = 3
    gravity: Flag = False
    side: Annotated[Literal["X", "O"], Meta(description='"X" or "O"')] = "X"
    opponent: Opponent = "random"
    observation: Annotated[
        Literal["index", "planes"] | None, Meta(description='"index" or "planes"')
    ] = None
    board: Text = ""
    rewards: Rewards = Rewards()

    @property
    def rules(self) -> Rules:
        rules = Rules(self.rows, self.columns, self.line_length, self.gravity)
        return CLASSIC_RULES if rules == CLASSIC_RULES else rules  # to share its cached tables


@dataclass(frozen=True, eq=False, repr=False)
class TicTacToeLevel(Level):
    keys: TicTacToeKeys
    world: LiveOpponent
    look: TicTacToeLook

    @property
    def opponent_name(self) -> str:
        return self.look.opponent_name

    @property
    def side_names(self) -> tuple[str, str]:
        return self.keys.side, get_other_mark(self.keys.side)

    @property
    def observations_are_states(self) -> bool:
        return self.world.is_tabular

    def with_opponent(self, opponent: OpponentFactory) -> TicTacToeLevel:
        config = self.world.config
        policy = opponent(_build_opponent_world(config))
        world: LiveOpponent
        if type(policy) is RandomPolicy:  # its table would need a second model
            world = _build_minimax_world(config, 1.0, policy.name)
        elif (table := policy.build_table()) is None:
            world = LiveOpponent(config, policy)
        else:
            world = KnownOpponent(config, TabulatedPolicy(table, policy.name))
        return replace(self._with_world(world), opponent=policy)

    def swap_sides(self) -> TicTacToeLevel:
        config = self.world.config.swap_sides()
        level = self._with_world(_build_minimax_world(config, 1.0, "random"))
        keys = structs.replace(self.keys, side=config.mark)
        document = {**self.document, "side": config.mark}
        return replace(level, keys=keys, document=document, opponent=None)

    def build_self_play_level(self) -> Level:
        world = SelfPlayWorld(self.world.config)
        return replace(self, world=world, opponent=None, is_self_play=True)  # type: ignore[arg-type]

    def build_simulated_level(self) -> Level:
        """Only the random opponent replies without the state numbers. Any other waits."""
        opponent, config = self.world.opponent, replace(self.world.config, is_simulated=True)
        random_probability = (
            opponent.random_probability if isinstance(opponent, MinimaxPolicy) else 0
        )
        return self._with_world(
            _build_minimax_world(config, random_probability, self.opponent_name)
        )

    def with_background_opponent(self) -> Level:
        if not isinstance(opponent := self.world.opponent, SearchPolicy):
            return self
        opponent = SearchPolicy(opponent.world, opponent.simulation_count, opponent.name, True)
        return self._with_world(LiveOpponent(self.world.config, opponent))

    @property
    def acting_opponent(self) -> Policy | None:
        return self.opponent if isinstance(self.world, KnownOpponent) else self.world.opponent

    def list_replies(self, episode: Episode) -> list[int] | None:
        world = self.world
        if world.model is not None or (self.opponent is not None and world.is_tabular):
            return None  # the recorded state numbers determine the replies
        opening = [episode.start.last_action] if world.config.opponent_opens else []
        return opening + [step.event for step in episode.history if step.event != world.no_reply]

    def _with_world(self, world: LiveOpponent) -> TicTacToeLevel:
        return replace(self, world=world, look=TicTacToeLook(world))


def build(document: Document, id: str) -> Level:
    keys = read_keys(TicTacToeKeys, document)
    rules = keys.rules
    if keys.line_length > max(keys.rows, keys.columns):
        raise LevelError(
            f"line_length is {keys.line_length}, but no such line fits a board of {keys.rows} by"
            f" {keys.columns}. Lower it, or raise rows or columns.",
            ("line_length",),
        )
    start = parse_position(keys.board, rules, keys.side)
    rewards = (0.0, keys.rewards.win, keys.rewards.loss, keys.rewards.draw)
    config = SideConfig(rules, keys.side, start, rewards, keys.observation)
    if keys.observation == "index" and _is_too_large(config):
        message = f'observation is "index", but {TOO_LARGE_REASON}. Use "planes".'
        raise LevelError(message, ("observation",))
    world = _build_world(config, keys.opponent)
    return TicTacToeLevel(
        id, document, keys, world, TicTacToeLook(world), max(100, rules.cell_count)
    )


def _build_world(config: SideConfig, opponent: str | float) -> LiveOpponent:
    if not isinstance(opponent, str):
        random_probability, name = opponent, f"{100 * opponent:.10g}% random"
    elif (simulation_count := _parse_search_key(opponent)) is None:
        random_probability, name = float(opponent == "random"), opponent
    else:
        policy = SearchPolicy(_build_opponent_world(config), simulation_count, opponent)
        return LiveOpponent(config, policy)
    if random_probability < 1 and _is_too_large(config):
        raise LevelError(f"the opponent {name} {MINIMAX_REFUSAL}.", ("opponent",))
    return _build_minimax_world(config, random_probability, name)


def _parse_search_key(opponent: str) -> int | None:
    try:
        return parse_search_name(opponent)
    except InputError as error:
        raise LevelError(f"opponent {error}", ("opponent",)) from None


def _build_minimax_world(config: SideConfig, random_probability: float, name: str) -> KnownOpponent:
    return KnownOpponent(config, MinimaxPolicy(config.swap_players(), random_probability, name))


def _build_opponent_world(config: SideConfig) -> KnownOpponent:
    """Return the opponent's side, on which `optimal` means optimal against perfect play."""
    random_probability = float(_is_too_large(config))
    return _build_minimax_world(config.swap_players(), random_probability, "perfect")


def _is_too_large(config: SideConfig) -> bool:
    return config.rules != CLASSIC_RULES and is_far_past_limit(config.rules, config.root)
