import copy
import pickle
import tracemalloc
import weakref
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose
from processes import kill, worker_pids
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg, eigsh, lsqr, svds

import firstk


@pytest.fixture(params=[np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def under_fire(request):
    """Distributes a matrix on six workers, three of which are killed between its products."""
    with firstk.Cluster(workers=6, tolerate=2) as cluster:
        victims = worker_pids(cluster)[:3]

        def distribute(a, **options):
            matrix = cluster.distribute(request.param(a), **options)
            call, products = cluster._turns.call, []

            def kill_and_multiply(*arguments):
                products.append(None)
                if len(products) % 3 == 0 and victims:
                    kill(victims.pop())
                return call(*arguments)

            cluster._turns.call = kill_and_multiply
            return matrix

        yield distribute
        assert [worker["state"] for worker in cluster.report()["workers"]].count("lost") == 3


def positive_definite(rng):
    root = rng.standard_normal((150, 150))
    return root @ root.T / 150 + np.eye(150)


def test_cg_while_workers_are_killed(under_fire, rng):
    a, b = positive_definite(rng), rng.standard_normal(150)
    x, failure = cg(under_fire(a), b, rtol=1e-11)
    assert not failure
    assert_allclose(x, np.linalg.solve(a, b), atol=1e-9)


def test_eigsh_while_workers_are_killed(under_fire, rng):
    a = positive_definite(rng)
    values, vectors = eigsh(under_fire(a), k=3, v0=np.ones(150))
    assert_allclose(values, np.linalg.eigvalsh(a)[-3:], rtol=1e-10)
    assert_allclose(a @ vectors, vectors * values, atol=1e-9)


@pytest.mark.parametrize("keep_transpose", [True, False])
def test_lsqr_while_workers_are_killed(under_fire, rng, keep_transpose):
    a, b = rng.standard_normal((200, 40)), rng.standard_normal(200)
    x = lsqr(under_fire(a, keep_transpose=keep_transpose), b, atol=1e-13, btol=1e-13)[0]
    assert_allclose(x, np.linalg.lstsq(a, b)[0], atol=1e-10)


def test_svds_while_workers_are_killed(under_fire, rng):
    a = rng.standard_normal((200, 60))
    left, values, right = svds(under_fire(a, keep_transpose=True), k=4, v0=np.ones(60))
    assert_allclose(values[::-1], np.linalg.svd(a, compute_uv=False)[:4], rtol=1e-10)
    assert_allclose(a @ right.T, left * values, atol=1e-9)


@pytest.mark.parametrize(
    "kind", [np.asarray, np.asfortranarray, sparse.csc_array, sparse.coo_array]
)
def test_each_kind_of_product(cluster, rng, kind):
    a, x, y = (rng.standard_normal(shape) for shape in [(30, 20), (20, 3), (30, 2)])
    m = cluster.distribute(kind(a))
    assert isinstance(m, LinearOperator)
    for product, expected in [
        (m @ x, a @ x),
        (m @ x[:, 0], a @ x[:, 0]),
        (m @ x[:, 0].copy(), a @ x[:, 0]),
        (m.matvec(x[:, 0].copy()), a @ x[:, 0]),
        (m @ x[:, :1], a @ x[:, :1]),
        (m @ np.arange(20), a @ np.arange(20)),
        (m @ (x + 1j * x[::-1]), a @ (x + 1j * x[::-1])),
        (m @ sparse.csr_array(x), a @ x),
        (m.T @ y, a.T @ y),
        (y[:, 0] @ m, y[:, 0] @ a),
        ((m.H @ m) @ x, a.T @ a @ x),
    ]:
        assert_allclose(product, expected, atol=1e-10, strict=True)


@pytest.mark.parametrize(("given", "kept"), [("f4", "f4"), ("f8", "f8"), ("i4", "f8")])
def test_products_have_the_operators_type(cluster, given, kept):
    m = cluster.distribute(np.ones((3, 2), given))
    assert m.dtype == kept
    for operand in "f4", "f8", "i8":
        rounds = (kept, operand) == ("f4", "f8")
        with pytest.warns(RuntimeWarning, match="float32") if rounds else nullcontext():
            assert_allclose(m @ np.ones(2, operand), np.full(3, 2, kept), rtol=1e-6, strict=True)


def test_the_matrix_is_sent_once(cluster, rng):
    a = rng.standard_normal((400, 400))
    m = cluster.distribute(a)
    before = cluster.report()["bytes"]["to_workers"]
    for _ in range(10):
        m @ a[0]
    # The last worker's share may still have been on its way.
    assert cluster.report()["bytes"]["to_workers"] - before < a.nbytes


@pytest.mark.parametrize("kind", ["dense", "locked", "bytearray", "csr", "csc"])
def test_later_changes_do_not_reach_what_is_resent(rng, kind):
    expected = rng.standard_normal((40, 40))
    if kind in ("csr", "csc"):
        a = sparse.coo_array(expected).asformat(kind)
        entries = a.data
    else:
        a = np.ndarray((40, 40), buffer=bytearray(expected) if kind == "bytearray" else None)
        entries = a.view()
        entries[...] = expected
        a.flags.writeable = kind == "dense"
    with firstk.Cluster(workers=2, tolerate=0) as cluster:
        m = cluster.distribute(a)
        entries[...] = 0
        kill(worker_pids(cluster)[0])
        assert_allclose(m @ np.eye(40), expected, atol=1e-12)


def test_without_a_copy_the_matrix_lives_as_long_as_the_operator(cluster):
    a = np.ones((5, 5))
    alive = weakref.ref(a)
    m = cluster.distribute(a, copy=False, keep_transpose=True)
    del a
    assert alive() is not None
    del m
    assert alive() is None


def test_a_read_only_mapping_is_not_copied(cluster, tmp_path):
    np.save(tmp_path / "a.npy", np.eye(500))
    a = np.load(tmp_path / "a.npy", mmap_mode="r")
    tracemalloc.start()
    m = cluster.distribute(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes
    assert_allclose(m @ np.arange(500), np.arange(500), atol=1e-9)


def test_reencoding(rng):
    a, x = rng.standard_normal((24, 24)), rng.standard_normal((24, 4))
    with firstk.Cluster(workers=5, tolerate=1) as cluster:
        m = cluster.distribute(a, scheme="polynomial", split=(2, 1, 1), columns=4)
        assert m.split == (2, 1, 1)
        m.reencode((4, 1, 1))
        assert_allclose(m @ x, a @ x, atol=1e-9)
        assert m.split == (4, 1, 1)
        with pytest.raises(firstk.InputError):
            m.reencode((3, 1, 1))


def test_bad_operands_and_pickling_are_refused(cluster):
    m = cluster.distribute(np.eye(3))
    with pytest.raises(ValueError, match="NaN"):
        m @ np.array([1, np.nan, 1])
    with pytest.raises(ValueError, match=r"has \(3, 3\) and the operand \(4,\)"):
        m @ np.ones(4)
    with pytest.raises(TypeError, match="multiply it with @"):
        cluster.matmul(m, np.ones(3))
    with pytest.raises(TypeError, match="lives on its workers"):
        pickle.dumps(m)
    assert copy.deepcopy(m) is m


def test_masked_and_stacked_operands_are_refused(cluster, rng):
    a = rng.random((3, 3))
    m = cluster.distribute(a)
    masked = np.ma.array([1.0, 2, 3], mask=[0, 1, 0])
    for product in m.__matmul__, m.__rmatmul__, m.dot, m.matvec, m.rmatvec, m.T.dot, m.H.matvec:
        with pytest.raises(firstk.InputError, match="masked"):
            product(masked)
        np.testing.assert_allclose(product(np.ma.array(masked.data)), product(masked.data))
    with pytest.raises(firstk.InputError, match="3 dimensions"):
        m @ np.ones((3, 3, 3))


def test_masked_entries_are_refused_by_derived_operators_and_estimators(cluster, rng):
    a = rng.normal(size=(4, 4))
    m = cluster.distribute(a)
    x = np.ma.masked_greater(np.arange(4.0), 2)
    for derived, plain in (
        (2 * m, 2 * a),
        (m + m, 2 * a),
        (m - m.T, a - a.T),
        ((m @ m).T, (a @ a).T),
    ):
        np.testing.assert_allclose(derived @ x.data, plain @ x.data)
        with pytest.raises(firstk.InputError, match="masked"):
            derived @ x
    with pytest.raises(firstk.InputError, match="masked"):
        firstk.Ridge(cluster=cluster).fit(np.ma.masked_greater(a, 0), x.data)
