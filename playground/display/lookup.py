"""Finds a result's entry in a table by class name, so that no other result's module is imported."""

from collections.abc import Mapping


def find_entry[Entry](entries: Mapping[str, Entry], result: object) -> Entry:
    """Return the entry of the nearest base class of `result` that this package defines."""
    bases = (base for base in type(result).__mro__ if base.__module__.startswith("playground."))
    return next(entries[base.__name__] for base in bases if base.__name__ in entries)
