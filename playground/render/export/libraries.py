"""A check for the imaging libraries, which an install with `--no-deps` lacks."""

from importlib import import_module

from playground.errors import InputError

_MODULES = frozendict(pillow="PIL", matplotlib="matplotlib")  # by distribution name


def require_libraries() -> None:
    """Raise one InputError that names every library that cannot be imported."""
    if missing := [name for name, module in _MODULES.items() if not _can_import(module)]:
        raise InputError(
            f"Pictures need {' and '.join(missing)}, which cannot be imported."
            f" Run: python -m pip install {' '.join(missing)}"
        )


def _can_import(module: str) -> bool:
    try:
        import_module(module)
    except ImportError:
        return False
    return True
