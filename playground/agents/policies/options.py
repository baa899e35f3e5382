"""The types of `--policy` and `--opponent`, and of the options that say how to read them."""

import os
from collections.abc import Callable, Sequence
from typing import Protocol, TypedDict

from playground.formats.tables.table import TableKind, TableLike
from playground.mdp.policy import Policy
from playground.mdp.solution import Solution


class Predictor(Protocol):
    """A trained model, such as one from Stable-Baselines3."""

    @property
    def predict(self) -> Callable[..., object]: ...


type PolicySpec = (
    str | os.PathLike[str] | Callable[..., object] | Predictor | TableLike | Policy | Solution
)
type OpponentSpec = PolicySpec | float  # a number is the probability of a random move


class PolicyOptions(TypedDict, total=False):
    """The keywords of `load_policy` that users choose."""

    exact: bool
    table: TableKind | None
    action_order: str | Sequence[str] | None
