"""Builds a grid level from its document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from playground.errors import LevelError, suggest_name
from playground.games.grid.layout import GridKeys, Layout
from playground.games.grid.look import GridLook
from playground.games.grid.tiles import Tile, resolve_character
from playground.games.grid.world import GridWorld
from playground.games.keys import Document, merge_documents, normalize_keys, read_keys
from playground.games.level import Level
from playground.mdp.arrays import Bools
from playground.text import quote_value
lazy from playground.games.grid.diagnostics import diagnose_map
lazy from playground.games.grid.fog import LimitedSightLook
lazy from playground.games.grid.sight import LimitedSightWorld
lazy from playground.mdp.remarks import Remark
lazy from playground.mdp.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class GridLevel(Level):
    world: GridWorld

    @property
    def layout(self) -> Layout:
        return self.world.layout

    def build_simulated_level(self) -> Level:
        world, look = _build_world_and_look(self.layout, is_simulated=True)
        return replace(self, world=world, look=look)

    def list_state_factors(self) -> Sequence[tuple[str, int]]:
        return self.world.list_state_factors()

    def list_diagnostics(self, reachable_mask: Bools, solution: Solution) -> list[Remark]:
        return diagnose_map(self.world, reachable_mask, solution, self.max_steps)

    def build_changed_document(self, changes: Document) -> dict[str, object]:
        """A changed tile is given by character or by name, and must be on the map."""
        tiles = changes.get("tiles")
        if not isinstance(tiles, Mapping) or "map" in changes:  # a new map may use other tiles
            return super().build_changed_document(changes)
        by_character: dict[str, object] = {}
        for key, table in tiles.items():
            table = normalize_keys(table, read_keys(Tile, table, ("tiles", key)))
            characters = self._find_used_characters(str(key))
            by_character = merge_documents(by_character, dict.fromkeys(characters, table))
        return super().build_changed_document({**changes, "tiles": by_character})

    def _find_used_characters(self, key: str) -> list[str]:
        tiles = self.layout.used_tiles
        if len(key) == 1 and (resolved := resolve_character(key, self.layout.tiles)) in tiles:
            return [str(resolved)]
        if matches := [c for c, tile in tiles.items() if key.casefold() == tile.name.casefold()]:
            return matches
        fix_hint = suggest_name(key, (tile.name or character for character, tile in tiles.items()))
        message = f"there is no tile {quote_value(key)} on the map. {fix_hint}"
        raise LevelError(message, ("tiles", key))


def build(document: Document, id: str) -> Level:
    keys = read_keys(GridKeys, document)
    layout = Layout(keys)
    return GridLevel(id, document, keys, *_build_world_and_look(layout), layout.default_max_steps)


def _build_world_and_look(layout: Layout, is_simulated: bool = False) -> tuple[GridWorld, GridLook]:
    if layout.keys.sight is False:
        world = GridWorld(layout, is_simulated)
        return world, GridLook(world)
    world = LimitedSightWorld(layout, layout.keys.sight, is_simulated)
    return world, LimitedSightLook(world)
