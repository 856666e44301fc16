"""Times firstk beside its baselines, taking turns, and prints a Markdown table for each case.

Products are checked against NumPy, and optima against SciPy. The inputs take about 1.3 GB under
TMPDIR, and the streaming case needs 11 GB there.
"""

import argparse
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

import allreduce_cases
import cluster_cases
import engine_cases
import lab_cases
import link_cases
import matmul_cases
import numpy as np
import parts_cases
import pattern_cases
import polynomial_cases
import published_products
import published_spot
import published_training
import python_cases
import reading_cases
import streaming_cases
import synchronization_cases
import torch_cases
import train_cases
from harness import PATTERNS, Bench
from processes import RunError

CASES = {
    name: case
    for module in (
        link_cases,
        pattern_cases,
        matmul_cases,
        polynomial_cases,
        train_cases,
        synchronization_cases,
        allreduce_cases,
        cluster_cases,
        lab_cases,
        published_training,
        published_products,
        published_spot,
        reading_cases,
        python_cases,
        streaming_cases,
        parts_cases,
        engine_cases,
        torch_cases,
    )
    for name, case in module.CASES.items()
}


def split(text: str) -> list[str]:
    return text.split(",")


def cases_named(name: str) -> list[str]:
    family = [case for case in CASES if case.startswith(f"{name}-")]
    return [name] if name in CASES or not family else family


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    families = "links, lab, parts, engines or published"
    names = f"{', '.join(CASES)}; {families} for all that begin so (default: all)"
    add("cases", nargs="*", metavar="CASE", help=names)
    add("--repeats", type=int, default=3, help="runs of each program (default: %(default)s)")
    add(
        "--patterns",
        type=split,
        default=",".join(PATTERNS),
        help="of patterns, train-patterns and plan (default: %(default)s)",
    )
    add(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep training data, its optima and the baselines' tolerances here, and reuse them",
    )
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    options = parser.parse_intermixed_args()
    options.cases = [case for name in options.cases for case in cases_named(name)]
    for given, known in (options.cases, list(CASES)), (options.patterns, list(PATTERNS)):
        for name in given:
            if name not in known:
                parser.error(f"{name} is not one of {', '.join(known)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else os.uname().machine
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, NumPy {np.__version__}"


def main() -> int:
    options = parse_options()
    # Unwinding resumes a frozen worker and removes the inputs.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    print(f"{describe_machine()}. Medians of {options.repeats}, with the range.", flush=True)
    status = 0
    with tempfile.TemporaryDirectory(prefix="firstk-bench-") as folder:
        bench = Bench(
            build=options.build.resolve(),
            folder=Path(folder),
            train_folder=options.keep or Path(folder),
            repeats=options.repeats,
            patterns=options.patterns,
        )
        for name in options.cases or CASES:
            try:
                CASES[name](bench)
            except (RunError, OSError) as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
