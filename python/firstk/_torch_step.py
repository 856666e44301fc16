"""What a worker does for a step of `firstk.torch.DataParallel`."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.utils.data import TensorDataset, default_collate

from firstk._shapes import Array

# Batch normalisation needs at least two rows.
_LEAST_ROWS = 2


@lru_cache(maxsize=2)
def _order(seed: int, epoch: int, rows: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(rows)


def batch_indices(seed: int, step: int, rows: int, batch: int) -> Array:
    """The shuffled epochs follow each other without a gap, so all batches have the same size."""
    if batch == rows:
        return np.arange(rows)
    epoch, first = divmod(step * batch, rows)
    indices = _order(seed, epoch, rows)[first : first + batch]
    if len(indices) == batch:
        return indices
    return np.concatenate([indices, _order(seed, epoch + 1, rows)[: batch - len(indices)]])


def as_array(tensor: torch.Tensor) -> Array:
    """NumPy has no bfloat16, and a sum needs more digits than float16 has."""
    tensor = tensor.detach().cpu()
    is_short = tensor.dtype in (torch.bfloat16, torch.float16)
    return (tensor.float() if is_short else tensor).numpy()  # type: ignore[no-any-return]


def _moved(value: Any, device: str) -> Any:
    if isinstance(value, dict):
        return {key: _moved(each, device) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_moved(each, device) for each in value]
    return value.to(device) if isinstance(value, torch.Tensor) else value


def _mean_weight(loss_fn: Any, target: Any) -> float:
    """These two losses divide by their targets' class weights, and leave the ignored ones out."""
    has_classes = isinstance(loss_fn, torch.nn.CrossEntropyLoss | torch.nn.NLLLoss)
    if not has_classes or target.is_floating_point():
        return 1.0
    kept = target[target != loss_fn.ignore_index].long()
    total = len(kept) if loss_fn.weight is None else loss_fn.weight[kept].sum()
    return float(total) / len(target)


@dataclass
class Step:
    """A function for `Dataset.sum`, whose one row in each block is that chunk's number."""

    model: torch.nn.Module
    loss_fn: Callable[[Any, Any], torch.Tensor]
    dataset: Any
    collate_fn: Callable[[list[Any]], Any] | None
    batch: int
    chunks: int
    seed: int
    device: str
    dtype: type[np.floating[Any]]
    # The arguments whose parameters the model has.
    _loaded: object = field(default=None, init=False)

    def __call__(self, arguments: Any, X: Array, y: None) -> tuple[Any, ...]:
        step, modes, needs, parameters, buffers = arguments
        if self._loaded is not arguments:
            self._load(modes, needs, parameters)
            self._loaded = arguments
        # Each chunk starts from the master's buffers.
        self._copy(buffers, list(self.model.buffers()))
        self.model.zero_grad(set_to_none=True)
        indices = self._indices(int(step), chunk := int(X[0, 0]))
        share = len(indices) / self.batch
        loss, weight = self._backward(indices, int(step), chunk, share) if share else (0.0, 0.0)

        trained = [each for each in self.model.parameters() if each.requires_grad]
        gradients = tuple(
            np.zeros(each.shape, self.dtype)
            if each.grad is None
            else self._typed(each.grad.to_dense())
            for each in trained
        )
        pairs = zip(self.model.buffers(), buffers, strict=True)
        changes = tuple(
            np.asarray(share * _change(as_array(new), old), self.dtype) for new, old in pairs
        )
        used = np.array([each.grad is not None for each in trained], self.dtype)
        return np.array([loss, weight], self.dtype), used, gradients, changes

    def _typed(self, tensor: torch.Tensor) -> Array:
        return as_array(tensor).astype(self.dtype, copy=False)

    def _load(self, modes: Array, needs: Array, parameters: tuple[Array, ...]) -> None:
        self.model.to(self.device)
        if isinstance(self.loss_fn, torch.nn.Module):
            self.loss_fn.to(self.device)
        for module, is_training in zip(self.model.modules(), modes, strict=True):
            module.training = bool(is_training)
        for parameter, needs_gradient in zip(self.model.parameters(), needs, strict=True):
            parameter.requires_grad_(bool(needs_gradient))
        self._copy(parameters, list(self.model.parameters()))

    @staticmethod
    def _copy(arrays: tuple[Array, ...], tensors: list[Any]) -> None:
        for array, tensor in zip(arrays, tensors, strict=True):
            if tensor.is_cpu and tensor.dtype not in (torch.bfloat16, torch.float16):
                tensor.detach().numpy()[...] = array
            else:
                tensor.detach().copy_(torch.tensor(array))

    def _indices(self, step: int, chunk: int) -> Array:
        """A small batch leaves some chunks empty, evenly among the workers."""
        parts = max(1, min(self.chunks, self.batch // _LEAST_ROWS))
        first, end = (number * parts // self.chunks for number in (chunk, chunk + 1))
        indices = batch_indices(self.seed, step, len(self.dataset), self.batch)
        return indices[first * self.batch // parts : end * self.batch // parts]

    def _backward(self, indices: Array, step: int, chunk: int, share: float) -> tuple[float, float]:
        """The chunk's weighted loss and its weight. The master divides by the weights' sum."""
        seed = int(np.random.SeedSequence([self.seed, step, chunk]).generate_state(1)[0])
        torch.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002, since a dataset's transforms may draw from it.
        *inputs, target = _moved(self._fetch(indices.tolist()), self.device)
        output = self.model(*inputs)
        if (weight := share * _mean_weight(self.loss_fn, target)) == 0:
            return 0.0, 0.0
        loss = weight * self.loss_fn(output, target)
        if loss.requires_grad:
            loss.backward()
        return float(loss.detach()), weight

    def _fetch(self, indices: list[int]) -> Any:
        if type(self.dataset) is TensorDataset and self.collate_fn is None:
            return self.dataset[indices]
        many = getattr(self.dataset, "__getitems__", None)
        items = many(indices) if many else [self.dataset[index] for index in indices]
        batch = (self.collate_fn or default_collate)(items)
        if not isinstance(batch, list | tuple) or len(batch) < 2:
            raise TypeError("each item of the dataset must be a tuple of inputs and a target")
        return batch


def _change(new: Array, old: Array) -> Array:
    """A constant, such as a mask of infinities, has none."""
    return np.subtract(new, old, out=np.zeros(np.shape(new)), where=new != old, dtype=np.float64)
