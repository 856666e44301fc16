"""Fits with so many rows that `auto` starts on a sample of them."""

import numpy as np
import pytest
from scipy.special import expit

import firstk

ROWS, WIDTH = 250_000, 40


@pytest.fixture(scope="module")
def tall():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((ROWS, WIDTH))
    return x, (rng.random(ROWS) < expit(x @ rng.normal(0, 0.5, WIDTH))).astype(float)


def fitted(model, x, y, **options):
    """The model, and its rounds that were no steps."""
    with firstk.Cluster(2, **options) as cluster:
        model.set_params(cluster=cluster).fit(x, y)
        return model, len(cluster.report()["round_seconds"]) - np.max(model.n_iter_)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_sample_saves_steps_and_leaves_the_optimum(tall, is_sorted):
    x, y = (each[np.argsort(tall[1])] for each in tall) if is_sorted else tall
    model, sample_rounds = fitted(firstk.LogisticRegression(), x, y)
    assert np.max(model.n_iter_) <= 7
    assert sample_rounds > 2
    weights = model.coef_[0]
    slopes = expit(x @ weights + model.intercept_) - y
    assert np.abs(x.T @ slopes + weights).max() / ROWS < 3e-6
    assert abs(slopes.mean()) < 1e-5


def test_the_bytes_do_not_depend_on_a_loss_during_the_sample(tall):
    calm, _ = fitted(firstk.LogisticRegression(), *tall)
    struck, _ = fitted(firstk.LogisticRegression(), *tall, straggle="dead:workers=1,from=2")
    assert (calm.coef_ == struck.coef_).all()


def test_a_row_that_overflows_at_the_samples_optimum_does_no_harm(tall):
    x = tall[0].copy()
    y = np.random.default_rng(1).poisson(np.exp(x[:, 0]))
    # No sample is likely to have one of these.
    x[:2, 0] = 800
    model, _ = fitted(firstk.PoissonRegressor(alpha=1e-3), x, y)
    slopes = model.predict(x) - y
    assert np.abs(x.T @ slopes / ROWS + 1e-3 * model.coef_).max() < 1e-4
