"""Loads users' Python files, seeds their global generators, and reports their exceptions."""

import os
import random
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module, machinery, util
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from playground.errors import InputError, SourceLocation, suggest_name
from playground.formats.files import parse_path
from playground.text import quote_value

_INTERNAL_PREFIXES = str(Path(__file__).parent.parent) + os.sep, "<frozen importlib"
_MAX_FRAME_COUNT = 12
_MAX_DETAILS_LENGTH = 6000


class ImportScope:
    """The modules that one user's file has loaded. Another scope may use the same names."""

    current: ImportScope
    was_any_activated = False

    def __init__(self, directory: str | None) -> None:
        self.directory = directory
        self.files: dict[str, str] = {}  # by module name
        self._suspended_modules: dict[str, ModuleType] = {}

    def activate(self) -> None:
        """Put these modules in `sys.modules`, and `directory` first in `sys.path`."""
        previous, ImportScope.current = ImportScope.current, self
        ImportScope.was_any_activated = True
        loaded_names = previous.files.keys() & sys.modules.keys()
        previous._suspended_modules = {name: sys.modules.pop(name) for name in loaded_names}
        sys.modules.update(self._suspended_modules)
        if self.directory is not None:
            sys.path[:] = [self.directory, *(path for path in sys.path if path != self.directory)]

    def wrap_function[**P, Result](self, function: Callable[P, Result]) -> Callable[P, Result]:
        """Activate this scope during each call: an opponent's code may share the process."""

        def call_in_scope(*arguments: P.args, **keywords: P.kwargs) -> Result:
            if (previous := ImportScope.current) is self:
                return function(*arguments, **keywords)
            self.activate()
            try:
                return function(*arguments, **keywords)
            finally:
                previous.activate()

        return call_in_scope


ImportScope.current = ImportScope(None)


class CodeSource(NamedTuple):
    """The location of an object: FILE.py[:NAME] or MODULE:NAME."""

    location: str
    name: str

    @classmethod
    def from_spec(cls, spec: str, default_name: str) -> CodeSource | None:
        """Return None if `spec` has neither form."""
        if match := re.fullmatch(r"(.+\.py)(?::([\w.]*))?", spec, re.IGNORECASE | re.DOTALL):
            return cls(match[1], match[2] or default_name)
        match = re.fullmatch(r"(\w+(?:\.\w+)*):([\w.]+)", spec)
        return cls(match[1], match[2]) if match else None

    @property
    def is_file(self) -> bool:
        return self.location.lower().endswith(".py")

    @property
    def path(self) -> Path:
        """Its file. For a module, this assumes the current directory."""
        file = self.location if self.is_file else self.location.replace(".", "/") + ".py"
        return parse_path(file)

    def check_exists(self) -> None:
        """Raise InputError for a missing file, without running any code."""
        if self.is_file and not self.path.is_file():
            raise InputError(f"{self.location}: there is no such file. Check the path.")

    def load_object(self) -> Any:
        """Execute the current source and return the object. Sibling modules are importable."""
        self.check_exists()
        reimport_from(self.path.resolve().parent if self.is_file else Path.cwd())
        arguments, sys.argv = sys.argv, [self.location]  # hide the command's arguments
        try:
            with wrap_user_errors(self.location, "while loading"):
                value: object = self._import_module()
                for name in self.name.split("."):
                    value = self._get_attribute(value, name)
                return value
        finally:
            sys.argv = arguments

    def _import_module(self) -> ModuleType:
        if self.is_file:
            return _run_file(self.path.resolve())
        try:
            return import_module(self.location)
        except ModuleNotFoundError as error:
            if not f"{self.location}.".startswith(f"{error.name}."):
                raise
        raise InputError(
            f"{self.location}: there is no such module, installed or in this directory. Check the"
            " name, or give a path that ends in .py."
        )

    def _get_attribute(self, owner: object, name: str) -> object:
        if hasattr(owner, name):
            return getattr(owner, name)
        names = [
            key
            for key, value in getattr(owner, "__dict__", {}).items()
            if not key.startswith("_") and not isinstance(value, ModuleType)
        ]
        raise InputError(
            f"{self.location}: nothing there is named {name}. Define it, or name another, as in"
            f" {self.location}:NAME. {suggest_name(name, names) if names else ''}".rstrip()
        )


def list_loaded_files() -> list[str]:
    """Return the files that this process's latest `load_object` executed, including imports."""
    return list(ImportScope.current.files.values())


@contextmanager
def wrap_user_errors(name: str, context: str = "") -> Iterator[None]:
    """Convert any exception in the user's code, including SystemExit, to an InputError."""
    try:
        yield
    except InputError, KeyboardInterrupt:
        raise
    except BaseException as error:
        raise build_user_error(name, error, context) from None


def build_user_error(name: str, error: BaseException, context: str = "") -> InputError:
    """Summarise `error`. The details are its traceback, without this package's frames."""
    report = traceback.TracebackException.from_exception(error, compact=True)
    locations = []  # innermost first
    if isinstance(error, SyntaxError) and error.lineno is not None:
        locations.append(SourceLocation(error.filename or "<string>", error.lineno, None))
    chained: traceback.TracebackException | None = report
    while chained is not None:
        user_frames = [f for f in chained.stack if not f.filename.startswith(_INTERNAL_PREFIXES)]
        chained.stack[:] = user_frames[-_MAX_FRAME_COUNT:]
        locations += [SourceLocation(f.filename, f.lineno, f.name) for f in chained.stack[::-1]]
        chained = chained.__cause__ or chained.__context__
    if isinstance(error, SystemExit):
        cause = f"it called exit({'' if error.code is None else quote_value(error.code)})"
    elif isinstance(error, SyntaxError):  # its text repeats the location
        cause = f"{type(error).__name__}: {error.msg}"[:300]
    else:
        cause = ": ".join([type(error).__name__, *str(report).splitlines()[:1]])[:300]
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str):
        siblings = (Path(frame.filename).parent / error.filename for frame in report.stack)
        if any(map(os.path.exists, siblings)):
            cause += ". It lies beside the code: open it as Path(__file__).parent / its name."
    details = "".join(report.format())[-_MAX_DETAILS_LENGTH:].rstrip()
    libraries = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")
    location = min(locations, key=lambda frame: frame.file.startswith(libraries), default=None)
    return InputError(f"{name} failed {context}".rstrip() + f": {cause}", details, location)


def seed_global_rngs(seed: int) -> None:
    """Seed the global generators of `random`, NumPy and, if it is imported, PyTorch."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def preserve_global_rngs() -> Iterator[None]:
    """Restore the state of the global generators after the block."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield


class _UncachedLoader(machinery.SourceFileLoader):
    """Reads the source every time. A .pyc misses an edit of the same length in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        ImportScope.current.files[self.name] = self.path
        for directory in getattr(module, "__path__", ()):
            _disable_bytecode_cache(directory)
        super().exec_module(module)


def _disable_bytecode_cache(directory: str) -> None:
    sys.path_importer_cache[directory] = machinery.FileFinder(
        directory,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_UncachedLoader, machinery.SOURCE_SUFFIXES),
    )


def reimport_from(directory: Path) -> None:
    """Import from `directory` first, and unload user modules: another helper.py may be loaded."""
    ImportScope(str(directory)).activate()
    _disable_bytecode_cache(str(directory))


def _run_file(path: Path) -> ModuleType:
    # As __main__ it would run its script code, and its bare name could shadow `random`.
    name = "user_" + re.sub(r"\W", "_", path.stem)
    loader = _UncachedLoader(name, str(path))
    spec = util.spec_from_file_location(name, path, loader=loader)  # type: ignore[arg-type]
    assert spec is not None
    module = sys.modules[name] = util.module_from_spec(spec)
    loader.exec_module(module)
    return module
