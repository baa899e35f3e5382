"""A mutated file gives a valid result or an `InputError`. MUTATIONS=2000 runs a long search."""

import copy
import os
from contextlib import suppress
from random import Random

import numpy as np
import pytest

import playground as pg

MUTATION_COUNT = int(os.environ.get("MUTATIONS", "12"))
VALUES = [True, False, 0, 1, 2, -1, 0.5, 10**9, 2**70, 1e308, np.nan, np.inf, "", "S", "\0", "[/]"]
VALUES += ["left", "open", "chase", "patrol", "planes", "win", "1/0", [], [0], ["a"], [[]], {}]
TILE_KEYS = ["slide", "one_way", "gate", "toggles", "box", "target", "enemy", "heading"]
EXTRA_KEYS = [*TILE_KEYS, "randomness", "reward", "observation", "completion_reward", "gravity"]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def mutate_text(text, rng, alphabet=""):
    for _ in range(rng.randint(1, 3)):
        index = rng.randint(0, len(text))
        insertion = rng.choice(["", *rng.choices(text + alphabet + " ", k=3), text[index:][:20]])
        text = text[:index] + insertion + text[index + rng.choice([0, 1, 1, 1, 9]) :]
    return text


def mutate_value(value, rng):
    """Return a copy of the nested `value` with one item replaced, removed or added."""
    if isinstance(value, str) and rng.random() < 0.6:
        return mutate_text(value, rng)
    if not (isinstance(value, dict | list) and value):
        return copy.deepcopy(rng.choice(VALUES))
    value = copy.copy(value)
    key, sample = (
        rng.choice(list(value if type(value) is dict else range(len(value)))),
        rng.random(),
    )
    if sample < 0.1:
        del value[key]
    elif sample < 0.3:
        key = rng.choice(EXTRA_KEYS) if type(value) is dict and sample < 0.2 else key
        value[key] = copy.deepcopy(rng.choice(VALUES))
    else:
        value[key] = mutate_value(value[key], rng)
    return value


def mutate_array(array, rng):
    flat = array.ravel()
    return rng.choice(
        [
            flat[:0], flat[1:], array.T, array[None], np.array(1.0), -array.astype(float),
            np.zeros_like(array), np.full(array.shape, 1e308), np.full(array.shape, 1e-320),
            np.ones(array.shape, np.uint8), array.astype(">f8"), array + 1j, array.astype(str),
        ]
    )  # fmt: skip


def check_mutations(check_mutation):
    """Call `check_mutation(rng)` with each seed."""
    for seed in range(MUTATION_COUNT):
        try:
            with suppress(pg.InputError):
                check_mutation(Random(seed))
        except Exception as error:
            error.add_note(f"The seed is {seed}.")
