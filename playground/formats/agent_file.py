"""Saved agents: Q-values, a policy or both, and the level that they belong to.

The .npz, .json and .csv formats all hold a JSON header, the state names and the arrays.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from playground import limits
from playground.errors import InputError, prefix_errors, require_known_format
from playground.formats.files import check_writable, format_csv, open_atomic
from playground.formats.json_values import to_json_value
from playground.formats.parameter_file import (
    AgentParameters,
    build_mismatch_error,
    check_saved_size,
    parse_parameters,
    report_damage,
)
from playground.formats.tables.reader import read_table_file
from playground.formats.tables.sheet import Sheet
from playground.games.keys import get_rule_keys
from playground.games.level import Level
from playground.mdp.arrays import Floats, Ints
from playground.text import escape_spreadsheet_text, format_count, quote_value

KIND = "rl-playground agent"
FORMAT_VERSION = 1
AGENT_SUFFIXES = (".npz", ".json", ".csv")
_MAX_CELL_LENGTH = 32_000  # characters in a spreadsheet's cell
_SWAP_MARKS = str.maketrans("XO", "OX")


class _Header(msgspec.Struct):
    kind: str
    format: int
    holds: list[str]  # "q", and "policy" or "policy by steps left"
    level: str
    game: str
    actions: list[str]
    document: dict[str, object] | None = None
    details: dict[str, Any] = {}


@dataclass(frozen=True, eq=False)
class SavedAgent:
    path: Path
    level_id: str
    game: str
    document: dict[str, object] | None  # the level's keys; None if too long for a CSV cell
    actions: tuple[str, ...]
    states: Sequence[str] | NDArray[np.str_]  # the name of each row
    q: Floats | None  # [row, action]
    policy: Ints | None  # [row], or [steps left - 1, row]
    details: dict[str, Any]  # free-form metadata, such as the learner's settings

    def check_compatibility(self, level: Level) -> None:
        """Raise `InputError` if the states or actions of `level` differ from the agent's."""
        if cause := self._describe_mismatch(level):
            raise build_mismatch_error(self.level_id, level, cause).copy(f"{self.path}: ")

    def is_indexed_by_observation(self, level: Level) -> bool:
        """A solver's policy is indexed by state, even in a partially observable level."""
        return self.policy is None or level.world.model is None or level.observations_are_states

    def _describe_mismatch(self, level: Level) -> str | None:
        if self.actions != level.actions:
            return f"its actions are {', '.join(self.actions)}, not {', '.join(level.actions)}"
        is_observed = self.is_indexed_by_observation(level)
        count = level.world.observation_count if is_observed else level.model.state_count
        if len(self.states) != count:
            return f"it has {format_count(len(self.states), 'state')}, not {count:,}"
        rows = _sample_rows(count)
        expected = _list_state_names(level, rows, self.policy is not None)
        return _compare_state_names(rows, [str(self.states[row]) for row in rows], expected)


def check_observation_indices(source_level: Level, level: Level) -> None:
    """Raise `InputError` if the levels have equal row counts but different row meanings."""
    if source_level.world.observation_count != level.world.observation_count:
        return
    if cause := compare_observation_names(sample_observation_names(source_level), level):
        raise InputError(
            f"This table was learned on {source_level.id}, and does not fit {level.id}:"
            f" {cause}. Train one on this level."
        )


def sample_observation_names(level: Level) -> list[str]:
    """Return the names of evenly spaced observation indices, which identify their numbering."""
    return _list_state_names(level, _sample_rows(level.world.observation_count), False)


def compare_observation_names(names: list[str], level: Level) -> str | None:
    """Describe the first difference between `names` and those that `level` would give."""
    rows = _sample_rows(level.world.observation_count)
    return _compare_state_names(rows, names, sample_observation_names(level))


def describe_rule_mismatch(
    level_id: str, document: Mapping[str, object] | None, level: Level
) -> tuple[str, ...]:
    """Return a note if the rules in an agent's `document` differ from those of `level`."""
    rules = to_json_value(get_rule_keys(level.document))
    saved_rules = to_json_value(get_rule_keys(document or level.document))
    changed = [key for key in rules | saved_rules if rules.get(key) != saved_rules.get(key)]
    detail = f", with another {', '.join(changed)}" if len(changed) < 4 else ""
    return (f"It was made for {level_id}{detail}.",) if changed else ()


def check_agent_path(path: Path, overwrite: bool = False, level: Level | None = None) -> None:
    """Raise `InputError` if an agent cannot be saved at `path`. Call this before long work."""
    if path.suffix.lower() not in AGENT_SUFFIXES:
        raise InputError(f"{path}: an agent is saved as .npz, .json or .csv. Change the suffix.")
    if level is not None and level.world.is_tabular and path.suffix.lower() != ".npz":
        column_count = len(level.actions) + 10  # allows for the words of a state's name
        cell_count = level.world.observation_count * column_count
        with prefix_errors(path):
            limits.require_within(cell_count, limits.TABLE_CELLS, "cells", "Save it as .npz.")
    check_writable(path, overwrite)


def save_agent(
    path: Path,
    level: Level,
    *,
    q: Floats | None = None,
    policy: Ints | None = None,
    details: Mapping[str, object] | None = None,
    overwrite: bool = False,
) -> None:
    """`policy` is indexed by [state] or [steps left - 1, state]. It takes precedence over `q`."""
    if (suffix := path.suffix.lower()) not in AGENT_SUFFIXES:
        check_agent_path(path)
    arrays: dict[str, Any] = {}
    array_kinds = []
    if q is not None:
        arrays["q"], row_count = q, len(q)
        array_kinds.append("q")
    if policy is not None:
        arrays["policy"], row_count = policy, policy.shape[-1]
        array_kinds.append("policy" if policy.ndim == 1 else "policy by steps left")
    check_saved_size(arrays)
    header = _Header(KIND, FORMAT_VERSION, array_kinds, level.id, level.game, list(level.actions))
    header.document, header.details = to_json_value(level.document), to_json_value(details or {})
    states = _list_state_names(level, range(row_count), is_solution=policy is not None)

    with open_atomic(path, overwrite) as file:
        if suffix == ".npz":
            encoded = np.array(msgspec.json.encode(header))
            names = np.array([name.encode() for name in states])
            np.savez_compressed(file, header=encoded, states=names, actions=level.actions, **arrays)
        elif suffix == ".json":
            contents = {**msgspec.structs.asdict(header), "states": states, **to_json_value(arrays)}
            file.write(msgspec.json.encode(contents) + b"\n")
        else:
            file.write(_format_csv(header, states, q, policy).encode())


def read_agent(path: Path) -> SavedAgent | AgentParameters:
    """Read a table, or other parameters such as a network's."""
    contents = read_table_file(path)
    if (agent := parse_parameters(contents, path) or parse_agent(contents, path)) is None:
        raise InputError(f"{path}: this is not an agent that solve or train saved with --out.")
    return agent


def parse_agent(contents: object, path: Path) -> SavedAgent | None:
    """Return the agent in the result of `read_table_file`, or None if it is another format."""
    with prefix_errors(path), report_damage():
        raw_header = _extract_header(contents)
        if not isinstance(raw_header, dict) or str(raw_header.get("kind")) != KIND:
            return None
        require_known_format(raw_header.get("format"), FORMAT_VERSION)
        header = msgspec.convert(raw_header, _Header)
        arrays = _parse_csv(contents, header) if isinstance(contents, Sheet) else contents
        return _build_agent(path, header, arrays) if isinstance(arrays, dict) else None


def _extract_header(contents: object) -> object:
    if isinstance(contents, Sheet):
        title = contents.rows[0] if contents.rows else [""]
        return json.loads(title[1]) if title[0] == f"# {KIND}" else None
    if isinstance(contents, dict) and isinstance(contents.get("header"), np.ndarray):
        text = contents["header"].tobytes()
        return json.loads(text) if KIND.encode() in text else None
    return contents


def _build_agent(path: Path, header: _Header, arrays: Mapping[str, object]) -> SavedAgent:
    states, action_count = np.asarray(arrays["states"]), len(header.actions)
    names = np.strings.decode(states) if states.dtype.kind == "S" else states
    q = policy = None
    if "q" in header.holds:
        q = np.asarray(arrays["q"])
        q = (np.where(q == "undefined", "nan", q) if q.dtype.kind == "U" else q).astype(float)
        if q.shape != (len(states), action_count):
            raise ValueError("q must have one number for each state and action")
    if header.holds != ["q"]:
        policy = np.asarray(arrays["policy"])
        is_valid = policy.ndim in (1, 2) and policy.shape[-1] == len(states)
        is_valid = is_valid and policy.dtype.kind in "iu"
        if not (is_valid and 0 <= policy.min() <= policy.max() < action_count):
            raise ValueError("policy must have one action for each state")
    actions = tuple(header.actions)
    return SavedAgent(
        path, header.level, header.game, header.document, actions, names, q, policy, header.details
    )


def _format_csv(header: _Header, states: list[str], q: Floats | None, policy: Ints | None) -> str:
    if len(msgspec.json.encode(header)) > _MAX_CELL_LENGTH:
        header = msgspec.structs.replace(header, document=None)
    actions = np.array([escape_spreadsheet_text(action) for action in header.actions], object)
    headings = ["state", "name"]
    columns: list[Iterable[object]] = [range(len(states)), map(escape_spreadsheet_text, states)]
    if q is not None:
        headings += list(actions)
        columns += q.T.tolist()
    if policy is not None:
        steps_left = (f"policy, {format_count(n + 1, 'step')} left" for n in range(len(policy)))
        headings += ["policy"] if policy.ndim == 1 else steps_left
        columns += list(actions[np.atleast_2d(policy)])
    title = [f"# {KIND}", msgspec.json.encode(header).decode()]
    return format_csv(chain([title, headings], zip(*columns, strict=True)))


def _parse_csv(sheet: Sheet, header: _Header) -> dict[str, object]:
    body = sheet[2:]
    grid = body.build_grid(len(sheet.rows[1]))
    # A spreadsheet may have reordered the rows, and the action columns.
    grid = grid[np.argsort(body.parse_numbers(grid[:, :1])[:, 0])]
    policy_start = 2 + len(header.actions) * ("q" in header.holds)
    indices = {escape_spreadsheet_text(action): n for n, action in enumerate(header.actions)}
    q_columns = [sheet.rows[1].index(name, 2) for name in indices if "q" in header.holds]
    policy = np.array([[indices[name] for name in column] for column in grid[:, policy_start:].T])
    policy = policy[0] if "policy" in header.holds else policy
    return {"states": grid[:, 1], "q": body.parse_numbers(grid[:, q_columns]), "policy": policy}


def _list_state_names(level: Level, rows: range, is_solution: bool) -> list[str]:
    """A row that covers many states, such as a bin or a partial view, is named by its index."""
    if level.observations_are_states or (is_solution and level.world.model):
        return level.look.describe_states(rows)
    return [f"row {row}" for row in rows]


def _sample_rows(row_count: int) -> range:
    return range(0, row_count, row_count // 500 + 1)


def _compare_state_names(rows: range, names: list[str], expected_names: list[str]) -> str | None:
    """Describe the first difference. A board with X and O swapped is the other player's view."""
    if len(rows) == 1:  # one state has one numbering, whatever its name
        return None
    for row, name, expected in zip(rows, names, expected_names, strict=True):
        saved = escape_spreadsheet_text(name)
        if escape_spreadsheet_text(expected) not in (saved, saved.translate(_SWAP_MARKS)):
            return f"its state {row} is {quote_value(name)}, not {quote_value(expected)}"
    return None
