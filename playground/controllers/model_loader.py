"""Enumerates a level's states in the background, so that no screen waits for them."""

from collections.abc import Callable
from functools import partial

from playground.agents.player_config import PlayerConfig
from playground.controllers.jobs import ErrorHandler, Job
from playground.controllers.protocol import ControllerHost
from playground.games.level import Level

COUNTING_STATUS = "counting the states"


class ModelLoader:
    """Calls `on_ready` once `level.world.model` is built, or is known to be past the limits."""

    def __init__(
        self,
        host: ControllerHost,
        level: Level,
        on_ready: Callable[[], None],
        config: PlayerConfig | None = None,
        on_error: ErrorHandler | None = None,
    ) -> None:
        """With `config`, the model against its opponent is built too."""
        self._on_ready, self._job = on_ready, Job(host.job_runner, on_error)
        self._prepare_models = partial((config or PlayerConfig()).prepare_models, level)

    def start_job(self) -> None:
        self._job.start(self._prepare_models, lambda _: self._on_ready())
