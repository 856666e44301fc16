"""Prints the table of the case train-correlated. The argument is the number of repeats."""

import sys
import time
import warnings
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import linear_model
from tables import print_header, print_row, ratio

import firstk

Array = NDArray[np.float64]
LARGEST_GAP = 1e-6


def correlated(rows: int, cols: int, ridge: bool) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    noise = 0.01 * rng.normal(size=(rows, cols)) * np.logspace(0, 2, cols)
    features = 100 * (rng.normal(size=(rows, 10)) @ rng.normal(size=(10, cols)) + noise)
    scores = features @ rng.normal(size=cols) / np.sqrt(cols) / 300 + rng.logistic(size=rows)
    return features, scores if ridge else np.sign(scores)


def objective(model: Any, features: Array, labels: Array, ridge: bool) -> float:
    weights = model.coef_.ravel()
    scores = features @ weights + model.intercept_
    losses = (scores - labels) ** 2 / 2 if ridge else np.logaddexp(0, -labels * scores)
    return float(losses.sum() + weights @ weights / 2)


def seconds_to_fit(model: Any, features: Array, labels: Array) -> float:
    # Idle BLAS threads spin for a while, and would take the cores from the next fit.
    time.sleep(0.3)
    start = time.perf_counter()
    model.fit(features, labels)
    return time.perf_counter() - start


def baselines(ridge: bool) -> list[Any]:
    if ridge:
        return [linear_model.Ridge(solver=solver) for solver in ("cholesky", "svd")]
    return [
        linear_model.LogisticRegression(solver=solver, tol=tol)
        for solver in ("newton-cholesky", "newton-cg")
        for tol in (1e-1, 1e-2, 1e-4, 1e-6)
    ]


def compare(cluster: firstk.Cluster, shape: tuple[int, int], ridge: bool, repeats: int) -> None:
    data = correlated(*shape, ridge)
    ours = firstk.Ridge(cluster=cluster) if ridge else firstk.LogisticRegression(cluster=cluster)
    tried = {model: seconds_to_fit(model, *data) for model in [ours, *baselines(ridge)]}
    values = {model: objective(model, *data, ridge) for model in tried}
    good = [model for model in tried if values[model] <= (1 + LARGEST_GAP) * min(values.values())]
    if ours not in good:
        raise SystemExit("firstk has missed the optimum")
    best = min(good[1:], key=tried.__getitem__)
    times: dict[Any, list[float]] = {ours: [], best: []}
    for _ in range(repeats):
        for model, runs in times.items():
            runs.append(1e3 * seconds_to_fit(model, *data))
    cells = [f"{shape[0]:,} by {shape[1]}", "squared" if ridge else "logistic"]
    cells += [str(np.max(ours.n_iter_)), f"{median(times[ours]):.0f}", best.solver]
    print_row([*cells, f"{median(times[best]):.0f}", ratio(times[ours], times[best])])


def main(repeats: str) -> None:
    warnings.simplefilter("ignore")
    print_header(
        "train-correlated",
        "Milliseconds for `fit` from Python, to a gap of 1e-6, with 2 workers that are already up. "
        "The features are ten shared factors, plus noise whose scale runs from 0.01 to 1.",
        ["Data", "Loss", "Rounds", "firstk", "scikit-learn's best", "Its time", "Ratio"],
    )
    with firstk.Cluster(workers=2) as cluster:
        for shape in (2000, 401), (8000, 390):
            for ridge in True, False:
                compare(cluster, shape, ridge, int(repeats))


if __name__ == "__main__":
    main(*sys.argv[1:])
