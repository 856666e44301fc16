"""The loss of one chunk, weighted so that the chunks add up to the mean of the whole batch."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


class _Reductions(TorchFunctionMode):
    """Watches how a loss reduces its rows, whether it is a module or a function."""

    def __init__(self) -> None:
        super().__init__()
        # These two go by the results' nodes in the graph of autograd.
        self.sums: set[Any] = set()
        self.divisors: dict[Any, float] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if kwargs.get("reduction") == "sum" or kwargs.get("size_average") is False:
            result = func(*args, **kwargs)
            self.sums.add(result.grad_fn)
            return result
        has_classes = func in (functional.cross_entropy, functional.nll_loss)
        if not has_classes or kwargs["reduction"] != "mean" or args[1].is_floating_point():
            return func(*args, **kwargs)
        # These two divide by their targets' class weights, and leave the ignored ones out.
        kept = args[1][args[1] != kwargs["ignore_index"]].long()
        divisor = float(len(kept) if kwargs["weight"] is None else kwargs["weight"][kept].sum())
        result = func(*args, **kwargs | {"reduction": "mean" if divisor else "sum"})
        self.divisors[result.grad_fn] = divisor
        return result


def _nodes_of(output: Any) -> set[Any]:
    if isinstance(output, Mapping):
        output = list(output.values())
    if isinstance(output, list | tuple):
        return set().union(*map(_nodes_of, output))
    return {getattr(output, "grad_fn", None)}


def _sources(node: Any, ends: set[Any]) -> set[Any]:
    """The first of `ends` on each way back from this node."""
    seen, waiting = {node}, [node]
    while waiting:
        if (node := waiting.pop()) is not None and node not in ends:
            earlier = {each for each, _ in node.next_functions} - seen
            seen |= earlier
            waiting += earlier
    return seen & ends - {None}


def weighted_loss(
    loss_fn: Callable[[Any, Any], torch.Tensor], output: Any, target: Any, rows: int, batch: int
) -> tuple[torch.Tensor, float]:
    """The loss times its weight, and that weight. The master divides by the weights' sum."""
    outputs = _nodes_of(output)
    with _Reductions() as seen:
        loss = loss_fn(output, target)
    if loss.requires_grad and loss.grad_fn in seen.sums:
        raise ValueError('loss_fn must return the mean of its rows; give it reduction="mean"')
    sources = _sources(loss.grad_fn, outputs | set(seen.divisors)) if seen.divisors else set()
    if len(sources) != 1 or (divisor := seen.divisors.get(source := sources.pop())) is None:
        return loss * (rows / batch), rows / batch
    # Under label smoothing, even rows without any weight add to the batch's sum.
    is_that_sum = divisor == 0 and source is loss.grad_fn
    return loss * ((1 if is_that_sum else divisor) / batch), divisor / batch
