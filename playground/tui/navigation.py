"""Routes: requests to open a screen, so that no screen imports another.

A screen passes one to `BaseScreen.open_route`, and `PlaygroundApp.create_screen` resolves it.
"""

from __future__ import annotations  # or NamedTuple would evaluate them, and resolve lazy imports

from pathlib import Path
from typing import NamedTuple

lazy from playground.agents.player_config import PlayerConfig
lazy from playground.controllers.play.replay import RetryPoint
lazy from playground.games.level import Level
lazy from playground.mdp.episode import Episode


class TrainRoute(NamedTuple):
    level: Level
    resume_path: Path | None = None
    player_config: PlayerConfig | None = None
    seed: int | None = None


class EditRoute(NamedTuple):
    level: Level | None  # None starts a new level


class PlayRoute(NamedTuple):
    level: Level
    player_config: PlayerConfig | None = None
    seed: int | None = None
    # The route of the screen below. Its key returns there, instead of opening a second one.
    parent_route: type[TrainRoute | EditRoute] | None = None
    retry_point: RetryPoint | None = None


class ReplayRoute(NamedTuple):
    level: Level
    episode: Episode
    player_names: str


type Route = PlayRoute | TrainRoute | EditRoute | ReplayRoute
