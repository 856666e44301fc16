"""Fits on data that the workers have read, through their loss and through changes of the files."""

import gc
import os
import pickle
import signal

import numpy as np
import pytest
from processes import kill, worker_pids
from sklearn import linear_model
from sklearn.metrics import log_loss

import firstk

ROWS = 12_000
NAMES = list("abcdefgh")


@pytest.fixture(scope="module")
def rows():
    """Sorted by their label."""
    rng = np.random.default_rng(3)
    x = rng.standard_normal((ROWS, len(NAMES))) + 2
    y = (x[:, 0] - x[:, 1] + rng.logistic(size=ROWS) > 0).astype(int)
    order = np.argsort(y, kind="stable")
    return x[order], y[order]


@pytest.fixture
def parts(tmp_path, rows):
    table = np.column_stack(rows)
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(np.split(table, [2000, 3500, 8000, 10_000])):
        path = tmp_path / "parts" / f"part-{number}.csv"
        np.savetxt(path, part, delimiter=",", header=",".join([*NAMES, "y"]), comments="")
    return tmp_path / "parts"


@pytest.fixture(scope="module")
def best(rows):
    return linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(*rows)


def coefficients(data, **options):
    return firstk.LogisticRegression(**options).fit(data).coef_


def test_many_fits_need_neither_the_files_nor_the_masters_link(cluster, parts, rows, best):
    before = cluster.report()["bytes"]
    data = cluster.read(parts, label="y")
    assert (data.shape, data.feature_names) == ((ROWS, 8), NAMES)
    read = cluster.report()["bytes"]
    assert read["from_workers"] - before["from_workers"] < 0.2 * rows[0].nbytes

    for path in parts.iterdir():
        path.unlink()
    model = firstk.LogisticRegression().fit(data)
    np.testing.assert_allclose(model.coef_, best.coef_, atol=1e-6)
    assert model.classes_.tolist() == [0, 1]
    assert model.classes_.dtype.kind == "i"
    assert model.feature_names_in_.tolist() == NAMES
    # Most of this is the few rows by which the workers are checked.
    assert cluster.report()["bytes"]["to_workers"] - read["to_workers"] < rows[0].nbytes / 3
    assert cluster.report()["bytes"]["between_workers"] > before["between_workers"]

    for ours, theirs in (
        (firstk.Ridge(30), linear_model.Ridge(30)),
        (firstk.ElasticNet(0.01), linear_model.ElasticNet(0.01, tol=1e-12)),
    ):
        np.testing.assert_allclose(ours.fit(data).coef_, theirs.fit(*rows).coef_, atol=1e-6)
        assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        *({"scheme": scheme} for scheme in ("steered", "bsp", "gc")),
        *(
            {"scheme": scheme, "solver": "sgd", "max_iter": 200}
            for scheme in ("steered", "is-sgd", "is-gc", "pgc", "ssp", "flexrr", "elastic-bsp")
        ),
        {"scheme": "bsp", "solver": "admm"},
        {"scheme": "bsp", "solver": "sgd", "max_iter": 200, "train_options": {"allreduce": "ring"}},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_every_scheme_fits_sorted_parts(cluster, parts, rows, best, options):
    model = firstk.LogisticRegression(**options).fit(cluster.read(parts))
    loss, least = (log_loss(rows[1], each.predict_proba(rows[0])) for each in (model, best))
    assert loss < 1.01 * least


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_worker_that_is_always_ignored_holds_no_class_of_its_own(parts, best):
    with firstk.Cluster(4, 1, pace=0.05, straggle="slow:workers=1,factor=1000") as cluster:
        model = firstk.LogisticRegression(scheme="is-sgd", max_iter=200).fit(cluster.read(parts))
    # Without a quarter of the sorted rows, the intercept would be off by 0.7.
    assert model.intercept_ + 2 * model.coef_.sum() == pytest.approx(
        best.intercept_ + 2 * best.coef_.sum(), abs=0.1
    )


@pytest.mark.parametrize("scheme", ["steered", "gc"])
def test_the_bytes_do_not_depend_on_losses_or_freezes(parts, scheme):
    with firstk.Cluster(6, 1) as calm:
        expected = coefficients(calm.read(parts), scheme=scheme)
    with firstk.Cluster(6, 1, straggle="dead:workers=4,from=2") as dying:
        assert (coefficients(dying.read(parts), scheme=scheme) == expected).all()
        assert sum(event["kind"] == "lost" for event in dying.report()["events"]) == 4
    with firstk.Cluster(6, 1) as troubled:
        pids = worker_pids(troubled)
        os.kill(pids[0], signal.SIGSTOP)
        try:
            data = troubled.read(parts)
            kill(pids[3])
            assert (coefficients(data, scheme=scheme) == expected).all()
        finally:
            os.kill(pids[0], signal.SIGCONT)


def swap_a_digit(path):
    text = path.read_bytes()
    # Only the checksum of the rows covers this place.
    place = text.index(b"\n", 6000) + 4
    path.write_bytes(text[:place] + bytes([text[place] ^ 1]) + text[place + 1 :])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: path.unlink(), "part-4.csv"),
        (lambda path: path.write_bytes(path.read_bytes() * 2), r"part-4.csv has \d+ bytes"),
        (swap_a_digit, "part-4.csv differs from its first reading"),
    ],
)
@pytest.mark.parametrize("straggle", [(), "dead:workers=3,from=2"])
def test_a_changed_part_is_an_error_once_it_is_read_again(parts, change, cause, straggle):
    with firstk.Cluster(4, 0, straggle=straggle) as cluster:
        pids = worker_pids(cluster) if not straggle else []
        data = cluster.read(parts)
        for path in parts.iterdir():
            change(path)
        for pid in pids[1:]:
            kill(pid)
        with pytest.raises(firstk.InputError, match=cause.replace("4", r"\d")) as caught:
            coefficients(data)
        assert os.uname().nodename in str(caught.value)
        assert cluster.matmul(np.eye(2), np.ones(2)).tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_checkpoint_resumes_only_on_the_same_parts(parts, tmp_path):
    saving = {"checkpoint": tmp_path / "saved", "checkpoint_every": 0, "steps": 40}
    options = {"solver": "sgd"}
    with firstk.Cluster(4, 1) as calm:
        expected = coefficients(calm.read(parts), **options, train_options={"steps": 40})
    with (
        firstk.Cluster(4, 1, straggle="dead:workers=4,from=20") as dying,
        pytest.raises(firstk.RunError),
    ):
        coefficients(dying.read(parts), **options, train_options=saving)
    options["train_options"] = {**saving, "resume": True}
    with firstk.Cluster(4, 1) as second:
        with pytest.raises(firstk.InputError, match="the data"):
            coefficients(second.read(parts, ignore="a"), **options)
        assert (coefficients(second.read(parts), **options) == expected).all()
        assert len(second.report()["round_seconds"]) < 30


def test_misuse_is_named(cluster, parts, rows):
    with pytest.raises(firstk.InputError, match=r": label 'z' names no column"):
        cluster.read(parts, label="z")
    with pytest.raises(firstk.InputError, match="empty list"):
        cluster.read([])
    data = cluster.read(sorted(parts.iterdir()), ignore=["a", "b"], header=True)
    assert data.shape == (ROWS, 6)
    model = firstk.LogisticRegression().fit(data)
    with pytest.raises(firstk.InputError, match="its own labels"):
        model.fit(data, 1 - rows[1])
    for misuse in np.asarray, pickle.dumps:
        with pytest.raises(TypeError, match="stays on"):
            misuse(data)
    with firstk.Cluster(1) as other, pytest.raises(firstk.InputError, match="another cluster"):
        coefficients(data, cluster=other)


def test_classes_are_the_labels_as_the_file_has_them(cluster, tmp_path):
    path = tmp_path / "data.csv"
    for labels in [-3, 2**53 + 1], [2**53, 2**53 + 1], ["1", "more"], [0.5, 1.5]:
        path.write_text("x,y\n" + "".join(f"{row % 7},{labels[row % 2]}\n" for row in range(40)))
        if labels[0] == 0.5:
            with pytest.raises(firstk.InputError, match="continuous"):
                coefficients(cluster.read(path))
        else:
            assert firstk.LogisticRegression().fit(cluster.read(path)).classes_.tolist() == labels


def test_a_dataset_outlives_neither_its_object_nor_its_cluster(parts):
    with firstk.Cluster(2) as cluster:
        first, second = cluster.read(parts), cluster.read(parts)
        del first
        gc.collect()
        assert coefficients(second).shape == (1, 8)
    with pytest.raises(firstk.RunError, match="closed"):
        coefficients(second)
