"""What a worker does for a step of `firstk.torch.DataParallel`."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.utils.data import TensorDataset, default_collate

from firstk._shapes import Array
from firstk._torch_loss import weighted_loss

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


def baseline_of(buffer: Array) -> Array:
    """A buffer's changes are measured from this, since those from an infinity would be NaN."""
    return np.where(np.isfinite(buffer), buffer, 0).astype(np.float64)


def _change(new: Array, old: Array) -> Array:
    """A constant, such as a mask of infinities, has none."""
    if np.array_equal(new, old):
        return np.zeros(new.shape)
    return np.where((new == old) | np.isnan(new) & np.isnan(old), 0, new - baseline_of(old))


def _moved(value: Any, device: str) -> Any:
    if hasattr(value, "to"):
        return value.to(device)
    if isinstance(value, dict):
        return {key: _moved(each, device) for key, each in value.items()}
    if isinstance(value, list | tuple):
        make = getattr(value, "_make", type(value))
        return make(_moved(each, device) for each in value)
    return value


@contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def joined(model: torch.nn.Module, loss_fn: Any) -> torch.nn.Module:
    """A loss may have parameters and buffers too."""
    is_module = isinstance(loss_fn, torch.nn.Module)
    return torch.nn.ModuleDict({"model": model} | ({"loss_fn": loss_fn} if is_module else {}))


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
    default_dtype: torch.dtype = field(default_factory=torch.get_default_dtype)
    # The arguments whose parameters the model has.
    _loaded: object = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.whole = joined(self.model, self.loss_fn)
        # A buffer that the model only makes later, such as a cache, stays where it is made.
        self._buffer_names = [name for name, _ in self.whole.named_buffers()]

    def __call__(self, arguments: Any, X: Array, y: None) -> tuple[Any, ...]:
        step, modes, needs, parameters, buffers = arguments
        if is_first := self._loaded is not arguments:
            self._load(modes, needs, parameters)
            self._loaded = arguments
        # Each chunk starts from the master's buffers.
        self._copy(buffers, self.buffers())
        self.whole.zero_grad(set_to_none=True)
        indices = self._indices(int(step), chunk := int(X[0, 0]))
        share = len(indices) / self.batch
        with _default_dtype(self.default_dtype):
            loss, weight = self._backward(indices, int(step), chunk) if share else (0.0, 0.0)
        self._require_same(parameters if is_first else (), buffers)

        trained = [each for each in self.whole.parameters() if each.requires_grad]
        gradients = tuple(
            np.zeros(each.shape, self.dtype)
            if each.grad is None
            else self._typed(each.grad.to_dense())
            for each in trained
        )
        pairs = zip(self.buffers(), buffers, strict=True)
        changes = tuple(
            np.asarray(share * _change(as_array(new), old), self.dtype) for new, old in pairs
        )
        used = [each.grad is not None for each in trained]
        dense = [each.grad is not None and not each.grad.is_sparse for each in trained]
        kinds = np.array([used, dense], self.dtype)
        return np.array([loss, weight], self.dtype), kinds, gradients, changes

    def buffers(self) -> list[torch.Tensor]:
        return [self.whole.get_buffer(name) for name in self._buffer_names]

    def _require_same(self, parameters: tuple[Array, ...], buffers: tuple[Array, ...]) -> None:
        """The master would miss these changes."""
        for (name, ours), given in zip(self.whole.named_parameters(), parameters, strict=False):
            if as_array(ours).tobytes() != given.tobytes():
                raise RuntimeError(
                    f"the forward pass changes {name} in place, as max_norm does; make that change "
                    "after optimizer.step() instead"
                )
        for name, buffer, given in zip(self._buffer_names, self.buffers(), buffers, strict=True):
            if buffer.shape != given.shape:
                raise RuntimeError(
                    f"the forward pass changes the shape of {name}; give it its full size at first"
                )

    def _typed(self, tensor: torch.Tensor) -> Array:
        return as_array(tensor).astype(self.dtype, copy=False)

    def _load(self, modes: Array, needs: Array, parameters: tuple[Array, ...]) -> None:
        self.whole.to(self.device)
        for module, is_training in zip(self.whole.modules(), modes, strict=True):
            module.training = bool(is_training)
        for parameter, needs_gradient in zip(self.whole.parameters(), needs, strict=True):
            parameter.requires_grad_(bool(needs_gradient))
        self._copy(parameters, list(self.whole.parameters()))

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

    def _backward(self, indices: Array, step: int, chunk: int) -> tuple[float, float]:
        seed = int(np.random.SeedSequence([self.seed, step, chunk]).generate_state(1)[0])
        torch.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002, since a dataset's transforms may draw from it.
        batch = self._fetch(indices.tolist())
        *inputs, target = batch if self.device == "cpu" else _moved(batch, self.device)
        output = self.model(*inputs)
        loss, weight = weighted_loss(self.loss_fn, output, target, len(indices), self.batch)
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
