import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import firstk

SAMPLES = Path(__file__).resolve().parents[1] / "samples"


def classes(count):
    x, y = datasets.load_wine(return_X_y=True)
    return scale(x), np.array(["red", "white", "rose"])[y % count]


def amounts(targets=()):
    x, y = datasets.load_diabetes(return_X_y=True)
    return scale(x) + 1, y[:, None] + 900 * x[:, : targets[0]] if targets else y


def assert_same_model(ours, theirs, atol):
    for name in "coef_", "intercept_":
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=atol, strict=True)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"C": 0.05, "fit_intercept": False},
        {"C": 0.1, "l1_ratio": 0.5},
        {"C": 0.1, "l1_ratio": 1},
        {"class_weight": "balanced"},
        {"class_weight": {"red": 5}},
    ],
    ids=str,
)
def test_logistic_regression_finds_scikit_learns_optimum(cluster, rng, count, parameters):
    x, y = classes(count)
    weights = rng.uniform(0.2, 2, len(y))
    solver = "saga" if "l1_ratio" in parameters else "newton-cg"
    theirs = linear_model.LogisticRegression(
        **parameters, solver=solver, tol=1e-11, max_iter=10**5, random_state=0
    ).fit(x, y, weights)
    ours = firstk.LogisticRegression(**parameters, cluster=cluster).fit(x, y, weights)
    assert_same_model(ours, theirs, 1e-5)
    assert_array_equal(ours.predict(x), theirs.predict(x))
    for method in "decision_function", "predict_proba", "predict_log_proba":
        assert_allclose(getattr(ours, method)(x), getattr(theirs, method)(x), atol=1e-4)


@pytest.mark.parametrize(
    ("penalty", "same"), [("l2", {}), ("l1", {"l1_ratio": 1}), (None, {"C": np.inf})]
)
def test_penalty_is_another_spelling(cluster, penalty, same):
    x, y = classes(2)
    named = firstk.LogisticRegression(penalty, cluster=cluster).fit(x[:, :2], y)
    assert_same_model(named, firstk.LogisticRegression(**same, cluster=cluster).fit(x[:, :2], y), 0)


@pytest.mark.parametrize("targets", [(), (1,), (2,)])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Ridge", {"alpha": 30}),
        ("Ridge", {"fit_intercept": False}),
        ("ElasticNet", {"alpha": 2}),
        ("ElasticNet", {"alpha": 3, "l1_ratio": 1}),
    ],
    ids=str,
)
def test_regressors_find_scikit_learns_optimum(cluster, rng, name, parameters, kind, targets):
    x, y = amounts(targets)
    weights = rng.uniform(0.2, 2, len(y))
    theirs = getattr(linear_model, name)(**parameters, tol=1e-13, max_iter=10**5).fit(x, y, weights)
    ours = getattr(firstk, name)(**parameters, cluster=cluster).fit(kind(x), y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert_allclose(ours.predict(kind(x)), theirs.predict(x), atol=1e-3, strict=True)


def test_ridge_takes_an_alpha_for_each_target(cluster):
    x, y = amounts((2,))
    ours = firstk.Ridge([1, 500], cluster=cluster).fit(x, y)
    assert_same_model(ours, linear_model.Ridge(np.array([1, 500])).fit(x, y), 1e-5)


def test_a_grid_search_over_a_pipeline_shares_one_cluster(cluster):
    x, y = datasets.load_wine(return_X_y=True, as_frame=True)

    def search(model):
        grid = {"logisticregression__C": [0.001, 0.01, 1]}
        return GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=3).fit(x, y)

    rounds = len(cluster.report()["round_seconds"])
    ours = search(firstk.LogisticRegression(cluster=cluster))
    theirs = search(linear_model.LogisticRegression(tol=1e-10))
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert ours.best_estimator_[-1].cluster is cluster
    assert len(cluster.report()["round_seconds"]) >= rounds + 10

    restored = pickle.loads(pickle.dumps(ours))
    assert restored.best_estimator_[-1].cluster is None
    assert_array_equal(restored.predict_proba(x), ours.predict_proba(x))


def test_other_processes_start_clusters_of_their_own(cluster):
    x, y = amounts()
    scores = cross_val_score(firstk.Ridge(cluster=cluster), x, y, cv=2, n_jobs=2)
    assert_allclose(scores, cross_val_score(linear_model.Ridge(), x, y, cv=2))


def test_copies_keep_the_cluster(cluster):
    model = firstk.Ridge(cluster=cluster)
    assert clone(model).cluster is copy.deepcopy(model).cluster is cluster


def test_the_sample_of_each_pickle_format_opens():
    logistic, ridge, net = pickle.loads((SAMPLES / "estimators-1.pickle").read_bytes())
    rows = pd.DataFrame({"size": [0.0, 3.0]})
    assert logistic.predict(rows).tolist() == ["no", "yes"]
    # On x = y = 0, 1, 2, 3 the slopes are 5 / (5 + alpha) and (1.25 - 0.5) / (1.25 + 0.5).
    assert_allclose([ridge.coef_[0], net.coef_[0]], [5 / 7, 3 / 7])
    assert (logistic.C, ridge.get_params()["alpha"], net.cluster) == (10, 2, None)


def test_a_pickle_of_a_later_format_is_refused():
    with pytest.raises(ValueError, match="upgrade"):
        firstk.Ridge().__setstate__({"_firstk_format": 3})


def test_the_command_line_fits_the_same_bits_and_stragglers_change_none(tmp_path):
    x, y = classes(2)
    np.save(tmp_path / "x.npy", x)
    (tmp_path / "y.txt").write_text("\n".join(y))
    command = ["train", "x.npy", "--labels", "y.txt", "--workers", "4", "--seed", "3"]
    written = subprocess.check_output([sys.executable, "-m", "firstk", *command], cwd=tmp_path)
    with firstk.Cluster(4, 2, straggle=["dead:workers=1,from=2", "slow"]) as cluster:
        model = firstk.LogisticRegression(cluster=cluster, random_state=3).fit(x, y)
    assert model.coef_.tolist() == json.loads(written)["weights"]


@pytest.mark.parametrize(
    "parameters",
    [
        {"scheme": "gc", "train_options": {"placement": "cyclic"}},
        {"scheme": "is-gc", "train_options": {"batch": "all", "wait_for": 3}},
        {"solver": "sgd", "random_state": np.random.RandomState(0)},
        {"solver": "admm"},
        {"solver": "lbfgs"},
    ],
    ids=lambda parameters: parameters.get("scheme") or parameters["solver"],
)
def test_other_schemes_and_solvers(cluster, parameters):
    x, y = amounts()
    ours = firstk.Ridge(100, cluster=cluster, **parameters).fit(x, y)
    assert ours.score(x, y) == pytest.approx(linear_model.Ridge(100).fit(x, y).score(x, y), 0.02)


@pytest.mark.parametrize("solver", ["auto", "sgd", "admm"])
def test_max_iter_stops_a_fit_with_one_warning(cluster, caplog, solver):
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        model = firstk.LogisticRegression(max_iter=2, solver=solver, cluster=cluster).fit(
            *classes(3)
        )
    assert (model.n_iter_.tolist(), len(caught), caplog.records) == ([2], 1, [])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_max_iter_lengthens_sgd(cluster):
    model = firstk.LogisticRegression(solver="sgd", cluster=cluster)
    longer = int(model.fit(*classes(2)).n_iter_[0]) + 50
    assert model.set_params(max_iter=longer).fit(*classes(2)).n_iter_.tolist() == [longer]


def test_each_target_has_its_own_checkpoint(cluster, tmp_path):
    x, y = amounts((2,))
    model = firstk.Ridge(cluster=cluster, train_options={"checkpoint": tmp_path, "resume": True})
    first = model.fit(x, y).coef_
    rounds = len(cluster.report()["round_seconds"])
    assert_array_equal(model.fit(x, y).coef_, first)
    assert len(cluster.report()["round_seconds"]) == rounds


@pytest.mark.parametrize(
    ("parameters", "error", "words"),
    [
        ({"C": 0}, ValueError, "C is 0"),
        ({"C": "1"}, ValueError, "must be a number"),
        ({"l1_ratio": 2}, ValueError, "from 0 to 1"),
        ({"penalty": "l2", "l1_ratio": 0.5}, ValueError, "contradicts"),
        ({"class_weight": {"red": -1}}, ValueError, "negative"),
        ({"max_iter": 0}, ValueError, "max_iter"),
        ({"solver": "saga"}, ValueError, "choose one of auto, lbfgs, sgd, admm"),
        ({"fit_intercept": None}, ValueError, "True or False"),
        ({"train_options": {"batch": 5}}, ValueError, "^batch has no effect"),
        ({"train_options": {"l2": 5}}, ValueError, "own parameters"),
        ({"train_options": {"bach": 5}}, TypeError, "no option 'bach'; choose from .* batch"),
        ({"cluster": 4}, TypeError, "firstk.Cluster or None"),
    ],
)
def test_bad_parameters(cluster, parameters, error, words):
    with pytest.raises(error, match=words):
        firstk.LogisticRegression(**{"cluster": cluster, **parameters}).fit(*classes(2))


def test_scores_of_float32_data_far_from_zero_keep_their_digits(cluster, rng):
    features = (rng.normal(size=(500, 2)) + np.array([1e5, 0])).astype(np.float32)
    labels = features[:, 0] - 1e5 + rng.logistic(size=500) > 0
    single, double = (
        firstk.LogisticRegression(cluster=cluster).fit(data, labels).predict_proba(data)
        for data in (features, features.astype(float))
    )
    np.testing.assert_allclose(single, double, atol=1e-6)
