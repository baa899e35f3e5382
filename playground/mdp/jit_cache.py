"""A disk cache for compiled loops, in place of Numba's.

Numba's cache watches only the loop's source file, trusts its files' contents, and numbers its data
files in a shared index, which a failed or concurrent write leaves pointing at another loop's code.
Here each entry is one self-validating file, and every invalid entry is a cache miss.
"""

import pickle
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from uuid import uuid4

import llvmlite  # type: ignore[import-untyped]
import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult
from numba.core.cpu import CPUContext
from numba.core.dispatcher import Dispatcher
from numba.core.serialize import dumps

from playground.mdp.fingerprint import get_fingerprint

type Signature = tuple[numba.types.Type, ...]
_CHECKSUM_SIZE = sha256().digest_size


def compile_with_cache(
    loop: FunctionType, options: dict[str, object], vectorize: bool = True
) -> Dispatcher:
    """Return a dispatcher for `loop` that uses the disk cache, if a directory is writable."""
    versions = numba.__version__, llvmlite.__version__, np.__version__
    settings = options, vectorize, numba.config.BOUNDSCHECK
    fingerprint = _hash_repr(get_fingerprint(loop), settings, versions)
    # Symbol names derive from __qualname__, and those of cached loops must not collide on loading.
    renamed = FunctionType(
        loop.__code__, loop.__globals__, None, loop.__defaults__, loop.__closure__
    )
    renamed.__qualname__ = f"{loop.__qualname__}_{fingerprint}"
    dispatcher = numba.njit(**options)(renamed)
    with suppress(RuntimeError):  # no writable directory, as with a read-only installation
        dispatcher._cache = LoopCache(loop, options, fingerprint)
    return dispatcher


class LoopCache(NullCache):  # type: ignore[misc]
    """The file name identifies a variant of the loop, so new code replaces its stale entry."""

    def __init__(self, loop: FunctionType, options: dict[str, object], fingerprint: str) -> None:
        self._serializer = CompileResultCacheImpl(loop)
        self._directory = Path(self._serializer.locator.get_cache_path())
        self._name = f"{loop.__module__.rpartition('.')[2]}.{loop.__name__}"
        cells = [cell.cell_contents for cell in loop.__closure__ or ()]
        self._variant = options, [getattr(value, "__qualname__", value) for value in cells]
        self._fingerprint = fingerprint

    def load_overload(self, signature: Signature, context: CPUContext) -> CompileResult | None:
        context.refresh()
        path = self._get_path(signature, context)
        with suppress(OSError):
            content = path.read_bytes()
            checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if checksum == self._compute_checksum(path, payload):
                return self._serializer.rebuild(context, pickle.loads(payload))
        return None

    def save_overload(self, signature: Signature, result: CompileResult) -> None:
        if not self._serializer.check_cachable(result):
            return
        path = self._get_path(signature, result.target_context)
        payload = dumps(self._serializer.reduce(result))
        temporary_path = path.with_suffix(f".{uuid4().hex}.tmp")
        with suppress(OSError):  # a failed write only costs the next process a compilation
            try:
                temporary_path.write_bytes(self._compute_checksum(path, payload) + payload)
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)

    def _get_path(self, signature: Signature, context: CPUContext) -> Path:
        target = context.codegen().magic_tuple(), sys.implementation.cache_tag
        key = _hash_repr(self._variant, [_describe_type(item) for item in signature], target)
        return self._directory / f"{self._name}.{key}.nbc"

    def _compute_checksum(self, path: Path, payload: bytes) -> bytes:
        """It matches only an intact payload, under its original name, for the current code."""
        return sha256(f"{self._fingerprint} {path.name}".encode() + payload).digest()


def _describe_type(numba_type: numba.types.Type) -> object:
    """A named tuple's Numba name omits its module and its field order."""
    if not isinstance(numba_type, numba.types.BaseTuple):
        return str(numba_type)
    layout = getattr(numba_type, "instance_class", None), getattr(numba_type, "fields", None)
    return layout, [_describe_type(item) for item in numba_type]


def _hash_repr(*values: object) -> str:
    return sha256(repr(values).encode()).hexdigest()[:32]
