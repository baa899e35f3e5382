"""Serialise a run's inputs, so that any executor can carry a lambda or a local class."""

import pickle
import sys
from pathlib import Path
from typing import NamedTuple

import cloudpickle
from cloudpickle.cloudpickle import _DYNAMIC_CLASS_TRACKER_BY_ID

from playground.errors import InputError
from playground.experiments.sweep.sources import is_user_file
from playground.usercode.loading import reimport_from


class Packed[Value](NamedTuple):
    data: bytes
    import_root: Path | None  # the `sys.path` entry of the user's module that the value needs

    def unpack(self) -> Value:
        """Import the user's modules again, so that their state does not carry over between runs."""
        if self.import_root is not None:
            reimport_from(self.import_root)
        value: Value = pickle.loads(self.data)
        return value


def pack_value[Value](value: Value, user_object: object) -> Packed[Value]:
    """`user_object` is the learner or the opponent in `value`."""
    return Packed(_serialize_value(value), _find_import_root(user_object))


def serialize_reproducibly(value: object) -> bytes:
    """Return bytes for a digest, without the random ids that cloudpickle gives to classes."""
    data = _serialize_value(value)
    for class_id in list(_DYNAMIC_CLASS_TRACKER_BY_ID):
        data = data.replace(class_id.encode(), b"")
    return data


def find_module_file(user_object: object) -> Path | None:
    """Return the file of the module that defines `user_object`, or its class."""
    module = sys.modules.get(getattr(user_object, "__module__", ""))
    file = getattr(module, "__file__", None)
    return Path(file).absolute() if file else None


def _find_import_root(user_object: object) -> Path | None:
    file = find_module_file(user_object)
    if file is None or not is_user_file(str(file)):
        return None
    depth = user_object.__module__.count(".") + (file.stem == "__init__")
    return file.parents[min(depth, len(file.parents) - 1)]


def _serialize_value(value: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"Cannot pickle the learner, opponent or level for a worker process: {error}."
            " Define it in a file, and pass the file's path."
        ) from None
