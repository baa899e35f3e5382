"""`pg.check`."""

from playground.display.progress import show_progress
from playground.errors import InputError
from playground.formats.level_loader import LevelLike, load
from playground.games.analysis.level_check import LevelCheck, PackCheck
from playground.packs.pack import Pack, resolve_pack


def check(level: LevelLike | Pack, /, **keys: object) -> LevelCheck | PackCheck:
    """Whether a level can be won: `.winnable`, `.shortest`, `.best_win_chance` and `.remarks`.

    A pack gives a dict by level id, in which an invalid level has its `InputError`.
    """
    with show_progress("Checking") as progress:
        if isinstance(level := resolve_pack(level), Pack):
            return _check_pack(level, keys)
        return LevelCheck.from_level(load(level, **keys), progress)


def _check_pack(pack: Pack, keys: dict[str, object]) -> PackCheck:
    checks = PackCheck()
    for pack_level in pack:
        try:
            checks[pack_level.id] = LevelCheck.from_level(pack_level.load_level(**keys))
        except InputError as error:
            checks[pack_level.id] = error
    return checks
