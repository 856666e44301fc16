"""Keeps workers running on the nodes of an engine, as those come and go."""

import logging
import os
import sys
import threading
import uuid
import weakref
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from firstk._errors import RunError
from firstk._host import Order
from firstk._partitions import Lease, Partitions

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 0.25
# How long to wait for a node that may be frozen.
_PATIENCE = 2


def in_thread(call: Callable[..., T], *arguments: Any) -> Future[T]:
    """Unlike an executor's threads, this one does not hold up the exit if the call hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="firstk", daemon=True).start()
    return future


@dataclass(frozen=True)
class Started:
    node: str
    token: str
    # Gives the engine's handle of the worker.
    handle: Future[Any]

    @property
    def is_up(self) -> bool:
        return self.handle.done() and self.handle.exception() is None


class Launcher(ABC):
    """A node is what can run a worker: one of Dask's workers, or one of Ray's machines."""

    name: str
    # The workers that a cluster has at least, unless the user gives their number.
    fewest = 1

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        # They end with the cluster, even where a Dataset outlives that.
        self.leases: weakref.WeakSet[Lease] = weakref.WeakSet()
        self._workers: list[Started] = []
        self._closed = threading.Event()
        self._process = os.getpid()

    @abstractmethod
    def nodes(self) -> dict[str, int]:
        """The cores of each."""

    @abstractmethod
    def own_host(self) -> str:
        """The address at which the nodes reach this process."""

    @abstractmethod
    def holds(self, data: object) -> bool:
        """Whether this is one of the engine's collections."""

    @abstractmethod
    def partitions(self, features: Any, labels: Any, weights: Any, offsets: Any) -> Partitions:
        """Has the engine compute a collection, and waits for that."""

    @abstractmethod
    def _start(self, node: str, order: Order) -> Any:
        """Returns a handle. Like `_stop`, it has a thread of its own, and may block."""

    @abstractmethod
    def _stop(self, worker: Started) -> None: ...

    def _has_ended(self, worker: Started) -> bool:
        """Whether a worker that was up has gone without its node."""
        return False

    def await_nodes(self) -> int:
        """Returns how many workers they get by default."""
        timeout = self._timeout
        for _ in range(1 + int(min(timeout, 1e9) / _SECONDS_BETWEEN_LOOKS)):
            if nodes := self.nodes():
                return max(self.fewest, len(nodes))
            self._closed.wait(_SECONDS_BETWEEN_LOOKS)
        raise RunError(
            f"{self.name} has had no workers for {timeout} s; add some, or raise timeout"
        )

    def launch(self, order: Order, count: int | None) -> None:
        """Keeps `count` workers, or else one for each node. With 0 threads they share its cores."""
        self._follow(order, count)
        handles = [worker.handle for worker in self._workers]
        pending = set(handles)
        while pending and not any(worker.is_up for worker in self._workers):
            done, pending = wait(pending, order.timeout, "FIRST_COMPLETED")
            if not done:
                raise RunError(f"{self.name} started no worker in {order.timeout} s; raise timeout")
        if not any(worker.is_up for worker in self._workers):
            cause = handles[0].exception() if handles else None
            raise RunError(
                f"{self.name} could not start a worker: {cause!r}; install this release of firstk "
                "on its machines"
            ) from cause
        wait(pending, _PATIENCE)
        in_thread(self._keep_following, order, count)

    def close(self) -> None:
        if os.getpid() != self._process or self._closed.is_set():
            return
        self._closed.set()
        for lease in list(self.leases):
            lease.content = None
        # Python starts no threads once it is exiting. The workers then end with their master.
        with suppress(RuntimeError):
            wait([in_thread(self._stop_once_up, worker) for worker in self._workers], _PATIENCE)

    def _stop_once_up(self, worker: Started) -> None:
        worker.handle.result()
        self._stop(worker)

    def _keep_following(self, order: Order, count: int | None) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS) and not sys.is_finalizing():
            # The engine may be out of reach for a while, and the workers go on without it.
            with suppress(Exception):
                self._follow(order, count)

    def _follow(self, order: Order, count: int | None) -> None:
        nodes = self.nodes()
        workers = [
            worker
            for worker in self._workers
            if worker.node in nodes and not (worker.is_up and self._has_ended(worker))
        ]
        load = Counter(worker.node for worker in workers)
        wanted = count or max(self.fewest, len(nodes))
        while nodes and not self._closed.is_set():
            node = min(nodes, key=lambda each: (load[each] > 0, (load[each] + 1) / nodes[each]))
            if len(workers) >= wanted and (count or load[node] > 0):
                break
            load[node] += 1
            share = max(1, min(nodes[node], sum(nodes.values()) // wanted))
            own = replace(order, token=uuid.uuid4().hex, threads=order.threads or share)
            workers.append(Started(node, own.token, in_thread(self._start_or_warn, node, own)))
        self._workers = workers

    # A worker that fails to start stays in the list, so that its node is not tried again.
    def _start_or_warn(self, node: str, order: Order) -> Any:
        try:
            return self._start(node, order)
        except Exception as error:
            if not self._closed.is_set():
                logging.getLogger("firstk").warning("cannot start a worker on %s: %r", node, error)
            raise
