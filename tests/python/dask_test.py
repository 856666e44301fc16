"""A cluster on a real Dask, whose workers are processes."""

import gc
import os
import signal
import threading

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from dask import config
from distributed import Client, LocalCluster, wait
from policies import COLUMNS, policies
from processes import (
    alive_pids,
    await_end,
    eventually,
    kill,
    masters_traffic,
    require_isolation,
    script,
)
from scipy import sparse
from sklearn import linear_model

import firstk

require_isolation()
ROWS = 24_000
# What Dask leaves to the collector when its workers are killed.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def dask():
    # Dask would else give up a worker that is killed twice within this time.
    config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    options = {"n_workers": 3, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as engine, Client(engine) as client:
        yield client


@pytest.fixture
def cluster(dask):
    dask.wait_for_workers(3, timeout=60)
    with firstk.Cluster(launch=dask) as ours:
        eventually(lambda: len(alive_pids(ours)) == 3)
        yield ours


def arrays():
    """Dask computes them, so their values are never in this process unless a test asks."""
    rng = da.random.default_rng(0)
    x = rng.standard_normal((ROWS, 20), chunks=((1000, 9000, 0, 6000, 8000), 7))
    noise = rng.logistic(size=ROWS, chunks=5000)
    return x, (x[:, 0] - x[:, 1] + noise > 0).rechunk(7000)


def best(x, y, weights=None):
    return linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, y, weights)


def test_arrays_go_from_dasks_workers_to_ours(cluster, dask):
    x, y = arrays()
    assert {psutil.Process(pid).ppid() for pid in alive_pids(cluster)} == set(
        dask.run(os.getpid).values()
    )
    model = firstk.LogisticRegression(cluster=cluster).fit(x, y)
    assert masters_traffic(cluster) < x.nbytes / 4
    expected = best(x.compute(), y.compute())
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    assert model.classes_.dtype == bool
    assert model.score(x, y) == expected.score(x.compute(), y.compute())

    v = np.arange(20.0)
    np.testing.assert_allclose(cluster.distribute(x) @ v, x.compute() @ v, atol=1e-10)
    np.testing.assert_allclose(cluster.matmul(x.T, x), (x.T @ x).compute(), atol=1e-8)
    blocks = x.rechunk({1: -1}).map_blocks(lambda block: sparse.csr_matrix(block * (block > 1)))
    np.testing.assert_allclose(cluster.matmul(blocks, v), ((x * (x > 1)) @ v).compute(), atol=1e-10)


def test_frames_with_text_labels_and_an_empty_partition(cluster, rng):
    frame = pd.DataFrame(rng.standard_normal((3000, 2)), columns=["a", "b"])
    frame["n"] = pd.array(np.arange(3000) // 1000, dtype="Int64")
    frame["w"] = rng.random(3000)
    frame["y"] = np.where(frame.a + rng.logistic(size=3000) > 0, "10", "9")
    spread = dd.from_pandas(frame, npartitions=3)
    spread, frame = spread[spread.n != 1], frame[frame.n != 1]
    names = ["a", "b", "n"]
    expected = best(frame[names], frame.y, frame.w)
    for arguments in (
        (spread, "y", "w"),
        (spread[names], spread.y, spread.w),
        (spread[names], frame.y, frame.w.to_numpy()),
    ):
        model = firstk.LogisticRegression().fit(cluster.place(*arguments))
        np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)
        assert model.classes_.tolist() == ["10", "9"]
        assert model.feature_names_in_.tolist() == names


def test_partitions_that_are_not_all_alike(cluster, dask, rng):
    frame = pd.DataFrame(rng.integers(0, 2**28, (600, 3)), columns=["a", "b", "c"])
    parts = [frame[:300], frame[:0], frame[300:][["c", "a", "b"]]]
    spread = dd.from_map(lambda i: parts[i], range(3), meta=frame[:0], enforce_metadata=False)
    v = np.array([2**30, 1, 3])
    assert cluster.matmul(spread, v).tolist() == (frame.to_numpy() @ v).tolist()

    x, y = spread / 2**28, (spread.a > spread.b).astype(int)
    for labels in y.astype("category"), y.astype(object), y.compute().to_numpy(object):
        assert firstk.LogisticRegression(cluster=cluster).fit(x, labels).classes_.tolist() == [0, 1]
    for masked in (
        np.ma.masked_less(frame.a.to_numpy(), 2**27),
        da.ma.masked_less(da.arange(600), 9),
    ):
        with pytest.raises(firstk.InputError, match="masked"):
            cluster.place(x, masked)


def test_a_client_that_is_not_the_default_and_loses_its_workers():
    code = """
        import dask.array as da, distributed, firstk
        options = {"processes": False, "n_workers": 2, "dashboard_address": None}
        client = distributed.Client(set_as_default=False, **options)
        cluster = firstk.Cluster(launch=client, timeout=3)
        x = da.ones((40, 2), chunks=10)
        print(cluster.place(x[x[:, 0] > 0], list(range(40))).shape)
        client.cluster.scale(0)
        while client.nthreads():
            pass
        try:
            cluster.place(x + 1)
        except firstk.RunError as error:
            print(error)
    """
    with script(code) as process:
        assert process.stdout.readline() == "(40, 2)\n"
        assert "Dask has had no workers" in process.stdout.readline()


def test_errors_name_their_partition_and_cost_no_worker(cluster):
    x, y = arrays()
    with pytest.raises(firstk.InputError, match=r"partition 1 of X.* row 3"):
        cluster.place(da.where(da.arange(ROWS, chunks=(x.chunks[0],))[:, None] == 1002, np.nan, x))
    with pytest.raises(firstk.InputError, match=f"5 values for {ROWS} rows"):
        cluster.place(x, y[:5])
    with pytest.raises(ZeroDivisionError):
        cluster.place(x.map_blocks(lambda block: 1 / 0, dtype=float))
    with pytest.raises(firstk.InputError, match="columns of text"):
        cluster.distribute(dd.from_pandas(pd.DataFrame({"a": ["x", "y"]})))
    assert len(alive_pids(cluster)) == 3
    with firstk.Cluster(2) as other, pytest.raises(firstk.InputError, match="launch=your Dask"):
        other.place(x, y)


@pytest.mark.parametrize("node", range(3))
def test_a_frozen_node_holds_up_no_fit(cluster, node):
    data = cluster.place(*arrays())
    ours = sorted(alive_pids(cluster))[node]
    both = ours, psutil.Process(ours).ppid()
    for pid in both:
        os.kill(pid, signal.SIGSTOP)
    try:
        frozen = firstk.LogisticRegression().fit(data).coef_
    finally:
        for pid in both:
            os.kill(pid, signal.SIGCONT)
    assert (firstk.LogisticRegression().fit(data).coef_ == frozen).all()


def test_a_reader_may_die_before_its_rows_have_copies(cluster, dask):
    calm = firstk.LogisticRegression(cluster=cluster).fit(*arrays()).coef_
    with firstk.Cluster(launch=dask, straggle="dead:workers=1,from=0") as struck:
        assert (firstk.LogisticRegression(cluster=struck).fit(*arrays()).coef_ == calm).all()


def test_workers_follow_the_engine_and_lost_partitions_come_back(cluster, dask):
    data = cluster.place(*arrays())
    first = firstk.LogisticRegression().fit(data).coef_
    # Dask restarts its workers, and computes the partitions again.
    old = alive_pids(cluster)
    for pid in old:
        kill(psutil.Process(pid).ppid())
        await_end(pid)
    assert (firstk.LogisticRegression().fit(data).coef_ == first).all()
    eventually(lambda: len(alive_pids(cluster) - old) == 3)

    kill(one := min(alive_pids(cluster)))
    eventually(lambda: len(alive_pids(cluster) - {one}) == 3)
    for count in 4, 3:
        dask.cluster.scale(count)
        eventually(lambda count=count: len(alive_pids(cluster)) == count)
        assert (firstk.LogisticRegression().fit(data).coef_ == first).all()


def test_our_copies_serve_where_dask_cannot_make_a_partition_again(cluster, dask, rng):
    x = rng.standard_normal((3000, 4))
    y = x[:, 0] + rng.standard_normal(3000)
    futures = dask.scatter(np.split(x, 3), hash=False)
    wait(futures)
    data = cluster.place(da.concatenate([da.from_delayed(f, (1000, 4), float) for f in futures]), y)
    first = firstk.Ridge().fit(data).coef_
    ours = min(alive_pids(cluster))
    kill(psutil.Process(ours).ppid())
    eventually(lambda: len(alive_pids(cluster) - {ours}) == 3)
    assert (firstk.Ridge().fit(data).coef_ == first).all()


def leftovers(dask):
    def on_worker():
        threads = [each.name for each in threading.enumerate() if each.name == "firstk"]
        return threads + [child.pid for child in psutil.Process().children()]

    return [each for found in dask.run(on_worker).values() for each in found]


def test_nothing_is_left_behind(dask):
    before = set(dask.who_has())
    with firstk.Cluster(5, launch=dask) as cluster:
        data = cluster.place(*arrays())
        eventually(lambda: len(alive_pids(cluster)) == 5)
        assert set(dask.who_has()) - before
    gc.collect()
    eventually(lambda: not leftovers(dask))
    eventually(lambda: set(dask.who_has()) <= before)
    assert data.shape == (ROWS, 20)

    code = f"""
        import distributed, firstk
        cluster = firstk.Cluster(launch=distributed.Client("{dask.scheduler.address}"))
        print(cluster.matmul([[2]], [[3]]))
        input()
    """
    with script(code) as process:
        assert process.stdout.readline() == "[[6]]\n"
        assert leftovers(dask)
    eventually(lambda: not leftovers(dask))


def test_a_worker_that_cannot_start_is_an_error(dask):
    with pytest.raises(firstk.RunError, match=r"Dask could not start a worker.*No such file"):
        firstk.Cluster(launch=dask, worker_command=["/absent/firstk"])


def test_the_levels_of_partitions_are_merged(cluster):
    frame = policies(3000).sort_values("region", na_position="first")
    options = {"alpha": 1e-3, "cluster": cluster}
    local = firstk.PoissonRegressor(**options).fit(frame[COLUMNS], frame.claims, offset="log_years")
    spread = dd.from_pandas(frame[[*COLUMNS, "claims"]].reset_index(drop=True), npartitions=7)
    model = firstk.PoissonRegressor(**options).fit(spread, "claims", offset="log_years")
    assert model.coef_names_.tolist() == local.coef_names_.tolist()
    np.testing.assert_allclose(model.coef_, local.coef_, atol=1e-8)
    np.testing.assert_allclose(model.predict(frame[COLUMNS]), local.predict(frame[COLUMNS]))
