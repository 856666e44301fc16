"""The benchmarks of workers that come and go, and of scale. Each prints one table."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import Bench
from matmul_cases import power_product
from processes import children_of, status_number
from tables import print_header, print_row, spread

SIZE = 2400
PACE = 0.02


@contextlib.contextmanager
def free_address() -> Iterator[str]:
    """Stays bound, so that nothing but a master that reuses the address can take it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def kill_two(parent: int, ended: threading.Event) -> None:
    if not ended.wait(1.5):
        for child in children_of(parent)[:2]:
            os.kill(child, signal.SIGKILL)


def longest_round_with_kills(bench: Bench) -> float:
    product = power_product(bench.folder, SIZE, 60)
    options = ["--workers", 12, "--tolerate", 2, "--pace", PACE]
    report, _ = bench.firstk(product, options, kill_two)
    lost = [event for event in report["events"] if event["kind"] == "lost" and event["round"] > 0]
    if len(lost) != 2:
        raise OSError(f"{len(lost)} workers were lost during the rounds, not 2")
    return float(max(report["round_seconds"]) / median(report["round_seconds"]))


def time_over_new_ideal(bench: Bench) -> float:
    product = power_product(bench.folder, SIZE, 80)
    with free_address() as address, contextlib.ExitStack() as stack:

        def start(count: int) -> None:
            command = [str(bench.build / "firstk"), "worker", address, "--quiet"]
            for _ in range(count):
                worker = stack.enter_context(subprocess.Popen([*command, "--threads", "1"]))
                stack.callback(worker.kill)

        def join_later(_: int, ended: threading.Event) -> None:
            start(8)
            if not ended.wait(2):
                start(4)

        options = ["--listen", address, "--workers", 8, "--tolerate", 2, "--pace", PACE]
        report, _ = bench.firstk(product, options, join_later)
    ideal = 2 * SIZE * SIZE / (12 * PACE * 1e9)
    return float(sum(report["round_seconds"][-20:]) / 20 / ideal)


def elastic(bench: Bench) -> None:
    print_header(
        "elastic",
        f"`--tolerate 2 --pace {PACE}`, A {SIZE} by {SIZE} on a vector.",
        ["Case", "Measure", "Value"],
    )
    for name, measure, case in (
        ("2 of 12 killed", "Longest round over the median", longest_round_with_kills),
        ("4 join 8", "Last 20 rounds over the new ideal", time_over_new_ideal),
    ):
        values = [case(bench) for _ in range(bench.repeats)]
        print_row([name, measure, spread(values)])


def scale(bench: Bench) -> None:
    product = power_product(bench.folder, SIZE, 20)
    report, seconds = bench.firstk(product, ["--workers", 200, "--tolerate", 10])
    alive = sum(worker["state"] == "alive" for worker in report["workers"])
    print_header(
        "scale",
        f"`--workers 200 --tolerate 10`, A {SIZE} by {SIZE}, 20 rounds.",
        ["Workers alive at the end", "Seconds in all", "Milliseconds a round"],
    )
    print_row([str(alive), f"{seconds:.1f}", f"{1e3 * median(report['round_seconds']):.1f}"])


def endurance(bench: Bench) -> None:
    samples: dict[str, list[tuple[float, int]]] = {"Master": [], "A worker": []}

    def sample(parent: int, ended: threading.Event) -> None:
        while not ended.wait(0.25):
            with contextlib.suppress(OSError, IndexError):
                for name, pid in ("A worker", children_of(parent)[0]), ("Master", parent):
                    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
                    samples[name].append((status_number(pid, "RssAnon") / 1e3, descriptors))

    product = power_product(bench.folder, 600, 100_000, orthogonal=True)
    bench.firstk(product, ["--workers", 4], sample)
    print_header(
        "endurance",
        "100,000 rounds on 4 workers, after a tenth of the run and after nine tenths. The report "
        "keeps 8 bytes for each round.",
        ["Process", "MB early", "MB late", "Descriptors early", "Descriptors late"],
    )
    for name, values in samples.items():
        early, late = values[len(values) // 10], values[len(values) * 9 // 10]
        print_row([name, f"{early[0]:.1f}", f"{late[0]:.1f}", str(early[1]), str(late[1])])


CASES = {case.__name__: case for case in (elastic, scale, endurance)}
