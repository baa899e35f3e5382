"""Persistent data: the player's best results, and the theme.

Each record is a separate file, and loading merges them. No file is overwritten, so concurrent
games cannot lose each other's results.
"""

import os
from collections.abc import Mapping
from typing import Annotated, Literal
lazy import json
lazy from hashlib import sha256

import msgspec

from playground.formats.files import get_user_directory, list_user_files, read_json, write_json
from playground.games.keys import get_rule_keys

# Built-in levels whose records were first stored under a lower step limit, and still count.
_STORED_FINGERPRINTS = {
    "1e88d67204ac7ae4": "a91297a311161ae3",  # textbook/cliff
    "43b56e08db05abf6": "9b70f96d2a10af0a",  # textbook/corners
    "d8df08a9e0dc501c": "c8b1f6c7cc282c20",  # textbook/dyna-maze
    "d6653e4ea4430ed0": "9d53742bb4c55b38",  # textbook/windy
}


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    level: str
    rules: str  # from `compute_fingerprint`
    best_return: Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]
    stars: Annotated[int, msgspec.Meta(ge=0, le=3)] | None = None
    won: bool = False

    def merge_record(self, other: Record) -> Record:
        stars = [record.stars for record in (self, other) if record.stars is not None]
        return msgspec.structs.replace(
            self,
            best_return=max(self.best_return, other.best_return),
            stars=max(stars, default=None),
            won=self.won or other.won,
        )


class _Settings(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    theme: Literal["dark", "light"] = "dark"


def compute_fingerprint(document: Mapping[str, object]) -> str:
    """Hash the level's rules, so that a win with a changed `slip` is a different record."""
    rules = get_rule_keys(document)
    digest = sha256(json.dumps(rules, sort_keys=True, default=str).encode()).hexdigest()[:16]
    return _STORED_FINGERPRINTS.get(digest, digest)


def load_records(fingerprint: str = "*") -> dict[str, Record]:
    """Return the best results by fingerprint. Corrupt files are skipped."""
    best: dict[str, Record] = {}
    for path in list_user_files("records", f"{fingerprint}-*.json"):
        if (record := read_json(path, Record)) is not None:
            best[record.rules] = best.get(record.rules, record).merge_record(record)
    return best


def save_record(record: Record) -> bool:
    """Save `record` if it improves on the stored ones in any field, and return whether it did."""
    best = load_records(record.rules).get(record.rules)
    if best is not None and best.merge_record(record) == best:
        return False
    file_name = f"{record.rules}-{os.urandom(6).hex()}.json"
    write_json(get_user_directory() / "records" / file_name, record)
    return True


def load_theme() -> str:
    return (read_json(get_user_directory() / "settings.json", _Settings) or _Settings()).theme


def save_theme(theme: str) -> None:
    settings = _Settings(theme="light" if theme == "light" else "dark")
    write_json(get_user_directory() / "settings.json", settings)
