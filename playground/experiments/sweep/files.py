"""A sweep's output files: CSV tables and plots."""

import math
import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from playground.errors import InputError
from playground.experiments.sweep.journal import Journal
from playground.experiments.sweep.results import Record, Sweep
from playground.formats.files import check_writable, format_csv, parse_path, write_bytes, write_text
from playground.formats.pictures import FIGURE_SUFFIXES
from playground.render.export.libraries import require_libraries
from playground.text import escape_spreadsheet_text
lazy from playground.render.export.style import encode_figure

TABLES = frozendict(summary=Sweep.summary, runs=Sweep.runs, curves=Sweep.curves)
_NUMBER_PATTERN = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?")
type Outputs = dict[Path, str]  # each file's content: "plot", or a key of TABLES


def resolve_outputs(paths: Iterable[Path], overwrite: bool) -> Outputs:
    """Return the files that the `--out` paths specify, after checking that they are writable."""
    outputs: Outputs = {}
    can_plot = find_spec("matplotlib") is not None
    for path in map(parse_path, paths):
        suffix = path.suffix.lower()
        if suffix in FIGURE_SUFFIXES:
            require_libraries()
        if suffix in (".csv", *FIGURE_SUFFIXES):
            check_writable(path, overwrite)
            outputs[path] = "runs" if suffix == ".csv" else "plot"
        elif path.is_file() or (suffix[1:].isalpha() and not path.is_dir()):
            raise InputError(f"{path}: give a directory, or a .csv, .png, .svg or .pdf file.")
        else:
            files = {path / f"{name}.csv": name for name in TABLES}
            files |= {path / "curves.png": "plot"} if can_plot else {}
            for file in files if path.is_dir() else [path]:
                check_writable(file, overwrite)
            outputs |= files
    return outputs


def write_outputs(sweep: Sweep, outputs: Outputs, overwrite: bool, journal: Journal) -> None:
    """Write every file that can be written, and then raise InputError for those that failed."""
    errors = []
    for path, content in outputs.items():
        try:
            if content == "plot":
                write_bytes(path, encode_figure(sweep.plot(), path.suffix.lower()[1:]), overwrite)
            else:
                write_text(path, _format_records(TABLES[content](sweep)), overwrite)
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError(f"{'\n'.join(errors)} {journal.describe_saved_runs()}")


def _format_records(records: list[Record]) -> str:
    lines = [*records[:1], *(record.values() for record in records)]
    return format_csv(map(_to_csv_cell, line) for line in lines)


def _to_csv_cell(value: object) -> object:
    if isinstance(value, str):
        return value if _NUMBER_PATTERN.fullmatch(value) else escape_spreadsheet_text(value)
    return "" if isinstance(value, float) and math.isnan(value) else value
