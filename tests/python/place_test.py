"""Arrays that are sent once, and then serve fits, searches and products."""

import gc

import numpy as np
import pandas as pd
import pytest
from commands import command
from processes import kill, masters_traffic, worker_pids
from scipy import sparse
from scipy.sparse.linalg import eigsh, lsqr
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, KFold

import firstk

ROWS = 20_000


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(5)
    x = rng.standard_normal((ROWS, 30))
    return x, np.digitize(x[:, 0] - x[:, 1] + rng.logistic(size=ROWS), [-1, 2])


def exact(**options):
    return linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12, **options)


def test_a_grid_search_sends_the_data_once_and_scores_as_scikit_learn_does(rows):
    x, y = rows[0], np.array(["low", "mid", "high"])[rows[1]]
    grid, folds = {"C": [1e-4, 1e-2]}, KFold(3, shuffle=True, random_state=0)
    with firstk.Cluster(4, tolerate=1, pace=100) as cluster:
        data = cluster.place(x, y)
        ours = GridSearchCV(firstk.LogisticRegression(), grid, cv=folds).fit(data)
        report = cluster.report()["bytes"]
        # Six fits and the last would else take 7 and 14 times as much.
        assert report["to_workers"] < 2.5 * x.nbytes
        assert report["between_workers"] < 4 * x.nbytes
        theirs = GridSearchCV(exact(), grid, cv=folds).fit(x, y)
        np.testing.assert_allclose(
            ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"], atol=1e-4
        )
        np.testing.assert_allclose(
            ours.best_estimator_.coef_, theirs.best_estimator_.coef_, atol=1e-5
        )

        assert (data.labels() == y).all()
        options = {"cv": 2, "scoring": "neg_log_loss", "refit": False}
        ours = GridSearchCV(firstk.LogisticRegression(), grid, **options).fit(data, data.labels())
        assert ours.best_score_ == pytest.approx(
            GridSearchCV(exact(), grid, **options).fit(x, y).best_score_
        )
        with pytest.raises(firstk.InputError, match="its own labels"):
            firstk.LogisticRegression().fit(data, y[::-1])


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3, 2: 0.5}])
def test_subsets_with_weights_of_rows_and_of_classes(cluster, rows, rng, class_weight):
    x, y = rows
    weights, some = rng.random(ROWS), rng.permutation(ROWS)[:5000]
    data = cluster.place(sparse.csc_array(x), y, weights)
    ours = firstk.LogisticRegression(class_weight=class_weight).fit(data[some])
    theirs = exact(class_weight=class_weight).fit(x[some], y[some], weights[some])
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    np.testing.assert_allclose(
        ours.predict_proba(data[some][::-7]), ours.predict_proba(x[some[::-7]])
    )
    assert ours.score(data[:99]) == pytest.approx(ours.score(x[:99], y[:99], weights[:99]))
    whole = firstk.LogisticRegression().fit(data)
    np.testing.assert_allclose(whole.coef_, exact().fit(x, y, weights).coef_, atol=1e-5)
    with pytest.raises(firstk.InputError, match="some rows twice"):
        whole.fit(data[[1, 1, 2]])


def test_a_subset_has_only_its_own_classes(cluster, rows):
    x, y = rows[0], np.array(["a", "b", "c"])[rows[1]]
    data = cluster.place(x, y)
    for absent in "ac":
        ours = firstk.LogisticRegression().fit(data[y != absent])
        theirs = exact().fit(x[y != absent], y[y != absent])
        assert ours.classes_.tolist() == theirs.classes_.tolist()
        np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
        assert ours.score(data) == theirs.score(x, y)


@pytest.mark.parametrize("labels", [[False, True], [-1.0, 1.0], ["10", "9"], [2**60, 2**60 + 1]])
def test_classes_keep_their_type(cluster, rows, labels):
    x, y = rows[0][:500], np.array(labels)[rows[1][:500] // 2]
    data = cluster.place(x, y)
    model = firstk.LogisticRegression().fit(data)
    assert (model.classes_.tolist(), model.classes_.dtype) == (labels, y.dtype)
    assert (data.labels().tolist(), data.labels().dtype) == (y.tolist(), y.dtype)
    assert model.score(data) == exact().fit(x, y).score(x, y)


def test_a_frame_is_copied_and_sent_again_when_all_holders_are_lost(rows):
    frame = pd.DataFrame(rows[0][:, :3].copy(), columns=list("abc"))
    frame["y"] = frame.a - 2 * frame.c + rows[0][:, 5]
    best = linear_model.Ridge(5).fit(frame[list("abc")], frame.y)
    with firstk.Cluster(4, tolerate=1) as cluster:
        pids = worker_pids(cluster)
        data = cluster.place(frame, "y")
        score = best.score(frame[list("abc")], frame.y)
        frame.iloc[:] = 0.0
        first = firstk.Ridge(5).fit(data)
        np.testing.assert_allclose(first.coef_, best.coef_, atol=1e-7)
        assert first.feature_names_in_.tolist() == list("abc")
        for pid in pids[:3]:
            kill(pid)
        assert (firstk.Ridge(5).fit(data).coef_ == first.coef_).all()
        assert first.score(data) == pytest.approx(score)


def test_bad_arrays_are_named(cluster):
    x = np.ones((4, 2))
    for arguments, cause in (
        ((x, [1, 2]), "one value for each of 4 rows"),
        ((x, [1, 2, np.nan, 1]), "y is missing or infinite at row 3"),
        ((x, ["a", None, "b", "a"]), "y is missing or infinite at row 2"),
        ((x, None, [1, -1, 1, 1]), "0 or more"),
        ((x * [[1], [1], [np.inf], [1]],), "row 3"),
        ((x[:0],), "no rows"),
        ((pd.DataFrame(x), "y"), "no column 'y'"),
    ):
        with pytest.raises(firstk.InputError, match=cause):
            cluster.place(*arguments)
    with pytest.raises(firstk.InputError, match="has no labels"):
        firstk.Ridge().fit(cluster.place(x))
    with pytest.raises(firstk.InputError, match="fit a classifier"):
        firstk.Ridge().fit(cluster.place(x, list("abab")))


def test_solvers_run_on_a_matrix_that_the_workers_have_read(tmp_path, rng):
    a = rng.standard_normal((900, 900))
    a = a + a.T + np.diag(np.arange(900.0) ** 3 / 1e5)
    np.save(tmp_path / "a.npy", a)
    with firstk.Cluster(4, tolerate=1) as cluster:
        pids = worker_pids(cluster)
        data = cluster.read(tmp_path / "a.npy")
        np.testing.assert_allclose(cluster.matmul(data, a[0], power=2), a @ (a @ a[0]), atol=1e-3)
        coded = cluster.distribute(data, keep_transpose=True)
        assert masters_traffic(cluster) < a.nbytes / 10
        np.testing.assert_allclose(cluster.matmul(data.T, data), a.T @ a, atol=1e-6)
        for call, cause in (
            (lambda data: cluster.matmul(a, data), "second factor"),
            (lambda data: cluster.distribute(data, scheme="lt"), "steered, uncoded"),
            (lambda data: cluster.distribute(data[:5]), "whole Dataset"),
        ):
            with pytest.raises(firstk.InputError, match=cause):
                call(data)
        del data
        gc.collect()
        for pid in pids[:2]:
            kill(pid)
        np.testing.assert_allclose(eigsh(coded, 1)[0], np.linalg.eigvalsh(a)[-1:])
        np.testing.assert_allclose(lsqr(coded, a[0], iter_lim=5)[0], lsqr(a, a[0], iter_lim=5)[0])


def test_powers_of_integers_are_exact_and_resume(tmp_path, rng):
    a = (rng.random((300, 300)) < 0.05).astype(np.int8)
    np.savetxt(tmp_path / "a.csv", a, "%d", ",")
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b := np.ones(300, int))
    words = "a.npy", "b.npy", "-o", "c.npy", "--read-on", "workers", "--power"
    saving = "--checkpoint", "saved"
    expected = np.linalg.matrix_power(a.astype(object), 15) @ b
    assert 2**53 < expected.max() < 2**63
    for more in saving, (*saving, "--resume"):
        done = command("matmul", *words, 15, *more, cwd=tmp_path)
        assert np.load(tmp_path / "c.npy").tolist() == expected.tolist(), done.stderr
    assert "may overflow int64" in command("matmul", *words, 17, cwd=tmp_path).stderr
    with firstk.Cluster(2) as cluster:
        assert (cluster.matmul(cluster.read(tmp_path / "a.csv", label=False), b) == a @ b).all()


def test_wide_sums_over_many_sections_are_those_of_the_master(rng):
    rows, each = 60_000, 50
    columns = 3 * rng.integers(20_000, size=rows * each)
    x = sparse.csr_array((rng.random(rows * each), columns, np.arange(rows + 1) * each))
    y = rng.poisson(2, rows).astype(float)
    # The first steps show the moments, which give their start and their scales.
    model = firstk.PoissonRegressor(alpha=1e-3, max_iter=2)
    with firstk.Cluster(2) as cluster, pytest.warns(match="not converged"):
        expected = model.set_params(cluster=cluster).fit(x, y).coef_
        assert np.abs(expected).max() > 0
        np.testing.assert_allclose(model.fit(cluster.place(x, y)).coef_, expected, atol=1e-12)
        y[[20_000, 50_000]] = -1
        with pytest.raises(firstk.InputError, match="row 20001 "):
            model.fit(cluster.place(x, y))
