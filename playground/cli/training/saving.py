"""When and where a run without a screen is saved."""

import time
from collections.abc import Callable
from pathlib import Path

from playground.agents.learning.persistence import MIN_AUTOSAVE_STEPS
from playground.controllers.training.checkpoint import Checkpoint
from playground.errors import InputError
from playground.games.level import Level
from playground.signals import defer_signals

LONG_RUN_SECONDS = 10.0  # a run that takes longer is saved even without --out


class RunSaver:
    """Saves at most once. A failure is stored in `error`, so that the summary is still printed."""

    def __init__(
        self,
        get_checkpoint: Callable[[], Checkpoint | None],
        level: Level,
        output_path: Path | None,
        overwrite: bool,
    ) -> None:
        self._get_checkpoint, self._level = get_checkpoint, level
        self._output_path, self._overwrite = output_path, overwrite
        self._start_time = time.monotonic()
        self.path: Path | None = None
        self.backup_path: Path | None = None
        self.error: str | None = None

    def save_if_needed(self) -> None:
        """Skip only a quick run that finished and has no output path."""
        if (checkpoint := self._get_checkpoint()) is None:
            return
        if self._output_path or not checkpoint.is_finished or self._is_long_run():
            self._save_checkpoint(checkpoint)

    def save_after_failure(self, error: BaseException) -> None:
        """Skip a learner that failed at once, so that the corrected one finds --out unused."""
        if self.path or self.error or (checkpoint := self._get_checkpoint()) is None:
            return
        is_interrupt = isinstance(error, KeyboardInterrupt)
        if is_interrupt or checkpoint.step_count >= MIN_AUTOSAVE_STEPS or self._is_long_run():
            self._save_checkpoint(checkpoint._replace(is_finished=False))

    def describe_files(self) -> str:
        backup = f" The previous agent is now {self.backup_path}." if self.backup_path else ""
        return f"Saved {self.path}.{backup}" if self.path else ""

    def _is_long_run(self) -> bool:
        return time.monotonic() - self._start_time >= LONG_RUN_SECONDS

    def _save_checkpoint(self, checkpoint: Checkpoint) -> None:
        if not checkpoint.step_count:
            return
        saver, path = checkpoint.create_saver(self._level), self._output_path
        with defer_signals():
            try:
                if path is None or not checkpoint.can_write_to(path):
                    self.path = saver.save_numbered()
                else:
                    back_up = not checkpoint.is_finished
                    self.backup_path = saver.save_output(path, self._overwrite, back_up)
                    self.path = path
            except InputError as error:
                self.error = str(error)
