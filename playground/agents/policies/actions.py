"""Parses what a user's policy returns: an action's number or name, or a probability for each."""

from collections.abc import Iterable, Mapping, Sequence
from typing import SupportsFloat

from playground.errors import InputError, suggest_name
from playground.formats.tables.headings import build_action_lookup, normalize_name
from playground.text import quote_value

SUM_TOLERANCE = 1e-3  # allows for rounded probabilities


class InvalidActionError(Exception):
    """A user's function returned an invalid action. `reason` continues "it returned 7, "."""

    def __init__(self, reason: str, is_illegal: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.is_illegal = reason, is_illegal

    def format_reason(self, function_name: str) -> str:
        """Return `reason` and its fix hint, for the user's function `function_name`."""
        hint = 'Choose among the actions that info["action_mask"] marks, with {}(state, info).'
        return f"{self.reason} {hint.format(function_name)}" if self.is_illegal else self.reason


class ActionMapping:
    """Converts between a level's action indices and a user's action numbers.

    The user's action `first_number + i` has the index `order[i]`.
    """

    def __init__(
        self, names: Sequence[str], action_order: str | Sequence[str] | None, first_number: int = 0
    ) -> None:
        self.names, self.first_number = names, first_number
        self._by_name = build_action_lookup(names)
        indices = range(len(names))
        self.order = list(indices) if action_order is None else self._parse_order(action_order)
        positions = sorted(indices, key=self.order.__getitem__)
        self.user_action_numbers = [first_number + position for position in positions]  # by index

    def _parse_order(self, action_order: str | Sequence[str]) -> list[int]:
        labels = action_order.split(",") if isinstance(action_order, str) else action_order
        indices = {str(self.first_number + index): index for index in range(len(self.names))}
        indices |= {name: index for index, name in enumerate(self.names)}
        order = [
            indices.get(label.strip(), self._by_name.get(normalize_name(label), -1))
            for label in map(str, labels)
        ]
        if sorted(order) != list(range(len(self.names))):
            raise InputError(
                f"--action-order {quote_value(action_order)} must name each action once, with"
                f" commas between them. This level's order is {','.join(self.names)}."
            )
        return order

    def parse_action(self, value: object) -> int:
        """Return the index of the action that `value` names or numbers."""
        count, first = len(self.names), self.first_number
        if isinstance(value, str):
            if value in self.names:
                return self.names.index(value)
            if (action := self._by_name.get(normalize_name(value))) is not None:
                return action
            if not value.strip().removeprefix("-").isdecimal() or len(value) > 20:
                hint = suggest_name(value, self.names)
                raise InvalidActionError(f"which is no action's name. {hint}")
            value = int(value)
        elif isinstance(value, bool) and count != 2:
            value = None
        if isinstance(value, int | float) and first <= value < first + count and value % 1 == 0:
            return self.order[int(value) - first]
        numbered = (f"{n} {self.names[action]}" for n, action in enumerate(self.order[:12], first))
        raise InvalidActionError(
            f"which is not an action. Give an action's number or name ({', '.join(numbered)}), or"
            " one probability for each."
        )

    def parse_probabilities(self, value: object, action_mask: Sequence[bool]) -> list[float]:
        """Return pi(. | state) from an action, or from a sequence or mapping of probabilities."""
        value = self._unwrap_batch(value)
        probabilities = [0.0] * len(self.names)
        if isinstance(value, Mapping):
            for key, probability in zip(value, _normalize_weights(value.values()), strict=True):
                probabilities[self.parse_action(self._unwrap_batch(key))] += probability
        elif isinstance(value, list | tuple):
            if len(value) != len(probabilities):
                raise InvalidActionError(
                    f"which has {len(value)} numbers. Give one probability for each of the"
                    f" {len(probabilities)} actions, or just one action."
                )
            for action, probability in zip(self.order, _normalize_weights(value), strict=True):
                probabilities[action] = probability
        else:
            probabilities[self.parse_action(value)] = 1.0
        for action, is_legal in enumerate(action_mask):
            if probabilities[action] and not is_legal:
                reason = f"but {self.names[action]} is taken or not allowed there."
                raise InvalidActionError(reason, is_illegal=True)
        return probabilities

    def _unwrap_batch(self, value: object) -> object:
        """Convert from NumPy or PyTorch, and remove batch dimensions of size 1."""
        if isinstance(value, tuple) and len(value) == 2 and value[1] is None:
            value = value[0]  # Stable-Baselines3's predict returns (action, None)
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple) and len(value) == 1:
            is_distribution = len(self.names) == 1 and value[0] == 1
            return value if is_distribution else self._unwrap_batch(value[0])
        return value


def _normalize_weights(values: Iterable[SupportsFloat]) -> list[float]:
    """Validate probabilities, and rescale them to sum to exactly 1."""
    try:
        probabilities = list(map(float, values))
    except TypeError, ValueError, OverflowError:
        raise InvalidActionError("but probabilities must be numbers.") from None
    total = sum(probabilities)
    if abs(total - 1) <= SUM_TOLERANCE and min(probabilities) >= 0:
        return probabilities if total == 1 else [p / total for p in probabilities]
    raise InvalidActionError(
        f"but probabilities are 0 or more and sum to 1; these sum to {total:.6g}. If they are"
        " Q-values, give the greedy action."
    )
