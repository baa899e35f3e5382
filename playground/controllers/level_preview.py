"""The first scene of the level that is selected in a list."""

from collections.abc import Callable

from playground.controllers.jobs import Job
from playground.controllers.protocol import ControllerHost
lazy from playground.games.level import Level
lazy from playground.render.scene import Scene


class LevelPreview:
    """It is built in a job, and the previous scene stays until that finishes."""

    def __init__(self, host: ControllerHost) -> None:
        self._host = host
        self.scene: Scene | None = None
        self.error_message: str | None = None  # why the level cannot be loaded
        self._job = Job(host.job_runner, lambda error: self._set_scene(None, str(error)))

    def start_loading(self, load_level: Callable[[], Level]) -> None:
        self.error_message = None
        self._job.start(lambda _: load_level().build_initial_scene(), self._set_scene)
        self._host.redraw_text()

    def clear(self) -> None:
        self._job.cancel()
        self._set_scene(None)

    def _set_scene(self, scene: Scene | None, error_message: str | None = None) -> None:
        self.scene, self.error_message = scene, error_message
        self._host.redraw_all()
