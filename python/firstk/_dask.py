"""Dask as an engine. Nothing is registered with its scheduler, so nothing can be left there."""

import asyncio
import json
import random
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from dask import config
from dask.base import is_dask_collection
from distributed import Client, futures_of
from distributed.comm import get_address_host
from distributed.utils import get_ip
from distributed.worker import get_data_from_worker
from toolz import identity

from firstk._errors import InputError
from firstk._host import Host, Order
from firstk._launcher import Launcher, Started
from firstk._partitions import Lease, Partitions, label_type, supply, without_columns
from firstk._supplier import Answer

# Those of the features, the labels and the weights, under 0, 1 and 2.
Futures: TypeAlias = dict[int, list[Any]]

# In the process of a Dask worker: our workers, by their tokens.
_hosts: dict[str, Host] = {}


def _as_key(decoded: Any) -> Any:
    return tuple(map(_as_key, decoded)) if isinstance(decoded, list) else decoded


async def _fetch(worker: Any, key: Any, timeout: float) -> Any:
    """From this worker or straight from another. Dask may first have to compute it again."""
    seconds_between_looks = 0.05
    for _ in range(1 + int(timeout / seconds_between_looks)):
        if key in worker.data:
            return worker.data[key]
        if holders := (await worker.scheduler.who_has(keys=[key])).get(key):
            try:
                answer = await get_data_from_worker(worker.rpc, [key], random.choice(holders))
                return answer["data"][key]
            except (OSError, KeyError):
                pass  # That one has just lost it, or has gone.
        await asyncio.sleep(seconds_between_looks)
    raise InputError(f"Dask has lost it, and not made it again in {timeout} s; place the data anew")


def _supply(worker: Any, timeout: float, handle: str) -> Answer:
    def value(entry: dict[str, Any]) -> Any:
        if "key" not in entry:
            return entry["column"]
        fetching = _fetch(worker, _as_key(entry["key"]), timeout)
        return asyncio.run_coroutine_threadsafe(fetching, worker.loop.asyncio_loop).result()

    names, *entries = json.loads(handle)
    return supply(names, *map(value, entries))


def start_worker(order: Order, dask_worker: Any) -> tuple[str, int]:
    for token in [token for token, host in _hosts.items() if host.ended.is_set()]:
        del _hosts[token]
    # A shorter wait than the master's lets it tell the cause.
    timeout = min(order.timeout, 3600) / 2
    _hosts[order.token] = Host(order, partial(_supply, dask_worker, timeout))
    return _hosts[order.token].place


def stop_worker(token: str) -> None:
    if host := _hosts.pop(token, None):
        host.stop()


def _is_frame(collection: Any) -> bool:
    return not hasattr(collection, "chunks")


def _lengths(collection: Any) -> tuple[int, ...]:
    if _is_frame(collection):
        return tuple(collection.map_partitions(len).compute())
    if np.isnan(collection.chunks[0]).any():
        collection = collection.copy().compute_chunk_sizes()
    return tuple(collection.chunks[0])


def _cut_like(features: Any, column: Any, name: str) -> Any:
    """A collection with a partition for each of the features'."""
    import dask.array as da

    from firstk._arrays import refuse_masked

    if np.ndim(column) != 1 and np.shape(column)[1:] != (1,):
        raise InputError(f"{name} has {np.ndim(column)} dimensions; give one value for each row")
    refuse_masked(column, name)
    if is_dask_collection(column):
        arrays = [each for each in (features, column) if not _is_frame(each)]
        is_known = len(arrays) == 2 and not any(np.isnan(each.chunks[0]).any() for each in arrays)
        if not is_known and column.npartitions == features.npartitions:
            return column
        if _is_frame(column):
            column = column.to_dask_array(lengths=True)
        elif np.isnan(column.chunks[0]).any():
            column = column.copy().compute_chunk_sizes()
    else:
        column = da.from_array(np.asarray(column), chunks=-1)
    lengths = _lengths(features)
    if sum(lengths) != len(column):
        raise InputError(
            f"{name} has {len(column)} values for {sum(lengths)} rows; give one for each"
        )
    return column.rechunk({0: lengths})


class DaskLauncher(Launcher):
    name = "Dask"

    def __init__(self, client: Client, timeout: float) -> None:
        super().__init__(timeout)
        if client.asynchronous:
            raise InputError("launch is an asynchronous Dask client; give one that blocks")
        self._client: Any = client

    def nodes(self) -> dict[str, int]:
        return {node: max(1, threads) for node, threads in self._client.nthreads().items()}

    def own_host(self) -> str:
        scheduler = self._client.scheduler.address
        if scheduler.startswith("inproc://"):
            return "127.0.0.1"
        # A scheduler on loopback may have workers elsewhere, as behind a tunnel.
        hosts = map(get_address_host, [*self.nodes(), scheduler])
        far = [
            host
            for host in hosts
            if not host.startswith("127.") and host not in ("localhost", "::1")
        ]
        return str(get_ip(far[0])) if far else "127.0.0.1"

    def holds(self, data: object) -> bool:
        return bool(is_dask_collection(data)) and hasattr(data, "ndim")

    def partitions(self, features: Any, labels: Any, weights: Any, offsets: Any) -> Partitions:
        if features.ndim != 2:
            raise InputError(f"X has {features.ndim} dimensions, and must have 2; reshape it")
        columns = list(features.columns) if _is_frame(features) else []
        names = without_columns(columns, labels, weights, offsets)
        given = [
            features if _is_frame(features) else features.rechunk({1: -1}),
            labels,
            weights,
            offsets,
        ]
        for index, name in (1, "y"), (2, "sample_weight"), (3, "offset"):
            if not isinstance(given[index], str | None):
                # The client need not be Dask's default one.
                with config.set(scheduler=self._client.get):
                    given[index] = _cut_like(given[0], given[index], name)

        computed = self._compute({i: each for i, each in enumerate(given) if self.holds(each)})
        futures, holders = self._bring_together(computed)
        beside = {worker.node: worker.handle.result() for worker in self._workers if worker.is_up}
        places = []
        for number, holder in enumerate(holders):
            handle = [
                {"key": futures[index][number].key} if index in futures else {"column": each}
                for index, each in enumerate(given)
            ]
            host, pid = beside.get(holder, ("", 0))
            places.append((json.dumps([list(map(str, columns)), *handle], default=int), host, pid))

        targets = features[labels] if isinstance(labels, str) else given[1]
        if targets is not None and targets.ndim == 2 and _is_frame(targets):
            targets = targets[targets.columns[0]]
        return Partitions(
            places,
            names,
            None if targets is None else label_type(targets.dtype),
            Lease([computed, futures]),
        )

    def _compute(self, collections: dict[int, Any]) -> Futures:
        """A future for each partition, once all are done. What is persisted is not copied."""
        futures = {}
        for are_frames in True, False:
            alike = {i: each for i, each in collections.items() if _is_frame(each) == are_frames}
            # Together, so that Dask shares the work that they have in common.
            persisted = self._client.persist(list(alike.values())) if alike else []
            for index, collection in zip(alike, persisted, strict=True):
                parts = collection.to_delayed()
                parts = self._client.persist(parts if are_frames else list(parts.flat))
                futures[index] = [futures_of(part)[0] for part in parts]
        self._await_all(futures)
        return futures

    def _bring_together(self, computed: Futures) -> tuple[Futures, list[str]]:
        """Copies labels and weights to the worker that has their features, and says who that is.
        Our reader is another one, so no single worker has the only copy of anything."""
        known = self._client.who_has([future for each in computed.values() for future in each])
        holders = [min(known.get(block.key) or [""]) for block in computed[0]]

        def beside(future: Any, holder: str) -> Any:
            if not holder or holder in known.get(future.key, ()):
                return future
            return self._client.submit(
                identity, future, workers=[holder], allow_other_workers=True, pure=False
            )

        futures = {index: list(map(beside, each, holders)) for index, each in computed.items()}
        self._await_all(futures)
        return futures, holders

    def _await_all(self, futures: Futures) -> None:
        """For as long as Dask has workers."""
        seconds_between_looks = 1
        for future in (future for each in futures.values() for future in each):
            while True:
                with suppress(asyncio.TimeoutError, TimeoutError):
                    error = future.exception(seconds_between_looks)
                    break
                self.await_nodes()
            if error is not None:
                raise error

    def _start(self, node: str, order: Order) -> Any:
        return self._client.run(start_worker, order, workers=[node])[node]

    def _stop(self, worker: Started) -> None:
        if worker.node in self.nodes():
            self._client.run(stop_worker, worker.token, workers=[worker.node])
