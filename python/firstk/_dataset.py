"""Rows that live on the workers."""

import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from firstk import _native
from firstk._arrays import Array
from firstk._code import dump_function
from firstk._errors import InputError
from firstk._layout import Layout, input_width, with_column, with_names
from firstk._sums import Sums, whole_number
from firstk._turns import numbers

if TYPE_CHECKING:
    from firstk._cluster import Cluster


def _is_beyond_floats(label: object) -> bool:
    return isinstance(label, str) or (isinstance(label, int) and 2**53 <= abs(label) < 2**64)


class Held:
    """What a Dataset and its subsets share. The workers hold the rows until this is gone."""

    def __init__(
        self,
        cluster: "Cluster",
        make: Callable[..., tuple[int, int, Layout, np.dtype[Any], bool, bool]],
        *arguments: Any,
    ) -> None:
        self.cluster = cluster
        self.turns = cluster._turns
        self.number = next(numbers)
        # First, since Ctrl-C can strike between the rows' arrival and the next line.
        weakref.finalize(self, self.turns.drop, self.number)
        facts = self.turns.call(make, self.number, *arguments)
        rows, features, self.layout, self.dtype, has_strings, self.has_offsets = facts
        self.shape = rows, features
        # The type that the user's labels had, where they had one.
        self.label_type: np.dtype[Any] | None = np.dtype(object) if has_strings else None
        # Set where the workers have only each label's index among these.
        self.coded_labels: Array | None = None
        self.lease: object = None
        self.sums = Sums(self.turns, self.number)
        self._targets: dict[bool, tuple[Array, Array]] = {}

    def name_features(self, names: Sequence[Any]) -> None:
        if len(names) == input_width(self.layout, self.shape[1]):
            self.layout = with_names(self.layout, names)

    def name_offsets(self, given: object) -> None:
        """A model then takes its offsets from that column of a frame."""
        if isinstance(given, str):
            self.layout = with_column(self.layout, "offset", given, self.shape[1])

    def classes(self, selected: bytes) -> tuple[Array, Array]:
        """The sorted classes of the selected rows, and the weight of each."""
        labels, weights, _ = self.turns.call(self.turns.engine.classes, self.number, True, selected)
        if self.coded_labels is not None:
            return self.coded_labels[labels], weights
        if any(isinstance(label, float) for label in labels):
            raise InputError("the labels are continuous, and no classes; check label, or fit Ridge")
        return np.array(labels, dtype=self.label_type), weights

    def total_weight(self, selected: bytes) -> float:
        """For labels that are amounts."""
        self._require_amounts()
        return self.turns.call(self.turns.engine.classes, self.number, False, selected)[2]

    def targets(self, *, as_classes: bool) -> tuple[Array, Array]:
        """The label and the weight of every row."""
        if not as_classes:
            self._require_amounts()
        if as_classes not in self._targets:
            classes = self.classes(b"")[0] if as_classes else None
            labels, weights = self.turns.call(self.turns.engine.targets, self.number, as_classes)
            self._targets[as_classes] = (
                labels if classes is None else classes[labels.astype(np.intp)],
                weights if len(weights) else np.broadcast_to(1.0, len(labels)),
            )
        return self._targets[as_classes]

    def all_labels(self) -> Array:
        """In the type that they were given in, or else in the plainest that holds them."""
        some = self.turns.call(self.turns.engine.classes, self.number, True, b"")[0]
        are_classes = not any(isinstance(label, float) for label in some) and len(some) <= 10_000
        if self.coded_labels is not None or (are_classes and any(map(_is_beyond_floats, some))):
            return self.targets(as_classes=True)[0]
        labels = self.targets(as_classes=False)[0]
        if self.label_type is not None:
            return labels.astype(self.label_type)
        are_whole = (labels == np.round(labels)).all() and (np.abs(labels) < 2**53).all()
        return labels.astype(np.int64) if are_whole else labels

    def _require_amounts(self) -> None:
        if self.coded_labels is not None:
            raise InputError("the labels are not numbers that a float holds; fit a classifier")


@dataclass(frozen=True)
class OnWorkers:
    """The features of a Dataset, or their transpose, as a factor of a product."""

    held: Held
    is_transposed: bool = False

    @property
    def number(self) -> int:
        return self.held.number

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.held.shape
        return (columns, rows) if self.is_transposed else (rows, columns)

    @property
    def T(self) -> "OnWorkers":  # noqa: N802
        return OnWorkers(self.held, not self.is_transposed)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            "the transpose of a Dataset stays on the workers, and can only be a first factor"
        )


class Dataset:
    """Made by `Cluster.read` and `Cluster.place`. The workers hold the rows until it is gone.

    An estimator takes it in place of X and y, and `matmul` and `distribute` in place of a matrix.
    `data[rows]` is a Dataset of some of its rows, and moves none of them.

    Attributes
    ----------
    shape : The numbers of rows and of features.
    feature_names : From a table's header, such as "age" or "region=north", or None.
    cluster : Whose workers hold it.
    """

    __module__ = "firstk"

    def __init__(self, held: Held, rows: Array | None = None) -> None:
        self._held = held
        self._rows = rows
        self.cluster = held.cluster
        self.shape = held.shape if rows is None else (len(rows), held.shape[1])

    @property
    def feature_names(self) -> list[str] | None:
        layout = self._held.layout
        return _native.feature_names(layout) if layout["column_names"] else None

    @property
    def T(self) -> OnWorkers:  # noqa: N802
        """The transpose of the features, for `matmul` and `distribute`."""
        return self._as_factor().T

    def labels(self) -> Array:
        """Fetches the label of each row, for a scorer or for folds that follow the classes."""
        return np.array(self._own(self._held.all_labels()))

    def sum(
        self,
        fn: Callable[..., Any],
        params: Any = (),
        *,
        scheme: str | None = None,
        batch: int | None = None,
        chunks: int | None = None,
    ) -> Any:
        """Has the workers call `fn(params, X, y)` on blocks of rows, and returns the results' sum.

        `params` and the result are numbers, arrays or tuples of those. `fn` also gets
        `sample_weight=` and `offset=` if the Dataset has them. Its arrays are read-only, and valid
        only during the call.

        Parameters
        ----------
        scheme : One of those of `firstk train` that have rounds. By default "steered".
        batch : Takes about so many rows. The next calls with this function take the others, until
            each row has been taken once.
        chunks : The blocks of each worker. By default from the data's size, up to 16.
        """
        if self._rows is not None:
            raise InputError("sum takes a whole Dataset; place those rows by themselves")
        if not callable(fn):
            raise TypeError(f"fn is {fn!r}, and must be a function of params, X and y")
        batches = 1 if batch is None else max(1, round(len(self) / whole_number("batch", batch)))
        blocks = 0 if chunks is None else whole_number("chunks", chunks, 1024)
        inner = inspect.unwrap(fn.func if isinstance(fn, functools.partial) else fn)
        name: Any = getattr(inner, "__code__", type(inner))
        return self._held.sums.sum(
            dump_function(fn), name, params, scheme=scheme, batches=batches, chunks=blocks
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> "Dataset":
        if isinstance(rows, tuple) and len(rows) == 2 and rows[1] is ...:
            rows = rows[0]
        if isinstance(rows, tuple | str) or (np.ndim(rows) != 1 and not isinstance(rows, slice)):
            raise TypeError("a Dataset takes a slice, a mask or a list of rows as its index")
        return Dataset(self._held, self._own(np.arange(self._held.shape[0]))[rows])

    def _own(self, of_all_rows: Array) -> Array:
        return of_all_rows if self._rows is None else of_all_rows[self._rows]

    def _selected(self) -> bytes:
        """See Reweighting."""
        if self._rows is None:
            return b""
        mask = np.zeros(self._held.shape[0], dtype=bool)
        mask[self._rows] = True
        if mask.sum() < len(self._rows):
            raise InputError("the subset has some rows twice, which a fit cannot take; use weights")
        return np.packbits(mask, bitorder="little").tobytes()

    def _targets(self, *, as_classes: bool) -> tuple[Array, Array]:
        labels, weights = self._held.targets(as_classes=as_classes)
        return self._own(labels), self._own(weights)

    def _times(self, vectors: Array, *, adds_offsets: bool) -> Array:
        """A column for each row of `vectors`."""
        turns, number = self._held.turns, self._held.number
        columns = [
            self._own(turns.call(turns.engine.scores, number, each, adds_offsets))
            for each in vectors
        ]
        return np.column_stack(columns)

    def _as_factor(self) -> OnWorkers:
        if self._rows is not None:
            raise InputError("a product takes a whole Dataset; take the rows from its result")
        return OnWorkers(self._held)

    def __repr__(self) -> str:
        return f"<firstk.Dataset of {self.shape[0]} rows and {self.shape[1]} features>"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            "a Dataset stays on the workers, and only firstk takes it; give an array here"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Dataset stays on its cluster's workers; read it again where you need it, and give "
            "a search no n_jobs"
        )
