"""The saved agents in the user directory. The home screen imports this, so keep it light."""

import json
import zipfile
from contextlib import suppress
from glob import glob
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from playground.formats.files import get_user_directory, list_user_files, to_file_stem
from playground.text import to_single_line

MAX_HEADER_BYTES = 2**26
POLICY_SUFFIXES = (".py", ".npy", ".npz", ".csv", ".tsv", ".json", ".jsonl", ".pkl", ".pickle")


class AgentEntry(NamedTuple):
    name: str
    path: Path
    level_id: str
    summary: str


def get_agent_directory() -> Path:
    return get_user_directory() / "agents"


def list_saved_agents() -> list[AgentEntry]:
    """Return the agents, newest first, from their headers alone. Invalid files are skipped."""
    entries = []
    for path in list_user_files("agents", "*.npz"):
        with suppress(Exception), zipfile.ZipFile(path) as archive:  # any kind of corruption
            if archive.getinfo("header.npy").file_size <= MAX_HEADER_BYTES:
                with archive.open("header.npy") as member:
                    header = json.loads(np.lib.format.read_array(member).tobytes())
                summary = header["details"].get("summary", f"Saved for {header['level']}.")
                name, summary = to_single_line(path.stem), to_single_line(summary)
                entry = AgentEntry(name, path, str(header["level"]), summary)
                entries.append((-path.stat().st_mtime, entry))
    return [entry for _, entry in sorted(entries)]


def build_file_stem(level_id: str, label: str) -> str:
    return to_file_stem(f"{level_id.removesuffix('.toml')[-40:]} {Path(label).stem[:40]}")


def find_unused_agent_name(level_id: str, learner: str, directory: Path | None = None) -> str:
    """Return a file stem that is unused in `directory`, by default the agent directory."""
    names = (f"{build_file_stem(level_id, learner)}-{number}" for number in count(1))
    file_names = glob("*", root_dir=directory or get_agent_directory())
    used_names = {Path(name).stem for name in file_names}
    return next(name for name in names if name not in used_names)
