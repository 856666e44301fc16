"""Fits beside programs from PyPI. They have their own Python, and a network with no way out."""

import os
from pathlib import Path

from harness import Bench
from processes import RunError, run
from train_inputs import dense_problem

ROWS = 1_000_000


def run_beside(bench: Bench, program: str, *arguments: object) -> None:
    if "FIRSTK_ENGINES_PYTHON" not in os.environ:
        raise RunError("run this through scripts/bench, which installs its baseline")
    here = Path(__file__).parent
    command = [here.parents[1] / "scripts/isolated", os.environ["FIRSTK_ENGINES_PYTHON"]]
    environment = {"PYTHONPATH": str(bench.build / "python"), "OPENBLAS_THREAD_TIMEOUT": "4"}
    print(run([*command, here / program, *arguments], environment)[0], end="")


def beside_engine(bench: Bench, program: str, features: int) -> None:
    run_beside(
        bench, program, dense_problem(bench.train_folder, ROWS, features).data, bench.repeats
    )


def paths(bench: Bench) -> None:
    problem = dense_problem(bench.train_folder, 200_000, 200)
    run_beside(bench, "model_fits.py", "paths", bench.repeats, problem.data)


CASES = {
    "engines-dask": lambda bench: beside_engine(bench, "dask_fits.py", 50),
    "engines-dask-wide": lambda bench: beside_engine(bench, "dask_fits.py", 200),
    "engines-spark": lambda bench: beside_engine(bench, "spark_fits.py", 50),
    "models-categories": lambda bench: run_beside(
        bench, "model_fits.py", "categories", bench.repeats
    ),
    "models-sparse": lambda bench: run_beside(bench, "model_fits.py", "sparse", bench.repeats),
    "models-paths": paths,
}
