"""Cross-validation along a path of penalties, beside scikit-learn's."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import train
from numpy.testing import assert_allclose
from policies import INPUTS, one_hot, policies
from scipy import sparse
from sklearn import datasets, linear_model, model_selection
from sklearn.preprocessing import scale

import firstk

NEW = {"l1_ratios": (0.0,), "scoring": "accuracy", "use_legacy_attributes": False}


def assert_same_search(ours, theirs, atol=1e-5):
    assert_allclose(ours.scores_, theirs.scores_, atol=1e-6)
    assert_allclose(
        ours.coefs_paths_[..., :-1], theirs.coefs_paths_[..., :-1], atol=atol, rtol=1e-5
    )
    assert (ours.C_, ours.l1_ratio_) == pytest.approx((theirs.C_, theirs.l1_ratio_))
    assert_allclose(ours.coef_, theirs.coef_, atol=atol, rtol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scoring": "neg_log_loss", "cv": model_selection.ShuffleSplit(3, random_state=0)},
        {"scoring": "balanced_accuracy", "class_weight": "balanced", "cv": 3},
        {"refit": False},
    ],
)
@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_wine])
def test_logistic_paths(cluster, load, options):
    x, y = load(return_X_y=True)
    x, options = scale(x), NEW | {"Cs": np.geomspace(1e-3, 100, 6)} | options
    ours = firstk.LogisticRegressionCV(cluster=cluster, **options).fit(x, y)
    theirs = linear_model.LogisticRegressionCV(solver="newton-cholesky", tol=1e-11, **options)
    assert_same_search(ours, theirs.fit(x, y))


def test_logistic_paths_with_l1_and_the_attributes_of_old(cluster, rng):
    x = rng.normal(size=(200, 6))
    y = np.where(x[:, 0] - x[:, 1] + rng.logistic(size=200) > 0, "yes", "no")
    options = {
        "Cs": [0.1, 1],
        "l1_ratios": [0.3, 1],
        "cv": 3,
        "scoring": "neg_log_loss",
        "use_legacy_attributes": True,
    }
    ours = firstk.LogisticRegressionCV(cluster=cluster, **options).fit(x, y)
    theirs = linear_model.LogisticRegressionCV(
        solver="saga", tol=1e-11, max_iter=10**5, **options
    ).fit(x, y)
    assert_allclose(ours.coefs_paths_["yes"], theirs.coefs_paths_["yes"], atol=1e-6)
    assert_allclose(ours.scores_["yes"], theirs.scores_["yes"], atol=1e-6)
    assert_allclose([ours.C_, ours.l1_ratio_], [theirs.C_, theirs.l1_ratio_])
    assert ours.n_iter_.shape == theirs.n_iter_.shape


def test_a_wide_sparse_path(cluster, rng):
    x = sparse.random(400, 6000, density=0.01, random_state=0, format="csr")
    y = x @ rng.normal(size=6000) > 0
    options = NEW | {"Cs": [0.1, 1, 10], "cv": 3, "scoring": "neg_log_loss"}
    ours = firstk.LogisticRegressionCV(cluster=cluster, **options).fit(x, y)
    assert_same_search(
        ours, linear_model.LogisticRegressionCV(solver="newton-cg", tol=1e-12, **options).fit(x, y)
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"l1_ratio": [0.5, 1], "alphas": 20}, {"alphas": [0.01, 1, 0.1], "fit_intercept": False}],
)
@pytest.mark.parametrize("is_wide", [False, True])
def test_elastic_net_paths(cluster, rng, options, is_wide):
    x, y = datasets.load_diabetes(return_X_y=True)
    if is_wide:
        x, y = np.c_[scale(x[:40]), rng.normal(size=(40, 50))], y[:40]
    weights = rng.uniform(0.5, 2, len(y))
    ours = firstk.ElasticNetCV(cluster=cluster, **options).fit(x, y, weights)
    theirs = linear_model.ElasticNetCV(tol=1e-13, max_iter=10**6, **options).fit(
        x, y, sample_weight=weights
    )
    assert_allclose(ours.alphas_, theirs.alphas_)
    assert_allclose(ours.mse_path_, theirs.mse_path_, rtol=1e-6)
    assert (ours.alpha_, ours.l1_ratio_) == pytest.approx((theirs.alpha_, theirs.l1_ratio_))
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)


def test_a_dataset_is_sent_once_and_gives_the_same_path(cluster):
    frame = policies(20_000)
    x, y, folds = (
        frame[INPUTS],
        frame.claims > 0,
        model_selection.KFold(4, shuffle=True, random_state=0),
    )
    model = firstk.LogisticRegressionCV(**NEW | {"cv": folds, "scoring": "neg_log_loss"})
    expected = model.set_params(cluster=cluster).fit(x[:15_000], y[:15_000]).scores_
    data = cluster.place(x, y)
    assert_allclose(model.fit(data[:15_000]).scores_, expected, rtol=1e-6)
    assert_allclose(
        model.set_params(cv=4).fit(data).scores_.mean(axis=0), expected.mean(axis=0), rtol=0.02
    )
    with pytest.raises(firstk.InputError, match="on a Dataset"):
        model.set_params(scoring="f1").fit(data)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("paths") / "policies.parquet"
    frame = policies(3000)[[*INPUTS, "years", "claims"]]
    frame.to_parquet(path)
    return frame, (path, "--label", "claims", "--loss", "poisson", "--exposure", "years", "--cv", 5)


@pytest.mark.parametrize("penalty", [(), ("--l1", 1), ("--l1", 1, "--l2", 3)])
def test_the_command_chooses_the_least_held_out_loss(cluster, table, penalty, tmp_path):
    frame, words = table
    fit = train("master", *words, *penalty, "-o", tmp_path / "m.json")
    assert "by cross-validation" in fit.stderr and "warning" not in fit.stderr
    model = json.loads((tmp_path / "m.json").read_text())
    losses = [point["held_out_loss"] for point in model["path"]]
    best = model["path"][np.argmin(losses)]
    assert (best["l2"], best["l1"]) == (model["l2"], model["l1"]) and min(losses) < min(
        losses[0], losses[-1]
    )
    assert len(penalty) < 4 or model["l2"] == pytest.approx(3 * model["l1"])

    loaded = firstk.load(tmp_path / "m.json")
    x = one_hot(frame, loaded.coef_names_)
    plain = firstk.PoissonRegressor(alpha=loaded.alpha, l1_ratio=loaded.l1_ratio, cluster=cluster)
    plain.fit(x, frame.claims, offset=np.log(frame.years))
    assert_allclose(loaded.predict(frame), plain.predict(x, np.log(frame.years)), rtol=1e-6)

    on_workers = json.loads(train("workers", *words, *penalty).stdout)
    assert_allclose([point["held_out_loss"] for point in on_workers["path"]], losses, rtol=1e-7)


@pytest.mark.parametrize("reader", ["master", "workers"])
def test_the_same_bytes_with_workers_killed(table, reader):
    harm = "--tolerate", 2, "--straggle", "dead:workers=2,from=3"
    for words in table[1], (*table[1][:-2], "--standard-errors"):
        calm, harmed = train(reader, *words), train(reader, *words, *harm)
        assert calm.stdout == harmed.stdout != "" and "lost" in harmed.stderr


@pytest.mark.parametrize(
    "method", [("--scheme", "gc"), ("--scheme", "pgc"), ("--scheme", "ssp"), ("--solver", "admm")]
)
def test_other_methods_walk_the_same_path(table, method):
    expected, model = (
        json.loads(train("master", *table[1], *more).stdout) for more in ((), method)
    )
    assert model["l2"] == pytest.approx(expected["l2"])
    assert_allclose(model["weights"], expected["weights"], atol=0.05)


def test_ties_go_to_the_first_and_a_fold_may_lack_a_class(cluster, rng):
    x, y = rng.normal(size=(60, 3)), rng.normal(size=60)
    model = firstk.ElasticNetCV(l1_ratio=[0.5, 0.9], alphas=[50, 100], cluster=cluster).fit(x, y)
    assert (model.l1_ratio_, model.alpha_) == (0.5, 100)
    options = NEW | {"cv": model_selection.KFold(3), "Cs": [0.1, 1], "scoring": "neg_brier_score"}
    search = firstk.LogisticRegressionCV(cluster=cluster, **options).fit(
        x, np.repeat(list("abc"), 20)
    )
    assert (search.scores_ < -1).all()


@pytest.mark.parametrize("penalty", [(), ("--l1", 1)])
def test_wide_noise_does_not_end_the_search_before_a_category_enters(tmp_path, rng, penalty):
    frame = pd.DataFrame(rng.normal(0, 2e4, (200, 30))).add_prefix("noise")
    frame["kind"] = rng.choice(["a", "b"], 200)
    frame["y"] = 8.0 * (frame.kind == "a") + rng.normal(size=200)
    frame.to_csv(tmp_path / "t.csv", index=False)
    model = json.loads(train("master", tmp_path / "t.csv", "--cv", 5, *penalty).stdout)
    assert model["weights"][0][-2] - model["weights"][0][-1] == pytest.approx(8, abs=0.5)
