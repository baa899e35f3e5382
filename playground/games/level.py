"""A level: a game's rules and presentation, configured by the keys of one document."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

from playground.displayable import Plottable
from playground.errors import InputError
from playground.games.keys import Document, LevelKeys, merge_documents
from playground.mdp.arrays import Bools
from playground.mdp.episode import Episode
from playground.mdp.model import Model
from playground.mdp.policy import Policy, Step
from playground.mdp.world import World
from playground.render.overlay import Overlay
from playground.render.scene import Scene
from playground.text import quote_value
lazy from playground.mdp.remarks import Remark
lazy from playground.mdp.solution import Solution

type OpponentFactory = Callable[[World], Policy]
"""Builds the opponent's policy, given the world from the opponent's side."""


class Look[S = Any](ABC):
    """The presentation and controls of a game with states `S`: all that screens know of it."""

    controls: Mapping[str, int]  # key to action; WASD and hjkl arrive as the arrows
    controls_hint: tuple[str, str]  # for the footer: the keys, and their effect
    rules: str  # for the help screen
    is_continuing = False  # there is no goal state, so reaching the step limit is no failure
    step_duration: ClassVar[float | None] = None  # in seconds, if the game can run in real time

    @abstractmethod
    def scene(
        self,
        state: S,
        step: Step[S] | None = None,
        overlay: Overlay | None = None,
        pointer: int | None = None,
    ) -> Scene:
        """Build the scene of `state`, reached by `step`, with the action `pointer` highlighted."""

    def build_episode_scene(
        self, episode: Episode[S], overlay: Overlay | None = None, pointer: int | None = None
    ) -> Scene:
        """Build the scene of the current state. A game that shows the history overrides this."""
        step = episode.history[-1] if episode.history else None
        return self.scene(episode.state, step, overlay, pointer)

    @abstractmethod
    def describe(self, state: S) -> str:
        """Describe `state` in the game's terms: "row 2, column 1"."""

    def describe_states(self, states: Sequence[S]) -> list[str]:
        """`describe` each of `states`. A game with millions of them can do so in bulk."""
        return [self.describe(state) for state in states]

    def describe_observation(self, state: S) -> str:
        """Describe the part of `state` that the agent observes."""
        return self.describe(state)

    @abstractmethod
    def narrate(self, step: Step[S]) -> str:
        """Describe the action and its outcome: "chose down, slipped right, 10%"."""

    def describe_ending(self, episode: Episode[S]) -> str:
        if episode.truncated and self.is_continuing:
            return f"Completed all {len(episode.history):,} steps."
        if episode.truncated:
            return f"Truncated at the step limit ({len(episode.history):,})."
        return {"win": "A win!", "loss": "A loss.", "draw": "A draw."}[str(episode.result)]

    def list_drawn_states(self, state: S) -> Sequence[S]:
        """Without a model, return the states whose values the scene of `state` can show."""
        return [state]

    def has_slipped(self, step: Step[S]) -> bool:
        """Return whether the outcome of `step` differs from the intended one."""
        return False

    def move_pointer(self, pointer: int | None, arrow: str, state: S) -> int | None:
        """Return the action selected after `arrow`, or None if arrows act directly.

        An empty `arrow` means that the state has changed, so `pointer` may need a legal action.
        """
        return None

    def get_side_colour(self, side: str) -> str:
        """Return the colour of the pieces of `side`, or "" if they are drawn as its name."""
        return ""

    def list_title_settings(self) -> list[str]:
        """Return the settings to show in the title, such as "slip 0.2"."""
        return []

    def get_tunable_parameters(self) -> dict[str, float]:
        """Return the numeric keys besides gamma to offer for adjustment, by dotted key path."""
        return {}


@dataclass(frozen=True, eq=False)
class Level(Plottable):
    id: str  # the argument LEVEL: lake/classic, or a path
    document: Document  # the keys as written, with `changes` applied
    keys: LevelKeys  # `document`, validated and with defaults
    world: World
    look: Look
    default_max_steps: int
    notes: tuple[str, ...] = ()  # for the user, on how the file was interpreted
    path: Path | None = None
    text: str = ""  # the content of `path` when it was loaded, if it is TOML
    changes: Document = field(default_factory=dict)  # the keywords given to `load`
    opponent: Policy | None = None  # replaces the opponent that `keys` defines
    is_self_play: bool = field(default=False, kw_only=True)  # a `Run` on it trains against itself

    @property
    def game(self) -> str:
        return self.keys.game

    @property
    def name(self) -> str:
        """Without the key `name`, a file's level is named after the file."""
        return self.keys.name or Path(self.id).name.removesuffix(".toml")

    @property
    def about(self) -> str:
        return self.keys.about

    @property
    def gamma(self) -> float:
        return self.keys.gamma

    @property
    def max_steps(self) -> int:
        return self.keys.max_steps or self.default_max_steps

    @property
    def actions(self) -> tuple[str, ...]:
        return self.world.actions

    @property
    def opponent_name(self) -> str | None:
        """None in a game without an opponent."""
        return None

    @property
    def side_names(self) -> tuple[str, str] | None:
        """The agent's side and the opponent's, such as X and O. None in a one-player game."""
        return None

    @property
    def optimum_label(self) -> str:
        """Under partial observability, the model's optimum is only an upper bound."""
        return "bound" if self.world.hidden_information else "optimal"

    @property
    def bound_note(self) -> str:
        """Under partial observability, a note for the optimal values. Otherwise it is empty."""
        if not (hidden := self.world.hidden_information):
            return ""
        return f"These values are a bound: they require an agent that knows {hidden}."

    @property
    def observations_are_states(self) -> bool:
        """Whether a table is indexed by state, and not by view or bin."""
        world = self.world
        return self.opponent is not None or (
            world.model is not None and isinstance(world.observation_indices, slice)
        )

    @cached_property
    def model(self) -> Model:
        """The exact MDP. It raises `InputError` where `world.model` is None."""
        if self.world.model is None:
            raise InputError(
                f"{self.id}: there is no exact model, because {self.world.missing_model_reason}."
                " Play, watch, evaluate or train on it for estimates."
            )
        return self.world.model

    def find_legal_pointer(self, pointer: int | None, state: Hashable) -> int | None:
        """Return the legal action nearest to `pointer`, or None if arrows act directly."""
        if (target := self.look.move_pointer(pointer, "", state)) is None:
            return None
        mask = self.world.get_action_mask(state)
        legal_actions = (action for action, is_legal in enumerate(mask) if is_legal)
        return min(legal_actions, key=lambda action: abs(action - target), default=target)

    def build_simulated_level(self) -> Level:
        """Return this level with no model, for use while `world.is_model_ready` is false.

        The same seed and actions give the same episode in both, but states may differ in type.
        """
        return self

    def create_episode(self, seed: int, episode_index: int = 0) -> Episode:
        return Episode(self.world, self.gamma, self.max_steps, seed, episode_index)

    def build_initial_scene(self, overlay: Overlay | None = None) -> Scene:
        """An opponent that moves first may raise `Pending`."""
        level = self if self.world.is_model_ready or overlay else self.build_simulated_level()
        model = level.world.model
        state = level.create_episode(seed=0).state if model is None else int(model.start.argmax())
        return level.look.scene(state, overlay=overlay)

    def build_changed_document(self, changes: Document) -> dict[str, object]:
        return merge_documents(self.document, changes)

    def with_opponent(self, opponent: OpponentFactory) -> Level:
        raise InputError(f"{self.id}: this game has no opponent. Leave out --opponent.")

    def swap_sides(self) -> Level:
        """Return the same game from the same start as the other player, against `random`."""
        raise InputError(f"{self.id}: this game has only one side.")

    def build_self_play_level(self) -> Level:
        """Return the level that a learner gets in self-play. Its trainer sets the opponent."""
        raise InputError(f"{self.id}: this game has only one side.")

    @property
    def acting_opponent(self) -> Policy | None:
        """The policy that makes the replies, unless it is a built-in table."""
        return self.opponent

    def with_background_opponent(self) -> Level:
        """Return a level whose built-in opponent raises `Pending` instead of blocking a screen."""
        return self

    def list_replies(self, episode: Episode) -> list[int] | None:
        """Return the opponent's actions, if a recording needs them to reproduce `episode`."""
        return None

    def with_start_state(self, state: int | None) -> Level:
        """Start every episode in `state`. Apply it last: any other change rebuilds the world."""
        if state is None:
            return self
        prefix, model = f"Cannot start in state {quote_value(state)}", self.world.model
        if model is None:
            reason = self.world.missing_model_reason
            raise InputError(f"{prefix}: {self.id} has no exact model, because {reason}.")
        is_integer = isinstance(state, Integral) and not isinstance(state, bool)
        if not (is_integer and 0 <= state < model.state_count):
            raise InputError(f"{prefix}: give an integer from 0 to {model.state_count - 1}.")
        if not model.active_mask[state]:
            problem = "is terminal" if model.exists[state] else "does not exist in this level"
            raise InputError(f"{prefix} ({self.look.describe(int(state))}): it {problem}.")
        return replace(self, world=self.world.with_start_state(int(state)))

    def list_state_factors(self) -> Sequence[tuple[str, int]]:
        """Return the parts of a state and their sizes, if known without building the model."""
        return []

    def list_diagnostics(self, reachable_mask: Bools, solution: Solution) -> list[Remark]:
        """Return the design problems that the model alone does not show, such as a missing key."""
        return []

    def __repr__(self) -> str:
        return f"<Level {self.id}>"
