"""Loads the file that `firstk bench train --model` names. python_model.cpp calls the result.

The file defines `start(features)` and `value_and_gradient(w, X, y)`, or else for PyTorch
`model(features)` and `loss_fn`.
"""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from firstk._errors import InputError
from firstk._shapes import Array


class _Network:
    """A PyTorch model as a function of one vector."""

    def __init__(self, make: Callable[[int], Any], loss_fn: Any, features: int) -> None:
        import torch

        # Every process must make the same frozen parameters.
        torch.manual_seed(0)
        self._model = make(features).double().eval()
        self._loss_fn = loss_fn.double() if isinstance(loss_fn, torch.nn.Module) else loss_fn
        self._trained = [each for each in self._model.parameters() if each.requires_grad]
        if (
            getattr(loss_fn, "reduction", "mean") != "mean"
            or getattr(loss_fn, "weight", None) is not None
        ):
            raise InputError("loss_fn must return the plain mean of its rows; remove its options")

    def start(self) -> Array:
        return np.concatenate([each.detach().numpy().ravel() for each in self._trained])

    def value_and_gradient(self, w: Array, X: Any, y: Array, **more: Array) -> tuple[float, Array]:
        import torch

        if more:
            raise InputError("a PyTorch model takes no weights of rows; leave those out")
        torch.nn.utils.vector_to_parameters(torch.tensor(w), self._trained)
        output = self._model(torch.tensor(X if isinstance(X, np.ndarray) else X.toarray()))
        target = torch.tensor(y)
        has_classes = output.numel() > len(y)
        is_binary = isinstance(self._loss_fn, torch.nn.BCELoss | torch.nn.BCEWithLogitsLoss)
        is_bad = (has_classes & (y % 1 != 0)) | (is_binary & ((y < 0) | (y > 1)))
        if is_bad.any():
            raise InputError(f"its loss cannot take the label {y[is_bad][0]}; number them from 0")
        loss = self._loss_fn(output, target.long() if has_classes else target.view_as(output))
        parts = torch.autograd.grad(loss, self._trained, materialize_grads=True)
        return len(y) * loss.item(), len(y) * torch.cat([each.ravel() for each in parts]).numpy()


def _answer(
    start: Any, value_and_gradient: Any, w: Array, X: Any, y: Array, **more: Array
) -> Array:
    """Without parameters it gives the start, and else the gradient followed by the value."""
    if w.size == 0:
        if (first := np.asarray(start(X.shape[1]), np.float64)).ndim != 1 or first.size == 0:
            raise InputError(f"its start has the shape {first.shape}; return a vector")
        if not np.isfinite(first).all():
            raise InputError("its start has a number that is not finite; correct it")
        return first
    value, gradient = value_and_gradient(w, X, y, **more)
    if np.shape(gradient) != w.shape or np.ndim(value) != 0:
        raise InputError(
            f"its value has the shape {np.shape(value)}, and its gradient {np.shape(gradient)}; "
            f"return their sums over the rows, as a number and a vector of {w.size}"
        )
    return np.append(np.asarray(gradient, np.float64), float(value))


@contextmanager
def _naming_lines_of(path: str) -> Iterator[None]:
    """The command's errors have one line, so the file's own line stands for a traceback."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        lines = [
            at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == path
        ]
        place = f" in line {lines[-1]}" if lines else ""
        raise InputError(f"{type(error).__name__}{place}: {error}") from error


def load_model(source: bytes, path: str) -> Callable[..., Array]:
    with _naming_lines_of(path):
        return _naming_lines_of(path)(_function_in(source, path))


def _function_in(source: bytes, path: str) -> Callable[..., Array]:
    module = sys.modules["firstk_model"] = ModuleType("firstk_model")
    module.__file__ = path
    exec(compile(source, path, "exec"), names := vars(module))
    if "start" in names and "value_and_gradient" in names:
        # The first call only finds out the length.
        return partial(_answer, cache(names["start"]), names["value_and_gradient"])
    model = names.get("model")
    if not callable(model) or hasattr(model, "state_dict") or "loss_fn" not in names:
        raise InputError(
            "it has no model; define the functions start(features) and value_and_gradient(w, X, y),"
            " or for PyTorch the function model(features) and loss_fn"
        )
    network = cache(partial(_Network, model, names["loss_fn"]))
    return partial(
        _answer,
        lambda features: network(features).start(),
        lambda w, X, y, **more: network(X.shape[1]).value_and_gradient(w, X, y, **more),
    )
