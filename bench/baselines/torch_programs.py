"""The programs of the cases in torch_cases.py. The arguments are a function's name and its own."""

import copy
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

import firstk.torch

WIDTH = 512
LAYERS = 4
ROWS_OF_A_WORKER = 128
STEPS = 10
LOSS = nn.CrossEntropyLoss()


class Pace(nn.Module):
    """Sleeps as if it computed, with two thirds of that in the backward pass."""

    def __init__(self, seconds_for_a_row: float) -> None:
        super().__init__()
        self.seconds_for_a_row = seconds_for_a_row
        self.register_buffer("has_straggler", torch.tensor(False))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        slower = float(os.environ["SLOWER"]) if self.has_straggler else 1
        seconds = len(x) * self.seconds_for_a_row * slower
        time.sleep(seconds / 3)
        x.register_hook(lambda _: time.sleep(2 * seconds / 3))
        return x


def paced_network(seconds: float) -> nn.Module:
    torch.manual_seed(0)
    layers = [
        (nn.Linear(WIDTH, WIDTH), Pace(seconds / ROWS_OF_A_WORKER / LAYERS), nn.Tanh())
        for _ in range(LAYERS)
    ]
    return nn.Sequential(*(part for layer in layers for part in layer), nn.Linear(WIDTH, 10))


def examples(rows: int, *shape: int) -> torch.utils.data.TensorDataset:
    x = torch.randn(rows, *shape, generator=torch.Generator().manual_seed(0))
    return torch.utils.data.TensorDataset(x, x.flatten(1)[:, :10].argmax(dim=1))


def timed_steps(model: nn.Module, backward: Callable[[], Any], count: int) -> list[float]:
    optimizer, seconds = torch.optim.SGD(model.parameters(), lr=0.01), []
    for _ in range(count):
        start = time.perf_counter()
        optimizer.zero_grad()
        backward()
        optimizer.step()
        seconds.append(time.perf_counter() - start)
    return seconds


def run_phases(model: nn.Module, backward: Callable[[], Any], phases: str) -> None:
    """Prints each phase's name as it begins, and then the seconds of its steps."""
    timed_steps(model, backward, 6)
    for phase in phases.split(","):
        for flag in model.buffers():
            flag.fill_(phase == "slow")
        print(phase, flush=True)
        print(json.dumps(timed_steps(model, backward, STEPS)), flush=True)


def ddp(address: str, workers: str, seconds: str, phases: str, rank: str) -> None:
    torch.distributed.init_process_group(
        "gloo", f"tcp://{address}", world_size=int(workers), rank=int(rank)
    )
    # Small buckets let it send one layer while it computes the next.
    model = nn.parallel.DistributedDataParallel(
        paced_network(float(seconds)), bucket_cap_mb=1, forward_sync_buffers=False
    )
    x, y = examples(ROWS_OF_A_WORKER, WIDTH).tensors
    run_phases(model, lambda: LOSS(model(x), y).backward(), phases)


def master(address: str, workers: str, seconds: str, phases: str) -> None:
    model, batch = paced_network(float(seconds)), int(workers) * ROWS_OF_A_WORKER
    with firstk.Cluster(int(workers), listen=address) as cluster:
        coded = firstk.torch.DataParallel(model, LOSS, examples(batch, WIDTH), cluster=cluster)
        run_phases(model, coded.backward, phases)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        halves = [
            (nn.BatchNorm2d(channels), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1))
            for _ in range(2)
        ]
        self.path = nn.Sequential(*halves[0], *halves[1])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.path(x)


def resnet() -> None:
    """Prints the seconds of a step on two workers, and in one process with two threads."""
    torch.manual_seed(0)
    stages = [
        (nn.Conv2d(a, b, 3, stride, 1), Residual(b))
        for a, b, stride in ((3, 16, 1), (16, 32, 2), (32, 64, 2))
    ]
    model = nn.Sequential(
        *(part for stage in stages for part in stage),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, 10),
    )
    plain, dataset = copy.deepcopy(model), examples(256, 3, 32, 32)
    with firstk.Cluster(2) as cluster:
        coded = firstk.torch.DataParallel(model, LOSS, dataset, cluster=cluster)
        first = coded.backward()
        ours = timed_steps(model, coded.backward, STEPS)
        if not coded.backward() < first:
            raise RuntimeError("the loss has not fallen")
    x, y = dataset.tensors
    theirs = timed_steps(plain, lambda: LOSS(plain(x), y).backward(), STEPS + 1)[1:]
    print(json.dumps([np.median(ours), np.median(theirs)]))


def trivial() -> None:
    """Prints the mean seconds of a round on eight workers."""
    with firstk.Cluster(8) as cluster:
        data, w = cluster.place(np.ones((800, 4))), np.ones(4)
        for rounds in 200, 1000:
            start = time.perf_counter()
            for _ in range(rounds):
                data.sum(lambda w, X, y: len(X), w)
        print((time.perf_counter() - start) / rounds)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
