"""The benchmarks of reading text. Each prints one table."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from harness import Bench
from processes import RunError, run
from tables import print_header, print_row, ratio, spread

COLUMNS = 50
BLOCK_ROWS = 2000
ROWS = 200_000
PANDAS = (
    "import sys, time, pandas; start = time.perf_counter(); pandas.read_csv(sys.argv[1]);"
    "print(time.perf_counter() - start)"
)


def write_text(folder: Path, kind: str, rows: int) -> Path:
    """The same numbers, of six digits, as LIBSVM or as CSV."""
    random = np.random.default_rng(0)
    lines = []
    for row in range(BLOCK_ROWS):
        words = [f"{value:.6g}" for value in random.normal(size=COLUMNS)]
        indices = np.cumsum(random.integers(1, 1000, COLUMNS))
        pairs = (f"{index}:{word}" for index, word in zip(indices, words, strict=True))
        label = str(row % 2)
        lines.append(",".join([*words, label]) if kind == "CSV" else " ".join([label, *pairs]))
    header = "".join(f"x{column}," for column in range(COLUMNS)) + "y\n" if kind == "CSV" else ""
    path = folder / f"{rows}.{kind}"
    path.write_text(header + ("\n".join(lines) + "\n") * (rows // BLOCK_ROWS))
    return path


def firstk_reads(bench: Bench, path: Path, rows: int) -> tuple[float, float]:
    """Seconds, and the peak resident bytes."""
    output, _ = run([bench.build / "bench/firstk_read_kernel", path])
    seconds, peak, entries = output.split()
    if int(entries) != rows * COLUMNS:
        raise RunError(f"firstk read {entries} values of {path}")
    return float(seconds), float(peak)


def liblinear_reads(path: Path) -> float:
    """It checks its options only after loading, so a bad one stops it there."""
    start = time.perf_counter()
    done = subprocess.run(["liblinear-train", "-c", "-1", path], capture_output=True, check=False)
    if b"C <= 0" not in done.stderr:
        raise RunError(f"liblinear-train did not load {path}: {done.stderr!r}")
    return time.perf_counter() - start


def parse(bench: Bench) -> None:
    print_header(
        "parse",
        f"Seconds to read the same {ROWS:,} by {COLUMNS} values from the page cache. LIBLINEAR "
        "reads them as LIBSVM, and pandas as CSV.",
        ["Format", "firstk", "Baseline", "Its seconds", "Baseline / firstk"],
    )
    paths = {kind: write_text(bench.folder, kind, ROWS) for kind in ("LIBSVM", "CSV")}
    times: dict[str, list[float]] = {name: [] for name in (*paths, "LIBLINEAR", "pandas")}
    for _ in range(bench.repeats):
        for kind, path in paths.items():
            times[kind].append(firstk_reads(bench, path, ROWS)[0])
        times["LIBLINEAR"].append(liblinear_reads(paths["LIBSVM"]))
        times["pandas"].append(float(run([sys.executable, "-c", PANDAS, paths["CSV"]])[0]))
    for kind in paths:
        for baseline in "LIBLINEAR", "pandas":
            ours, theirs = times[kind], times[baseline]
            print_row([kind, spread(ours, 3), baseline, spread(theirs, 3), ratio(theirs, ours, 1)])


def parse_growth(bench: Bench) -> None:
    print_header(
        "parse-growth",
        "The cost of ten times the rows, as a multiple. Memory is the peak of all that is "
        "resident, the mapped text included.",
        ["Format", "Rows", "Time", "Memory"],
    )
    for kind in "LIBSVM", "CSV":
        for rows in 40_000, 200_000:
            files = [(write_text(bench.folder, kind, n), n) for n in (rows, 10 * rows)]
            runs = [[firstk_reads(bench, *file) for file in files] for _ in range(bench.repeats)]
            seconds, memory = ([large[i] / small[i] for small, large in runs] for i in (0, 1))
            cells = [f"{rows:,} to {10 * rows:,}", spread(seconds, 1), spread(memory, 1)]
            print_row([kind, *cells])
            for path, _ in files:
                path.unlink()


CASES = {"parse": parse, "parse-growth": parse_growth}
