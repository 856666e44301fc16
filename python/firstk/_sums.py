"""Has the workers sum a function over the rows of a Dataset."""

import json
import numbers
import threading
from collections.abc import Hashable
from typing import Any, NamedTuple

from firstk._errors import FunctionError, InputError, RunError
from firstk._shapes import Array, Form, flatten, is_float32, leaves, results_in, size_of
from firstk._turns import Turns
from firstk._turns import numbers as new_numbers

# Of one Dataset. The workers forget the one that has been unused for longest.
_MOST_FUNCTIONS = 16


class Call(NamedTuple):
    """See FunctionSums::Request in function_sums.h."""

    function: int
    description: str
    arguments: list[Array]
    size: int
    is_float32: bool
    batches: int
    step: int
    scheme: str
    chunks: int


def whole_number(name: str, value: Any, most: int = 2**31 - 1, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}, and must be a whole number from {least} to {most}")
    return int(value)


class Sums:
    def __init__(self, turns: Turns, data: int) -> None:
        self._turns, self._data = turns, data
        self._lock = threading.RLock()
        # By their code, the least recently used first.
        self._functions: dict[bytes, int] = {}
        # The latest form of each function's result.
        self._forms: dict[Hashable, Form] = {}
        # How many have been taken, for each function and number of batches in an epoch.
        self._steps: dict[tuple[Hashable, int], int] = {}

    def sum(
        self,
        code: bytes,
        name: Hashable,
        params: Any,
        *,
        scheme: str | None,
        batches: int = 1,
        chunks: int = 0,
        form: Form = None,
    ) -> Any:
        """`name` tells the function from others, even if its code changes. Without the `form` of
        its result, a first round finds that out from a few rows."""
        arrays: list[Array] = []
        arguments = flatten(params, arrays, "params")
        key = name, repr(arguments)
        with self._lock:
            function, step = self._define(code), self._steps.get((name, batches), 0)
            form = form or self._forms.get(key)
            # Further tries follow a probe, or a form that has changed or must be wider.
            for _ in range(3):
                description = json.dumps({"arguments": arguments, "result": form})
                size = 0 if form is None else max(1, size_of(form))
                is_narrow = form is not None and all(map(is_float32, leaves(form)))
                call = Call(
                    function,
                    description,
                    arrays,
                    size,
                    is_narrow,
                    batches if size else 1,
                    step,
                    scheme or "",
                    chunks,
                )
                outcome = self._turns.call(self._turns.engine.sum, self._data, call)
                if not isinstance(outcome, tuple):
                    self._steps[name, batches] = step + 1
                    return results_in(outcome, form)
                tried, form = form, _form_in(*outcome)
                self._forms[key] = form
        shapes = [[tuple(leaf["shape"]) for leaf in leaves(each)] for each in (tried, form)]
        raise InputError(
            f"the function's results have the shapes {shapes[0]} for some rows and {shapes[1]} for "
            "others, or differ in their types; return sums over the rows"
        )

    def _define(self, code: bytes) -> int:
        turns, number = self._turns, self._functions.pop(code, None)
        if number is None:
            if len(self._functions) == _MOST_FUNCTIONS:
                oldest = self._functions.pop(next(iter(self._functions)))
                turns.call(turns.engine.define, self._data, oldest, b"")
            turns.call(turns.engine.define, self._data, number := next(new_numbers), code)
        self._functions[code] = number
        return number


def _form_in(worker: str, text: str) -> Form:
    """A worker's words are only ever read as JSON."""
    complaint = json.loads(text)
    if "refusal" in complaint:
        raise RunError(f"{worker} cannot run the function: {complaint['refusal']}")
    if "error" in complaint:
        raise FunctionError(
            f"{complaint['error']}\n\nOn {worker}:\n{complaint['traceback'].rstrip()}"
        )
    return complaint["form"]
