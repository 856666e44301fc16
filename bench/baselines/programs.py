"""A product to compute, and the programs that compute it: firstk, Open MPI and NumPy."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from processes import RunError, Watcher, run

Array = NDArray[np.float64]
Report = dict[str, Any]

# Everything stays on loopback, and ranks that wait give way to those that compute.
MPI_SETTINGS = {
    "plm": "isolated",
    "pml": "ob1",
    "btl": "tcp,self",
    "btl_tcp_if_include": "lo",
    "oob_tcp_if_include": "lo",
    "mpi_yield_when_idle": "1",
}
NUMPY_PROGRAM = """
import os, sys, numpy
a, b, c = sys.argv[1:]
with open(c, "wb") as file:
    numpy.save(file, numpy.load(a) @ numpy.load(b))
    file.flush()
    os.fsync(file)  # As firstk does.
"""


def thread_limits(threads: int) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(threads) for library in ("OPENBLAS", "OMP", "MKL")}


def mpirun(ranks: int, command: Sequence[object], watcher: Watcher | None = None) -> str:
    launch = ["mpirun", "-n", ranks, "--oversubscribe", "--bind-to", "none", "--allow-run-as-root"]
    for name, value in MPI_SETTINGS.items():
        launch += ["--mca", name, value]
    # Without its graphics plug-ins, hwloc does not go looking for displays.
    env = {"OPENBLAS_NUM_THREADS": "1", "HWLOC_COMPONENTS": "-gl,-opencl"}
    return run([*launch, *command], env, watcher)[0]


class Product:
    """A^power B, with A and B saved in `folder`."""

    def __init__(self, folder: Path, a: Array, b: Array, power: int) -> None:
        self.size, self.power, self.a_bytes, self.b_bytes = len(a), power, a.nbytes, b.nbytes
        self.a, self.b, self.c = folder / "A.npy", folder / "B.npy", folder / "C.npy"
        np.save(self.a, a)
        np.save(self.b, b)
        self.expected = b
        for _ in range(power):
            self.expected = a @ self.expected

    def check(self, program: str, result: Array) -> None:
        if result.shape != self.expected.shape:
            raise RunError(f"{program} gave shape {result.shape}, not {self.expected.shape}")
        error = np.linalg.norm(result - self.expected) / np.linalg.norm(self.expected)
        if not error <= 1e-11 * self.power:
            raise RunError(f"{program} differs from NumPy by {error:.1e} of the result's norm")


@dataclass
class Programs:
    build: Path

    def firstk(
        self, product: Product, options: Sequence[object], watcher: Watcher | None = None
    ) -> tuple[Report, float]:
        """Returns the report and the seconds of the whole process."""
        report = product.c.with_name("report.json")
        command = [self.build / "firstk", "matmul", product.a, product.b, "-o", product.c]
        power = ["--power", product.power] if product.power > 1 else []
        product.c.unlink(missing_ok=True)
        _, seconds = run([*command, *power, *options, "--quiet", "--report", report], None, watcher)
        product.check("firstk", np.load(product.c))
        return json.loads(report.read_text()), seconds

    def kernel(self, name: str) -> list[Report]:
        """Google Benchmark's results for a program of bench/kernels, on one thread."""
        command = [self.build / f"bench/firstk_{name}_kernel", "--benchmark_format=json"]
        return list(json.loads(run(command, thread_limits(1))[0])["benchmarks"])

    def mpi(self, product: Product, ranks: int, watcher: Watcher | None = None) -> float:
        """Returns the seconds of the rounds alone."""
        result = product.c.with_suffix(".raw")
        program = self.build / "bench/baselines/firstk_mpi_rounds"
        command = [program, product.size, product.power, product.a, product.b, result]
        output = mpirun(ranks, command, watcher)
        product.check("MPI", np.fromfile(result))
        return float(output)

    def numpy(self, product: Product, threads: int) -> float:
        """Returns the seconds of a whole process that loads, multiplies and saves."""
        env = thread_limits(threads)
        product.c.unlink(missing_ok=True)
        _, seconds = run(
            [sys.executable, "-c", NUMPY_PROGRAM, product.a, product.b, product.c], env
        )
        product.check("NumPy", np.load(product.c))
        return seconds
