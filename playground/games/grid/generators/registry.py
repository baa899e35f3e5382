"""Random lakes and mazes whose optimal policy wins. A seed gives one level on every machine."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeForm

from playground import limits
from playground.errors import InputError, suggest_name
from playground.games.grid.generators.evaluation import PolicyStatistics, evaluate_optimal_policy
from playground.games.grid.generators.lakes import generate_lake
from playground.games.grid.generators.mazes import generate_maze
from playground.games.grid.generators.mechanisms import Mechanisms, generate_with_mechanisms
from playground.games.grid.generators.portable_rng import PortableRng
from playground.games.keys import FORMAT_VERSION, Count, Probability, read_value
from playground.text import quote_value


class LevelGenerator(NamedTuple):
    generate: Callable[..., dict[str, object]]
    setting_types: Mapping[str, TypeForm[float]]


class Preset(NamedTuple):
    """A generator's arguments, and the required range of one statistic of the optimal policy."""

    size: tuple[int, int]
    settings: Mapping[str, float]
    statistic: str  # a field of PolicyStatistics
    minimum: float
    maximum: float

    def accepts_statistics(self, statistics: PolicyStatistics) -> bool:
        value: float = getattr(statistics, self.statistic)
        return statistics.is_winning and self.minimum <= value <= self.maximum


_MECHANISM_TYPES: dict[str, TypeForm[float]] = {"cats": Count, "boxes": Count, "ice": Probability}
GENERATORS = {
    "lake": LevelGenerator(
        generate_lake, {"holes": Probability, "slip": Probability, **_MECHANISM_TYPES}
    ),
    "maze": LevelGenerator(
        generate_maze, {"loops": Count, "shocks": Count, "keys": Count, **_MECHANISM_TYPES}
    ),
}
DIFFICULTIES = ("easy", "medium", "hard")
_WINS, _STEPS = "win_probability", "expected_steps"
PRESETS = {
    ("lake", "easy"): Preset((5, 5), {"holes": 0.2}, _WINS, 0.93, 0.995),
    ("lake", "medium"): Preset((7, 6), {"holes": 0.25}, _WINS, 0.8, 0.9),
    ("lake", "hard"): Preset((8, 8), {"holes": 0.27}, _WINS, 0.62, 0.77),
    ("maze", "easy"): Preset((9, 9), {"loops": 1, "shocks": 1}, _STEPS, 14, 22),
    ("maze", "medium"): Preset((11, 9), {"loops": 2, "shocks": 2, "keys": 1}, _STEPS, 28, 42),
    ("maze", "hard"): Preset((13, 11), {"loops": 3, "shocks": 3, "keys": 3}, _STEPS, 54, 90),
}


def generate_document(
    game: str, width: int, height: int, seed: int, **settings: object
) -> dict[str, object]:
    """Lakes take the settings `holes` and `slip`; mazes take `loops`, `shocks` and `keys`.

    Both take `cats`, `boxes` and `ice`.
    """
    generate, types = GENERATORS[_require_choice(game, "game", tuple(GENERATORS))]
    if unknown := [key for key in settings if key not in types]:
        raise InputError(f"a {game} has no {unknown[0]} to set. It takes {', '.join(types)}.")
    values = {key: read_value(types[key], value, (key,)) for key, value in settings.items()}
    side = max(width, height)
    limits.require_within(side, limits.MAP_SIDE, "cells a side", "Use a smaller size.")
    cats, boxes, ice = (values.pop(key, 0) for key in Mechanisms._fields)
    if cats and game == "maze":  # without a loop, there is no way past a cat
        max_loop_count = max((width - 3) // 2, 0) * max((height - 3) // 2, 0)
        values.setdefault("loops", max_loop_count // (6 if values.get("keys") else 3))
    rng = _create_rng(seed)
    generate_base = partial(generate, width, height, rng, **values)
    if cats or boxes or ice:
        mechanisms = Mechanisms(int(cats), int(boxes), ice)
        document = generate_with_mechanisms(generate_base, mechanisms, rng)
    else:
        document = generate_base()
    return _add_header(document, f"{game.title()} {width}x{height}, seed {seed}")


def generate_by_difficulty(game: str, difficulty: str, seed: int) -> dict[str, object]:
    """Generate levels until one meets the preset of `difficulty` (rejection sampling)."""
    generate, _ = GENERATORS[_require_choice(game, "game", tuple(GENERATORS))]
    preset = PRESETS[game, _require_choice(difficulty, "difficulty", DIFFICULTIES)]
    rng, name = _create_rng(seed), f"{difficulty.title()} {game}, seed {seed}"
    while True:
        document = _add_header(generate(*preset.size, rng, **preset.settings), name)
        if preset.accepts_statistics(evaluate_optimal_policy(document)):
            return document


def _require_choice(value: str, parameter: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        fix_hint = suggest_name(value, choices)
        raise InputError(f"no level is generated for {parameter} {quote_value(value)}. {fix_hint}")
    return value


def _create_rng(seed: int) -> PortableRng:
    return PortableRng(read_value(Count, seed, ("seed",)))


def _add_header(document: dict[str, object], name: str) -> dict[str, object]:
    return {"format": FORMAT_VERSION, "game": document["game"], "name": name} | document
