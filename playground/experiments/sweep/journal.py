"""The completed runs of unfinished sweeps, one file each in the user's data directory."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from msgspec.structs import replace
lazy from platformdirs import user_cache_path

from playground.errors import InputError
from playground.experiments.sweep.sources import are_files_unchanged, list_installed_packages
from playground.experiments.sweep.trial import Trial
from playground.formats.files import get_user_directory, read_json, write_json
from playground.text import format_count


class Journal:
    """Falls back to the cache directory if the data directory is not writable."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self.directory = get_user_directory() / "sweeps"
        self._saved_ids: set[str] = set()
        self._packages = list_installed_packages()
        self._warn, self._has_warned = warn, False
        if _is_writable(self.directory):
            return
        cache_directory = user_cache_path("rl-playground", appauthor=False) / "sweeps"
        if _is_writable(cache_directory):
            warn(f"Cannot write to {self.directory}. Finished runs are saved in {cache_directory}.")
            self.directory = cache_directory
        else:
            self._warn_unsaved(f"Cannot write to {self.directory} or {cache_directory}.")

    def load_trial(self, run_id: str) -> Trial | None:
        """Return None if the run is unreadable, or its code, data or libraries have changed."""
        trial = read_json(self._get_path(run_id), Trial)
        if not (trial and self._packages >= trial.packages and are_files_unchanged(trial.files)):
            return None
        self._saved_ids.add(run_id)
        return replace(trial, packages=frozenset())

    def save_trial(self, run_id: str, trial: Trial) -> None:
        try:
            write_json(self._get_path(run_id), replace(trial, packages=self._packages))
        except InputError:
            self._warn_unsaved(f"Cannot write to {self.directory}.")
        else:
            self._saved_ids.add(run_id)

    def delete_trials(self) -> None:
        """Delete the runs that were loaded or saved."""
        while self._saved_ids:
            with suppress(OSError):
                self._get_path(self._saved_ids.pop()).unlink()

    def describe_saved_runs(self) -> str:
        if not self._saved_ids:
            return "No run was saved."
        return f"The same sweep resumes from {format_count(len(self._saved_ids), 'saved run')}."

    def _warn_unsaved(self, cause: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._warn(
                f"{cause} Finished runs are not saved, so an interrupted sweep repeats them."
                " Set PLAYGROUND_HOME to a writable directory."
            )

    def _get_path(self, run_id: str) -> Path:
        return self.directory / f"{run_id}.json"


def _is_writable(directory: Path) -> bool:
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=directory):
            return True
    return False
