"""The master's memory on inputs of 4 GB. Each repeats one block, on which its result is checked."""

import json
import math
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from harness import Array, Bench
from logistic import L2, Problem, read_json_model
from processes import MemorySampler, RunError, run
from tables import print_header, print_row
from train_inputs import dense_problem, sparse_problem

INPUT_BYTES = 4_000_000_000
# The input, and the spool of its text.
DISK_BYTES = 11_000_000_000
WORKERS = 2
OPTIONS = f"--workers {WORKERS} --tolerate 0"
BLOCK_ROWS = 50_000
STEPS = 3


@dataclass
class Outcome:
    rows: int
    input_bytes: int
    seconds: float
    master_peak: int


def copies_to_fill(block_bytes: int) -> int:
    return math.ceil(INPUT_BYTES / block_bytes)


def save_repeated(path: Path, block: Array, copies: int) -> None:
    shape = (copies * len(block), *block.shape[1:])
    with path.open("wb") as file:
        header = {"descr": block.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines([block.tobytes()] * copies)


def firstk(bench: Bench, command: str, data: Path, rows: int, rest: Sequence[object]) -> Outcome:
    sampler = MemorySampler(WORKERS)
    program = bench.build / "firstk"
    _, seconds = run([program, command, data, *rest, *OPTIONS.split(), "--quiet"], None, sampler)
    return Outcome(rows, data.stat().st_size, seconds, sampler.master_peak)


def multiply(bench: Bench, folder: Path) -> Outcome:
    rng = np.random.default_rng(0)
    block, b = rng.standard_normal((1000, 1000)), rng.standard_normal((1000, 4))
    copies = copies_to_fill(block.nbytes)
    a_path, b_path, c_path = (folder / f"{name}.npy" for name in "ABC")
    save_repeated(a_path, block, copies)
    np.save(b_path, b)
    outcome = firstk(bench, "matmul", a_path, copies * len(block), [b_path, "-o", c_path])
    result, expected = np.load(c_path), np.tile(block @ b, (copies, 1))
    if result.shape != expected.shape or not np.allclose(result, expected, rtol=0, atol=1e-9):
        raise RunError("the product differs from NumPy's")
    return outcome


def train(bench: Bench, data: Path, block: Problem, rows: int, rest: Sequence[object]) -> Outcome:
    model, report = data.with_name("model.json"), data.with_name("report.json")
    options = ["-o", model, "--report", report, "--loss", "logistic", "--l2", L2, "--steps", STEPS]
    outcome = firstk(bench, "train", data, rows, [*options, *rest])
    fitted = read_json_model(model)
    block.check_descent("firstk", fitted)
    # Repeating the rows leaves their mean loss as it is.
    ours, expected = json.loads(report.read_text())["objective"], block.objective(fitted)
    if not math.isclose(ours, expected, rel_tol=1e-10):
        raise RunError(f"firstk reports an objective of {ours}, and NumPy finds {expected}")
    return outcome


def train_dense(bench: Bench, folder: Path, features: int) -> Outcome:
    block = dense_problem(folder, BLOCK_ROWS, features)
    copies = copies_to_fill(block.x.nbytes)
    data, labels = folder / "X.npy", folder / "y.npy"
    save_repeated(data, block.x, copies)
    save_repeated(labels, block.y, copies)
    return train(bench, data, block, copies * BLOCK_ROWS, ["--labels", labels])


def train_libsvm(bench: Bench, folder: Path, nonzeros: int) -> Outcome:
    block = sparse_problem(folder, BLOCK_ROWS, 47_000, nonzeros)
    text = block.data.read_bytes()
    copies = copies_to_fill(len(text))
    data = folder / "data.libsvm"
    with data.open("wb") as file:
        file.writelines([text] * copies)
    return train(bench, data, block, copies * BLOCK_ROWS, ["--no-intercept"])


def streaming(bench: Bench) -> None:
    if shutil.disk_usage(bench.folder).free < DISK_BYTES:
        raise RunError(f"it needs {DISK_BYTES / 1e9:.0f} GB; set TMPDIR to a folder with that room")
    print_header(
        "streaming",
        f"The master's peak anonymous memory in one run with `{OPTIONS}`. "
        f"Training is logistic, for {STEPS} steps.",
        ["Job", "Input, GB", "Rows", "Seconds", "Master, MB"],
    )
    # Short rows are the hard case for training, which keeps several numbers for each.
    for name, job in (
        ("Product, .npy, 1,000 columns by 4", partial(multiply)),
        ("Training, .npy, 20 features", partial(train_dense, features=20)),
        ("Training, LIBSVM, 6 entries a row", partial(train_libsvm, nonzeros=6)),
    ):
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            outcome = job(bench, Path(folder))
        peak = outcome.master_peak / 1e6
        sizes = [f"{outcome.input_bytes / 1e9:.1f}", f"{outcome.rows:,}"]
        print_row([name, *sizes, f"{outcome.seconds:.1f}", f"{peak:.0f}"])


CASES = {"streaming": streaming}
