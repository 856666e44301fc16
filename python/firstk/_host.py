"""Runs a worker from within a process of Dask or Ray, and is its supplier."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

from firstk._supplier import FILE_HANDLERS, Handler, serve


@dataclass(frozen=True)
class Order:
    """How to start one worker."""

    # Tells it from all others.
    token: str
    master: str
    threads: int
    timeout: float
    command: list[str] | None
    # Dask logs the arguments of a call that fails.
    secret: str = field(repr=False)


class Host:
    """The worker is a process of its own, so the engine neither counts its memory nor shares a
    lock with it. It ends with this process, and is started again if a signal ends only it."""

    def __init__(self, order: Order, supply_partition: Handler) -> None:
        """Returns once the worker's program has started."""
        self.ended = threading.Event()
        self._order = order
        self._handlers = {**FILE_HANDLERS, "partition": supply_partition}
        self._process: subprocess.Popen[bytes] | None = None
        started: Future[int] = Future()
        # The kernel kills the worker when the thread that started it ends.
        threading.Thread(target=self._run, args=[started], name="firstk", daemon=True).start()
        self.place = socket.gethostname(), started.result()

    def stop(self) -> None:
        self.ended.set()
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def _run(self, started: Future[int]) -> None:
        pause = 1
        try:
            while self._serve_one(started) < 0 and not self.ended.wait(pause):
                pause = min(2 * pause, 60)
        except OSError as error:
            if not started.done():
                started.set_exception(error)
        finally:
            self.ended.set()

    def _serve_one(self, started: Future[int]) -> int:
        order = self._order
        command = order.command or [str(Path(__file__).with_name("firstk"))]
        options = f"--threads {order.threads} --timeout {order.timeout} --no-redial --quiet".split()
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self._process = subprocess.Popen(
                    [*command, "worker", order.master, *options],
                    env=os.environ
                    | {
                        "FIRSTK_ALLOW_PYTHON": "1",
                        "FIRSTK_PYTHON": sys.executable,
                        "FIRSTK_SECRET": order.secret,
                        "FIRSTK_SUPPLIER": str(theirs.fileno()),
                        "OPENBLAS_NUM_THREADS": str(order.threads),
                    },
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            if not started.done():
                started.set_result(self._process.pid)
            serve(ours, self._handlers)
        return self._process.wait()
