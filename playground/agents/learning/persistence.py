"""Saves a learned policy without losing another, and reads a saved table to resume from."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
lazy import tempfile

from playground import limits
from playground.agents.learning.policy_file import PolicyExport, get_default_suffix, write_policy
from playground.agents.learning.registry import find_built_in_name
from playground.agents.policies.parametric import build_parametric_policy
from playground.errors import InputError
from playground.formats import agent_directory
from playground.formats.agent_file import describe_rule_mismatch, read_agent
from playground.formats.agent_migration import migrate_agent
from playground.formats.files import open_atomic, read_bytes
from playground.formats.parameter_file import AgentParameters
from playground.games.level import Level
from playground.mdp.arrays import Floats

MIN_AUTOSAVE_STEPS = 1000  # a run that ends early with fewer steps replaces no agent

type Writer = Callable[[Path, bool], None]  # called with the path, and whether to overwrite


class AgentSaver:
    """Saves one policy. It overwrites no file, except an output file if the user allows that."""

    def __init__(self, level: Level, export: PolicyExport, metadata: Mapping[str, object]) -> None:
        self.level, self.export, self.metadata = level, export, metadata
        self.suffix = get_default_suffix(export)

    def save_output(self, path: Path, overwrite: bool, back_up: bool) -> Path | None:
        """Save at `path`. With `back_up`, copy an existing file first, and return the copy."""
        try:
            backup_path = _back_up_file(path, self.level) if back_up and overwrite else None
            self._write_policy(path, overwrite)
        except InputError as error:
            fallback_path = self.save_numbered()
            raise InputError(f"{error} The agent is saved as {fallback_path} instead.") from None
        return backup_path

    def save_numbered(self) -> Path:
        """Save as LEVEL-LEARNER-N, with an unused N."""
        learner = _get_learner_name(self.metadata)
        write = partial(_write_numbered, self.level, learner, self.suffix, self._write_policy)
        return _try_directories(write)

    def save_latest(self) -> Path:
        """Save as LEVEL-latest. The agent that had this name gets a numbered one."""
        return _write_latest(self.level, self.suffix, self._write_policy)

    def _write_policy(self, path: Path, overwrite: bool) -> None:
        write_policy(path, self.level, self.export, self.metadata, overwrite)


def get_directory_warning() -> str | None:
    """Return a warning if the directory of saved agents cannot be written. Creates nothing."""
    directory = agent_directory.get_agent_directory().absolute()
    existing = next(filter(os.path.lexists, (directory, *directory.parents)), directory)
    if existing.is_dir() and os.access(existing, os.W_OK | os.X_OK):
        return None
    return (
        f"Cannot write to {directory}, so an agent is saved in the working directory, or else in"
        " the temporary directory. Set PLAYGROUND_HOME to a writable directory."
    )


def _back_up_file(source_path: Path, level: Level) -> Path | None:
    def copy_file(path: Path, overwrite: bool) -> None:
        with open_atomic(path, overwrite) as target:
            target.write(contents)

    if not source_path.is_file():
        return None
    contents = read_bytes(source_path, limits.TABLE_FILE_BYTES)
    return _write_latest(level, source_path.suffix, copy_file)


def _write_latest(level: Level, suffix: str, write: Writer) -> Path:
    def write_in_directory(directory: Path) -> Path:
        path = directory / f"{agent_directory.build_file_stem(level.id, 'latest')}{suffix}"
        if path.is_file():
            _rename_to_numbered(path, level)
        try:
            write(path, False)
        except InputError:  # such as when another process has just taken the name
            return _write_numbered(level, "agent", suffix, write, directory)
        return path

    return _try_directories(write_in_directory)


def _rename_to_numbered(path: Path, level: Level) -> None:
    learner = "agent"
    with suppress(InputError):
        learner = _get_learner_name(read_agent(path).details)

    def rename_file(new_path: Path, overwrite: bool) -> None:
        new_path.touch(exist_ok=False)  # reserves the name
        try:
            path.replace(new_path)
        except OSError:
            new_path.unlink()
            raise

    with suppress(OSError):  # the file then keeps its name, and the caller finds that name in use
        _write_numbered(level, learner, path.suffix, rename_file, path.parent)


def _write_numbered(
    level: Level, learner: str, suffix: str, write: Writer, directory: Path
) -> Path:
    failed_path = None
    while True:
        stem = agent_directory.find_unused_agent_name(level.id, learner, directory)
        path = directory / f"{stem}{suffix}"
        try:
            write(path, False)
        except InputError, FileExistsError:
            if path == failed_path or not os.path.lexists(path):
                raise
            failed_path = path  # another process took the name first
        else:
            return path


def _try_directories(write_in_directory: Callable[[Path], Path]) -> Path:
    errors = []
    for directory in _iterate_directories():
        try:
            return write_in_directory(directory)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _iterate_directories() -> Iterator[Path]:
    yield agent_directory.get_agent_directory()
    with suppress(OSError):
        yield Path.cwd()
    with suppress(OSError):
        yield Path(tempfile.gettempdir())


def _get_learner_name(metadata: Mapping[str, object]) -> str:
    settings = metadata.get("settings")
    return str(settings.get("learner", "agent")) if isinstance(settings, dict) else "agent"


def read_saved_learner(path: Path | None) -> str | None:
    """Return the built-in learner that trained an agent. A saved name never runs user code."""
    settings = read_agent(path).details.get("settings") if path else None
    return find_built_in_name(settings.get("learner")) if isinstance(settings, dict) else None


def read_saved_parameters(
    path: Path, level: Level
) -> tuple[Floats | AgentParameters, tuple[str, ...]]:
    """Return a Q-table or other parameters, and a note if they were learned under other rules."""
    if isinstance(agent := read_agent(path), AgentParameters):
        return agent, build_parametric_policy(agent, level, str(path)).notes
    agent = migrate_agent(agent, level)
    agent.check_compatibility(level)
    if agent.q is None or not agent.is_indexed_by_observation(level):
        raise InputError(f"{path}: it holds no Q-table for this level. Train without --from.")
    return agent.q, describe_rule_mismatch(agent.level_id, agent.document, level)
