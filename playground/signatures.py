"""Signatures of users' callables."""

import inspect
from annotationlib import Format
from collections.abc import Callable


def get_signature(function: Callable[..., object]) -> inspect.Signature:
    """Return the signature without evaluating annotations, which may use TYPE_CHECKING imports."""
    return inspect.signature(function, annotation_format=Format.STRING)
