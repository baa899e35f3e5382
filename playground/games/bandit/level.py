"""Builds a bandit level from its document."""

from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from playground import limits
from playground.errors import LevelError
from playground.games.bandit.look import BanditLook
from playground.games.bandit.rules import Bandit, FixedArms, RandomArms
from playground.games.keys import Document, Flag, LevelKeys, Reward, RewardStd, Text, read_keys
from playground.games.level import Level
from playground.text import quote_value, to_single_line

_EXAMPLE = "[{ mean = 600, sd = 100 }, ...]"


class Arm(Struct, frozen=True, omit_defaults=True):
    mean: Reward
    sd: RewardStd = 1.0
    name: Text = ""


class BanditKeys(LevelKeys, kw_only=True, frozen=True):
    arms: Annotated[list[object], Meta(min_length=1, description=f"a list such as {_EXAMPLE}")]
    shuffle: Flag = False
    mean_sd: RewardStd = 0.0


def build(document: Document, id: str) -> Level:
    keys = read_keys(BanditKeys, document)
    limits.require_within(len(keys.arms), limits.ACTIONS, "arms", "Use fewer.")
    arms = [_read_arm(value, index) for index, value in enumerate(keys.arms)]
    names: dict[str, None] = {}
    for index, arm in enumerate(arms):
        default_name = chr(ord("A") + index) if len(arms) <= 26 else f"arm {index}"
        if (name := to_single_line(arm.name) or default_name) in names:
            message = f"two arms are named {quote_value(name)}. Give each a unique name."
            raise LevelError(message, ("arms",), index)
        names[name] = None
    distributions = tuple((arm.mean, arm.sd) for arm in arms)
    world: Bandit[Any] = FixedArms(tuple(names), distributions)
    if keys.shuffle or keys.mean_sd:
        world = RandomArms(tuple(names), distributions, keys.shuffle, keys.mean_sd)
    return Level(id, document, keys, world, BanditLook(world), 100)


def _read_arm(value: object, index: int) -> Arm:
    """A bare number is the arm's mean."""
    try:
        return read_keys(Arm, value if isinstance(value, Mapping) else {"mean": value})
    except LevelError as error:
        raise LevelError(f"arm {index + 1} of arms: {error}", ("arms",), index) from None
