"""Write a learned policy: a Q-table or other parameters as data, any other as Python source."""

import math
from collections.abc import Mapping
from pathlib import Path

from playground.errors import InputError
from playground.formats.agent_file import check_agent_path, save_agent
from playground.formats.files import check_writable, write_text
from playground.formats.parameter_file import AgentParameters, check_parameter_path, save_parameters
from playground.games.level import Level
from playground.mdp.arrays import Floats

# Q[observation, action], other parameters such as a network's, or the source of a policy file.
type PolicyExport = Floats | AgentParameters | str

SOURCE_SUFFIX = ".py"


def get_default_suffix(export: PolicyExport) -> str:
    return SOURCE_SUFFIX if isinstance(export, str) else ".npz"


def is_export_finite(export: PolicyExport) -> bool:
    """A table holds -inf for its illegal actions."""
    if isinstance(export, AgentParameters):
        return export.is_finite
    return isinstance(export, str) or bool((export < math.inf).all())


def check_output_path(
    path: Path, level: Level, overwrite: bool, export: PolicyExport | None = None
) -> None:
    """Raise InputError if `export` cannot be written to `path`. With None, either kind may be."""
    is_source_path = path.suffix.lower() == SOURCE_SUFFIX
    if isinstance(export, str) and not is_source_path:
        raise InputError(
            f"Cannot write {path}: no table represents this learner's policy. End the name with"
            f" {SOURCE_SUFFIX} to save the trained instance as a policy file."
        )
    if isinstance(export, AgentParameters):
        check_parameter_path(path, overwrite)
    elif is_source_path and isinstance(export, str | None):
        check_writable(path, overwrite)
    else:
        check_agent_path(path, overwrite, level)


def write_policy(
    path: Path, level: Level, export: PolicyExport, metadata: Mapping[str, object], overwrite: bool
) -> None:
    """Write `export` atomically, in a form that `--policy` reads."""
    if isinstance(export, AgentParameters):
        save_parameters(path, export, metadata, overwrite)
        return
    if not isinstance(export, str):
        save_agent(path, level, q=export, details=metadata, overwrite=overwrite)
        return
    if path.suffix.lower() != SOURCE_SUFFIX:
        check_output_path(path, level, overwrite, export)
    write_text(path, export, overwrite)
