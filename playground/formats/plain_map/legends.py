"""Legends, which map cells to meanings. G is a goal, a ghost or floor, depending on the format."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from playground import limits
from playground.errors import InputError, suggest_name
from playground.formats.plain_map.rows import NUMBER, Row, get_size_fields
from playground.text import quote_value

# The tile character of each meaning, by game.
TILES = {
    "lake": {"floor": "F", "ice": "F", "wall": "#", "start": "S", "goal": "G", "hole": "H"},
    "maze": {
        "floor": ".", "wall": "#", "start": "S", "goal": "C", "cheese": "C", "food": "C",
        "shock": "!", "crumb": "*", "key": "K", "door": "D", "ghost": "G",
        "box": "$", "target": "o",
    },
}  # fmt: skip
# The tiles that a maze does not have by default, by character.
TILE_DEFINITIONS: Mapping[str, Mapping[str, object]] = {
    "G": {"name": "ghost", "enemy": "random"},
    "$": {"name": "box", "box": True},
    "o": {"name": "target", "target": True},
    "%": {"name": "box on target", "box": True, "target": True},
    "+": {"name": "start on target", "start": True, "target": True},
}
_TITLES = {"pacman": "Pac-Man layout", "movingai": "MovingAI map", "digits": "maze of numbers"}
_SYNONYMS = dict.fromkeys(("free", "empty", "open", "path"), "floor")
_SYNONYMS |= {"frozen": "ice", "end": "goal", "exit": "goal"}


class Legend(NamedTuple):
    form: str  # as --legend names it
    title: str
    game: str
    markers: str  # any of these cells identifies the format
    meanings: Mapping[str, str]  # by cell

    def get_meaning(self, cell: str) -> str | None:
        return self.meanings.get(cell) or self.meanings.get(cell.upper())

    def accepts_cell(self, cell: str) -> bool:
        """Return whether `cell` is valid in this format. A number may still lack a meaning."""
        return bool(self.get_meaning(cell) or (self.form == "digits" and NUMBER.fullmatch(cell)))


def _build_legend(form: str, markers: str, **cells: str) -> Legend:
    meanings = {cell: meaning for meaning, symbols in cells.items() for cell in symbols}
    game = form if form in TILES else "maze"
    return Legend(form, f"a {_TITLES.get(form, form)}", game, markers, meanings)


LEGENDS = (
    _build_legend("lake", "FH", start="S", ice="F.", hole="H", goal="G", wall="#"),
    _build_legend("maze", "#█", wall="#█", floor=" .", start="S", goal="G"),
    _build_legend("maze", "#█E", wall="#█", floor=" .", start="S", goal="E"),
    _build_legend("maze", "#█", wall="#█", floor=" .", start="S", goal="F"),
    _build_legend("maze", "#█B", wall="#█", floor=" .", start="A", goal="B"),
    _build_legend("maze", "#C", wall="#", floor=" .", start="S", cheese="C", shock="!", crumb="*",
                  key="K", door="D"),
    _build_legend("pacman", "%", wall="%", floor=" O", start="P", food=".", ghost="G1234"),
    _build_legend("movingai", "@T", floor=".GS", wall="@OTW"),
    _build_legend("digits", "0123456789", start="S", goal="GEF"),
)  # fmt: skip
FORMS = [*(legend.form for legend in LEGENDS), "sokoban"]


def parse_legend(option: object) -> tuple[str | None, dict[str, str]]:
    """Parse --legend into a format name and meanings by cell. Both are optional."""
    if isinstance(option, Mapping):
        pairs = [(str(cell), str(meaning)) for cell, meaning in option.items()]
    else:
        # A cell may itself be a space, a comma or an equals sign.
        entry = r"(?:(?: {0,9}([^\s,;=:]{1,40}) {0,9}|(.))[=:])? {0,9}([\w-]{1,40}) {0,9}(?:[,;]|$)"
        if not re.fullmatch(f"(?:{entry})*+", text := str(option or "")):
            raise InputError(
                f"--legend {quote_value(text)}: write CELL=MEANING with commas between, such as"
                " 0=floor,1=wall,2=start,3=goal."
            )
        pairs = [(word or other, meaning) for word, other, meaning in re.findall(entry, text)]
    form, meanings = None, dict[str, str]()
    for cell, word in pairs:
        word = _SYNONYMS.get(word.lower(), word.lower())
        choices = [*TILES["lake"], *TILES["maze"]] if cell else FORMS
        if word not in choices:
            hint = suggest_name(word, choices)
            raise InputError(f"--legend: {quote_value(word)} is not known. {hint}")
        cell = " " if cell == "space" else cell
        if not cell:
            form = word
        elif meanings.setdefault(cell, word) != word:
            raise InputError(f"--legend gives {quote_value(cell)} two meanings. Keep one.")
    return form, meanings


def select_legends(rows: list[Row], form: str | None, overrides: Mapping[str, str]) -> list[Legend]:
    """Return the best-scoring legends, one for each format, overridden by `overrides`."""
    # Rows with the same set of cells are scored together, for speed on large maps.
    rows_by_cell_set: dict[frozenset[str], list[Sequence[str]]] = {}
    # A size line is no evidence of a map of numbers.
    size_rows = [r for r in rows[:3] if get_size_fields(r) and {*r.cells} - {" ", *overrides}]
    for row in [row for row in rows if row not in size_rows] or rows:
        rows_by_cell_set.setdefault(frozenset(row.cells) - {" "}, []).append(row.cells)
    cells = set[str]().union(*rows_by_cell_set)
    limits.require_within(len(cells), limits.TILES, "kinds of cell", "Is this a map?")
    counters = [Counter(chain.from_iterable(group)) for group in rows_by_cell_set.values()]
    for counter in counters:
        del counter[" "]

    def score_legend(legend: Legend) -> tuple[int, bool, int]:
        known = {cell for cell in cells if legend.accepts_cell(cell)}
        matching = [c for c in counters if 2 * _count_cells(c, known) >= c.total()]
        has_marker = any(cell[-1].upper() in legend.markers for cell in chain(*matching))
        if not (has_marker or form or legend.form in TILES):
            return 0, False, 0
        # A title may hold a few letters of the wrong legend, so fully valid rows count twice.
        score = sum(_count_cells(c, known) * (1 + (c.keys() <= known)) for c in matching)
        # An F is a lake's ice, unless it is the only goal of a maze.
        goals = {cell for cell in known if legend.get_meaning(cell) in ("goal", "cheese")}
        return score, has_marker, -abs(sum(_count_cells(c, goals) for c in matching) - 1)

    legends = [_override_legend(item, overrides) for item in LEGENDS if form in (None, item.form)]
    scores = [score_legend(legend) for legend in legends]
    if not max(scores)[0]:
        raise InputError(
            'there is no map here that can be read. Write a TOML level, starting game = "lake", or'
            " say what the cells mean, as in --legend X=wall,o=floor,S=start,G=goal."
        )
    best: dict[str, Legend] = {}
    for legend, score in zip(legends, scores, strict=True):
        if score == max(scores):
            best.setdefault(legend.form, legend)
    # A user-defined legend gives a maze, unless it names ice or holes.
    return [best["maze"]] if overrides and "maze" in best else list(best.values())


def _override_legend(legend: Legend, overrides: Mapping[str, str]) -> Legend:
    if any(meaning not in TILES["maze"] for meaning in overrides.values()):
        legend = legend._replace(game="lake", title="a lake")
    meanings = {cell.upper(): meaning for cell, meaning in overrides.items()} | dict(overrides)
    markers = "".join(cell for cell in legend.markers if cell not in meanings or cell.isdigit())
    if legend.form == "maze":  # the user's symbols identify a maze, as # does
        markers += "".join(cell[-1:].upper() for cell in overrides if not NUMBER.fullmatch(cell))
    return legend._replace(markers=markers, meanings={**legend.meanings, **meanings})


def _count_cells(counter: Counter[str], cells: Iterable[str]) -> int:
    return sum(counter[cell] for cell in counter.keys() & cells)
