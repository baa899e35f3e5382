"""Selects one map of a file that holds several."""

from collections.abc import Sequence

from playground.errors import InputError
from playground.text import format_count, quote_value


def parse_map_number(value: object) -> int | None:
    if value is None:
        return None
    text = str(value).strip()
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise InputError(f"--map-number is {quote_value(value)}, but must be 1 or more, and whole.")
    return int(text)


def select_map_index(first_lines: Sequence[int], map_number: int | None) -> int:
    """Return the index of the map `map_number`, given the line on which each map begins."""
    count = len(first_lines)
    if map_number is None and count > 1:
        raise InputError(
            f"the file holds {count:,} maps: the first begins on line {first_lines[0]} and the"
            f" second on line {first_lines[1]}. Select one with --map-number, from 1 to {count}."
        )
    if map_number is not None and map_number > count:
        raise InputError(
            f"--map-number is {map_number}, but the file holds {format_count(count, 'map')}."
        )
    return (map_number or 1) - 1
