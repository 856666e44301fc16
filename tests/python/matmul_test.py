import tracemalloc
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from processes import script
from scipy import sparse

import firstk

SCHEMES = "steered", "uncoded", "replication", "speculative", "mds"
POLYNOMIAL_SCHEMES = "polynomial", "matdot", "entangled"


def unaligned(array):
    memory = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    memory[...] = array
    return memory


LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "big-endian": lambda a: a.astype(">f8"),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
    "lil": sparse.lil_array,
    "bsr": sparse.bsr_array,
    "csr_matrix": sparse.csr_matrix,
}


@pytest.mark.parametrize("scheme", SCHEMES + POLYNOMIAL_SCHEMES)
def test_each_scheme_agrees_with_numpy(cluster, rng, scheme):
    a, b = rng.standard_normal((61, 40)), rng.standard_normal((40, 9))
    assert_allclose(cluster.matmul(a, b, scheme=scheme), a @ b, atol=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_on_either_side(cluster, rng, layout):
    a, b = rng.standard_normal((30, 20)), rng.standard_normal((20, 6))
    a[a < 0] = 0
    assert_allclose(cluster.matmul(layout(a), b), a @ b, atol=1e-12)
    assert_allclose(cluster.matmul(a, layout(b)), a @ b, atol=1e-12)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("f4", "f4", "f4"),
        ("f2", "f4", "f4"),
        ("f4", "f8", "f8"),
        ("i8", "f8", "f8"),
        ("i1", "u2", "i8"),
        ("?", "?", "i8"),
        ("u8", "i4", "i8"),
    ],
)
def test_types_of_results(cluster, rng, left, right, result):
    a, b = rng.integers(0, 100, (12, 30)).astype(left), rng.integers(0, 100, (30, 5)).astype(right)
    product = cluster.matmul(a, b)
    assert product.dtype == result
    assert_allclose(product, a.astype(float) @ b.astype(float), rtol=1e-5)


def test_integers_beyond_float64_are_exact(cluster, rng):
    a, b = rng.integers(-(2**29), 2**29, (2, 9, 9))
    assert cluster.matmul(a, b).tolist() == (a.astype(object) @ b.astype(object)).tolist()


@pytest.mark.parametrize(
    ("left", "right"),
    [((5, 4), (4,)), ((4,), (4, 3)), ((4,), (4,)), ((0, 4), (4, 3)), ((3, 0), (0, 2))],
)
def test_shapes_are_numpys(cluster, rng, left, right):
    a, b = rng.standard_normal(left), rng.standard_normal(right)
    product = cluster.matmul(a, b)
    assert type(product) is type(a @ b)
    assert_allclose(product, a @ b, atol=1e-12, strict=True)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
def test_two_sparse_factors_give_their_kind(cluster, rng, kind):
    a = kind(sparse.random_array((50, 40), density=0.1, rng=rng))
    product = cluster.matmul(a, a.T)
    assert type(product) is kind
    product.check_format()
    assert_allclose(product.toarray(), (a @ a.T).toarray(), atol=1e-14)


def test_unsorted_and_repeated_indices_are_summed_in_a_copy(cluster):
    indices = np.array([2, 0, 2, 1], np.int64)
    a = sparse.csr_array(([1.0, 2, 3, 4], indices, np.array([0, 3, 4])), shape=(2, 3))
    assert_array_equal(cluster.matmul(a, np.eye(3)), [[2, 0, 4], [0, 4, 0]])
    assert_array_equal(a.indices, [2, 0, 2, 1])


@pytest.mark.parametrize("power", [0, 1, 3])
def test_a_result_is_writable_and_its_own(cluster, rng, power):
    a, b = rng.standard_normal((2, 300, 300))
    given, expected = b.copy(), np.linalg.matrix_power(a, power) @ b
    first = cluster.matmul(a, b, power=power)
    cluster.matmul(a, b, power=power)[...] = 0
    assert_allclose(first, expected, atol=1e-7)
    assert_array_equal(b, given)


def test_a_power_resumes_from_its_checkpoint(cluster, rng, tmp_path):
    a, b = rng.standard_normal((2, 8, 8))
    first = cluster.matmul(a, b, power=4, checkpoint=tmp_path)
    rounds = len(cluster.report()["round_seconds"])
    again = cluster.matmul(a, b, power=4, checkpoint=tmp_path, resume=True)
    assert len(cluster.report()["round_seconds"]) == rounds
    assert_array_equal(again, first)
    again[...] = 0


def test_bytes_in_gf256(cluster, rng):
    def times(x, y):
        product = 0
        for bit in range(8):
            product ^= x * (y >> bit & 1)
            x = (x << 1) ^ (0x11D * (x >> 7))
        return product

    a, b = rng.integers(0, 256, (2, 6, 6))
    expected = reduce(np.bitwise_xor, (times(a[:, [k]], b[[k]]) for k in range(6))).astype("u1")
    options = {"scheme": "polynomial", "field": "gf256"}
    assert_array_equal(cluster.matmul(a.astype("u1"), b, **options), expected, strict=True)
    assert_array_equal(cluster.distribute(a, **options) @ b, expected, strict=True)


@pytest.mark.parametrize("layout", ["rows", "columns", "big-endian", "csr", "csc"])
def test_numpy_makes_no_copy(cluster, rng, layout):
    a, b = LAYOUTS[layout](rng.standard_normal((1000, 500))), np.ones(500)
    tracemalloc.start()
    cluster.matmul(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


def test_the_library_makes_no_copy():
    code = """
        import resource, firstk, numpy as np
        a, cluster = np.ones((5000, 5000)), firstk.Cluster(workers=2, tolerate=0)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        assert (cluster.matmul(a, a[0]) == 5000).all()
        print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / a.nbytes)
    """
    with script(code) as process:
        assert float(process.communicate()[0]) < 0.5


def damaged(field, value):
    matrix = sparse.csr_array(np.eye(2))
    setattr(matrix, field, np.array(value))
    return matrix


@pytest.mark.parametrize(
    ("a", "options", "error", "words"),
    [
        (np.ones((2, 3)), {}, ValueError, "a is 2x3 and b is 2x2"),
        (np.ones((2, 2, 2)), {}, ValueError, "3 dimensions"),
        ([[1, 2], [np.nan, 1]], {}, ValueError, "NaN at row 2, column 1"),
        (np.ma.masked_equal(np.eye(2), 0), {}, ValueError, "masked"),
        (np.full((2, 2), 2**63, "u8"), {}, ValueError, "beyond int64"),
        (damaged("indptr", [0, 1, 9]), {}, ValueError, "index arrays"),
        (damaged("indices", [0, 2**32 + 1]), {}, ValueError, "index arrays"),
        (damaged("indices", np.int32([0, -1])), {}, ValueError, "index arrays"),
        ("A.npy", {}, TypeError, "load it"),
        (np.eye(2) * 1j, {}, TypeError, "complex"),
        ([["a", "b"]], {}, TypeError, "array of numbers"),
        (np.eye(2), {"scheme": "quick"}, ValueError, "steered"),
        (np.eye(2), {"power": -1}, ValueError, "^power is -1"),
        (np.eye(2), {"power": np.float32(1.5)}, TypeError, "whole number"),
        (np.eye(2), {"split": "2,1,1"}, TypeError, "three whole numbers"),
        (np.full((2, 2), 1e308), {"scheme": "uncoded"}, firstk.Error, "overflow|large"),
    ],
)
def test_bad_input_is_named_and_the_cluster_goes_on(cluster, a, options, error, words):
    with pytest.raises(error, match=words):
        cluster.matmul(a, np.ones((2, 2)), **options)
    assert_allclose(cluster.matmul(np.eye(2), [3.0, 4]), [3, 4])


@pytest.mark.parametrize(
    ("types", "result"),
    [
        (["Int64", "bool"], np.int64),
        (["UInt8", "boolean"], np.int64),
        (["Float32", "bool"], np.float32),
        (["float64", "bool"], np.float64),
        (["Float64", "Int32"], np.float64),
        (["category", "Sparse[int64]"], np.int64),
        (["object", "object"], np.int64),
    ],
)
def test_a_data_frame_of_any_columns_of_numbers(cluster, types, result):
    plain = np.array([[3, 1], [5, 0], [7, 1]])
    frame = pd.DataFrame(plain).astype(dict(enumerate(types)))
    product = cluster.matmul(plain.T.astype(result), frame)
    assert product.dtype == result
    expected = [[83, 10], [10, 2]]
    assert_allclose(product, expected, rtol=1e-4)
    assert_allclose(cluster.matmul(frame, [1, 10]), [13, 5, 17])
    assert_allclose(cluster.matmul(frame[1], frame[0]), 10, rtol=1e-4)
    assert_allclose(cluster.distribute(plain.T) @ frame, expected)
    assert_allclose(cluster.distribute(plain).T @ frame, expected)


def test_nullable_integers_stay_exact(cluster):
    frame = pd.DataFrame({"n": pd.array([2**60 + 1], "Int64"), "flag": [True]})
    assert cluster.matmul(frame, [1, 1]).tolist() == [2**60 + 2]


def test_a_data_frame_names_its_missing_value_or_text_column(cluster):
    frame = pd.DataFrame({"flag": [True, False], "n": pd.array([1, None], "Int64")})
    with pytest.raises(firstk.InputError, match="row 2, column 2"):
        cluster.matmul(frame, [1, 1])
    with pytest.raises(TypeError, match="column 'n' of a"):
        cluster.matmul(frame.assign(n=["1", "2"]), [1, 1])


@pytest.mark.parametrize(
    "a",
    [
        sparse.coo_array(([True] * 3, ([0, 0, 1], [1, 1, 0])), shape=(2, 2)),
        sparse.csr_array(([True] * 3, [1, 1, 0], [0, 2, 3]), shape=(2, 2)),
        sparse.csc_array(([True] * 3, [1, 0, 0], [0, 1, 3]), shape=(2, 2)),
    ],
    ids=["coo", "csr", "csc"],
)
def test_duplicate_booleans_count_once(cluster, a):
    assert cluster.matmul(a, np.array([10, 1])).tolist() == [1, 10]
    assert_allclose(cluster.distribute(a) @ np.array([10.0, 1]), [1, 10])
