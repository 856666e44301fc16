"""A fit is within its tolerance or says that it is not, and does not warn when it is within."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from precise_reference import Task, is_separated, objective_and_optimum
from scipy import sparse, special
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

import firstk
from firstk._estimator import Problem

PROBLEMS = int(os.environ.get("FIRSTK_HARD_PROBLEMS", "80"))
TOLERANCE = {"auto": 1e-6, "sgd": 0.01, "admm": 1e-5}


def fit(cluster, task, *, as_sparse=False, **parameters):
    """The weights, the intercepts, the rounds and the warning, for any loss and penalty."""
    estimator = firstk.Ridge(fit_intercept=task.intercept, cluster=cluster, **parameters)
    features = sparse.csr_array(task.features) if as_sparse else task.features
    problem = Problem(task.loss, task.labels.astype(float), task.l2, task.l1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        [found] = estimator._solve(estimator._data(features, problem.labels, None, None), [problem])
    warning = " ".join(str(each.message) for each in caught)
    return found.model["weights"], found.model["intercept"], found.steps, warning


def draw_labels(rng, loss, features, noise):
    outputs = 3 if loss == "softmax" else 1
    scores = features @ rng.normal(size=(features.shape[1], outputs))
    scores += noise * rng.logistic(size=scores.shape)
    if loss == "softmax":
        return np.r_[0, 1, 2, scores[3:].argmax(axis=1)]
    return scores[:, 0] if loss == "squared" else np.r_[0, 1, scores[2:, 0] > 0]


def hard_task(rng):
    loss = rng.choice(["squared", "logistic", "softmax", "squared-hinge"])
    rows, cols = rng.integers(20, 40), rng.integers(2, 4 if loss == "softmax" else 6)
    # With few bits, a copy of a column stays an exact copy when it gets an offset.
    features = np.round(rng.normal(size=(rows, cols)) * 2**20) / 2**20
    labels = draw_labels(rng, loss, features, noise=rng.choice([1, 1, 0.1]))
    if rng.random() < 0.3:
        features[:, 1] = features[:, 0] + rng.choice([0, 1e-3, 1e-7]) * features[:, 1]
    if rng.random() < 0.4:
        features[:, rng.integers(cols)] += rng.choice([-1, 1]) * 10.0 ** rng.integers(3, 10)
    if rng.random() < 0.3:
        features *= 2.0 ** rng.integers(-20, 20, size=cols)
    for _ in range(rng.integers(3)):
        sentinel = rng.choice([9999, 999_999_999, 1e14])
        features[rng.integers(rows), rng.integers(cols)] = rng.choice([-1, 1]) * sentinel
    l2, l1 = rng.choice([0, 1e-10, 1 / rows]), rng.choice([0, 0, 1e-6, 0.02])
    return Task(str(loss), features, labels, float(l2), float(l1), bool(rng.random() < 0.7))


def is_within(task, weights, intercepts, tolerance):
    objective, optimum = objective_and_optimum(task, weights, intercepts)
    # Against an exact fit no gap is small, so there the tolerance is of a tiny objective.
    return objective - optimum <= tolerance * max(optimum, 1e-9)


@pytest.mark.parametrize("seed", range(PROBLEMS))
def test_auto_reaches_the_optimum_of_hard_problems(cluster, seed):
    task = hard_task(np.random.default_rng(seed))
    scheme = ["steered", "bsp", "gc"][seed % 3]
    weights, intercepts, _, warning = fit(cluster, task, scheme=scheme, as_sparse=seed % 4 == 0)
    if "separated" in warning:
        assert task.l1 == task.l2 == 0
        assert is_separated(task)
    else:
        assert not warning
        assert is_within(task, weights, intercepts, TOLERANCE["auto"])


@pytest.mark.parametrize("solver", ["sgd", "admm"])
@pytest.mark.parametrize("seed", range(PROBLEMS // 8))
def test_other_solvers_warn_just_when_they_miss(cluster, solver, seed):
    task = hard_task(np.random.default_rng([1, seed]))
    task.l2 = task.l2 or 1e-10
    weights, intercepts, _, warning = fit(cluster, task, solver=solver, max_iter=300)
    assert is_within(task, weights, intercepts, TOLERANCE[solver]) == (not warning), warning


def with_sentinel(sentinel, cols=2, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(200, 2))
    labels = features @ [2, 1] + rng.logistic(size=200) > 0
    others = np.delete(np.arange(200), labels.argmax())
    features = np.column_stack([features, 0.01 * rng.normal(size=(200, cols - 2))])
    # The sentinel's row has no loss at the optimum, which is thus that of the others.
    reference = linear_model.LogisticRegression(tol=1e-12, max_iter=1000)
    reference.fit(features[others], labels[others])
    features[labels.argmax(), 0] = sentinel
    return Task("logistic", features, labels, 1 / 200, 0, True), reference.coef_


@pytest.mark.parametrize("cols", [2, 5000])
@pytest.mark.parametrize("sentinel", [999_999_999, 1e14, 3.4e38, 1e80, 1e100])
def test_one_huge_value_does_not_hide_a_feature(cluster, sentinel, cols):
    task, expected = with_sentinel(sentinel, cols)
    weights, _, _, warning = fit(cluster, task)
    assert not warning
    np.testing.assert_allclose(weights, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("solver", "sentinel"), [("sgd", 999_999_999), ("admm", 9_999_999_999), ("admm", 9.96921e36)]
)
def test_other_solvers_say_when_a_huge_value_has_stopped_them(cluster, solver, sentinel):
    task, expected = with_sentinel(sentinel)
    weights, _, _, warning = fit(cluster, task, solver=solver)
    assert warning or np.allclose(weights, expected, atol=0.2)


@pytest.mark.parametrize("seed", range(8))
def test_a_huge_value_hides_nothing_whatever_the_other_rows(cluster, seed):
    task, expected = with_sentinel(10.0 ** (30 + 15 * seed), seed=seed)
    weights, _, _, warning = fit(cluster, task)
    assert not warning
    np.testing.assert_allclose(weights, expected, atol=1e-4)


def test_a_polynomial_in_the_year(cluster, rng):
    years = rng.uniform(1990, 2025, 2000)
    labels = np.sin((years - 1990) / 5) + 0.1 * rng.normal(size=2000)
    task = Task("squared", years[:, None] ** np.arange(1, 6), labels, 0, 0, True)
    weights, intercepts, _, warning = fit(cluster, task)
    residuals = np.polynomial.Polynomial.fit(years, labels, 5)(years) - labels
    objective, optimum = objective_and_optimum(task, weights, intercepts)
    assert objective == pytest.approx(np.mean(residuals**2) / 2, rel=1e-3)
    assert (objective - optimum <= 1e-6 * optimum) == (not warning)


@pytest.mark.parametrize("loss", ["logistic", "softmax"])
@pytest.mark.parametrize("turned", [False, True])
def test_partly_separated_classes_have_no_optimum(cluster, rng, loss, turned):
    features = rng.normal(size=(200, 2))
    labels = draw_labels(rng, loss, features, noise=2)
    only_in_class_1 = (labels == 1) & (rng.random(200) < 0.2)
    features = np.column_stack([features, only_in_class_1 + turned * features[:, 0]])
    assert "can be separated" in fit(cluster, Task(loss, features, labels, 0, 0, True))[3]
    for solver in "sgd", "admm":
        assert fit(cluster, Task(loss, features, labels, 0, 0, True), solver=solver, max_iter=200)[
            3
        ]
    assert not fit(cluster, Task(loss, features[:, :2], labels, 0, 0, True))[3]


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(50, 8), (12, 30), (30, 4200)])
def test_dependent_columns_get_the_weights_of_least_norm(cluster, rng, shape, intercept):
    features = rng.normal(size=shape) * rng.uniform(0.1, 10, shape[1])
    features[:, 0] = 3 * features[:, 1] - features[:, 2]
    features[:, 3] = 2.5
    labels = rng.normal(size=shape[0])
    ridge = firstk.Ridge(alpha=0, fit_intercept=intercept, cluster=cluster).fit(features, labels)
    centred = features - intercept * features.mean(axis=0)
    expected = np.linalg.pinv(centred, rcond=1e-12) @ (labels - intercept * labels.mean())
    np.testing.assert_allclose(ridge.coef_, expected, atol=1e-10)


def test_an_exact_fit_gets_the_weights_of_least_norm(cluster):
    ridge = firstk.Ridge(alpha=0, fit_intercept=False, cluster=cluster).fit([[1, 2]], [4])
    np.testing.assert_allclose(ridge.coef_, [0.8, 1.6])


def assert_digits_of_qr(cluster, x, labels):
    """Of a polynomial of degree 5 whose right coefficients are all 1."""
    powers = x[:, None] ** np.arange(6)
    ridge = firstk.Ridge(alpha=0, cluster=cluster).fit(powers[:, 1:], labels)
    q, r = np.linalg.qr(powers)
    error_of_qr = abs(np.linalg.solve(r, q.T @ labels) - 1).max()
    assert abs(np.r_[ridge.intercept_, ridge.coef_] - 1).max() <= 10 * error_of_qr


@pytest.mark.parametrize("name", ["wampler1", "wampler3"])
def test_nists_polynomials_have_the_digits_of_qr(cluster, name):
    if "FIRSTK_TEST_DATA" not in os.environ:
        pytest.skip("needs FIRSTK_TEST_DATA")
    table = pd.read_csv(Path(os.environ["FIRSTK_TEST_DATA"], "nist", f"{name}.csv"))
    assert_digits_of_qr(cluster, table["x"].to_numpy(float), table["y"].to_numpy(float))


def correlated(rng, rows, cols, loss):
    noise = 0.01 * rng.normal(size=(rows, cols)) * np.logspace(0, 2, cols)
    features = 100 * (rng.normal(size=(rows, 10)) @ rng.normal(size=(10, cols)) + noise)
    labels = draw_labels(rng, loss, features / np.sqrt(cols) / 300, noise=1)
    return Task(loss, features, labels, 1 / rows, 0, True)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("shape", [(2000, 400), (2000, 401), (8000, 390)])
def test_correlated_features_take_few_rounds(cluster, rng, shape, loss):
    task = correlated(rng, *shape, loss)
    weights, _, rounds, warning = fit(cluster, task)
    reference = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-10)
    reference = linear_model.Ridge() if loss == "squared" else reference
    expected = reference.fit(task.features, task.labels).coef_
    assert not warning
    assert rounds < 100
    np.testing.assert_allclose(weights.ravel(), expected.ravel(), atol=1e-5 * abs(expected).max())


def test_a_wide_lasso_finds_a_feature_behind_a_huge_value(cluster):
    task, _ = with_sentinel(1e14, cols=5000)
    task.l2, task.l1 = 0, 0.01
    weights, intercepts, _, warning = fit(cluster, task)
    assert not warning
    assert not weights[:, 2:].any()
    task.features = task.features[:, :2]
    assert is_within(task, weights[:, :2], intercepts, TOLERANCE["auto"])


@pytest.mark.parametrize("sentinel", [1, 1e14, 1e80])
def test_more_nonzero_weights_than_a_hessian_holds_hide_nothing(cluster, sentinel):
    task, _ = with_sentinel(sentinel, cols=5000)
    task.l1 = 1e-5
    weights, intercepts, _, warning = fit(cluster, task)
    assert not warning
    assert 2048 < np.count_nonzero(weights) < 5000
    # At the optimum a huge value's row has no loss, and the penalty balances the slopes.
    kept = task.features[:, 0] < 1e6
    scores = task.features @ weights[0] + intercepts
    assert (scores[~kept] > 30).all()
    slopes = task.features[kept].T @ (special.expit(scores) - task.labels)[kept] / 200
    slopes += task.l2 * weights[0]
    expected = np.where(weights[0], -task.l1 * np.sign(weights[0]), slopes.clip(-task.l1, task.l1))
    np.testing.assert_allclose(slopes, expected, atol=1e-7)


@pytest.mark.parametrize("l1", [0, 3e-3])
def test_offsets_change_nothing_with_more_parameters_than_a_hessian_holds(cluster, l1):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 5)) @ rng.normal(size=(5, 140)) + rng.normal(size=(60, 140)) / 3
    features = np.round(features * 2**16) / 2**16
    labels = np.arange(60) % 30
    plain = fit(cluster, Task("softmax", features, labels, 0.01, l1, True), tol=1e-9)
    far = np.c_[features + np.r_[1.7e9, np.full(139, 1e6)], np.full(60, 1e12)]
    task = Task("softmax", far, labels, 0.01, l1, True)
    weights, _, rounds, warning = fit(cluster, task, as_sparse=l1 > 0, tol=1e-9)
    assert not warning
    assert rounds < plain[2] + 300
    np.testing.assert_allclose(weights, np.c_[plain[0], np.zeros(30)], atol=1e-4)


@pytest.mark.parametrize("size", [1, 1e4, 1e7])
def test_a_polynomial_with_large_residuals_has_the_digits_of_qr(cluster, size):
    """As in NIST's Wampler sets, the residuals are whole and leave every coefficient exactly 1."""
    x = np.arange(21.0)
    sixth_differences = np.convolve(np.arange(15) % 4 - 1, [1, -6, 15, -20, 15, -6, 1])
    assert_digits_of_qr(cluster, x, np.polyval(np.ones(6), x) + size * sixth_differences)


def test_large_data_is_decorrelated_from_a_sample_that_misses_its_huge_value(cluster, rng):
    features = rng.normal(size=(320_000, 50))
    features += features[:, :1]
    labels = features[:, :3] @ [2, -1, 1] + rng.logistic(size=len(features)) > 0
    row = labels.argmax()
    others = Task("logistic", np.delete(features, row, 0), np.delete(labels, row), 1e-5, 0, True)
    expected, _, _, warning = fit(cluster, others)
    assert not warning
    np.testing.assert_allclose(expected[0, :4], [2, -1, 1, 0], atol=0.05)
    features[row, 0] = 1e14
    weights, _, _, warning = fit(cluster, Task("logistic", features, labels, 1e-5, 0, True))
    assert not warning
    np.testing.assert_allclose(weights, expected, atol=2e-3)
