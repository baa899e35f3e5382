"""Autosaving the training screen's agents, so that starting a new run loses none."""

from pathlib import Path

from playground.controllers.training.checkpoint import Checkpoint
from playground.errors import InputError
from playground.games.level import Level


class TrainingAutosaver:
    """`output_path` gets the last finished run, or else the longest. Others are LEVEL-latest."""

    def __init__(self, level: Level, output_path: Path | None, overwrite: bool) -> None:
        self.level, self.output_path, self.overwrite = level, output_path, overwrite
        self.last_saved: tuple[int, int] | None = None  # the run's number and step count
        self.has_failed = False  # whether the last attempt to save raised an error
        self._output_run: tuple[int, Checkpoint] | None = None  # the run in `output_path`

    def save_if_needed(self, run_number: int, checkpoint: Checkpoint) -> Path | None:
        """Return the path that was written, if any."""
        run_key = run_number, checkpoint.step_count
        try:
            if self.output_path and self._replaces_output(self.output_path, run_number, checkpoint):
                self._save_output(path := self.output_path, checkpoint)
                self._output_run = run_number, checkpoint
            elif not checkpoint.is_too_short and self.last_saved != run_key:
                path = checkpoint.create_saver(self.level).save_latest()
            else:
                return None
        except InputError:
            self.has_failed = True
            raise
        self.last_saved, self.has_failed = run_key, False
        return path

    def _replaces_output(self, path: Path, run_number: int, checkpoint: Checkpoint) -> bool:
        if not checkpoint.can_write_to(path):
            return False
        if self._output_run is None:
            return True
        previous_number, previous = self._output_run
        is_longer = not previous.is_finished and checkpoint.step_count > previous.step_count
        return previous_number != run_number and (checkpoint.is_finished or is_longer)

    def _save_output(self, path: Path, checkpoint: Checkpoint) -> None:
        """`overwrite` discards the original file only for a finished run."""
        if self._output_run is not None and not (previous := self._output_run[1]).is_too_short:
            previous.create_saver(self.level).save_latest()
        back_up = self._output_run is None and not checkpoint.is_finished
        checkpoint.create_saver(self.level).save_output(path, self.overwrite, back_up)
        self.overwrite = True
