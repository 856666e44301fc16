"""Trains a PyTorch model on a cluster, with every sample in every batch whoever is slow or dead.

coded = firstk.torch.DataParallel(model, loss_fn, dataset, cluster=cluster, batch_size=256)
for step in range(1000):
    optimizer.zero_grad()
    loss = coded.backward()
    optimizer.step()
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from firstk._cluster import Cluster
from firstk._code import dump_function
from firstk._errors import InputError
from firstk._shapes import Array, Form
from firstk._sums import whole_number

try:
    import torch
except ImportError as error:
    raise ImportError(f"{error}; pip install 'firstk[torch]'") from error

from firstk._torch_step import Step, as_array, baseline_of, batch_indices, joined

__all__ = ["DataParallel"]

# A chunk has to write and add a whole gradient, which costs about as much as this many rows.
_ROWS_IN_A_CHUNK = 32
_MOST_CHUNKS = 4


def _require_sendable(whole: torch.nn.Module) -> None:
    if any(each.is_complex() or torch.nn.parameter.is_lazy(each) for each in whole.parameters()):
        raise InputError("the model has complex or lazy parameters; make them real, or run it once")
    if any(isinstance(each, torch.jit.ScriptModule) for each in whole.modules()):
        raise InputError("TorchScript cannot be sent to the workers; give the plain module")


def _layout_of(work: Step) -> list[object]:
    """What the workers' copies must have in common with the master's."""
    tensors = *work.whole.parameters(), *work.buffers()
    return [*map(type, work.whole.modules()), *((each.shape, each.dtype) for each in tensors)]


def _set_gradients(parameters: list[Any], kinds: Array, gradients: Iterable[Array]) -> None:
    """Autograd runs each parameter's hooks, and gives the gradient that parameter's strides."""
    for parameter, used, dense, gradient in zip(parameters, *kinds > 0.5, gradients, strict=True):
        parameter.grad = None
        if used:
            tensor = torch.as_tensor(gradient).to(parameter)
            parameter.backward(tensor if dense else tensor.to_sparse(1))


class DataParallel:
    """Has the workers compute a model's gradients. The model and its optimiser stay here.

    Parameters
    ----------
    model : Its parameters, buffers, modes and `requires_grad` go to the workers in every step.
    loss_fn : Takes the model's output and the target, and returns the mean over the rows. If it is
        a module, its parameters and buffers count as the model's.
    dataset : A map-style dataset, whose items are tuples of the model's inputs and a target. Each
        worker gets a copy, once.
    batch_size : None is all rows.
    device : Where each worker computes, such as "cuda".
    collate_fn : As for a DataLoader.
    seed : Of the batches, and of randomness such as dropout. By default it is drawn from PyTorch's.
    scheme : One of those of `firstk train` that have rounds. By default "steered".
    chunks : Into how many parts a worker's share of a batch is cut. By default 1, 2 or 4.

    Attributes
    ----------
    step : The number of the next batch. To resume, set it and give the same `seed`.
    """

    def __init__(
        self,
        model: torch.nn.Module,
        loss_fn: Callable[[Any, Any], torch.Tensor],
        dataset: Any,
        *,
        cluster: Cluster,
        batch_size: int | None = None,
        device: str | torch.device = "cpu",
        collate_fn: Callable[[list[Any]], Any] | None = None,
        seed: int | None = None,
        scheme: str | None = None,
        chunks: int | None = None,
    ) -> None:
        if not hasattr(dataset, "__len__") or isinstance(
            dataset, torch.utils.data.IterableDataset | torch.utils.data.DataLoader
        ):
            raise TypeError("dataset must be map-style, with a length and an item at each index")
        if (rows := len(dataset)) == 0:
            raise InputError("the dataset is empty; give it some items")
        whole = joined(model, loss_fn)
        _require_sendable(whole)
        if getattr(loss_fn, "reduction", "mean") not in ("mean", "batchmean"):
            raise InputError('loss_fn must return the mean of its rows; give it reduction="mean"')
        self.model, self.step = model, 0
        self.seed = (
            int(torch.randint(2**31, ()))
            if seed is None
            else whole_number("seed", seed, 2**63 - 1, least=0)
        )
        self._rows, self._scheme = rows, scheme
        self._batch = (
            rows if batch_size is None else min(rows, whole_number("batch_size", batch_size))
        )
        workers = len(cluster.report()["workers"])
        wanted = min(_MOST_CHUNKS, self._batch // workers // _ROWS_IN_A_CHUNK) or 1
        self._chunks = 1 << (
            (wanted if chunks is None else whole_number("chunks", chunks, 1024)).bit_length() - 1
        )
        is_double = any(each.dtype == torch.float64 for each in whole.parameters())
        self._dtype = np.float64 if is_double else np.float32
        count = workers * self._chunks
        self._work = Step(
            model,
            loss_fn,
            dataset,
            collate_fn,
            self._batch,
            count,
            self.seed,
            str(device),
            self._dtype,
        )
        self._code = dump_function(self._work, ["torch"])
        self._layout = _layout_of(self._work)
        self._numbers = cluster.place(np.arange(count, dtype=np.float64)[:, None])

    def indices(self, step: int) -> Array:
        """The dataset's items in that batch. Each is taken once in an epoch."""
        return batch_indices(self.seed, step, self._rows, self._batch).copy()

    def backward(self) -> torch.Tensor:
        """Sets each `.grad` to the mean over the next batch, and returns the mean loss."""
        if _layout_of(self._work) != self._layout:
            raise InputError("the model's layers or tensors have changed; make a new DataParallel")
        parameters, buffers = list(self._work.whole.parameters()), self._work.buffers()
        trained = [each for each in parameters if each.requires_grad]
        arguments = (
            self.step,
            [module.training for module in self._work.whole.modules()],
            [each.requires_grad for each in parameters],
            tuple(map(as_array, parameters)),
            tuple(map(as_array, buffers)),
        )
        form = [
            self._form([2]),
            self._form([2, len(trained)]),
            [self._form(each.shape) for each in trained],
            [self._form(each.shape) for each in buffers],
        ]
        sums = self._numbers._held.sums
        (loss, weight), kinds, gradients, changes = sums.sum(
            self._code, None, arguments, scheme=self._scheme, chunks=self._chunks, form=form
        )
        # A batch whose targets are all ignored has no gradient, and its loss is NaN.
        _set_gradients(trained, kinds, (each / (weight or 1) for each in gradients))
        for buffer, change in zip(buffers, changes, strict=True):
            if np.any(change):
                old = as_array(buffer)
                mean = torch.as_tensor(np.where(change != 0, baseline_of(old) + change, old))
                buffer.detach().copy_(mean if buffer.is_floating_point() else mean.round())
        self.step += 1
        return torch.tensor(loss) / float(weight)

    def _form(self, shape: Any) -> Form:
        return {"dtype": np.dtype(self._dtype).str, "shape": list(shape)}
