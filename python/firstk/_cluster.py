"""A master and its workers."""

import json
import logging
import operator
import os
import secrets
import sys
import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from firstk._arrays import MatrixLike, Prepared, as_matrix, from_engine, is_sparse, prepare
from firstk._coded_matrix import CodedMatrix, Split
from firstk._dataset import Dataset, Held, OnWorkers
from firstk._errors import InputError
from firstk._host import Order
from firstk._launcher import Launcher
from firstk._layout import has_categories
from firstk._native import Engine, read_secret
from firstk._placing import place_arrays, place_partitions
from firstk._turns import Turns

Path: TypeAlias = str | os.PathLike[str]
Field: TypeAlias = Literal["real", "gf256"]

_LEVELS = {"detail": logging.DEBUG, "info": logging.INFO, "warning": logging.WARNING}


def _log(level: str, line: str, *, verbose: bool) -> None:
    if verbose:
        print("firstk:", line, file=sys.stderr)
    else:
        logging.getLogger("firstk").log(_LEVELS[level], "%s", line)


def _options(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """A method's arguments, as from `locals()`, without those that are no options of the engine."""
    return {name: value for name, value in arguments.items() if name not in {"self", *others}}


def _launcher_for(launch: object, timeout: float) -> Launcher | None:
    """None for the engines that the library starts by itself."""
    if isinstance(launch, str) and launch == "ray":
        from firstk._ray import RayLauncher

        return RayLauncher(timeout)
    distributed = sys.modules.get("distributed")
    if distributed is not None and isinstance(launch, distributed.Client):
        from firstk._dask import DaskLauncher

        return DaskLauncher(launch, timeout)
    if not isinstance(launch, str | None) or launch == "dask":
        raise TypeError(f"launch is {launch!r}, and must be a Dask client, 'ray' or another engine")
    return None


def _listening_for(launcher: Launcher, options: dict[str, Any]) -> dict[str, Any]:
    """The options of a master whose workers the launcher will start."""
    secret = options["secret"]
    if options["secret_file"] is not None and secret is None:
        secret, options = (
            read_secret(os.fsencode(options["secret_file"])),
            options | {"secret_file": None},
        )
    usual_workers = launcher.await_nodes()
    return options | {
        "workers": usual_workers if options["workers"] is None else options["workers"],
        "listen": options["listen"] or f"{launcher.own_host()}:0",
        "secret": secret or os.environ.get("FIRSTK_SECRET") or secrets.token_hex(32),
        **dict.fromkeys(["launch", "advertise", "worker_command"]),
    }


def _close(turns: Turns, launcher: Launcher | None) -> None:
    try:
        turns.close()
    finally:
        if launcher is not None:
            launcher.close()


class Cluster:
    """Starts workers, or listens for them. Use it in a `with` block, or call `close`.

    Each parameter has the meaning of the command-line option of that name.

    Parameters
    ----------
    workers : Workers to start, or to expect with `listen`. By default the cores, and at least 2.
    tolerate : Workers that may be lost at one time. By default 0 for one, 1 up to 7, else 2.
    threads : Compute threads of each worker. By default 1 for local workers, else their cores.
    listen : "HOST:PORT" at which workers dial in; the first call waits for them. None starts
        local workers.
    launch : A Dask client, "ray", "slurm", "mpi", or a shell template such as
        "ssh node{id} {command}".
    advertise : The host that launched workers dial.
    secret, secret_file : By default FIRSTK_SECRET, or a random one for workers that it starts.
    timeout : Seconds without progress after which a call raises RunError.
    seed : Seeds the shuffle, the codes and the injected slowness.
    pace : Holds each worker to this many GFLOPS.
    straggle : Injected slowness, such as "slow:workers=2,factor=5", or several such.
    trace : Keeps the timeline that `trace()` returns.
    worker_command : The workers' program and first arguments, in place of this package's own.
    verbose : Prints all messages to standard error, rather than to the logger "firstk".

    Notes
    -----
    Calls from several threads take turns, and release the GIL. A copy is the same cluster, and
    a pickle holds None in its place.
    """

    __module__ = "firstk"

    def __init__(
        self,
        workers: int | None = None,
        tolerate: int | None = None,
        *,
        threads: int | None = None,
        listen: str | None = None,
        launch: Any = None,
        advertise: str | None = None,
        secret: str | None = None,
        secret_file: Path | None = None,
        timeout: float = 60,
        seed: int = 0,
        pace: float | None = None,
        straggle: str | Sequence[str] = (),
        trace: bool = False,
        worker_command: Sequence[str] | None = None,
        verbose: bool = False,
    ) -> None:
        options = _options(locals(), "verbose")
        options["straggle"] = [straggle] if isinstance(straggle, str) else straggle
        self._launcher = _launcher_for(launch, timeout)
        if self._launcher is not None:
            options = _listening_for(self._launcher, options)
        self._turns = Turns(Engine(options, partial(_log, verbose=verbose)))
        weakref.finalize(self, _close, self._turns, self._launcher)
        if self._launcher is None:
            return
        host, port = self.address.rsplit(":", 1)
        if advertise or host in ("0.0.0.0", "[::]"):
            host = advertise or self._launcher.own_host()
            host = f"[{host}]" if ":" in host else host
        command = list(worker_command) if worker_command else None
        order = Order("", f"{host}:{port}", threads or 0, timeout, command, options["secret"])
        try:
            self._launcher.launch(order, workers)
        except BaseException:
            self.close()
            raise

    def matmul(
        self,
        a: MatrixLike | Dataset | OnWorkers,
        b: MatrixLike | Dataset,
        *,
        scheme: str = "steered",
        power: int = 1,
        verify: bool = True,
        field: Field = "real",
        split: Split | None = None,
        reencode: Split | Literal["auto"] | None = None,
        code: MatrixLike | None = None,
        checkpoint: Path | None = None,
        checkpoint_every: float | None = None,
        resume: bool = False,
    ) -> Any:
        """`a @ b`, or with `power` the product of that power of a with b.

        The factors are read in place, and must not change meanwhile. Two of float32 give
        float32, two of integers give exact int64, and others give float64. The result is
        sparse where both are.

        `a` may be a Dataset, its transpose, or a collection of the cluster's engine. So may `b`,
        if `a` is its transpose.
        """
        options = _options(locals(), "a", "b")
        if self._is_gram(a, b):
            b = self.place(b)
            a = b.T
        left: Any = self._on_workers(a) or as_matrix(a, "a")
        right: Any = self._on_workers(b) if isinstance(b, Dataset) else as_matrix(b, "b")

        def prepared(matrix: Any, name: str, vector_axis: int) -> Prepared | OnWorkers:
            if isinstance(matrix, OnWorkers):
                return matrix
            return prepare(
                np.expand_dims(matrix, vector_axis) if matrix.ndim == 1 else matrix, name
            )

        engine = self._turns.engine
        product = from_engine(
            self._turns.call(
                engine.multiply, prepared(left, "a", 0), prepared(right, "b", 1), options
            )
        )
        # Without a round, the engine returns b's own memory, or a checkpoint's.
        if power == 0 or resume:
            product = product.copy()
        if is_sparse(product):
            return sparse.csr_matrix(product) if sparse.isspmatrix(left) else product
        return product.reshape(left.shape[:-1] + right.shape[1:])[()]

    def distribute(
        self,
        a: MatrixLike | Dataset | OnWorkers,
        *,
        scheme: str = "steered",
        keep_transpose: bool = False,
        columns: int = 1,
        copy: bool = True,
        verify: bool = True,
        field: Field = "real",
        split: Split | None = None,
        reencode: Split | Literal["auto"] | None = None,
        code: MatrixLike | None = None,
    ) -> CodedMatrix:
        """Sends `a` to the workers once, and returns a LinearOperator for many products.

        A Dataset, or a collection of the cluster's engine, does not pass through this process.

        Parameters
        ----------
        keep_transpose : Sends the transpose too. Otherwise it is sent when it is first used.
        columns : How many the operands will usually have. Any number works; this is fastest.
        copy : The cluster resends from `a` when workers are lost, so it keeps a copy of a matrix
            that could change. With False it keeps `a` itself, which then must not.
        """
        options = _options(locals(), "a", "copy", "keep_transpose")
        return CodedMatrix(
            self, self._on_workers(a) or a, options, copy=copy, keep_transpose=keep_transpose
        )

    def read(
        self,
        path: Path | Sequence[Path],
        *,
        label: str | Literal[False] | None = None,
        labels: Path | None = None,
        ignore: str | Sequence[str] = (),
        drop_missing: bool = False,
        weights: Path | None = None,
        offset: str | None = None,
        exposure: str | None = None,
        categorical: str | Sequence[str] = (),
        hash: int | None = None,
        format: Literal["table", "libsvm"] | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        skip_lines: int | None = None,
        index_base: int | None = None,
        encoding: str | None = None,
    ) -> Dataset:
        """Has the workers read data, which this process never opens.

        `path` is a file, a folder of parts, a pattern, a URL of one of those, or a list. Every
        worker must find it at the same place. The other parameters are the reading options of
        `firstk train`, and a column's number, from 1, is given as a string. With `label=False`, a
        table has only features.
        """
        options = _options(locals(), "path")
        paths = [
            os.fsencode(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)
        ]
        if not paths:
            raise InputError("path is an empty list; name at least one file")
        for name, columns in ("ignore", ignore), ("categorical", categorical):
            options[name] = [columns] if isinstance(columns, str) else columns
        options |= {"parts": paths[1:], "label": None if label is False else label}
        return Dataset(Held(self, self._turns.engine.read, paths[0], options, label is not False))

    def place(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        copy: bool = True,
    ) -> Dataset:
        """Puts data on the workers once, for any number of fits and products.

        Parameters
        ----------
        X : An array, a sparse matrix, a DataFrame, or a collection of the cluster's engine.
        y, sample_weight, offset : A value for each row, or the name of a column of X.
        copy : As for `distribute`. A collection of Dask or Ray is never copied here.
        """
        if self._launcher is not None and self._launcher.holds(X):
            return place_partitions(self, self._launcher, X, y, sample_weight, offset)
        return place_arrays(self, X, y, sample_weight, offset, copy=copy)

    def _is_on_engine(self, data: object) -> bool:
        return self._launcher is not None and not self._turns.closed and self._launcher.holds(data)

    def _is_gram(self, a: Any, b: Any) -> bool:
        """Whether these are x.T and x of one Dask array, which names equal arrays alike."""
        are_arrays = all(self._is_on_engine(each) and hasattr(each, "chunks") for each in (a, b))
        return are_arrays and b.ndim == 2 and b.T.name == a.name

    def _on_workers(self, matrix: Any) -> OnWorkers | None:
        """None for a matrix that this process must send."""
        if self._is_on_engine(matrix) and getattr(matrix, "ndim", 2) == 2:
            matrix = self.place(matrix)
            if has_categories(matrix._held.layout):
                raise InputError("a factor has columns of text or categories; convert or drop them")
        factor = matrix._as_factor() if isinstance(matrix, Dataset) else matrix
        if not isinstance(factor, OnWorkers):
            return None
        if factor.held.cluster is not self:
            raise InputError("the Dataset is on another cluster; use that one")
        return factor

    @property
    def address(self) -> str:
        """HOST:PORT for `firstk worker`, with the port that was picked where `listen` gave 0."""
        return self._turns.engine.address()

    def report(self) -> dict[str, Any]:
        """The figures of all the work so far, as `--report` has them. Outlasts `close`."""
        return dict(json.loads(self._turns.call(self._turns.engine.report)))

    def trace(self) -> dict[str, Any]:
        """A timeline that Perfetto opens once it is saved as JSON. Its spans need `trace=True`."""
        return dict(json.loads(self._turns.call(self._turns.engine.trace)))

    def close(self) -> None:
        """Ends the workers, and any call that another thread has under way."""
        _close(self._turns, self._launcher)

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<firstk.Cluster at {self.address}{', closed' if self._turns.closed else ''}>"

    def __copy__(self) -> "Cluster":
        return self

    def __deepcopy__(self, _: object) -> "Cluster":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickles as None. joblib, which hashes parameters, cannot pickle NoneType itself.
        return operator.getitem, ((None,), 0)
