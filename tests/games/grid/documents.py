"""Random grid documents. They are drawn from a seed, so that every feature is common."""

from random import Random

from hypothesis import strategies as st

from tests.games.grid.reference import DIRECTIONS, ENDINGS

REWARDS, SLIPS = [-2.0, -0.5, 0.0, 0.25, 3.0], [0.0, 0.0, 0.2, 1.0]
TILE_VALUES = {
    "reward": REWARDS,
    "ends": ENDINGS[1:],
    "send_to": ["a"],
    "when": ["exit"],
    "slip": SLIPS,
    "once": [True],
    "needs": ["K", "*"],
    "start": [True],
    "one_way": list(DIRECTIONS),
    "toggles": ["g", "gh", "h"],
    "name": ["[/", "é", "coin"],
    "color": ["teal"],
    "glyph": ["x", "界"],
}


def draw_keys(random, values, probability):
    return {key: random.choice(values[key]) for key in values if random.random() < probability}


def draw_tile(random):
    """Return a tile without the combinations of keys that a level rejects."""
    tile = draw_keys(random, TILE_VALUES, 0.25)
    if "when" in tile:
        tile.pop("once", None)
    if "needs" in tile or ("ends" in tile and not {"once", "when"} & tile.keys()):
        tile.pop("start", None)
    return tile


def draw_enemy(random):
    kind = random.choice(["patrol", "random", "chase"])
    values = {"reward": REWARDS, "slip": SLIPS}
    values |= {"heading": list(DIRECTIONS)} if kind == "patrol" else {}
    values |= {"randomness": [0.25, 1.0]} if kind == "chase" else {}
    return {"enemy": kind} | draw_keys(random, values, 0.6)


def generate_document(seed, is_dynamic):
    random = Random(seed)
    height, width = random.randint(1 + is_dynamic, 4), random.randint(2 + is_dynamic, 4)
    slide_values = {"one_way": list(DIRECTIONS), "needs": ["K"], "start": [True]}
    tiles = {character: draw_tile(random) for character in "XYZ"} | {
        "a": random.choice([{}, {"start": True}, {"when": "exit", "ends": "draw"}]),
        "~": {"slide": True},
        ">": {"slide": random.choice(list(DIRECTIONS))},
        "v": {"slide": random.choice([True, *DIRECTIONS])} | draw_keys(random, slide_values, 0.15),
        "=": {"one_way": random.choice(list(DIRECTIONS))},
        "t": {"toggles": "gh"},
        "g": {"gate": "closed"},
        "h": {"gate": "open"} | draw_keys(random, {"slide": [True], "toggles": ["h"]}, 0.15),
        "$": {"box": True} | draw_keys(random, {"slide": [True], "reward": REWARDS}, 0.1),
        "o": {"target": True} | draw_keys(random, {"ends": ENDINGS[1:], "once": [True]}, 0.2),
        "@": {"box": True, "target": True},
        "e": draw_enemy(random),
        "f": draw_enemy(random),
    }
    for tile in tiles.values():
        if "slide" in tile:
            tile.pop("reward", None), tile.pop("toggles", None)
        if "needs" in tile:
            tile.pop("start", None)
    objects = ["e", "e", "ef", "$o", "$o", "$$o", "@$oo", "$oe", "tg", "tgh", "thf", "$tg", "$e"]
    cells = list("Sa" + (random.choice(objects) if is_dynamic else ""))
    ground = "......#" if is_dynamic else "...##S"
    while len(cells) < height * width:
        character = random.choice(ground + "C!*KDXXYZ~~~>>v=")
        edible_count = sum(c in "*K" or "once" in tiles.get(c, {}) for c in [*cells, character])
        cells.append(character if edible_count <= 3 - is_dynamic else ".")
    random.shuffle(cells)
    values = {"bump_reward": REWARDS, "completion_reward": REWARDS, "sight": [0, 1, 2]}
    values |= {"wind": [[random.randint(0, 2) for _ in range(width)]], "cut_corners": [False]}
    return draw_keys(random, values, 0.3) | {
        "game": "maze",
        "map": ["".join(cells[row * width :][:width]) for row in range(height)],
        "tiles": tiles,
        "slip": random.choice(SLIPS),
        "step_reward": random.choice(REWARDS),
        "moves": random.choice([4, 4, 8, 9]),
    }


seeds = st.integers(0, 2**32)
static_documents = seeds.map(lambda seed: generate_document(seed, False))
dynamic_documents = seeds.map(lambda seed: generate_document(seed, True))
documents = st.one_of(static_documents, dynamic_documents)
