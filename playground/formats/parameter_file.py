"""Saved agents that are not tables: named arrays of numbers and a JSON header, as one .npz file."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from playground import limits
from playground.errors import InputError, prefix_errors, require_known_format
from playground.formats.files import check_writable, open_atomic
from playground.formats.json_values import to_json_value
from playground.games.level import Level

KIND = "rl-playground parameters"
FORMAT_VERSION = 1
PARAMETER_SUFFIX = ".npz"

type Arrays = Mapping[str, NDArray[np.number]]


class _Header(msgspec.Struct):
    kind: str
    format: int
    family: str
    options: dict[str, object]
    level: str
    actions: list[str]
    document: dict[str, object]
    details: dict[str, object]


@dataclass(frozen=True, eq=False)
class AgentParameters:
    """An agent as data. `family`, such as "network", selects the code that interprets the rest."""

    family: str
    arrays: Arrays
    options: Mapping[str, object]  # JSON values, such as the activation function
    level_id: str
    actions: tuple[str, ...]
    document: Mapping[str, object]  # the level's keys
    details: Mapping[str, object] = field(default_factory=dict)  # a file's metadata

    @classmethod
    def from_level(
        cls, level: Level, family: str, arrays: Arrays, options: Mapping[str, object]
    ) -> AgentParameters:
        return cls(family, arrays, options, level.id, level.actions, dict(level.document))

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self.arrays.values())

    def check_actions(self, level: Level) -> None:
        if self.actions != level.actions:
            saved, expected = (", ".join(item.actions)[:200] for item in (self, level))
            raise self.build_mismatch_error(level, f"its actions are {saved}, not {expected}")

    def build_mismatch_error(self, level: Level, cause: str) -> InputError:
        return build_mismatch_error(self.level_id, level, cause)


def build_mismatch_error(saved_level_id: str, level: Level, cause: str) -> InputError:
    return InputError(
        f"this agent was saved for {saved_level_id}, and does not fit {level.id}: {cause}. Use it"
        " on that level, or train one on this level."
    )


def check_saved_size(arrays: Arrays) -> None:
    size = sum(array.nbytes for array in arrays.values())
    limits.require_within(size, limits.TABLE_FILE_BYTES, "bytes", "It could not be read again.")


def check_parameter_path(path: Path, overwrite: bool) -> None:
    """Raise InputError if parameters cannot be saved at `path`. Call this before long work."""
    if path.suffix.lower() != PARAMETER_SUFFIX:
        raise InputError(
            f"Cannot write {path}: this learner has no table, so its agent is saved only as"
            f" {PARAMETER_SUFFIX}. Change the suffix."
        )
    check_writable(path, overwrite)


def save_parameters(
    path: Path, agent: AgentParameters, details: Mapping[str, object], overwrite: bool = False
) -> None:
    if path.suffix.lower() != PARAMETER_SUFFIX:
        check_parameter_path(path, overwrite)
    if not agent.is_finite:
        raise InputError(f"Cannot write {path}: the agent's parameters contain NaN or inf.")
    check_saved_size(agent.arrays)
    options, document, details = map(to_json_value, (agent.options, agent.document, details))
    level_fields = agent.level_id, list(agent.actions), document
    header = _Header(KIND, FORMAT_VERSION, agent.family, options, *level_fields, dict(details))
    with open_atomic(path, overwrite) as file:
        np.savez(
            file, header=np.array(msgspec.json.encode(header)), allow_pickle=False, **agent.arrays
        )


def parse_parameters(contents: object, path: Path) -> AgentParameters | None:
    """Return the agent in the result of `read_table_file`, or None if it is another format."""
    if not (isinstance(contents, dict) and isinstance(contents.get("header"), np.ndarray)):
        return None
    text = contents["header"].tobytes()
    if KIND.encode() not in text[:100]:  # the kind is the header's first field
        return None
    with prefix_errors(path), report_damage():
        raw_header = json.loads(text)
        require_known_format(raw_header["format"], FORMAT_VERSION)
        header = msgspec.convert(raw_header, _Header)
        arrays = {name: contents[name] for name in contents if name != "header"}
        for name, array in arrays.items():
            if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
                raise ValueError(f"{name} must hold finite numbers")
    level_fields = header.level, tuple(header.actions), header.document
    return AgentParameters(header.family, arrays, header.options, *level_fields, header.details)


@contextmanager
def report_damage() -> Iterator[None]:
    """Turn the errors of interpreting an agent's header or arrays into one InputError."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, RecursionError, msgspec.MsgspecError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise InputError(f"this agent is damaged ({cause[:200]}). Save it again.") from None
