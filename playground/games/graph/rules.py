"""The keys of a graph: a list of transitions, which is validated and compiled to a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct, field
from numpy.typing import ArrayLike, NDArray

from playground import limits
from playground.errors import LevelError, suggest_name, suggest_nearest_name
from playground.games.keys import LevelKeys, Probability, Reward, RewardStd, read_keys, read_value
from playground.mdp.arrays import Floats, Ints
from playground.mdp.model import Ending, Model
from playground.mdp.world import ModelWorld
from playground.text import quote_value

SUM_TOLERANCE = 1e-4  # of probabilities, so that three times 0.33333 is accepted
_SUM_FIX_HINT = 'Make them sum to 1. A fraction may be written "1/3".'

Name = Annotated[
    Annotated[str, Meta(pattern=r"\S")] | int, Meta(description="a name in quotes, or a number")
]
Names = Annotated[list[Name], Meta(description="a list of names")]
Result = Annotated[Literal["win", "loss", "draw"], Meta(description='"win", "loss" or "draw"')]
Start = Annotated[
    Name | Annotated[Names, Meta(min_length=1)] | dict[str, object],
    Meta(description="a state's name, a list of names, or a table of probabilities"),
]
Endings = Annotated[dict[str, object], Meta(description='a table such as { rich = "win" }')]
Observations = Annotated[dict[str, object], Meta(description='a table such as { a = "dark" }')]
SceneryName = Annotated[
    Literal["corridor", "bridge", "river"], Meta(description='"corridor", "bridge" or "river"')
]


class NormalReward(Struct, frozen=True, forbid_unknown_fields=True):
    mean: Reward
    sd: RewardStd = 0.0


class Transition(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    state: Name = field(name="from")
    action: Name
    to: Name
    p: Probability = 1.0
    reward: Annotated[
        Reward | NormalReward,
        Meta(description="a number from -1e12 to 1e12, or { mean = 6, sd = 1 }"),
    ] = 0.0


class GraphKeys(LevelKeys, kw_only=True, frozen=True):
    transitions: Annotated[
        list[object],
        Meta(min_length=1, description='a list such as [{ from = "a", action = "go", to = "b" }]'),
    ]
    start: Start | None = None
    ends: Endings = {}  # noqa: RUF012
    states: Names | None = None
    actions: Names | None = None
    observations: Observations = {}  # noqa: RUF012
    scenery: SceneryName | None = None


class GraphWorld(ModelWorld):
    def __init__(self, keys: GraphKeys) -> None:
        self.keys = keys
        transitions = _read_transitions(keys.transitions)
        state_names = [normalize_name(name) for t in transitions for name in (t.state, t.to)]
        self.states, state_indices = _index_names(state_names, keys.states, "states", 2)
        action_names = [normalize_name(t.action) for t in transitions]
        self.actions, self._action = _index_names(action_names, keys.actions, "actions", 1)
        limits.require_within(len(self.states), limits.STATES, "states", "Use fewer.")
        limits.require_within(len(self.actions), limits.ACTIONS, "actions", "Use fewer.")
        pair_count = len(self.states) * len(self.actions)
        fix_hint = "Let different states use the same names for their actions."
        limits.require_within(pair_count, limits.PAIRS, "pairs of a state and an action", fix_hint)
        # These arrays are by transition, in the document's order.
        self._state, self._next_state = state_indices[0::2], state_indices[1::2]
        self._probability = np.array([t.p for t in transitions])
        rewards = (t.reward for t in transitions)
        normals = [(r.mean, r.sd) if isinstance(r, NormalReward) else (r, 0.0) for r in rewards]
        self._reward, self._reward_std = np.array(normals).T
        self._pair = self._state * len(self.actions) + self._action

        self._index_by_name = {name: state for state, name in enumerate(self.states)}
        self._ending = self._read_endings()
        self._check_actions()
        self._probability /= self._sum_probabilities()
        self._start = self._read_start_distribution()

    def get_info(self, state: int) -> dict[str, object]:
        return {"name": self.states[state]}

    def compile(self) -> Model:
        state_count, action_count = len(self.states), len(self.actions)
        is_terminal = self._ending != Ending.NONE
        order = np.flatnonzero((self._probability > 0) & ~is_terminal[self._state])
        order = order[np.argsort(self._pair[order], kind="stable")]
        counts = np.bincount(self._pair[order], minlength=state_count * action_count)
        is_listed = counts > 0
        lengths = np.maximum(counts, 1)  # an unlisted pair is a self-loop with reward 0
        is_transition = is_listed.repeat(lengths)

        def to_outcomes[D: np.generic](
            by_transition: Ints | Floats, default: ArrayLike, dtype: type[D]
        ) -> NDArray[D]:
            outcomes = np.empty(len(is_transition), dtype)
            outcomes[is_transition], outcomes[~is_transition] = by_transition[order], default
            return outcomes

        unlisted_states, reward_std = np.flatnonzero(~is_listed) // action_count, self._reward_std
        return Model(
            outcome_offsets=np.r_[0, lengths.cumsum()],
            probability=to_outcomes(self._probability, 1, np.float64),
            next_state=to_outcomes(self._next_state, unlisted_states, np.int32),
            reward=to_outcomes(self._reward, 0, np.float64),
            event=np.zeros(len(is_transition), np.uint8),
            legal=is_listed.reshape(state_count, action_count) | is_terminal[:, None],
            start=self._start,
            ending=self._ending,
            exists=np.ones(state_count, bool),
            reward_sd=to_outcomes(reward_std, 0, np.float64) if reward_std.any() else None,
        )

    def find_state(self, raw_name: str | int, key: str) -> int:
        if (name := normalize_name(raw_name)) not in self._index_by_name:
            problem = f"{key} names {quote_value(name)}, but no transition has such a state."
            raise LevelError(f"{problem} {suggest_name(name, self.states)}", (key,))
        return self._index_by_name[name]

    def _read_endings(self) -> Ints:
        ending = np.zeros(len(self.states), np.int8)
        for name, value in self.keys.ends.items():
            result = read_value(Result, value, ("ends", name))
            ending[self.find_state(name, "ends")] = Ending[result.upper()]
        return ending

    def _check_actions(self) -> None:
        """A terminal state may have only self-loops with reward 0. Any other needs an action."""
        is_terminal = self._ending != Ending.NONE
        has_effect = (self._next_state != self._state) | (self._reward != 0)
        if (is_invalid := is_terminal[self._state] & has_effect).any():
            index = int(is_invalid.argmax())
            raise _build_transition_error(
                index,
                f"{quote_value(self.states[self._state[index]])} is an ending, so nothing can"
                " follow it. Remove the transition, or take the state out of ends.",
            )
        is_valid = is_terminal | (np.bincount(self._state, minlength=len(is_terminal)) > 0)
        if not is_valid.all():
            state = int(is_valid.argmin())
            name = self.states[state]
            problem = (
                f"the state {quote_value(name)} has no action and is not an ending. Give it a"
                " transition or add it to ends."
            )
            valid_names = [self.states[other] for other in np.flatnonzero(is_valid)]
            if fix_hint := suggest_nearest_name(name, valid_names):
                problem += f" {fix_hint}"
            if (is_incoming := self._next_state == state).any():
                raise _build_transition_error(int(is_incoming.argmax()), problem)
            raise LevelError(problem, ("states",))

    def _sum_probabilities(self) -> Floats:
        """Return, for each transition, the total probability of its state and action."""
        _, group = np.unique(self._pair, return_inverse=True)
        sums = np.bincount(group, self._probability).astype(np.float64)[group]
        if (is_invalid := np.abs(sums - 1) > SUM_TOLERANCE).any():
            index = int(is_invalid.argmax())
            action, state = self.actions[self._action[index]], self.states[self._state[index]]
            pair = f"action {quote_value(action)} in state {quote_value(state)}"
            problem = f"the probabilities of {pair} sum to {sums[index]:.6g}. {_SUM_FIX_HINT}"
            raise _build_transition_error(index, problem)
        return sums

    def _read_start_distribution(self) -> Floats:
        value = self.keys.start
        if value is None:
            value = self.states[int(self._ending.argmin())]
        entries: Sequence[tuple[str | int, float]]
        if isinstance(value, dict):
            entries = [(n, read_value(Probability, p, ("start", n))) for n, p in value.items()]
        else:
            names = value if isinstance(value, list) else [value]
            entries = [(name, 1 / len(names)) for name in names]
        start = np.zeros(len(self.states))
        for name, probability in entries:
            state = self.find_state(name, "start")
            start[state] += probability
            if self._ending[state] and probability:
                message = f"the start, {quote_value(name)}, is an ending."
                raise LevelError(f"{message} Start in a non-terminal state.", ("start",))
        if abs(start.sum() - 1) > SUM_TOLERANCE:
            message = f"the probabilities of start sum to {start.sum():.6g}. {_SUM_FIX_HINT}"
            raise LevelError(message, ("start",))
        return start / start.sum()


def _index_names(
    references: Sequence[str], declared: Iterable[str | int] | None, key: str, per_transition: int
) -> tuple[tuple[str, ...], Ints]:
    """Return the distinct names in order, and the index of each of `references` among them."""
    names = tuple(dict.fromkeys(references) if declared is None else map(normalize_name, declared))
    index_by_name = {name: index for index, name in enumerate(names)}
    if len(index_by_name) < len(names):
        duplicate = next(name for index, name in enumerate(names) if index_by_name[name] != index)
        raise LevelError(f"{key} lists {quote_value(duplicate)} twice. Remove one.", (key,))
    indices = np.array([index_by_name.get(name, -1) for name in references])
    if indices.min() < 0:
        name = references[int(indices.argmin())]
        problem = f"{quote_value(name)} is not among the {key}. {suggest_name(name, names)}"
        raise _build_transition_error(int(indices.argmin()) // per_transition, problem)
    return names, indices


def normalize_name(name: str | int) -> str:
    return str(name).strip()


def _read_transitions(tables: list[object]) -> list[Transition]:
    transitions = []
    for index, table in enumerate(tables):
        try:
            transitions.append(msgspec.convert(table, Transition))
        except msgspec.ValidationError:
            transitions.append(_read_transition_with_coercion(table, index))
    return transitions


def _build_transition_error(index: int, problem: str) -> LevelError:
    """The key path repeats `from`, so that it locates the line of transition `index`."""
    key_path = ("transitions", *["from"] * (index + 1))
    return LevelError(f"transition {index + 1}: {problem}", key_path)


def _read_transition_with_coercion(table: object, index: int) -> Transition:
    """The slow path, which also accepts fractions and gives specific errors."""
    if not isinstance(table, Mapping):
        example = '{ from = "a", action = "go", to = "b" }'
        problem = f"it is {quote_value(table)}, but must be a table such as {example}."
        raise _build_transition_error(index, problem)
    try:
        if isinstance(reward := table.get("reward"), Mapping):
            table = {**table, "reward": read_keys(NormalReward, reward, ("reward",))}
        return read_keys(Transition, table)
    except LevelError as error:
        raise _build_transition_error(index, str(error)) from None
