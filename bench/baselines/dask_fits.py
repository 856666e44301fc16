"""Prints the table of the case engines-dask. The arguments are the data and the repeats."""

import importlib
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask_ml.linear_model import LogisticRegression
from distributed import Client, LocalCluster, wait
from harness import Array
from logistic import GAP, Problem
from tables import print_header, print_row, ratio, spread

import firstk

WORKERS = 4
Run = tuple[float, float]


def rows_of(path: Path, begin: int, end: int) -> Array:
    return np.array(np.load(path, mmap_mode="r")[begin:end])


def load(module: str) -> None:
    importlib.import_module(module)


def persisted(client: Any, problem: Problem) -> tuple[Any, Any]:
    """One block on each worker, which is what Dask-ML is quickest on."""
    client.wait_for_workers(WORKERS, timeout=60)
    # A worker that Dask has just restarted lacks the modules of both programs. A virtual machine's
    # host takes back memory that has been idle, and its first use is then eight times as slow.
    for module in "firstk._dask", "dask_glm.algorithms":
        client.run(load, module)
    np.ones(4 * problem.x.size)
    rows, features = problem.x.shape
    height = rows // WORKERS
    blocks, labels = [], []
    for number, worker in enumerate(client.nthreads()):
        ends = number * height, (number + 1) * height
        there = {"workers": [worker], "allow_other_workers": True, "pure": False}
        block = client.submit(rows_of, problem.data, *ends, **there)
        label = client.submit(rows_of, problem.labels, *ends, **there)
        blocks.append(da.from_delayed(block, (height, features), float))
        labels.append(da.from_delayed(label, (height,), float))
    x, y = client.persist([da.concatenate(blocks), (da.concatenate(labels) + 1) / 2])
    wait([x, y])
    return x, y


def timed(problem: Problem, fit: Callable[[], Any]) -> Run:
    """The seconds and the gap."""
    start = time.perf_counter()
    model = fit()
    seconds = time.perf_counter() - start
    return seconds, problem.gap(np.append(model.coef_, model.intercept_))


def our_run(client: Any, problem: Problem, strike: int = 0, after: float = 0) -> Run:
    """It includes starting our workers. The signal goes to one of Dask's, and to ours beside it."""
    x, y = persisted(client, problem)
    clusters: list[firstk.Cluster] = []
    pids: list[int] = []

    def send(number: int) -> None:
        for pid in pids if number != signal.SIGKILL else pids[:1]:
            os.kill(pid, number)

    def fit() -> Any:
        clusters.append(cluster := firstk.Cluster(launch=client))
        data = cluster.place(x, y)
        own = cluster.report()["workers"][0]["pid"]
        pids.extend([int(Path(f"/proc/{own}/stat").read_text().split()[3]), own])
        timer = threading.Timer(after, send, [strike])
        timer.start()
        start = time.perf_counter()
        model = firstk.LogisticRegression(C=problem.cost).fit(data)
        if timer.is_alive() and strike:
            raise SystemExit(f"the fit ended after {time.perf_counter() - start} s, unharmed")
        timer.cancel()
        return model

    run = timed(problem, fit)
    if strike == signal.SIGSTOP:
        send(signal.SIGCONT)
    clusters[0].close()
    # Dask must have noticed a death, and idle threads must have stopped spinning.
    time.sleep(3 if strike == signal.SIGKILL else 0.3)
    return run


def placed_run(client: Any, problem: Problem) -> Run:
    with firstk.Cluster(launch=client) as cluster:
        data = cluster.place(*persisted(client, problem))
        return timed(problem, lambda: firstk.LogisticRegression(C=problem.cost).fit(data))


def their_run(client: Any, problem: Problem, options: dict[str, Any]) -> Run:
    x, y = persisted(client, problem)
    return timed(problem, lambda: LogisticRegression(C=problem.cost, **options).fit(x, y))


def best_options(client: Any, problem: Problem) -> dict[str, Any]:
    """The quickest that reach the gap, or else those that come closest."""
    tried = []
    for solver in "newton", "lbfgs", "admm":
        for most in 3, 4, 5, 8, 12, 18, 27, 40:
            options = {"solver": solver, "max_iter": most, "tol": 1e-12}
            seconds, gap = their_run(client, problem, options)
            tried.append((max(gap, GAP), seconds, options))
            if any(other <= GAP and took <= seconds for other, took, _ in tried) or seconds > 60:
                break
    return min(tried, key=lambda each: each[:2])[2]


def main(data: str, repeats: str) -> None:
    warnings.simplefilter("ignore")
    problem = Problem(Path(data))
    # Dask would else give up a worker that is killed twice within this time.
    dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    layout = {"n_workers": WORKERS, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", silence_logs=60, **layout) as engine,
        Client(engine) as client,
    ):
        options = best_options(client, problem)
        ours = partial(our_run, client, problem)
        cases: dict[str, Callable[[], Run]] = {
            "firstk": ours,
            f"Dask-ML, {options['solver']} with {options['max_iter']} iterations": partial(
                their_run, client, problem, options
            ),
            "firstk, the fit alone": partial(placed_run, client, problem),
            "firstk, a worker frozen as the fit starts": partial(ours, signal.SIGSTOP),
            "firstk, a worker frozen 0.1 s into it": partial(ours, signal.SIGSTOP, 0.1),
            "firstk, a worker killed as the fit starts": partial(ours, signal.SIGKILL),
            "firstk, a worker killed 0.1 s into it": partial(ours, signal.SIGKILL, 0.1),
        }
        runs: dict[str, list[Run]] = {name: [] for name in cases}
        for _ in range(int(repeats)):
            for name, case in cases.items():
                runs[name].append(case())
    rows, features = problem.x.shape
    print_header(
        f"engines-dask, {features} features",
        f"Logistic, {rows:,} by {features}, persisted on {WORKERS} workers of Dask. firstk's time "
        "includes starting its workers and placing the data.",
        ["Program", "Gap", "Seconds", "Over firstk's calm time"],
    )
    calm = [seconds for seconds, _ in runs["firstk"]]
    for name, each in runs.items():
        seconds, gaps = zip(*each, strict=True)
        print_row([name, f"{max(gaps):.0e}", spread(seconds), ratio(seconds, calm)])


if __name__ == "__main__":
    main(*sys.argv[1:])
