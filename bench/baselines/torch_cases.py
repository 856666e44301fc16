"""Functions and PyTorch models, beside DDP over Gloo on rate-limited links."""

import contextlib
import json
import os
import random
import secrets
import signal
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median

from harness import Bench, thread_limits
from hosts import Host, switched_hosts
from link_cases import BUCKET, MEGABITS, seconds_for
from processes import RunError, children_of, run
from tables import print_header, print_row, ratio, spread

WORKERS = 8
# What a ring's all-reduce of the network's 1.06 million parameters takes.
COMPUTE = 2 * (WORKERS - 1) / WORKERS * seconds_for(4 * 1.06e6)
PHASES = {
    "calm": "Calm",
    "slow": "One worker 5 times slower",
    "frozen": "One frozen for 1 s of every 2",
}
PROGRAMS = Path(__file__).with_name("torch_programs.py")
Process = subprocess.Popen[str]


def interpreter() -> str:
    return run([PROGRAMS.parents[2] / "scripts/torch", "-c", "import sys; print(sys.executable)"])[
        0
    ].strip()


def freeze(workers: Sequence[Process], ended: threading.Event) -> None:
    """A worker of ours stops together with its Python process."""
    choose = random.Random(0).choice
    while not ended.wait(1):
        pids = [pid := choose(workers).pid, *children_of(pid)]
        for each in pids:
            os.kill(each, signal.SIGSTOP)
        ended.wait(1)
        for each in pids:
            os.kill(each, signal.SIGCONT)


def follow(leader: Process, workers: Sequence[Process]) -> dict[str, list[float]]:
    """Causes each phase's trouble while the leader runs it."""
    lines, steps = iter(leader.stdout or ()), {}
    for phase in map(str.strip, lines):
        ended = threading.Event()
        troubles = {
            "frozen": threading.Thread(target=freeze, args=(workers, ended)),
            "killed": threading.Timer(2, workers[0].kill),
        }
        if trouble := troubles.get(phase):
            trouble.start()
        steps[phase] = json.loads(next(lines, "[]"))
        ended.set()
        if trouble:
            trouble.join()
    if leader.wait() != 0:
        raise RunError("a program of PyTorch has failed")
    return steps


def step_seconds(bench: Bench, hosts: Sequence[Host], *, by_ddp: bool) -> dict[str, list[float]]:
    python = interpreter()
    shared = (
        os.environ
        | thread_limits(1)
        | {
            "FIRSTK_SECRET": secrets.token_hex(),
            "GLOO_SOCKET_IFNAME": "uplink",
            "PYTHONPATH": str(bench.build / "python"),
            "TORCH_CPP_LOG_LEVEL": "ERROR",
        }
    )
    with contextlib.ExitStack() as stack:

        def start(host: Host, *words: object) -> Process:
            environment = shared | {"SLOWER": "5" if host == hosts[-1] else "1"}
            line = [*host.enter, python, *map(str, words)]
            process = stack.enter_context(
                subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process

        job = f"{hosts[1 if by_ddp else 0].address}:7070", WORKERS, COMPUTE
        if by_ddp:
            ranks = [
                start(host, PROGRAMS, "ddp", *job, ",".join(PHASES), rank)
                for rank, host in enumerate(hosts[1:])
            ]
            return follow(ranks[0], ranks)
        workers = [
            start(
                host, "-m", "firstk", "worker", job[0], "--allow-python", "--threads", 1, "--quiet"
            )
            for host in hosts[1:]
        ]
        return follow(
            start(hosts[0], PROGRAMS, "master", *job, ",".join([*PHASES, "killed"])), workers
        )


def links(bench: Bench) -> None:
    ours, theirs = [], []
    for _ in range(bench.repeats):
        with switched_hosts(1 + WORKERS, MEGABITS, bucket=BUCKET) as hosts:
            theirs.append(step_seconds(bench, hosts, by_ddp=True))
            ours.append(step_seconds(bench, hosts, by_ddp=False))
    print_header(
        "torch-links",
        f"Mean seconds of ten steps, on {WORKERS} workers that each compute for {COMPUTE:.2f} s.",
        ["Case", "firstk", "DDP", "firstk / DDP"],
    )
    for phase, name in PHASES.items():
        a, b = ([mean(each[phase]) for each in runs] for runs in (ours, theirs))
        print_row([name, spread(a), spread(b), ratio(a, b)])
    longest = [max(each["killed"]) / median(each["killed"]) for each in ours]
    print(f"\nWith one worker killed, the longest step is {spread(longest)} times the median.")


def local(bench: Bench) -> None:
    def figures(program: str) -> list[str]:
        environment = {"PYTHONPATH": str(bench.build / "python")}
        return [
            run([interpreter(), PROGRAMS, program], environment)[0] for _ in range(bench.repeats)
        ]

    print_header("torch-local", "Milliseconds of a round, on loopback.", ["Case", "Milliseconds"])
    print_row(
        [
            "A trivial function, 8 workers",
            spread([1000 * float(each) for each in figures("trivial")]),
        ]
    )
    ours, theirs = zip(*map(json.loads, figures("resnet")), strict=True)
    print_row(["A small ResNet, 2 workers", spread([1000 * each for each in ours], 0)])
    print_row(["The same in one process, 2 threads", spread([1000 * each for each in theirs], 0)])


CASES = {"torch-links": links, "torch-local": local}
