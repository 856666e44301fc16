"""The loss of one chunk, weighted so that the chunks add up to the mean of the whole batch."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class _Reductions(TorchFunctionMode):  # type: ignore[misc]
    """Watches how a loss reduces its rows, whether it is a module or a function."""

    def __init__(self) -> None:
        super().__init__()
        # The last result that is no plain mean, and its count of changes in place.
        self._last: tuple[object, int] = None, 0
        # What that result has been divided by. None for a sum.
        self.divisor: float | None = None

    def has_returned(self, loss: torch.Tensor) -> bool:
        return loss is self._last[0] and loss._version == self._last[1]

    def _note(self, result: torch.Tensor, divisor: float | None) -> torch.Tensor:
        self._last, self.divisor = (result, result._version), divisor
        return result

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if kwargs.get("reduction") == "sum":
            return self._note(func(*args, **kwargs), None)
        has_classes = func in (functional.cross_entropy, functional.nll_loss)
        if not has_classes or kwargs["reduction"] != "mean" or args[1].is_floating_point():
            return func(*args, **kwargs)
        # These two divide by their targets' class weights, and leave the ignored ones out.
        kept = args[1][args[1] != kwargs["ignore_index"]].long()
        divisor = float(len(kept) if kwargs["weight"] is None else kwargs["weight"][kept].sum())
        return self._note(
            func(*args, **kwargs | {"reduction": "mean" if divisor else "sum"}), divisor
        )


def weighted_loss(
    loss_fn: Callable[[Any, Any], torch.Tensor], output: Any, target: Any, rows: int, batch: int
) -> tuple[torch.Tensor, float]:
    """The loss times its weight, and that weight. The master divides by the weights' sum."""
    with _Reductions() as seen:
        loss = loss_fn(output, target)
    if not seen.has_returned(loss):
        return loss * (rows / batch), rows / batch
    if seen.divisor is None:
        raise ValueError('loss_fn must return the mean of its rows; give it reduction="mean"')
    return loss * ((seen.divisor or 1) / batch), seen.divisor / batch
