"""Ray as an engine. Each worker has an actor, which reserves no core, so Ray's tasks still run."""

import json
import sys
import threading
import uuid
import weakref
from typing import Any

import numpy as np

from firstk._errors import InputError, RunError
from firstk._host import Host, Order
from firstk._launcher import Launcher, Started
from firstk._partitions import Lease, Partitions, label_type, supply, without_columns
from firstk._supplier import Answer, need

ray = need("ray", "ray")


class WorkerActor:
    """Only Ray can pass on a reference, so each actor is told those of every collection."""

    def __init__(self, order: Order) -> None:
        self._timeout = min(order.timeout, 3600) / 2
        self._blocks: dict[str, list[Any]] = {}
        self._version = 0
        self._news = threading.Condition()
        self._host = Host(order, self._supply)

    def hold(self, collections: dict[str, list[Any]], version: int) -> None:
        with self._news:
            if version >= self._version:
                self._blocks, self._version = collections, version
                self._news.notify_all()

    def live(self) -> None:
        """Never returns, so the call fails when the actor dies."""
        threading.Event().wait()

    def _supply(self, handle: str) -> Answer:
        collection, index, names, *targets = json.loads(handle)
        with self._news:
            if not self._news.wait_for(lambda: collection in self._blocks, self._timeout):
                raise InputError("Ray has not passed it to this worker; place the data anew")
            reference = self._blocks[collection][index]
        accessor = need("ray.data.block", "ray").BlockAccessor
        return supply(names, accessor.for_block(ray.get(reference)).to_numpy(), *targets)


class RayLauncher(Launcher):
    name = "Ray"
    # With one, no loss could be tolerated.
    fewest = 2

    def __init__(self, timeout: float) -> None:
        super().__init__(timeout)
        if not ray.is_initialized():
            ray.init()
        self._actor_class = ray.remote(num_cpus=0, max_concurrency=2)(WorkerActor)
        self._collections: dict[str, list[Any]] = {}
        self._actors: dict[str, Any] = {}
        self._version = 0
        # A call into Ray while it shuts down ends the process, and only its own lock prevents that.
        # That lock is reentrant, as it must be where a finaliser may strike.
        self._lock = getattr(ray._private.worker, "_connect_or_shutdown_lock", threading.RLock())

    def nodes(self) -> dict[str, int]:
        # Once Ray has been shut down, asking it anything would start it again.
        alive = [node for node in ray.nodes() if node["Alive"]] if ray.is_initialized() else []
        cores = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in alive}
        return {node: count for node, count in cores.items() if count > 0}

    def own_host(self) -> str:
        return str(ray.util.get_node_ip_address())

    def holds(self, data: object) -> bool:
        return "ray.data" in sys.modules and isinstance(data, ray.data.Dataset)

    def partitions(self, features: Any, labels: Any, weights: Any, offsets: Any) -> Partitions:
        if not all(isinstance(each, str | None) for each in (labels, weights, offsets)):
            raise InputError(
                "with a Ray Dataset, y, sample_weight and offset are names of its columns"
            )
        dataset = features.materialize()
        blocks = [
            reference
            for bundle in dataset.iter_internal_ref_bundles()
            for reference, facts in zip(bundle.block_refs, bundle.metadata, strict=True)
            if facts.num_rows != 0
        ]
        if not blocks:
            raise InputError("X has no rows; check what made it")
        schema = dataset.schema()
        names = without_columns(list(schema.names), labels, weights, offsets)
        types = dict(zip(schema.names, schema.types, strict=True))

        collection, lease = uuid.uuid4().hex, Lease(dataset)
        self._change(collection, blocks)
        weakref.finalize(lease, self._change, collection, None).atexit = False
        hosts = {node["NodeID"]: node["NodeManagerHostname"] for node in ray.nodes()}
        locations = ray.experimental.get_object_locations(blocks)
        places = []
        for index, block in enumerate(blocks):
            node = min(locations.get(block, {}).get("node_ids") or [""])
            places.append(
                (
                    json.dumps([collection, index, schema.names, labels, weights, offsets]),
                    hosts.get(node, ""),
                    0,
                )
            )
        return Partitions(
            places, names, None if labels is None else _numpy_type(types[labels]), lease
        )

    def close(self) -> None:
        super().close()
        self._collections = {}

    def _change(self, collection: str, blocks: list[Any] | None) -> None:
        with self._lock:
            others = {name: each for name, each in self._collections.items() if name != collection}
            self._collections = others if blocks is None else {**others, collection: blocks}
            self._version += 1
            for actor in list(self._actors.values()) if ray.is_initialized() else ():
                actor.hold.remote(self._collections, self._version)

    def _start(self, node: str, order: Order) -> Any:
        strategy = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
        with self._lock:
            if not ray.is_initialized():
                raise RunError("Ray has been shut down")
            actor = self._actor_class.options(scheduling_strategy=strategy).remote(order)
            self._actors[order.token] = actor
            told = actor.hold.remote(self._collections, self._version).future()
            life = actor.live.remote().future()
        told.result()
        return life

    def _follow(self, order: Order, count: int | None) -> None:
        with self._lock:
            super()._follow(order, count)

    def _has_ended(self, worker: Started) -> bool:
        if has_ended := bool(worker.handle.result().done()):
            self._actors.pop(worker.token, None)
        return has_ended

    def _stop(self, worker: Started) -> None:
        with self._lock:
            actor = self._actors.pop(worker.token)
            if ray.is_initialized():
                ray.kill(actor)


def _numpy_type(column: Any) -> np.dtype[Any] | None:
    """For one of Arrow's types, or for `object`."""
    try:
        return label_type(np.dtype(column.to_pandas_dtype()))
    except (AttributeError, NotImplementedError, TypeError):
        return None
