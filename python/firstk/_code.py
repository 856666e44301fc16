"""A function as it travels: a line of JSON on what it needs, and then its pickle."""

import importlib
import json
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from firstk._errors import InputError


def _version(module: str) -> str:
    """A pickle holds byte code, which changes between Python's minor versions."""
    if module == "Python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    return str(importlib.import_module(module).__version__).partition("+")[0]


def dump_function(function: Callable[..., Any], modules: Sequence[str] = ()) -> bytes:
    """The workers must have the versions that these modules have here."""
    versions = {name: _version(name) for name in ("Python", *modules)}
    path = [str(folder) or str(Path.cwd()) for folder in sys.path]
    try:
        pickled: bytes = cloudpickle.dumps(function)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"the function cannot be sent: {error}; leave that out of what it uses"
        ) from error
    return json.dumps({"versions": versions, "path": path}).encode() + b"\n" + pickled


def load_function(code: bytes) -> Callable[..., Any]:
    """Only a worker calls this."""
    end = code.index(b"\n")
    needs = json.loads(code[:end])
    for name, theirs in needs["versions"].items():
        if (ours := _version(name)) != theirs:
            raise InputError(
                f"it has {name} {ours}, and the master has {theirs}; give both the same"
            )
    # Where the machines share a disk, the user's own modules are found as on the master.
    sys.path += [folder for folder in needs["path"] if folder not in sys.path]
    function: Callable[..., Any] = pickle.loads(memoryview(code)[end + 1 :])
    return function
