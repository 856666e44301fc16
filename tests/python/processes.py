"""Looks at, and ends, the workers that a test has started."""

import json
import os
import select
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

PATIENCE = 60


def require_isolation():
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        pytest.skip("this runs only under scripts/isolated", allow_module_level=True)


def eventually(holds):
    """For a change that another program announces in no other way."""
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive_pids(cluster):
    return {each["pid"] for each in cluster.report()["workers"] if each["state"] == "alive"}


def masters_traffic(cluster):
    traffic = cluster.report()["bytes"]
    return traffic["to_workers"] + traffic["from_workers"]


def worker_pids(cluster):
    cluster.matmul(np.eye(2), np.eye(2))
    return [worker["pid"] for worker in cluster.report()["workers"]]


def await_end(pid):
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return
    ended = select.select([handle], [], [], PATIENCE)[0]
    os.close(handle)
    assert ended, f"process {pid} is still running"


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    await_end(pid)


@contextmanager
def script(code):
    """A Python process whose lines can be read as they come."""
    command = [sys.executable, "-u", "-c", textwrap.dedent(code)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def bench_train(*words):
    line = [sys.executable, "-m", "firstk", "bench", "train", *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def losses_by_scheme(data, model, *options):
    """The objective before and after each of four steps at a rate of 0.1, on three workers."""
    usual = "--workers 3 --tolerate 1 --steps 4 --learning-rate 0.1 --repeats 1 --straggle slow"
    folder = data.with_name("results")
    outcome = bench_train(data, "--model", model, "-o", folder, *usual.split(), *options)
    assert outcome.returncode == 0, outcome.stderr
    cases = json.loads((folder / "results.json").read_text())["cases"]
    assert not any(case["failed"] for case in cases), outcome.stdout
    return {
        case["scheme"]: [point["objective"] for point in case["runs"][0]["losses"]]
        for case in cases
    }
