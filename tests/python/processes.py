"""Looks at, and ends, the workers that a test has started."""

import os
import select
import signal
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import numpy as np

PATIENCE = 60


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
