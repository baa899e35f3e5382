"""Parses a table's file. The format is detected from the content, as suffixes are often wrong."""

import io
import json
import math
import re
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from playground import limits
from playground.errors import InputError
from playground.formats.files import read_bytes
from playground.formats.tables.pickles import unpickle
from playground.formats.tables.sheet import Sheet
from playground.formats.tables.table import SIZE_HINT, Cells, check_cell_count

_NON_SPACE = re.compile(r"\S")
_FORMAT_HINT = "A table is a .npy, .npz, .csv, .json or .pkl file."


def read_table_file(path: Path) -> object:
    """Return an array, a list, a dict or a `Sheet`."""
    data = read_bytes(path, limits.TABLE_FILE_BYTES)
    try:
        return _parse_contents(data, path.suffix.lower())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # zipfile, NumPy and pickle raise many exception types
        cause = str(error)[:100] or type(error).__name__
        raise InputError(
            f"{path}: the file is damaged or truncated ({cause}). Save or download it again."
        ) from None


def _parse_contents(data: bytes, suffix: str) -> object:
    if not data or data.isspace():
        raise InputError("the file is empty. Save the table again.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(
            "this is a Git LFS pointer, and not the file that it points to. Run `git lfs pull`, or"
            " download the file itself."
        )
    if data.startswith(npy.MAGIC_PREFIX):
        return _parse_npy(data)
    if data.startswith(b"PK\x03\x04"):
        return _parse_npz(data)
    if data.startswith(b"\x80") or suffix in (".pkl", ".pickle"):
        return unpickle(io.BytesIO(data))
    if suffix in (".npy", ".npz"):
        raise InputError(f"this is not a NumPy file, though it is named {suffix}. {_FORMAT_HINT}")
    if b"\0" in data:
        raise InputError(f"this is neither UTF-8 text nor a NumPy file. {_FORMAT_HINT}")

    limits.require_within(len(data), limits.TABLE_TEXT_BYTES, "bytes of text", SIZE_HINT)
    is_visible = np.frombuffer(data, np.uint8) > ord(" ")
    word_count = np.count_nonzero(is_visible[1:] > is_visible[:-1])
    check_cell_count(max(int(word_count), *map(data.count, (b",", b";", b"\t", b"|", b"["))))
    # Headings are seldom needed, so bytes in another encoding are replaced.
    text = data.decode("utf-8-sig", "replace")
    if suffix in (".json", ".jsonl") or text.lstrip().startswith("{"):
        return _parse_json(text)
    limits.require_within(max(map(text.count, "\r\n")), limits.TABLE_LINES, "lines", SIZE_HINT)
    return Sheet.from_text(text)


def _parse_json(text: str) -> object:
    """Return the document, or the list of documents in JSON Lines."""
    decoder, documents, end = json.JSONDecoder(), [], 0
    try:
        while start := _NON_SPACE.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
        return documents[0] if len(documents) == 1 else documents
    except RecursionError:
        raise InputError("lists are nested too deeply to be a table.") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). Write the"
            " file with json.dump."
        ) from None


def _parse_npy(data: bytes) -> Cells:
    """Avoid np.load, which allocates whatever the header claims and has no safe unpickler."""
    file = io.BytesIO(data)
    is_version_1 = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(file)
    if dtype.hasobject:  # np.save pickles a dict
        return np.asarray(unpickle(file))
    numbers = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    return numbers.reshape(shape, order="F" if is_fortran else "C")


def _parse_npz(data: bytes) -> object:
    entry_count = data.count(b"PK\x01\x02")  # each takes about 0.1 ms to parse
    limits.require_within(entry_count, limits.TABLE_ARRAYS, "arrays", "Save one array.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        if not members:
            raise InputError(_describe_other_archive(archive.namelist()))
        size = sum(member.file_size for member in members)
        fix_hint = "Save only the table."
        limits.require_within(size, limits.TABLE_FILE_BYTES, "unpacked bytes", fix_hint)
        arrays = {}
        for member in members:
            with archive.open(member) as file:  # read at most the declared size
                member_data = file.read(member.file_size)
            arrays[member.filename.removesuffix(".npy")] = _parse_npy(member_data)
    # Drop the name of a single list of actions, which could be mistaken for a state key.
    return next(iter(arrays.values())) if [a.ndim for a in arrays.values()] == [1] else arrays


def _describe_other_archive(names: list[str]) -> str:
    if any(name.endswith((".pth", "data.pkl")) for name in names):
        return (
            "this is a saved neural network, and loading one runs code. Load it in a .py file, as"
            ' in policy = PPO.load("model.zip"), and give that file as the policy.'
        )
    return f"this archive holds no NumPy array. Save a spreadsheet as CSV. {_FORMAT_HINT}"
