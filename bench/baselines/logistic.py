"""A logistic regression problem, and the judge of the models that programs fit to it."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from harness import Array
from processes import RunError
from scipy import optimize, sparse, special

L2 = 1e-5
GAP = 1e-6


def remember(path: Path, value: float) -> None:
    # An interrupted run must not leave half a number behind.
    partial = path.with_suffix(".partial")
    partial.write_text(f"{value!r}\n")
    partial.replace(path)


def read_json_model(path: Path) -> Array:
    """The weights, and then the intercept."""
    model = json.loads(path.read_text())
    return np.array([*model["weights"][0], *model["intercept"]], dtype=np.float64)


@dataclass
class Problem:
    """Mean log loss + (L2/2)·‖w‖² on labels of ±1. Only dense problems have an intercept."""

    data: Path

    @property
    def dense(self) -> bool:
        return self.data.suffix == ".npy"

    @property
    def labels(self) -> Path:
        return self.data.with_name("labels.npy")

    @cached_property
    def x(self) -> Any:
        return np.load(self.data) if self.dense else sparse.load_npz(self.data.with_suffix(".npz"))

    @cached_property
    def y(self) -> Array:
        return np.asarray(np.load(self.labels))

    @property
    def cost(self) -> float:
        """The C of LIBLINEAR and scikit-learn."""
        return 1 / (L2 * len(self.y))

    def value_and_gradient(self, model: Array) -> tuple[float, Array]:
        w = model[:-1]
        margins = self.y * (self.x @ w + model[-1])
        slopes = -self.y * special.expit(-margins) / len(self.y)
        gradient = np.append(self.x.T @ slopes + L2 * w, slopes.sum() if self.dense else 0)
        return float(np.logaddexp(0, -margins).mean() + L2 / 2 * (w @ w)), gradient

    def objective(self, model: Array) -> float:
        if len(model) != self.x.shape[1] + 1:
            raise RunError(f"a model has {len(model) - 1} weights, not {self.x.shape[1]}")
        if not self.dense and model[-1] != 0:
            raise RunError("a model has an intercept, but the problem has none")
        return self.value_and_gradient(model)[0]

    @cached_property
    def optimum(self) -> float:
        path = self.data.with_name("optimum")
        if not path.exists():
            start = np.zeros(self.x.shape[1] + 1)
            fit = optimize.minimize(
                self.value_and_gradient,
                start,
                jac=True,
                method="L-BFGS-B",
                options={"ftol": 0, "gtol": 1e-10},
            )
            # Strong convexity bounds the gap that is left.
            if not fit.jac @ fit.jac / (2 * L2) <= 1e-3 * GAP * fit.fun:
                raise RunError(f"SciPy stopped short of the optimum: {fit.message}")
            remember(path, float(fit.fun))
        return float(path.read_text())

    def gap(self, model: Array) -> float:
        return self.objective(model) / self.optimum - 1

    def check_optimal(self, program: str, model: Array) -> float:
        """Returns the gap."""
        gap = self.gap(model)
        if not abs(gap) <= GAP:
            raise RunError(f"{program} ended {gap:.1e} from the optimum, not within {GAP:.0e}")
        return gap

    def check_descent(self, program: str, model: Array) -> None:
        if not self.objective(model) < math.log(2):
            raise RunError(f"{program} fitted a model that is no better than zeros")
