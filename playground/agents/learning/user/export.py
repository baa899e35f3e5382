"""Export a trained instance of a user's class as a Python policy file.

No table can represent function approximation, so the instance is pickled. Unpickling executes code,
which is why the result is a .py file and not a data file.
"""

import base64
import sys
import zlib
from types import ModuleType

import cloudpickle

from playground.errors import InputError
from playground.text import to_single_line
from playground.usercode.loading import ImportScope

FORMAT_VERSION = 1

_HEADER = '''\
"""A policy saved by rl-playground. Pass this file as --policy."""

import base64
import pickle
import sys
import zlib

import numpy as np

FORMAT = {format}
if sys.version_info[:2] != {version}:  # the pickle contains bytecode
    raise RuntimeError("This policy requires Python {version[0]}.{version[1]}, which saved it.")
agent = pickle.loads(zlib.decompress(base64.b64decode({payload!r})))


def policy(state, info):
'''
_GREEDY_BODY = """\
    values = {expression}
    values = np.array(values.tolist() if hasattr(values, "tolist") else values, float).ravel()
{masking}\
    is_greedy = values == values.max()
    return is_greedy / is_greedy.sum()
"""
_MASKING = '    values[info["action_mask"] == 0] = -np.inf\n'


def format_policy_source(agent: object, expression: str, is_greedy: bool, is_masked: bool) -> str:
    """Return the source of a policy file that embeds `agent`.

    `expression` is Python code over `agent`, `state` and `info`. It gives the action values if
    `is_greedy`, and otherwise the action. `is_masked` excludes illegal actions from the maximum.
    """
    payload = base64.b64encode(zlib.compress(_pickle_agent(agent), level=1))
    header = _HEADER.format(format=FORMAT_VERSION, version=sys.version_info[:2], payload=payload)
    if not is_greedy:
        return f"{header}    return {expression}\n"
    return header + _GREEDY_BODY.format(expression=expression, masking=_MASKING * is_masked)


def _pickle_agent(agent: object) -> bytes:
    """Pickle the user's modules by value, so that later edits to them do not change the policy."""
    modules = _list_user_modules(agent)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(agent))
    except Exception as error:
        raise InputError(
            f"Cannot save {type(agent).__name__}: {to_single_line(str(error))[:200]}. Define"
            " __getstate__() to omit the attributes that cannot be pickled."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _list_user_modules(agent: object) -> list[ModuleType]:
    """Return the loaded modules that define `agent` or lie beside its file, except libraries."""
    names = {*ImportScope.current.files, *(base.__module__ for base in type(agent).__mro__)}
    names = {name for name in names if name.partition(".")[0] not in sys.stdlib_module_names}
    names -= cloudpickle.list_registry_pickle_by_value()
    modules = (sys.modules[name] for name in names & sys.modules.keys())
    return [module for module in modules if "site-packages" not in repr(module.__spec__)]
