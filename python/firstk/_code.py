"""A function as it travels: a line of JSON on what it needs, and then its pickle or source."""

import importlib
import io
import json
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from firstk._errors import InputError
from firstk._model_file import load_model


def _code_from(fields: tuple[Any, ...], filename: str) -> CodeType:
    return CodeType(*fields).replace(co_filename=filename)


class _Pickler(cloudpickle.Pickler):
    """Keeps the names of source files, which a traceback needs and cloudpickle may leave out."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return _code_from, (self.dispatch_table[CodeType](value)[1], value.co_filename)
        # PyTorch refuses to pickle a parametrised module, only because its class has no name.
        is_generated = type(value).__module__ == "torch.nn.utils.parametrize"
        if is_generated and hasattr(value, "parametrizations"):
            return object.__new__, (type(value),), vars(value)
        return super().reducer_override(value)


def _version(module: str) -> str:
    """A pickle holds byte code, which changes between Python's minor versions."""
    if module == "Python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    return str(importlib.import_module(module).__version__).partition("+")[0]


def dump_function(function: Callable[..., Any], modules: Sequence[str] = ()) -> bytes:
    """The workers must have the versions that these modules have here."""
    versions = {name: _version(name) for name in ("Python", *modules)}
    path = [str(folder) or str(Path.cwd()) for folder in sys.path]
    code = io.BytesIO()
    code.write(json.dumps({"versions": versions, "path": path}).encode() + b"\n")
    try:
        _Pickler(code).dump(function)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"the function cannot be sent: {error}; leave that out of what it uses"
        ) from error
    return code.getvalue()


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
    if "source" in needs:
        return load_model(code[end + 1 :], needs["source"])
    function: Callable[..., Any] = pickle.loads(memoryview(code)[end + 1 :])
    return function
