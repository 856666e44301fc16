"""The all-reduces beside Open MPI's and beside each other. Every program checks its sums."""

import contextlib
import secrets
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import IO, cast

from harness import Bench, mpirun
from hosts import LOOPBACK, Host, switched_hosts
from processes import RunError, run
from tables import print_header, print_row, ratio, spread

KB, MB = 1 << 10, 1 << 20
METHODS = ["ring", "2d-tha", "2d-hra"]
AGAINST_RING = [f"{method} / ring" for method in METHODS[1:]]

# Milliseconds in each repeat, by program and size.
Times = defaultdict[tuple[str, int], list[float]]


def describe(size: int) -> str:
    return f"{size // MB} MB" if size >= MB else f"{size // KB} KB"


def record(times: Times, name: str, output: str) -> None:
    """A sample takes as long as its slowest rank, and a run as long as its median sample."""
    ranks = defaultdict(list)
    for size, *samples in map(str.split, output.splitlines()):
        ranks[int(size)].append([float(sample) for sample in samples])
    for length, rows in ranks.items():
        times[name, length].append(1e3 * median(map(max, zip(*rows, strict=True))))


def run_ranks(bench: Bench, hosts: Sequence[Host], arguments: Sequence[object]) -> str:
    """Starts a rank on each of the hosts, and returns the times that they print."""
    program = bench.build / "bench/baselines/firstk_tcp_allreduce"
    addresses = ",".join(host.address for host in hosts)
    with contextlib.ExitStack() as stack:
        ranks = []
        for rank, host in enumerate(hosts):
            command = [str(word) for word in (*host.enter, program, rank, addresses, *arguments)]
            ranks.append(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            stack.enter_context(ranks[-1])
            stack.callback(ranks[-1].terminate)

        def tell_all(line: str) -> None:
            for process in ranks:
                print(line, file=process.stdin, flush=True)

        outputs = [cast(IO[str], process.stdout) for process in ranks]
        tell_all(secrets.token_hex())
        tell_all(" ".join(output.readline().strip() for output in outputs))
        printed = "".join(output.read() for output in outputs)
        if any(process.wait() != 0 for process in ranks):
            raise RunError(f"a rank of {program} failed")
        return printed


def loopback(bench: Bench) -> None:
    workers, samples = 8, 5
    sizes = [8 * KB, 32 * KB, 128 * KB, 512 * KB, 2 * MB, 8 * MB, 64 * MB]
    mpi = bench.build / "bench/baselines/firstk_mpi_allreduce"
    times: Times = defaultdict(list)
    for _ in range(bench.repeats):
        record(times, "mpi", mpirun(workers, [mpi, samples, *sizes]))
        for name in METHODS:
            record(times, name, run_ranks(bench, [LOOPBACK] * workers, [name, 0, samples, *sizes]))
    print_header(
        "allreduce",
        f"Milliseconds a sum. {workers} workers on loopback TCP, default groups.",
        ["Vector", *METHODS, "Open MPI", "Best / MPI"],
    )
    for size in sizes:
        cells = [spread(times[name, size]) for name in (*METHODS, "mpi")]
        best = min((times[name, size] for name in METHODS), key=median)
        print_row([describe(size), *cells, ratio(best, times["mpi", size])])


def on_hosts(bench: Bench) -> None:
    print_header(
        "allreduce-hosts",
        "Milliseconds a sum. 16 workers in 4 network namespaces, a group in each, with TLS.",
        ["Links", "Vector", *METHODS, *AGAINST_RING],
    )
    for megabits, sizes in (200, [8 * KB, 128 * KB, MB]), (10000, [8 * KB, 128 * KB, MB, 8 * MB]):
        times: Times = defaultdict(list)
        with switched_hosts(4, megabits) as hosts:
            places = [host for host in hosts for _ in range(4)]
            for name in METHODS * bench.repeats:
                record(times, name, run_ranks(bench, places, [name, 0, 3, *sizes]))
        for size in sizes:
            cells = [spread(times[name, size]) for name in METHODS]
            cells += [ratio(times[n, size], times["ring", size]) for n in METHODS[1:]]
            print_row([f"{megabits} Mbit/s", describe(size), *cells])


def simulated(bench: Bench) -> None:
    program = bench.build / "bench/baselines/firstk_simulated_allreduce"
    print_header(
        "allreduce-simulated",
        "Simulated milliseconds a sum. Between hosts 125 MB/s and 50 µs; inside one 10 GB/s and"
        " 5 µs.",
        ["Workers", "On a host", "Group", "Vector", *METHODS, *AGAINST_RING],
    )
    for per_host, group in (1, 1), (1, 4), (4, 4):
        for workers in (16, 64, 256, 1024) if group == per_host else (64, 256):
            # Every worker holds a real vector.
            sizes = [s for s in (8 * KB, 128 * KB, MB, 4 * MB) if s * workers <= 1024 * MB]
            outputs = [
                run([program, workers, per_host, 50e-6, 125e6, name, group, *sizes])[0].split()
                for name in METHODS
            ]
            for size, *seconds in zip(sizes, *outputs, strict=True):
                times = [1e3 * float(word) for word in seconds]
                cells = [f"{n:.2f}" for n in (*times, *(time / times[0] for time in times[1:]))]
                print_row([*map(str, (workers, per_host, group)), describe(int(size)), *cells])


CASES = {"allreduce": loopback, "allreduce-hosts": on_hosts, "allreduce-simulated": simulated}
