"""Python functions, summed over the rows of a Dataset."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from processes import alive_pids
from scipy import optimize, sparse
from sklearn import cluster as clustering
from sklearn import datasets

import firstk
from firstk import _code

ROWS = 1003


def least_squares(w, X, y):
    r = X @ w - y
    return r @ r / 2, X.T @ r


def census(_, X, y):
    return np.bincount(y.astype(int), minlength=ROWS)


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    return rng.normal(size=(ROWS, 6)), np.arange(ROWS, dtype=float)


@pytest.fixture(scope="module")
def data(cluster, rows):
    return cluster.place(*rows)


def test_it_is_an_objective_for_scipy(data, rows):
    found = optimize.minimize(lambda w: data.sum(least_squares, w), np.zeros(6), jac=True, tol=1e-9)
    assert_allclose(found.x, np.linalg.lstsq(*rows)[0], rtol=1e-6)


@pytest.mark.parametrize("scheme", ["steered", "bsp", "gc", "is-sgd", "is-gc", "pgc"])
def test_each_row_counts_once_through_stragglers(rows, scheme):
    with firstk.Cluster(
        5, 2, straggle=["dead:workers=1,from=2", "slow:workers=1,from=3"]
    ) as cluster:
        data = cluster.place(*rows)
        for _ in range(4):
            assert_allclose(data.sum(census, scheme=scheme, chunks=2), 1, rtol=1e-9)
        epoch = [data.sum(census, scheme=scheme, chunks=2, batch=100) for _ in range(10)]
        assert_allclose(sum(epoch), 1, rtol=1e-9)
        assert all(90 <= batch.sum().round() <= 110 for batch in epoch)
        assert not np.allclose(data.sum(census, scheme=scheme, chunks=2, batch=100), epoch[0])


def test_types_and_tuples(cluster, rows):
    x = rows[0].astype(np.float32)

    def gram(params, X, y):
        scale, (shift,) = params
        assert (X.dtype, y, X.flags.writeable) == (np.float32, None, False)
        return (scale * X.T @ X, ()), (X + shift).sum()

    (matrix, nothing), total = cluster.place(x).sum(gram, (np.float32(2), (x[0],)))
    assert (matrix.dtype, total.dtype, nothing) == (np.float32, np.float32, ())
    assert_allclose(matrix, 2 * x.T @ x, rtol=1e-5, atol=1e-3)
    assert total == pytest.approx((x + x[0]).sum(), rel=1e-5)


def test_a_single_number_keeps_its_digits(data):
    def third(kind, X, y):
        return (np.float32, np.float64)[kind](len(X)) / 3

    assert data.sum(third, 0).dtype == np.float32
    assert data.sum(third, 1) == pytest.approx(ROWS / 3, rel=1e-14)
    assert data.sum(lambda _, X, y: np.float32(1) if 0 in y else 0) == 1


def test_each_function_has_its_own_epoch(data):
    seen = 0
    for _ in range(4):
        seen += data.sum(census, batch=250)
        data.sum(least_squares, np.zeros(6), batch=250)
    assert_array_equal(seen, 1)


def test_sparse_rows_weights_and_offsets(cluster, rng):
    x = sparse.random_array((300, 40), density=0.1, rng=rng, format="csr")
    y, weights, offsets = rng.random((3, 300))
    data = cluster.place(x, y, weights, offset=offsets)

    def weighted(_, X, y, sample_weight, offset):
        return X.T @ (sample_weight * (y - offset))

    assert_allclose(data.sum(weighted), weighted((), x, y, weights, offsets))
    assert_allclose(sum(data.sum(weighted, batch=100) for _ in range(3)), data.sum(weighted))


def test_a_function_is_sent_once_unless_it_changes(cluster, data):
    table = np.ones(200_000)

    def look_up(_, X, y):
        return np.full(int(table[0]), len(X))

    assert data.sum(look_up).tolist() == [ROWS]
    before = cluster.report()["bytes"]["to_workers"]
    data.sum(look_up)
    assert cluster.report()["bytes"]["to_workers"] - before < table.nbytes / 10
    table[0] = 2
    assert data.sum(look_up).tolist() == [ROWS, ROWS]
    assert [data.sum(lambda _, X, y, k=k: k * len(X)) for k in [*range(20), 1]] == [
        k * ROWS for k in [*range(20), 1]
    ]


def test_a_fit_between_two_sums_changes_neither(cluster, rows):
    data = cluster.place(rows[0], rows[1] % 2 + 5)
    for _ in range(2):
        assert data.sum(lambda _, X, y: y.sum()) == (rows[1] % 2 + 5).sum()
        firstk.LogisticRegression().fit(data[:500])


def test_faults_reach_the_caller_and_cost_no_worker(cluster, data):
    def picky(_, X, y):
        if 900 in y:
            raise KeyError("no row 900")
        return 1

    workers = alive_pids(cluster)
    with pytest.raises(
        firstk.FunctionError, match=r"(?s)KeyError.*On worker.*in picky.*raise KeyError"
    ):
        data.sum(picky)
    with pytest.raises(firstk.FunctionError, match="must be real numbers"):
        data.sum(lambda _, X, y: "text")
    with pytest.raises(firstk.InputError, match="return sums over the rows"):
        data.sum(lambda _, X, y: y[y > 500])
    with pytest.raises(firstk.RunError, match="ended by signal 9"):
        data.sum(lambda _, X, y: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(firstk.InputError, match="no rounds"):
        data.sum(census, scheme="ssp")
    # Neither is a function that is not deterministic taken for a fault.
    assert 0 < data.sum(lambda _, X, y: np.random.default_rng().random(len(X)).sum()) < ROWS
    assert alive_pids(cluster) == workers != set()


def test_a_long_call_is_no_lost_worker_and_a_hung_one_is_named(rows):
    def busy(_, X, y):
        while time.process_time() < 3:
            pass
        return len(X)

    with firstk.Cluster(2, timeout=1) as cluster:
        data = cluster.place(*rows)
        assert data.sum(busy) == ROWS
        with pytest.raises(firstk.RunError, match="used no processor"):
            data.sum(lambda _, X, y: signal.pause())
        assert_array_equal(data.sum(census), 1)
        assert len(alive_pids(cluster)) == 2


def test_an_interrupted_call_does_not_hold_up_the_next(rows):
    master = os.getpid()

    def endless(_, X, y):
        os.kill(master, signal.SIGINT)
        while True:
            pass

    with firstk.Cluster(1) as cluster:
        data = cluster.place(*rows)
        with pytest.raises(KeyboardInterrupt):
            data.sum(endless)
        assert_array_equal(data.sum(census), 1)


def test_another_python_is_named(data, monkeypatch):
    monkeypatch.setattr(_code, "_version", lambda name: "2.7")
    with pytest.raises(firstk.RunError, match=r"it has Python 3\.\d+, and the master has 2\.7"):
        data.sum(census)


@pytest.mark.parametrize("allows", [False, True])
def test_a_worker_started_by_hand_needs_permission(rows, tmp_path, allows):
    secret, mark = "0123456789abcdef", tmp_path / "ran"
    with firstk.Cluster(1, listen="127.0.0.1:0", secret=secret) as cluster:
        line = [sys.executable, "-m", "firstk", "worker", cluster.address, "--quiet"]
        environment = os.environ | {"FIRSTK_SECRET": secret, "FIRSTK_ALLOW_PYTHON": "0"}
        worker = subprocess.Popen(line + ["--allow-python"] * allows, env=environment)
        data = cluster.place(*rows)
        if allows:
            assert data.sum(lambda _, X, y: mark.touch() or len(X)) == ROWS
        else:
            with pytest.raises(firstk.RunError, match=r"worker 0 .* --allow-python"):
                data.sum(lambda _, X, y: mark.touch() or len(X))
    assert (worker.wait(), mark.exists()) == (0, allows)


def test_the_example_of_k_means():
    example = Path(__file__).resolve().parents[2] / "examples/kmeans.py"
    printed = subprocess.check_output([sys.executable, example], text=True)
    x = datasets.make_blobs(20_000, 5, centers=4, random_state=0)[0]
    best = clustering.KMeans(4, init=x[:4], n_init=1, max_iter=19, tol=0).fit(x)
    assert float(printed.split()[1]) == pytest.approx(best.inertia_, rel=1e-6)
