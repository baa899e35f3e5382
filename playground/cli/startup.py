"""Process-wide settings that shorten the command's start-up and exit. The Python API applies none.

Most of the time to the first frame goes on imports, so this defers those inside libraries.
"""

import atexit
import gc
import os
import sys
from collections.abc import Container, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class _AllModules:
    def __contains__(self, name: object) -> bool:
        return True


# The imports to make lazy in each package. NumPy imports its own modules for their side effects.
LAZY_IMPORTS: frozendict[str, Container[str]] = frozendict(
    dict.fromkeys(("textual", "rich", "msgspec", "asyncio"), _AllModules()),
    numpy=frozenset({"pickle", "platform"}),
)


class _LazyImportLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # Python treats an import of a module in `__lazy_modules__` as a `lazy import`.
        vars(module)["__lazy_modules__"] = LAZY_IMPORTS[self.name.partition(".")[0]]
        super().exec_module(module)


class _LazyImportFinder:
    """Unlike `sys.set_lazy_imports`, it changes no package outside `LAZY_IMPORTS`."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in LAZY_IMPORTS:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is not None and type(spec.loader) is SourceFileLoader:
            spec.loader = _LazyImportLoader(name, spec.loader.path)
        return spec


def configure_process() -> None:
    """Call it before the packages in `LAZY_IMPORTS` are imported."""
    # OpenBLAS's idle threads spin for 2**N cycles before they sleep. At its default of 28, they
    # would occupy the other cores for the whole start-up.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    sys.meta_path.insert(0, _LazyImportFinder)
    atexit.register(_skip_final_collections)


def _skip_final_collections() -> None:
    """They take 0.3 s once Numba is loaded. A user's open files may need them."""
    if "gymnasium" not in sys.modules and not _has_loaded_user_code():
        gc.freeze()


def _has_loaded_user_code() -> bool:
    loading = sys.modules.get("playground.usercode.loading")
    return loading is not None and loading.ImportScope.was_any_activated
