"""Selecting an output format by its file's suffix."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from playground.errors import InputError


class DescribedFormat(Protocol):
    @property
    def description(self) -> str: ...


def describe_formats(formats: Mapping[str, DescribedFormat]) -> str:
    """Return ".csv (a table) or .png, .svg, .pdf (a picture)". `formats` is by suffix."""
    suffixes: dict[str, list[str]] = {}
    for suffix, entry in formats.items():
        suffixes.setdefault(entry.description, []).append(suffix)
    *others, last = (
        f"{', '.join(group)} ({description})" for description, group in suffixes.items()
    )
    return f"{', '.join(others)} or {last}" if others else last


def select_format[F: DescribedFormat](path: Path, formats: Mapping[str, F]) -> F:
    """Return the format of the suffix of `path` or, if it has no suffix, the first."""
    if (suffix := path.suffix.lower() or next(iter(formats))) not in formats:
        raise InputError(
            f"Cannot write {path}: the suffix is not supported. End the name in"
            f" {describe_formats(formats)}."
        )
    return formats[suffix]
