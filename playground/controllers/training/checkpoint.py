"""A run's policy at one step, and the saving rules that the screen and the command share."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from playground.agents.learning.persistence import MIN_AUTOSAVE_STEPS, AgentSaver
from playground.agents.learning.policy_file import SOURCE_SUFFIX, PolicyExport, get_default_suffix
from playground.formats.agent_directory import get_agent_directory
from playground.formats.agent_file import AGENT_SUFFIXES
from playground.formats.files import parse_path
from playground.games.level import Level


class Checkpoint(NamedTuple):
    export: PolicyExport
    metadata: Mapping[str, object]
    document: Mapping[str, object]  # the level's keys, which `--opponent` can change
    step_count: int
    is_finished: bool

    @property
    def is_too_short(self) -> bool:
        return not self.is_finished and self.step_count < MIN_AUTOSAVE_STEPS

    def can_write_to(self, output_path: Path) -> bool:
        """A run that is too short replaces no file."""
        return not (self.is_too_short and output_path.exists())

    def resolve_path(self, name_or_path: str) -> Path:
        """A name without a known suffix is in the agent directory."""
        path = parse_path(name_or_path)
        if path.suffix.lower() in (*AGENT_SUFFIXES, SOURCE_SUFFIX):
            return path
        return get_agent_directory() / f"{path.name}{get_default_suffix(self.export)}"

    def create_saver(self, level: Level) -> AgentSaver:
        return AgentSaver(replace(level, document=self.document), self.export, self.metadata)
