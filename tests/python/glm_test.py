"""Models with a log link and standard errors, beside statsmodels, glum and scikit-learn."""

import os
from pathlib import Path

import glum
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from policies import COLUMNS, INPUTS, one_hot, policies
from scipy import sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

import firstk

LOG = sm.families.links.Log()
FAMILIES = {
    "poisson": (lambda **o: firstk.PoissonRegressor(alpha=0, **o), sm.families.Poisson()),
    "gamma": (lambda **o: firstk.GammaRegressor(alpha=0, **o), sm.families.Gamma(LOG)),
    "tweedie": (
        lambda **o: firstk.TweedieRegressor(power=1.4, alpha=0, **o),
        sm.families.Tweedie(LOG, 1.4),
    ),
    "inverse": (
        lambda **o: firstk.TweedieRegressor(power=3, alpha=0, **o),
        sm.families.InverseGaussian(LOG),
    ),
    "squared": (lambda **o: firstk.Ridge(0, **o), sm.families.Gaussian()),
    "logistic": (lambda **o: firstk.LogisticRegression(C=np.inf, **o), sm.families.Binomial()),
}


def assert_like_statsmodels(cluster, family, x, y, weights=None, offset=None):
    make, theirs = FAMILIES[family]
    model = make(cluster=cluster).fit(x, y, weights, offset)
    errors, coefficients = np.ravel(model.standard_errors_), np.ravel(model.coef_)
    free = ~np.isnan(errors)
    assert not coefficients[~free].any()
    design = one_hot(x, model.coef_names_[free]) if hasattr(model, "coef_names_") else x
    design = sm.add_constant(np.asarray(design), prepend=False)
    glm = sm.GLM(np.asarray(y, float), design, theirs, offset=offset, var_weights=weights)
    best = glm.fit(tol=1e-11, tol_criterion="params", maxiter=200)
    assert_allclose(np.append(coefficients[free], model.intercept_), best.params, atol=1e-6, rtol=0)
    assert_allclose(np.append(errors[free], model.intercept_standard_errors_), best.bse, rtol=1e-5)
    assert getattr(model, "dispersion_", 1) == pytest.approx(best.scale, rel=1e-6)
    return model


@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("poisson", "randhie"),
        ("poisson", "cpunish"),
        ("gamma", "scotland"),
        ("tweedie", "fair"),
        ("squared", "longley"),
        ("logistic", "spector"),
    ],
)
def test_the_data_that_statsmodels_ships(cluster, family, name):
    data = getattr(sm.datasets, name).load_pandas()
    # Longley's intercept would be 3 million, and have no digit at 1e-6.
    y = data.endog / (1000 if name == "longley" else 1)
    model = assert_like_statsmodels(cluster, family, data.exog, y)
    if family in ("poisson", "gamma"):
        best = glum.GeneralizedLinearRegressor(
            family=family, alpha=0, gradient_tol=1e-9, scale_predictors=True
        )
        assert_allclose(model.coef_, best.fit(data.exog, y).coef_, atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_penguins(cluster, family):
    if "FIRSTK_TEST_DATA" not in os.environ:
        pytest.skip("needs FIRSTK_TEST_DATA")
    frame = pd.read_csv(Path(os.environ["FIRSTK_TEST_DATA"], "csv/penguins.csv"))
    frame = frame.dropna(subset=["sex" if family == "logistic" else "body_mass_g"])
    y = frame.pop("sex") == "male" if family == "logistic" else frame.pop("body_mass_g")
    model = assert_like_statsmodels(cluster, family, frame, y)
    references = model.coef_names_[np.isnan(np.ravel(model.standard_errors_))]
    assert references[:2].tolist() == ["species=Adelie", "island=Biscoe"]
    if family in ("poisson", "gamma"):
        free = ~np.isnan(model.standard_errors_)
        best = glum.GeneralizedLinearRegressor(
            family=family, alpha=0, gradient_tol=1e-9, scale_predictors=True
        )
        best.fit(one_hot(frame, model.coef_names_[free]), y)
        assert_allclose(model.coef_[free], best.coef_, atol=1e-6)


@pytest.mark.parametrize(
    ("family", "label"),
    [
        ("poisson", "claims"),
        ("gamma", "size"),
        ("tweedie", "cost"),
        ("squared", "claims"),
        ("logistic", "claims"),
    ],
)
def test_weights_and_offsets(cluster, rng, family, label):
    frame = policies(2000)
    y = frame[label] > 0 if family == "logistic" else frame[label]
    weights, offset = rng.uniform(1, 400, len(y)), frame.log_years.to_numpy()
    assert_like_statsmodels(cluster, family, frame[INPUTS], y, weights, offset)


def test_softmax_errors_are_those_of_the_centred_coefficients(cluster):
    data = sm.datasets.anes96.load_pandas()
    model = firstk.LogisticRegression(C=np.inf, cluster=cluster).fit(data.exog, data.endog)
    best = sm.MNLogit(
        data.endog.to_numpy(), sm.add_constant(data.exog.to_numpy(), prepend=False)
    ).fit(disp=False)
    # Its first class has coefficients of 0.
    centre = np.kron((np.eye(7) - 1 / 7)[:, 1:], np.eye(6))
    expected = np.sqrt(np.diag(centre @ best.cov_params() @ centre.T)).reshape(7, 6)
    assert_allclose(
        np.column_stack([model.standard_errors_, model.intercept_standard_errors_]),
        expected,
        rtol=1e-5,
    )


def test_only_what_the_data_decides_has_a_standard_error(cluster, rng):
    x = rng.normal(size=(200, 3))
    y = rng.poisson(np.exp(x[:, 0] / 2))
    plain = firstk.PoissonRegressor(alpha=0, cluster=cluster).fit(x, y)
    twins = firstk.PoissonRegressor(alpha=0, cluster=cluster).fit(np.c_[x, 3 * x[:, 2]], y)
    assert_allclose(twins.standard_errors_, [*plain.standard_errors_[:2], np.nan, np.nan])
    penalised = plain.set_params(alpha=1).fit(x, y)
    assert not hasattr(penalised, "standard_errors_")
    assert "do not apply under a penalty" in penalised.summary()


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize(("power", "label"), [(1, "claims"), (1.5, "cost"), (2, "size")])
def test_penalties_match_glum(cluster, rng, power, label, l1_ratio):
    frame = policies(1500)
    weights = rng.uniform(0.5, 2, len(frame))
    options = {"alpha": 0.004, "l1_ratio": l1_ratio}
    model = firstk.TweedieRegressor(power=power, cluster=cluster, **options)
    model.fit(frame[COLUMNS], frame[label], weights, offset="log_years")
    x = one_hot(frame, model.coef_names_)
    best = glum.GeneralizedLinearRegressor(
        family=glum.TweedieDistribution(power), link="log", gradient_tol=1e-10, **options
    )
    best.fit(x, frame[label], sample_weight=weights, offset=frame.log_years)
    assert_allclose(
        model.predict(frame[COLUMNS]), best.predict(x, offset=frame.log_years), rtol=1e-6
    )
    # Under L1 alone, a column's two levels can trade their weights.
    if l1_ratio < 1:
        assert_allclose(model.coef_, best.coef_, atol=1e-6)


@pytest.mark.parametrize(
    "name", ["PoissonRegressor", "GammaRegressor", "TweedieRegressor", "Lasso"]
)
def test_defaults_and_scores_match_scikit_learn(cluster, rng, name):
    x = sparse.random(300, 8, density=0.5, random_state=0, format="csr") * 3
    y = rng.gamma(3, np.exp(x @ np.linspace(-0.5, 0.5, 8)))
    ours = getattr(firstk, name)(cluster=cluster).fit(x, y)
    solver = {} if name == "Lasso" else {"solver": "newton-cholesky"}
    theirs = getattr(linear_model, name)(tol=1e-12, **solver).fit(x, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert ours.score(x, y) == pytest.approx(theirs.score(x, y))


@pytest.mark.parametrize(
    ("solver", "scheme"),
    [
        ("admm", "bsp"),
        ("auto", "gc"),
        *(
            ("sgd", name)
            for name in ("steered", "is-sgd", "is-gc", "pgc", "ssp", "flexrr", "elastic-bsp")
        ),
    ],
)
@pytest.mark.parametrize(("power", "label"), [(1, "claims"), (1.5, "cost"), (2, "size")])
def test_every_solver_and_scheme(cluster, solver, scheme, power, label):
    frame = policies(1000)
    x, y = frame[COLUMNS], frame[label]
    options = {"power": power, "alpha": 1e-3, "l1_ratio": 0.5, "cluster": cluster}
    best = firstk.TweedieRegressor(**options).fit(x, y, offset="log_years")
    model = firstk.TweedieRegressor(solver=solver, scheme=scheme, **options).fit(
        x, y, offset="log_years"
    )
    assert model.score(x, y) == pytest.approx(best.score(x, y), abs=0.01)


def test_a_level_without_claims_has_no_optimum(cluster):
    frame = policies(500)
    frame.loc[frame.region == "south", "claims"] = 0
    with pytest.warns(ConvergenceWarning, match="only rows whose label is 0"):
        model = firstk.PoissonRegressor(alpha=0, cluster=cluster).fit(frame[INPUTS], frame.claims)
    assert not hasattr(model, "standard_errors_")


def test_labels_outside_the_range(cluster):
    x = np.arange(5.0)[:, None]
    with pytest.raises(firstk.InputError, match="row 4 of X has the label -1"):
        firstk.PoissonRegressor(cluster=cluster).fit(x, [1, 0, 2, -1, 3])
    with pytest.raises(firstk.InputError, match="row 2 of X has the label 0"):
        firstk.GammaRegressor().fit(cluster.place(x, [1, 0, 2, 1, 3]))
    with pytest.raises(firstk.InputError, match="mean of 0"):
        firstk.PoissonRegressor(cluster=cluster).fit(x, np.zeros(5))


def test_a_row_without_weight_may_overflow(cluster, rng):
    x = rng.normal(size=(100, 1))
    y = rng.poisson(np.exp(x[:, 0]))
    model = firstk.PoissonRegressor(alpha=0, cluster=cluster)
    expected = model.fit(x, y).coef_
    assert_allclose(
        model.fit(np.r_[x, [[1e4]]], np.r_[y, 1], np.r_[np.ones(100), 0]).coef_, expected
    )


def test_a_warm_start_saves_steps_and_a_bad_one_does_no_harm(cluster, rng):
    x = rng.normal(size=(2000, 10))
    y = rng.poisson(np.exp(x @ np.linspace(-0.4, 0.4, 10)))
    cold = firstk.PoissonRegressor(alpha=1e-3, cluster=cluster).fit(x, y)
    warm = firstk.PoissonRegressor(alpha=1e-3, warm_start=True, cluster=cluster).fit(x, y)
    assert warm.fit(x, y).n_iter_ < cold.n_iter_
    assert_allclose(warm.coef_, cold.coef_, atol=1e-8)
    assert_allclose(warm.fit(x * 1e4, y).coef_, cold.fit(x * 1e4, y).coef_)
    assert warm.fit(x[:, :3], y).coef_.shape == (3,)


@pytest.mark.parametrize("classes", [0, 3])
def test_working_sets_reach_the_optimum_of_a_wide_model(cluster, rng, classes):
    rows, width, each = 6000, 100_000, 40
    columns = np.c_[
        rng.integers(0, 300, (rows, each // 2)), rng.integers(0, width, (rows, each // 2))
    ]
    x = sparse.csr_array(
        (rng.random(rows * each), columns.ravel(), np.arange(rows + 1) * each), (rows, width)
    )
    y = rng.poisson(np.exp(x[:, :40] @ rng.normal(0, 0.5, 40)))
    if classes:
        y, model = (
            y.clip(max=classes - 1),
            firstk.LogisticRegression(C=1 / (1e-3 * rows), l1_ratio=1),
        )
        slopes = model.set_params(cluster=cluster).fit(x, y).predict_proba(x) - np.eye(classes)[y]
    else:
        model = firstk.PoissonRegressor(alpha=1e-3, l1_ratio=1, cluster=cluster).fit(x, y)
        slopes = model.predict(x) - y
    gradient, weights = (x.T @ slopes).T / rows, model.coef_
    assert np.max(model.n_iter_) < 10 < np.count_nonzero(weights)
    assert_allclose(gradient[weights != 0], -1e-3 * np.sign(weights[weights != 0]), rtol=1e-5)
    assert np.abs(gradient[weights == 0]).max() <= 1.00001e-3


def test_errors_are_left_out_where_they_would_mislead(cluster):
    frame = policies(500)
    for options in {"class_weight": "balanced"}, {"solver": "sgd"}:
        model = firstk.LogisticRegression(C=np.inf, cluster=cluster, **options)
        assert not hasattr(model.fit(frame[INPUTS], frame.claims > 0), "standard_errors_")
        with pytest.raises(firstk.InputError, match=r"standard.errors"):
            model.set_params(train_options={"standard_errors": True}).fit(
                frame[INPUTS], frame.claims > 0
            )
