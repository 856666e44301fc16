"""Fits on features that share a few strong factors, beside scikit-learn's solvers."""

from pathlib import Path

from harness import Bench
from processes import run
from python_cases import interpreter_of


def train_correlated(bench: Bench) -> None:
    """The fits need the Python package, which is built for another interpreter than this one."""
    build = bench.programs.build
    command = [interpreter_of(build), Path(__file__).with_name("correlated_fits.py"), bench.repeats]
    # NumPy and SciPy each bring an OpenBLAS, whose spinning threads would slow the other's.
    environment = {"PYTHONPATH": str(build / "python"), "OPENBLAS_THREAD_TIMEOUT": "4"}
    print(run(command, environment)[0], end="")


CASES = {"train-correlated": train_correlated}
