"""Reads and writes a pack's zip file. Members are read into memory, and never extracted."""

import io
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from playground import limits
from playground.errors import InputError, prefix_errors
from playground.formats.files import open_atomic, read_bytes

_DIRECTORY_ENTRY_SIGNATURE = b"PK\x01\x02"
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
# The decompressors of other methods raise errors that are not in `_ZIP_ERRORS`.
_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)


class PackArchive:
    """The members of a zip file, by their names relative to the outermost `manifest_name`."""

    def __init__(self, path: Path, manifest_name: str) -> None:
        self._path = path
        data = read_bytes(path, limits.PACK_ZIP_BYTES)
        with prefix_errors(path):
            # Counted before parsing, which takes microseconds for each entry.
            entry_count, fix_hint = data.count(_DIRECTORY_ENTRY_SIGNATURE), "Zip only the pack."
            limits.require_within(entry_count, limits.PACK_ZIP_ENTRIES, "zip entries", fix_hint)
            try:
                self._zip_file = zipfile.ZipFile(io.BytesIO(data))
            except _ZIP_ERRORS as error:
                raise InputError(f"this is not a valid zip file ({error}). Zip it again.") from None
            members = {_decode_name(member): member for member in self._zip_file.infolist()}
            _check_unpacked_size(sum(member.file_size for member in members.values()))
            self._members, self._prefix = members, _find_prefix(list(members), manifest_name)

    def read_bytes(self, file_name: str, limit: int) -> bytes:
        member = self._members.get(self._prefix + unicodedata.normalize("NFC", file_name))
        with prefix_errors(self._path / file_name):
            if member is None:
                raise InputError("the zip file has no such file. Check the name.")
            if stat.S_ISLNK(member.external_attr >> 16):
                raise InputError("this is a symbolic link. Zip the file itself.")
            if member.flag_bits & _ENCRYPTED_FLAG:
                raise InputError("the file is encrypted. Zip it without a password.")
            if member.compress_type not in _COMPRESSION_METHODS:
                raise InputError("its compression method is not supported. Zip it with Deflate.")
            limits.require_within(member.file_size, limit, "bytes", "Give a smaller file.")
            try:
                with self._zip_file.open(member) as file:
                    return file.read(member.file_size + 1)
            except _ZIP_ERRORS as error:
                raise InputError(f"the file is corrupt ({error}). Zip it again.") from None


def write_archive(path: Path, contents: Mapping[str, bytes]) -> None:
    """Write `contents`, by file name. An archive that is past the reader's limits is refused."""
    buffer = io.BytesIO()
    with prefix_errors(path):
        _check_unpacked_size(sum(map(len, contents.values())))
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for file_name, data in contents.items():
                archive.writestr(file_name, data)
        limits.require_within(buffer.tell(), limits.PACK_ZIP_BYTES, "bytes", "Split the pack.")
    with open_atomic(path) as file:
        file.write(buffer.getbuffer())


def _check_unpacked_size(byte_count: int) -> None:
    limit = limits.PACK_UNPACKED_BYTES
    limits.require_within(byte_count, limit, "uncompressed bytes", "Split the pack.")


def _decode_name(member: zipfile.ZipInfo) -> str:
    """macOS writes decomposed UTF-8 without its flag, and PowerShell writes backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _find_prefix(names: list[str], manifest_name: str) -> str:
    """Return the manifest's directory: zipping a directory puts its name before every file."""
    manifests = [name for name in names if name.rpartition("/")[2] == manifest_name]
    if not manifests:
        raise InputError(f"the zip file has no {manifest_name}. Zip a pack's directory.")
    depth = min(name.count("/") for name in manifests)
    outermost = [name for name in manifests if name.count("/") == depth]
    if len(outermost) > 1:
        raise InputError(f"the zip file has {len(outermost)} packs. Zip each one separately.")
    return outermost[0].removesuffix(manifest_name)
