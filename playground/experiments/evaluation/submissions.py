"""Finds the policy files that a directory or a pattern stands for."""

import glob
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from playground.errors import InputError
from playground.formats.agent_directory import POLICY_SUFFIXES


def expand_policy_arguments(arguments: Iterable[str], warn: Callable[[str], None]) -> list[str]:
    """Return each policy once. `warn` receives the names of a directory's other files."""
    specs = (spec for argument in arguments for spec in _expand_argument(argument, warn))
    return list(dict.fromkeys(specs))


def _expand_argument(argument: str, warn: Callable[[str], None]) -> Iterator[str]:
    """Expand a directory, or a glob pattern that the shell has not expanded."""
    if Path(argument).is_dir() and argument not in ("", "optimal", "random"):
        paths = sorted(Path(argument).glob("[!._]*"), key=str)
        files = [path for path in paths if path.suffix.lower() in POLICY_SUFFIXES]
        if not files:
            suffixes = ", ".join(POLICY_SUFFIXES)
            raise InputError(f"{argument}: the directory has no {suffixes} file.")
        if skipped := ", ".join(sorted({path.name for path in set(paths) - set(files)})):
            warn(f"{argument}: skipped, as neither code nor a table: {skipped}.")
        yield from map(str, files)
    elif Path(argument).exists():
        yield argument
    else:
        pattern, colon, name = argument.partition(".py:")
        matches = glob.glob(pattern + colon[:-1]) if "*" in argument else []
        yield from sorted(file + colon[-1:] + name for file in matches) or [argument]
