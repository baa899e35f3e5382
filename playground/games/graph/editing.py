"""Edits of a graph level. Each leaves a valid MDP, so its values can be shown after every one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from playground.errors import LevelError
from playground.games.graph.rules import GraphKeys, GraphWorld
from playground.games.keys import Document, Probability, read_keys, read_value
from playground.text import quote_value

type Outcome = dict[str, object]
"""A transition's table as written, so that an unedited one is saved unchanged."""

NEW_STATE_ENDING = "draw"  # a state with no action must be terminal
BLANK_GRAPH = frozendict(
    game="graph",
    start="start",
    ends={"goal": "win"},
    transitions=[{"from": "start", "action": "go", "to": "goal", "reward": 1}],
)


@dataclass
class State:
    actions: dict[str, list[Outcome]] = field(default_factory=dict)
    ending: str | None = None
    start_probability: float = 0.0
    observation: object = None  # its name in the key `observations`


class EditableGraph:
    """A mutable copy of a level's graph. `build_key_changes` returns what the edits changed."""

    def __init__(self, document: Document) -> None:
        self._keys = keys = read_keys(GraphKeys, document)
        world = GraphWorld(keys)
        self._action_order = world.actions
        self.states = {name: State() for name in world.states}
        self._transitions = [dict(t) for t in keys.transitions if isinstance(t, Mapping)]
        for name, ending in keys.ends.items():
            self.states[name.strip()].ending = str(ending).strip().lower()
        for name, observation in keys.observations.items():
            self.states[name.strip()].observation = observation
        for outcome in self._transitions:
            if (state := self.states[get_name(outcome, "from")]).ending is None:
                state.actions.setdefault(get_name(outcome, "action"), []).append(outcome)
        for state, probability in zip(
            self.states.values(), world.model.start.tolist(), strict=True
        ):
            state.start_probability = probability
        self._initial_start = self._get_start()

    # States

    def add_state(self, name: str, ending: str | None) -> None:
        self._require_unused(name, self.states, "state")
        self.states[name] = State(ending=NEW_STATE_ENDING)
        self.set_ending(name, ending)

    def rename_state(self, name: str, new_name: str) -> None:
        if new_name != name:
            self._require_unused(new_name, self.states, "state")
            self.states = _rename_key(self.states, name, new_name)
            for outcome in self._list_outcomes():
                outcome |= {
                    key: new_name for key in ("from", "to") if get_name(outcome, key) == name
                }

    def set_ending(self, name: str, ending: str | None) -> None:
        """A terminal state loses its actions, and any other has at least one."""
        state = self.states[name]
        if ending is not None:
            state.actions, state.ending = {}, ending
        elif state.ending is not None:
            self.add_action(name, "stay", {"to": name})

    def set_start_probability(self, name: str, probability: float) -> None:
        """The other start states share the remainder in their present proportions."""
        others = [state for key, state in self.states.items() if key != name]
        total = sum(state.start_probability for state in others)
        if probability < 1 and not total:
            message = "This is the only start state. Give another state a start probability."
            raise LevelError(message, ("start",))
        for state in others:
            state.start_probability *= (1 - probability) / (total or 1)
        self.states[name].start_probability = probability

    def delete_state(self, name: str) -> None:
        """The outcomes that lead to it are deleted too."""
        if self.states[name].start_probability:
            self.set_start_probability(name, 0)
        del self.states[name]
        for outcome in self._list_outcomes():
            if get_name(outcome, "to") == name:
                self.delete_outcome(outcome)

    # Actions

    def add_action(self, state_name: str, name: str, values: Outcome) -> None:
        state = self.states[state_name]
        self._require_unused(name, state.actions, "action")
        state.actions[name], state.ending = [], None
        self.add_outcome(state_name, name, values)

    def rename_action(self, state_name: str, name: str, new_name: str) -> None:
        if new_name != name:
            state = self.states[state_name]
            self._require_unused(new_name, state.actions, "action")
            state.actions = _rename_key(state.actions, name, new_name)
            for outcome in state.actions[new_name]:
                outcome["action"] = new_name

    def delete_action(self, state_name: str, name: str) -> None:
        del self.states[state_name].actions[name]
        if not self.states[state_name].actions:
            self.set_ending(state_name, NEW_STATE_ENDING)

    # Outcomes

    def add_outcome(self, state_name: str, action: str, values: Outcome) -> None:
        outcome: Outcome = {"from": state_name, "action": action}
        siblings = self._get_siblings(outcome)
        previous = siblings[-1] if siblings else None
        ends = (index + 1 for index, other in enumerate(self._transitions) if other is previous)
        self._transitions.insert(next(ends, len(self._transitions)), outcome)
        siblings.append(outcome)
        self.change_outcome(outcome, values)

    def change_outcome(self, outcome: Outcome, values: Outcome) -> None:
        """None deletes a key. An unknown `to` is a new state. The other outcomes share 1 - `p`."""
        outcome |= values
        for key in [key for key, value in values.items() if value is None]:
            del outcome[key]
        if not (next_state := get_name(outcome, "to")):
            raise LevelError("Give the name of a state, existing or new.", ("to",))
        if next_state not in self.states:
            self.add_state(next_state, NEW_STATE_ENDING)
        if "p" in values:
            others = [other for other in self._get_siblings(outcome) if other is not outcome]
            if not others and get_probability(outcome) != 1:
                message = "An action's only outcome has probability 1. Add another outcome."
                raise LevelError(message, ("p",))
            _rescale_outcomes(others, 1 - get_probability(outcome))

    def delete_outcome(self, outcome: Outcome) -> None:
        siblings = self._get_siblings(outcome)
        siblings[:] = [other for other in siblings if other is not outcome]
        _rescale_outcomes(siblings, 1)
        if not siblings:
            self.delete_action(get_name(outcome, "from"), get_name(outcome, "action"))

    def build_key_changes(self) -> dict[str, object]:
        """Return the keys that replace the level's. None deletes a key."""
        kept_ids = set(map(id, self._list_outcomes()))
        transitions = [outcome for outcome in self._transitions if id(outcome) in kept_ids]
        if not transitions:
            raise LevelError("A graph needs at least one action, so this one stays.")
        # Indices follow the first mention, unless the names are listed. They must not shift.
        mentioned_states = [get_name(t, key) for t in transitions for key in ("from", "to")]
        mentioned_actions = dict.fromkeys(get_name(t, "action") for t in transitions)
        actions = [name for name in self._action_order if name in mentioned_actions]
        actions = list(dict.fromkeys([*actions, *mentioned_actions]))
        lists_states = self._keys.states or list(dict.fromkeys(mentioned_states)) != [*self.states]
        lists_actions = self._keys.actions or list(mentioned_actions) != actions
        observations = {
            k: s.observation for k, s in self.states.items() if s.observation is not None
        }
        start = self._get_start()
        is_default_start = start == next(k for k, s in self.states.items() if s.ending is None)
        keeps_start = start == self._initial_start and (self._keys.start or is_default_start)
        return {
            "start": self._keys.start if keeps_start else start,
            "ends": {key: state.ending for key, state in self.states.items() if state.ending}
            or None,
            "observations": observations or None,
            "states": list(self.states) if lists_states else None,
            "actions": actions if lists_actions else None,
            "transitions": transitions,
        }

    def _get_start(self) -> str | dict[str, float]:
        states = self.states.items()
        start = {
            key: _round_probability(s.start_probability) for key, s in states if s.start_probability
        }
        return start if len(start) > 1 else next(iter(start))

    def _get_siblings(self, outcome: Outcome) -> list[Outcome]:
        return self.states[get_name(outcome, "from")].actions[get_name(outcome, "action")]

    def _list_outcomes(self) -> list[Outcome]:
        groups = (group for state in self.states.values() for group in state.actions.values())
        return [outcome for group in groups for outcome in group]

    @staticmethod
    def _require_unused(name: str, used_names: Mapping[str, object], noun: str) -> None:
        if not name:
            raise LevelError(f"Give the {noun} a name.", (noun,))
        if name in used_names:
            message = f"The {noun} {quote_value(name)} exists already. Choose another name."
            raise LevelError(message, (noun,))


def get_name(outcome: Outcome, key: str) -> str:
    return str(outcome[key]).strip()


def get_probability(outcome: Outcome) -> float:
    return read_value(Probability, outcome.get("p", 1), ("p",))


def _rescale_outcomes(outcomes: list[Outcome], total: float) -> None:
    """Make the probabilities sum to `total` in their present proportions, or else equally."""
    weights = [get_probability(outcome) for outcome in outcomes]
    weights = weights if any(weights) else [1.0] * len(weights)
    weight_sum = sum(weights)
    for outcome, weight in zip(outcomes, weights, strict=True):
        outcome["p"] = _round_probability(total * weight / weight_sum)
        if outcome["p"] == 1:
            del outcome["p"]


def _round_probability(probability: float) -> float:
    """Drop the rounding error of a rescaling, so that 1 - 0.7 is saved as 0.3."""
    return float(f"{probability:.12g}")


def _rename_key[V](table: dict[str, V], key: str, new_key: str) -> dict[str, V]:
    return {new_key if other == key else other: value for other, value in table.items()}
