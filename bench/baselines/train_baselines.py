"""LIBLINEAR and scikit-learn, each stopped as early as the gap allows."""

import bisect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Array, thread_limits
from logistic import GAP, Problem, read_json_model, remember
from processes import RunError, run

# Loosest first. It starts this high because some solvers test a summed gradient, not the mean.
TOLERANCES = [float(f"{digit}e{power}") for power in range(3, -9, -1) for digit in (3, 1)]
THREADS = 2


@dataclass
class Fit:
    model: Array
    process_seconds: float
    # Without the start of an interpreter and its imports.
    work_seconds: float


def liblinear(problem: Problem, model: Path, solver: str, tolerance: float) -> Fit:
    options = ["-q", "-s", solver, "-c", problem.cost, "-e", tolerance]
    _, seconds = run(["liblinear-train", *options, problem.data, model], thread_limits(THREADS))
    header, weights = model.read_text().split("\nw\n")
    # The weights favour the label that is listed first.
    sign = 1 if "label 1 -1" in header else -1
    return Fit(np.append(sign * np.array(weights.split(), dtype=np.float64), 0), seconds, seconds)


def sklearn(problem: Problem, model: Path, solver: str, tolerance: float) -> Fit:
    program = [sys.executable, Path(__file__).with_name("sklearn_fit.py")]
    arguments = [problem.data, problem.labels, model, problem.cost, solver, tolerance]
    output, seconds = run([*program, *arguments], thread_limits(THREADS))
    return Fit(read_json_model(model), seconds, float(output))


@dataclass
class Baseline:
    name: str
    program: Callable[[Problem, Path, str, float], Fit]
    solver: str

    def fit(self, problem: Problem, scratch: Path, tolerance: float) -> Fit:
        model = scratch / "baseline.model"
        model.unlink(missing_ok=True)
        return self.program(problem, model, self.solver, tolerance)

    def loosest_tolerance(self, problem: Problem, scratch: Path) -> float:
        path = problem.data.with_name(f"tolerance-{self.program.__name__}-{self.solver}")
        if not path.exists():
            print(f"Tuning {self.name}", file=sys.stderr)

            def reaches_gap(tolerance: float) -> bool:
                return problem.gap(self.fit(problem, scratch, tolerance).model) <= GAP

            # A tighter tolerance only runs the same iterations further, so bisection will do.
            rung = bisect.bisect_left(TOLERANCES, True, key=reaches_gap)
            if rung == len(TOLERANCES):
                raise RunError(f"{self.name} reached a gap of {GAP:.0e} with no tolerance")
            remember(path, TOLERANCES[rung])
        return float(path.read_text())


LIBLINEAR = [Baseline(f"LIBLINEAR -s {solver}", liblinear, solver) for solver in ("0", "7")]
SKLEARN = [
    Baseline(f"scikit-learn {solver}", sklearn, solver)
    for solver in ("lbfgs", "newton-cholesky", "newton-cg")
]
