"""Arrays in mapped files, which change while they are in use."""

import mmap
import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from processes import kill, worker_pids
from scipy import sparse

import firstk


@pytest.fixture
def a(rng):
    return rng.standard_normal((600, 30))


@pytest.fixture
def path(tmp_path, a):
    np.save(tmp_path / "a.npy", a)
    return tmp_path / "a.npy"


def names_the_file():
    return pytest.raises(firstk.InputError, match=r"a\.npy changed")


def raw_mapping(path, shape):
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return np.frombuffer(memory, offset=128).reshape(shape)


@pytest.mark.parametrize("rows", [600, 1])
@pytest.mark.parametrize("by_numpy", [True, False])
def test_a_matrix_and_its_transpose_never_disagree(cluster, a, path, rows, by_numpy):
    m = cluster.distribute(np.load(path, mmap_mode="r") if by_numpy else raw_mapping(path, a.shape))
    np.save(path, -a[:rows])
    with names_the_file():
        m.T @ np.ones(600)
    with names_the_file():
        m @ np.ones(30)
    again = cluster.distribute(np.load(path, mmap_mode="r"))
    assert_allclose(again.T @ np.ones(rows), -a[:rows].sum(axis=0), atol=1e-10)


def test_resending_from_a_shortened_file_harms_no_worker_and_no_other_job(a, path, caplog):
    with firstk.Cluster(workers=3, tolerate=0) as cluster:
        m = cluster.distribute(np.load(path, mmap_mode="r"))
        assert_allclose(m @ np.ones(30), a.sum(axis=1), atol=1e-10)
        os.truncate(path, 0)
        kill(worker_pids(cluster)[0])
        with names_the_file():
            m @ np.ones(30)
        assert_allclose(cluster.matmul(a, a.T), a @ a.T, atol=1e-10)
    assert "Freivalds" not in caplog.text


def test_a_file_may_be_replaced_by_renaming(cluster, a, path):
    m = cluster.distribute(np.load(path, mmap_mode="r"))
    np.save(path.with_name("new.npy"), -a)
    path.with_name("new.npy").replace(path)
    assert_allclose(m.T @ np.ones(600), a.sum(axis=0), atol=1e-10)


VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "some columns": lambda x: x[:, :-1],
    "backwards": lambda x: x[::-2, ::3].T,
}


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_view_is_read_and_raises_no_signal_once_shortened(cluster, a, path, view, mode):
    mapped, plain = view(np.load(path, mmap_mode=mode)), view(a)
    assert_allclose(cluster.matmul(mapped.T, mapped), plain.T @ plain, atol=1e-10)
    m = cluster.distribute(plain.T)
    assert_allclose(m @ mapped[:, 0], plain.T @ plain[:, 0], atol=1e-10)
    os.truncate(path, 0)
    for job in (
        lambda: cluster.matmul(mapped, plain.T),
        lambda: cluster.matmul(plain.T, mapped),
        lambda: cluster.distribute(mapped),
        lambda: m @ np.asarray(mapped)[:, 0],
    ):
        with names_the_file():
            job()


def test_a_sparse_matrix_is_taken_as_it_was(cluster, a, path):
    pattern = sparse.csr_array(a)
    values = np.load(path, mmap_mode="r").ravel()
    mapped = sparse.csr_array((values, pattern.indices, pattern.indptr), shape=a.shape)
    m = cluster.distribute(mapped, copy=False)
    os.truncate(path, 0)
    assert_allclose(m.T @ np.ones(600), a.sum(axis=0), atol=1e-10)


@pytest.mark.parametrize("rows", [600, 1])
def test_a_fit_names_the_file(cluster, a, path, rows):
    class SavesAsItStarts(firstk.Ridge):
        def _seed(self):
            np.save(path, -a[:rows])

    y = a @ np.arange(30)
    fitted = firstk.Ridge(alpha=0, cluster=cluster).fit(np.load(path, mmap_mode="r"), y)
    assert_allclose(fitted.coef_, np.arange(30), atol=1e-6)
    with names_the_file():
        SavesAsItStarts(cluster=cluster).fit(np.load(path, mmap_mode="r"), y)


def test_a_prediction_is_of_the_rows_as_they_were(cluster, a, path):
    class SavesAsItPredicts(firstk.Ridge):
        def __getattribute__(self, name):
            if name == "coef_":
                np.save(path, -a[:1])
            return super().__getattribute__(name)

    model = firstk.Ridge(cluster=cluster).fit(a, a[:, 0])
    expected = model.predict(a)
    model.__class__ = SavesAsItPredicts
    assert_allclose(model.predict(np.load(path, mmap_mode="r")), expected)


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
def test_an_estimator_raises_no_signal_on_a_shortened_file(cluster, a, path, dtype):
    np.save(path, a.astype(dtype))
    mapped = np.load(path, mmap_mode="r")
    model = firstk.Ridge(cluster=cluster).fit(mapped, a[:, 0])
    os.truncate(path, 0)
    for job in (
        lambda: model.predict(mapped),
        lambda: model.fit(mapped, a[:, 0]),
        lambda: model.fit(a, mapped[:, 0]),
        lambda: model.fit(a, a[:, 0], sample_weight=mapped[:, 0]),
    ):
        with names_the_file():
            job()


@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.bsr_array, sparse.dia_array])
def test_no_sparse_format_raises_a_signal_on_a_shortened_file(cluster, a, path, kind):
    a = a[:20, :20]
    model = firstk.Ridge(cluster=cluster).fit(a, a[:, 0])
    matrix = kind(a)
    np.save(path, matrix.data)
    matrix.data = np.load(path, mmap_mode="r")
    assert_allclose(model.predict(matrix), model.predict(a))
    os.truncate(path, 0)
    for job in lambda: model.predict(matrix), lambda: cluster.matmul(matrix, a.T):
        with names_the_file():
            job()


def test_a_fit_refuses_a_mapped_value_that_is_not_finite(cluster, a, path):
    a[4, 2] = np.nan
    np.save(path, a)
    with pytest.raises(ValueError, match="row 5, column 3"):
        firstk.Ridge(cluster=cluster).fit(np.load(path, mmap_mode="r"), a[:, 0])
