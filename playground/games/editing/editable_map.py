"""The interface between the editor and a game: its map, brushes and preview."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from playground.games.analysis.level_check import LevelCheck
from playground.games.registry import GAMES
from playground.render.grounds import TileArt
from playground.render.overlay import Overlay
from playground.render.scene import Scene, View
from playground.render.tilemap import Cell

type Rows = tuple[str, ...]
"""A map, with one character per cell."""

type MirrorAxis = Literal["left-right", "up-down"]


class Brush(NamedTuple):
    character: str
    name: str
    art: TileArt
    effect: str = ""  # a description of the tile's rules


class CursorState(NamedTuple):
    cursor: Cell
    focus: Cell  # the cell that a scrolled map keeps in view
    flagged_cells: Sequence[Cell] = ()
    selected_region: tuple[range, range] | None = None  # its rows and columns


class MapPreview(ABC):
    """Renders a map together with its analysis."""

    overlay: Overlay | None = None  # the values that `build_scene` shows, for their legend

    @abstractmethod
    def build_scene(self, rows: Rows, cursor_state: CursorState, shows_values: bool) -> Scene:
        """`rows` may be newer than the analysis, and the scene must show them."""

    @abstractmethod
    def get_cell_at(self, scene: Scene, view: View, column: int, row: int) -> Cell | None: ...

    def get_value_at(self, cell: Cell) -> float | None:
        return None

    def get_state_cells(self, states: Iterable[int]) -> list[Cell]:
        """Return the cells of `states`, which are states of the analysed level."""
        return []


class EditableMap(ABC):
    """A level's map and its brushes. The map need not be a valid level."""

    KEYS_TYPE: ClassVar[type[Struct]]
    MAP_KEY: ClassVar[str]  # the key that holds the map
    TILE_KEYS_TYPE: ClassVar[type[Struct] | None] = None  # None if there are no custom tiles
    IS_RESIZABLE: ClassVar[bool] = False
    HAS_WIRES: ClassVar[bool] = False
    DEFAULT_BRUSH_INDEX: ClassVar[int] = 0
    KEY_DESCRIPTIONS: ClassVar[Mapping[str, str]] = frozendict()  # of level keys and tile keys
    TILE_PLACEHOLDERS: ClassVar[Mapping[str, str]] = frozendict()  # what an unset key means

    rows: Rows
    brushes: list[Brush]
    eraser: str

    @abstractmethod
    def __init__(self, document: Mapping[str, object]) -> None: ...

    @staticmethod
    def find_type(game: str) -> type[EditableMap] | None:
        """Return None if `game` is unknown or has no map."""
        spec = GAMES[game].editable_map if game in GAMES else None
        return resolve_name(spec) if spec else None

    @classmethod
    @abstractmethod
    def create_blank_document(cls, game: str) -> dict[str, object]: ...

    @abstractmethod
    def build_key_changes(self, rows: Rows) -> dict[str, object]:
        """Return the keys that change when the map becomes `rows`."""

    @classmethod
    def fit_map(cls, document: Mapping[str, object], rows: Rows) -> dict[str, object]:
        """Return the key changes that fit the map `rows` to the size that `document` states."""
        return {}

    @abstractmethod
    def build_preview(self, rows: Rows, analysis: LevelCheck | None = None) -> MapPreview: ...

    def get_tile_keys(self, character: str) -> dict[str, object]:
        """Return the keys of the tile `character`, including the game's defaults."""
        return {}

    def get_preset_keys(self, character: str) -> dict[str, object]:
        """Return the keys of a ready-made tile, or none if `character` is no such tile."""
        return {}

    def get_mirrored_tiles(self, axis: MirrorAxis) -> Mapping[str, str]:
        """Map each tile that has a direction along `axis` to its mirror image."""
        return {}

    def build_wiring(self, rows: Rows, ends: tuple[Cell, Cell]) -> tuple[dict[str, object], str]:
        """With `HAS_WIRES`, return the key changes that wire `ends`, and their description."""
        raise NotImplementedError

    def find_brush_index(self, character: str) -> int:
        indices = {brush.character: index for index, brush in enumerate(self.brushes)}
        return indices.get(character, indices.get(character.swapcase(), 0))
