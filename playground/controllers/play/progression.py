"""Going on to another level: its seed, and the options that carry over."""

from random import Random
from typing import NamedTuple

from playground.agents.player_config import PlayerConfig
from playground.errors import InputError
from playground.formats.level_loader import PLAIN_MAP_OPTIONS, load
from playground.games.keys import Document
from playground.games.level import Level
from playground.mdp.episode import SEED_COUNT

# These keys define a level, so they would replace the next one and not adjust it.
_IDENTITY_KEYS = PLAIN_MAP_OPTIONS | {"game", "name", "about", "map", "map_number", "board"}


class NextLevel(NamedTuple):
    level: Level
    config: PlayerConfig
    seed: int
    notice: str  # names the options that were kept or dropped; empty if there are none


class Progression:
    """Holds the first level's options, so one that a level does not take applies again later."""

    def __init__(self, changes: Document, config: PlayerConfig, seed: int) -> None:
        self._changes, self._config, self._seed = changes, config, seed

    def load_level(self, level_id: str) -> NextLevel:
        level, config = load(level_id), self._config
        is_kept = dict.fromkeys(self._changes, False)
        for key in filter(lambda key: key not in _IDENTITY_KEYS, self._changes):
            try:
                level, is_kept[key] = load(level, **{key: self._changes[key]}), True
            except InputError:
                continue
        if config.opponent is not None:
            is_kept["opponent"] = level.opponent_name is not None
            if not is_kept["opponent"]:
                config = PlayerConfig(config.policies, None, config.policy_options)
        if config.start_state is not None:
            is_kept["start state"] = False
            config = PlayerConfig(config.policies, config.opponent, config.policy_options)
        sentences = [
            f"{label}: {', '.join(keys)}."
            for label, expected in (("Options kept", True), ("Not applicable here", False))
            if (keys := [key for key in is_kept if is_kept[key] == expected])
        ]
        # With one seed, all levels would slip at the same steps.
        seed = Random(f"level {self._seed} {level.id}").randrange(SEED_COUNT)
        return NextLevel(level, config, seed, " ".join(sentences))
