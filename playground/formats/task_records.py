"""The tasks that the player has completed: one file each, so concurrent games lose none."""

from typing import Literal

import msgspec

from playground.formats.files import get_user_directory, list_user_files, read_json, write_json


class TaskRecord(msgspec.Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    level: str
    task: str  # the fingerprint of the level's rules and the task's conditions


def load_completed_tasks(fingerprint: str = "*") -> set[str]:
    """Return the fingerprints of the completed tasks. Corrupt files are skipped."""
    paths = list_user_files("tasks", f"{fingerprint}.json")
    return {record.task for path in paths if (record := read_json(path, TaskRecord))}


def save_task_record(record: TaskRecord) -> None:
    write_json(get_user_directory() / "tasks" / f"{record.task}.json", record)
