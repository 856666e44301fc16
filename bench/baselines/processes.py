"""Runs a program while freezing its children or sampling their memory. Needs Linux's /proc."""

import contextlib
import os
import random
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

TIME_LIMIT = 600

# Runs beside a program, given its process id and an event that is set when it has ended.
Watcher = Callable[[int, threading.Event], None]


class RunError(Exception):
    """A program failed, or gave a wrong result."""


def run(
    command: Sequence[object], env: Mapping[str, str] | None = None, watcher: Watcher | None = None
) -> tuple[str, float]:
    """Returns the program's standard output and the seconds from its start to its exit."""
    words = [str(word) for word in command]
    ended = threading.Event()
    start = time.perf_counter()
    with (
        subprocess.Popen(
            words,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            watching = pool.submit(watcher, process.pid, ended) if watcher else None
            output, errors = process.communicate(timeout=TIME_LIMIT)
            seconds = time.perf_counter() - start
        except subprocess.TimeoutExpired:
            raise RunError(f"{shlex.join(words)} took over {TIME_LIMIT} s") from None
        finally:
            ended.set()
            process.terminate()
    if process.returncode != 0:
        raise RunError(f"{shlex.join(words)} exited with {process.returncode}:\n{errors.strip()}")
    if watching:
        watching.result()
    return output, seconds


def status_number(pid: int, name: str) -> int:
    """A field of /proc/PID/status, or 0 once the process has gone."""
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines():
            if line.startswith(f"{name}:"):
                return int(line.split()[1])
    return 0


def children_of(parent: int) -> list[int]:
    pids = sorted(int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit())
    return [pid for pid in pids if status_number(pid, "PPid") == parent]


@dataclass
class Freezer:
    """Once all the workers have started, holds a random one for 150 ms of every 200."""

    workers: int
    seed: int

    def __call__(self, parent: int, ended: threading.Event) -> None:
        while len(children := children_of(parent)) != self.workers:
            if ended.wait(0.02):
                raise RunError(f"never saw {self.workers} workers to freeze")
        choose = random.Random(self.seed).choice
        with contextlib.ExitStack() as stack, contextlib.suppress(ProcessLookupError):
            # Unlike a process id, a pidfd cannot come to mean another process.
            handles = []
            for child in children:
                handles.append(os.pidfd_open(child))
                stack.callback(os.close, handles[-1])
            start = time.monotonic()
            while not ended.wait(start - time.monotonic()):
                handle = choose(handles)
                try:
                    signal.pidfd_send_signal(handle, signal.SIGSTOP)
                    ended.wait(start + 0.15 - time.monotonic())
                finally:
                    signal.pidfd_send_signal(handle, signal.SIGCONT)
                start += 0.2


@dataclass
class MemorySampler:
    """The peak anonymous memory, in bytes, of a master and of its workers by process id."""

    workers: int
    master_peak: int = 0
    worker_peaks: dict[int, int] = field(default_factory=dict)

    def __call__(self, parent: int, ended: threading.Event) -> None:
        peaks = self.worker_peaks
        while not ended.wait(0.002):
            self.master_peak = max(self.master_peak, 1024 * status_number(parent, "RssAnon"))
            for pid in peaks:
                peaks[pid] = max(peaks[pid], 1024 * status_number(pid, "RssAnon"))
            if len(peaks) < self.workers:
                for pid in children_of(parent):
                    peaks.setdefault(pid, 0)
