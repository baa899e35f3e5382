"""A world is the environment of reinforcement learning: it starts episodes and applies actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

from playground.errors import InputError
from playground.mdp.arrays import Bools, Floats, Ints
from playground.mdp.model import Model, Outcome
from playground.mdp.sampling import OutcomeSampler, UniformSource
lazy from playground.mdp.solution import ProgressCallback


class World[S = Any](ABC):
    """The rules of a level, over immutable and hashable states of type `S`.

    An episode needs only `actions`, `reset` and `step`. Tabular methods also need
    `observation_count`, and exact solutions need `model`. A world holds no episode state: the
    state is an argument of `step`, and all randomness comes from `rng`.
    """

    actions: tuple[str, ...]  # their names; an action is an index into this

    @abstractmethod
    def reset(self, rng: UniformSource) -> S:
        """Sample a start state."""

    @abstractmethod
    def step(self, state: S, action: int, rng: UniformSource) -> Outcome[S]:
        """Sample the next state and the reward from p(s', r | state, action)."""

    def get_action_mask(self, state: S) -> Sequence[bool]:
        """Return whether each action is legal."""
        return [True] * len(self.actions)

    def is_truncated(self, state: S) -> bool:
        """Return whether the world itself stops the episode in this non-terminal state."""
        return False

    # Whether a step can be undone even with no model: nothing outside the state remembers it.
    is_rewindable = False

    # What the agent observes.

    # In a partially observable world, what the observation omits, such as "where it is". The
    # model's optimum is then only an upper bound on a policy's value.
    hidden_information: str | None = None

    def get_observation(self, state: S) -> Any:
        """Return what a policy receives: the Gymnasium observation."""
        return state

    def get_info(self, state: S) -> dict[str, Any]:
        """Return the observation in the game's own terms, for Gymnasium's `info`."""
        return {}

    # The low and high between which most array observations lie, if `observation_bounds` is far
    # wider. A network's inputs are scaled by them.
    typical_bounds: tuple[ArrayLike, ArrayLike] | None = None

    # Tables, which have one row for each observation index.

    # Maps an observation to its index, or to None if it is outside the observation space. It is
    # None in worlds whose tables are keyed by state number, name, cell or board.
    find_observation_index: Callable[[object], int | None] | None = None
    training_defaults: Mapping[str, object] = frozendict()  # keywords of `train` for this world

    # Legal actions by [observation index, action], with none in a terminal state. It is set where
    # they are known although there is no model.
    action_mask_table: Bools | None = None

    @cached_property
    def observation_count(self) -> int:
        """The number of rows in a table. A world that does not define it has no tables."""
        raise InputError(
            f"{type(self).__name__} defines no observation_count, so it cannot have a table."
            " Define observation_count and get_observation_index, or use a function as the policy."
        )

    @property
    def is_tabular(self) -> bool:
        """Whether `observation_count` is defined."""
        is_overridden = type(self).observation_count is not World.observation_count
        return is_overridden or "observation_count" in vars(self)

    def get_observation_index(self, state: S) -> int:
        """Return the table row for `state`. It depends on the observation alone."""
        return int(self.get_observation(state))

    def script_replies(self, replies: Sequence[int]) -> AbstractContextManager[None]:
        """Within the block, an opponent plays `replies` in order before its policy is called."""
        return nullcontext()

    # The exact MDP.

    missing_model_reason = "its transition function is not given"

    @property
    def model(self) -> Model | None:
        return None

    @property
    def is_model_ready(self) -> bool:
        """False while reading `model` would start a long enumeration, which no screen awaits."""
        return True

    def prepare_model(self, progress: ProgressCallback | None = None) -> Model | None:
        """Return `model`. A long enumeration reports to `progress`, which can cancel it."""
        return self.model

    start_state: int | None = None  # set where it replaces the rules' initial distribution

    def with_start_state(self, state: int) -> World[S]:
        """Return a copy in which every episode starts in the model's `state`."""
        raise InputError(f"{type(self).__name__} cannot start in a given state.")

    def list_states_against_any_opponent(self) -> list[int]:
        """In a two-player game, return the model's decision states that any replies can reach."""
        return []

    @property
    def observation_indices(self) -> Ints | slice:
        """`get_observation_index` of all the model's states, as an index into a table."""
        return slice(None)

    @property
    def has_win_ending(self) -> bool:
        """Whether the rules define a win, even an unreachable one."""
        return self.model is not None and bool(self.model.win_mask.any())

    # The rest is only for Gymnasium.

    observation_bounds: tuple[ArrayLike, ArrayLike] | None = None  # low and high of a `Box`
    observation_space: Any = None  # of an imported environment
    first_action_number = 0  # the number of action index 0: k in Discrete(n, start=k)
    event_name: str | None = None  # the key of `info` that holds an outcome's event
    batch: Batch | None = None  # vectorised rules, for a world with no model
    # Whether `get_info` returns an imported environment's `info`. Its keys may then vary by state,
    # and its "action_mask" replaces that of `get_action_mask`.
    forwards_info = False
    has_mutable_info = False  # whether `get_info` returns new lists, which must not be cached
    unavailable_info_keys: frozenset[str] = frozenset()  # those that the state does not determine

    def reset_with_options(self, rng: UniformSource, options: Mapping[str, object]) -> S:
        """Implement `reset(options=...)`. As in Gymnasium, unknown options are ignored."""
        return self.reset(rng)

    def get_forfeit(self, state: S) -> Outcome[S] | None:
        """Return the outcome of an illegal action, or None to play the first legal one instead."""
        return None


class ModelWorld(World[int]):
    """A world that samples its model, so that simulation and exact solutions cannot disagree."""

    @abstractmethod
    def compile(self) -> Model:
        """Build the model. This is called once, on first use."""

    @cached_property
    def model(self) -> Model:
        return self.compile()

    @cached_property
    def sampler(self) -> OutcomeSampler:
        return OutcomeSampler(self.model)

    def with_start_state(self, state: int) -> Self:
        world = copy(self)
        world.start_state, world.model = state, self.model.with_start_state(state)
        world.sampler = OutcomeSampler(world.model)
        return world

    def reset(self, rng: UniformSource) -> int:
        return self.sampler.sample_start(rng)

    def step(self, state: int, action: int, rng: UniformSource) -> Outcome[int]:
        return self.sampler.sample_outcome(state, action, rng)

    def get_action_mask(self, state: int) -> Sequence[bool]:
        return self.model.legal[state].tolist()

    @property
    def observation_count(self) -> int:
        return self.model.state_count


class Batch(Protocol):
    """A world's rules over many episodes at once. `states` has one row for each episode."""

    def reset(self, count: int, rng: np.random.Generator) -> Floats: ...

    def step(self, states: Floats, actions: Ints) -> tuple[Floats, Floats, Bools]:
        """Return new arrays of next states, rewards and termination flags."""

    def observe(self, states: Floats) -> NDArray[np.float32]: ...
