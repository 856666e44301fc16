"""Fits beside Dask-ML and Spark. They have a Python of their own, and a network with no way out."""

import os
from pathlib import Path

from harness import Bench
from processes import RunError, run
from train_inputs import dense_problem

ROWS = 1_000_000


def run_beside(bench: Bench, program: str, features: int) -> None:
    if "FIRSTK_ENGINES_PYTHON" not in os.environ:
        raise RunError("run this through scripts/bench, which installs its baseline")
    problem = dense_problem(bench.train_folder, ROWS, features)
    here = Path(__file__).parent
    command = [here.parents[1] / "scripts/isolated", os.environ["FIRSTK_ENGINES_PYTHON"]]
    environment = {"PYTHONPATH": str(bench.build / "python"), "OPENBLAS_THREAD_TIMEOUT": "4"}
    print(run([*command, here / program, problem.data, bench.repeats], environment)[0], end="")


CASES = {
    "engines-dask": lambda bench: run_beside(bench, "dask_fits.py", 50),
    "engines-dask-wide": lambda bench: run_beside(bench, "dask_fits.py", 200),
    "engines-spark": lambda bench: run_beside(bench, "spark_fits.py", 50),
}
