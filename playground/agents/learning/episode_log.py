"""The record of every training episode, for `--log` and `run.log`."""

from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from playground.errors import InputError
from playground.formats.files import check_writable, format_csv, open_atomic
from playground.mdp.arrays import Floats
from playground.mdp.model import ENDINGS

ROW_SIZE = 4  # length, total reward, discounted return, and the `Ending`
CSV_BLOCK_SIZE = 2**16  # rows that are formatted at a time


class Columns(dict[str, NDArray[np.generic]]):
    """Arrays of one length by name, as `pandas.DataFrame` takes them. Each is also an attribute."""

    def __getattr__(self, name: str) -> NDArray[np.generic]:
        if name not in self:
            raise AttributeError(f"There is no column {name}. Choose from {', '.join(self)}.")
        return self[name]


class EpisodeLog:
    def __init__(self) -> None:
        self._values = array("d")

    def append_episodes(self, rows: Floats) -> None:
        """A row is (length, total reward, discounted return, ending). Ending 0 is truncation."""
        self._values.frombytes(rows.tobytes())

    def build_columns(self) -> Columns:
        lengths, rewards, returns, endings = np.array(self._values).reshape(-1, ROW_SIZE).T
        outcomes = np.array([ending.result for ending in ENDINGS])
        return Columns(
            episode=np.arange(1, len(lengths) + 1),
            length=lengths.astype(np.int64),
            total_reward=rewards.copy(),
            discounted_return=returns.copy(),
            outcome=outcomes[endings.clip(0).astype(np.intp)],
        )


def check_log_path(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"--log {path}: the log is a CSV file. End the name with .csv.")
    check_writable(path, overwrite)


def write_columns(path: Path, columns: Columns, overwrite: bool) -> None:
    row_count = len(next(iter(columns.values())))
    with open_atomic(path, overwrite) as file:
        file.write(format_csv([columns]).encode())
        for begin in range(0, row_count, CSV_BLOCK_SIZE):
            block = (column[begin : begin + CSV_BLOCK_SIZE].tolist() for column in columns.values())
            file.write(format_csv(zip(*block, strict=True)).encode())
