"""Moving a selection within a sequence."""

from collections.abc import Sequence


def clamp_index(index: int, length: int) -> int:
    """Return the valid index that is nearest to `index`, or 0 if `length` is 0."""
    return max(min(index, length - 1), 0)


def cycle_item[T](items: Sequence[T], current: T, offset: int = 1) -> T:
    """Return the item `offset` positions after `current`, wrapping around at either end."""
    return items[(items.index(current) + offset) % len(items)]
