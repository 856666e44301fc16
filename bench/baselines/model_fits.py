"""Prints the table of a case models-*. The arguments are its name, the repeats and any data."""

import bisect
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import glum
import numpy as np
import pandas as pd
import skglm
from logistic import GAP, Problem
from scipy import sparse, special
from sklearn import linear_model, model_selection
from tables import print_header, print_row, ratio, spread

import firstk

TOLERANCES: list[float] = [10 ** (-exponent / 2) for exponent in range(4, 20)]
Fitter = Callable[..., Any]
# The objective of a fitted estimator, or those of all its models.
Judge = Callable[[Any], Any]


def timed(fit: Fitter) -> tuple[float, Any]:
    # BLAS threads spin for a while after a call.
    time.sleep(0.3)
    start = time.perf_counter()
    model = fit()
    return time.perf_counter() - start, model


def compare(
    label: str, ours: Fitter, baselines: dict[str, Fitter], judge: Judge, repeats: int
) -> None:
    """A baseline gets the loosest tolerance that reaches the gap. The first finds the optimum."""
    optimum = judge(next(iter(baselines.values()))(1e-10))

    def gap(model: Any) -> float:
        return float(np.max(judge(model) / optimum - 1))

    def loosest(fit: Fitter) -> float:
        rung = bisect.bisect_left(TOLERANCES[:-1], True, key=lambda tol: gap(fit(tol)) <= GAP)
        return TOLERANCES[rung]

    programs = {"firstk": ours}
    for name, fit in baselines.items():
        tol = loosest(fit)
        programs[f"{name}, tolerance {tol:.0e}"] = partial(fit, tol)
    runs = [[timed(fit) for fit in programs.values()] for _ in range(repeats)]
    for index, name in enumerate(programs):
        seconds, model = [run[index][0] for run in runs], runs[-1][index][1]
        steps = str(np.sum(getattr(model, "n_iter_", 0)) or "")
        print_row(
            [
                label,
                name,
                f"{gap(model):.0e}",
                steps,
                spread(seconds),
                ratio(seconds, [run[0][0] for run in runs]),
            ]
        )


def header(case: str, text: str) -> None:
    print_header(case, text, ["Fit", "Program", "Gap", "Steps", "Seconds", "Over firstk"])


def mean_loss(family: str, scores: Any, y: Any) -> float:
    if family == "binomial":
        return float(np.mean(np.logaddexp(0, scores) - y * scores))
    return float(np.mean(special.xlogy(y, y) - y * scores - y + np.exp(scores)))


def policies(levels: int, family: str) -> tuple[Any, Any]:
    """The levels of a column are as unequal in size as real ones."""
    rows, rng = 600_000, np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(45, 12, rows), "power": rng.gamma(4, 20, rows)})
    scores = 0.01 * (frame["age"] - 45) + 0.003 * (frame["power"] - 80) - 1
    chances = 1 / np.arange(3, levels + 3)
    for column in range(6):
        codes = rng.choice(levels, rows, p=chances / chances.sum())
        frame[f"c{column}"] = pd.Categorical.from_codes(codes, [f"L{n:03}" for n in range(levels)])
        scores += rng.normal(0, 0.3, levels)[codes]
    y = (
        rng.binomial(1, special.expit(scores))
        if family == "binomial"
        else rng.poisson(np.exp(scores))
    )
    return frame, y


def compare_on_policies(levels: int, family: str, repeats: int) -> None:
    frame, y = policies(levels, family)
    alpha = 1 / len(y)
    ours = (
        firstk.LogisticRegression()
        if family == "binomial"
        else firstk.PoissonRegressor(alpha=alpha)
    )

    def by_glum(solver: str, tol: float) -> Any:
        return glum.GeneralizedLinearRegressor(
            family=family, alpha=alpha, solver=solver, gradient_tol=tol, max_iter=2000
        ).fit(frame, y)

    def judge(model: Any) -> float:
        w = np.ravel(model.coef_)
        scores = frame[["age", "power"]].to_numpy() @ w[:2] + model.intercept_
        for column, of_levels in enumerate(w[2:].reshape(6, levels)):
            scores += of_levels[frame[f"c{column}"].cat.codes]
        return mean_loss(family, scores, y) + float(alpha / 2 * (w @ w))

    baselines: dict[str, Fitter] = {
        f"glum `{solver}`": partial(by_glum, solver) for solver in ("irls-ls", "irls-cd")
    }
    compare(
        f"{family}, {levels} levels each", lambda: ours.fit(frame, y), baselines, judge, repeats
    )


def categories(repeats: int) -> None:
    header("models-categories", "A DataFrame of 600,000 rows, with six categories and two numbers.")
    for levels in 50, 300:
        for family in "binomial", "poisson":
            compare_on_policies(levels, family, repeats)


def sparse_counts(repeats: int) -> None:
    rows, features, each, rng = 200_000, 1_000_000, 50, np.random.default_rng(0)
    # As with words, a feature's frequency falls with its rank.
    columns = (features ** rng.random(rows * each)).astype(np.int32) - 1
    x: Any = sparse.csr_matrix(
        (rng.random(rows * each), columns, np.arange(rows + 1) * each), (rows, features)
    )
    x.sum_duplicates()
    truth = np.zeros(features)
    truth[rng.choice(20_000, 1000, replace=False)] = rng.normal(0, 0.5, 1000)
    y = rng.poisson(np.exp(x.dot(truth))).astype(float)
    by_columns = x.tocsc()
    header(
        "models-sparse",
        f"Poisson with L1, {rows:,} by {features:,}, with {x.nnz // rows} nonzeros a row.",
    )

    def by_skglm(alpha: float, tol: float) -> Any:
        solver = skglm.solvers.ProxNewton(tol=tol, max_iter=200)
        return skglm.GeneralizedLinearEstimator(
            skglm.datafits.Poisson(), skglm.penalties.L1(alpha), solver
        ).fit(by_columns, y)

    def judge(alpha: float, model: Any) -> float:
        return mean_loss("poisson", x @ model.coef_ + model.intercept_, y) + alpha * float(
            np.abs(model.coef_).sum()
        )

    for alpha in 3e-4, 1e-4:
        ours = firstk.PoissonRegressor(alpha=alpha, l1_ratio=1)
        label = f"l1={alpha:g}, {np.count_nonzero(ours.fit(x, y).coef_):,} weights"
        compare(
            label,
            partial(ours.fit, x, y),
            {"skglm": partial(by_skglm, alpha)},
            partial(judge, alpha),
            repeats,
        )


def paths(repeats: int, data: str) -> None:
    problem = Problem(Path(data))
    x, y = problem.x, problem.y
    folds = list(model_selection.StratifiedKFold(5).split(x, y))
    shared: dict[str, Any] = {
        "l1_ratios": (0.0,),
        "scoring": "accuracy",
        "use_legacy_attributes": False,
    }
    header(
        "models-paths",
        f"LogisticRegressionCV, 10 penalties by 5 folds, {len(y):,} by {x.shape[1]}.",
    )

    def by_sklearn(solver: str, jobs: int, tol: float) -> Any:
        return linear_model.LogisticRegressionCV(
            solver=solver, n_jobs=jobs, tol=tol, max_iter=1000, **shared
        ).fit(x, y)

    def judge(model: Any) -> Any:
        values = []
        for (rows, _), path in zip(folds, model.coefs_paths_[:, 0, :, 0], strict=True):
            margins = (y[:, None] * (x @ path[:, :-1].T + path[:, -1]))[rows]
            values.append(
                np.logaddexp(0, -margins).sum(axis=0)
                + (path[:, :-1] ** 2).sum(axis=1) / (2 * model.Cs_)
            )
        return np.array(values)

    choices = ("newton-cholesky", 1), ("newton-cg", 1), ("lbfgs", 1), ("lbfgs", 2)
    baselines: dict[str, Fitter] = {
        f"scikit-learn `{solver}`, n_jobs={jobs}": partial(by_sklearn, solver, jobs)
        for solver, jobs in choices
    }
    compare(
        "logistic",
        lambda: firstk.LogisticRegressionCV(**shared).fit(x, y),
        baselines,
        judge,
        repeats,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cases: dict[str, Fitter] = {"categories": categories, "sparse": sparse_counts, "paths": paths}
    cases[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
