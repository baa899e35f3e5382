"""Checks of the arguments that several functions take."""

from playground.games.keys import Count, read_value, to_storable_value
from playground.mdp.episode import generate_seed


def read_seed(seed: int | None) -> int:
    """Return a new seed for None."""
    if seed is None:
        return generate_seed()
    return read_value(Count, to_storable_value(seed), ("seed",))
