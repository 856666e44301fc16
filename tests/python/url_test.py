"""Inputs in a real S3 server, which scripts/s3 starts, and on a web server."""

import gzip
import http.server
import io
import json
import os
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
import s3fs
from commands import assert_same_fit, command, fits_alike, refusal, train
from processes import kill, masters_traffic, require_isolation, worker_pids

import firstk

require_isolation()
if "FIRSTK_S3_PROGRAM" not in os.environ:
    pytest.skip("this runs only under scripts/s3", allow_module_level=True)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:botocore")
ROWS = 40_000


@pytest.fixture(scope="module")
def store():
    system = s3fs.S3FileSystem(use_listings_cache=False)
    system.mkdir("bucket")
    return system


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.standard_normal((ROWS, 5)), columns=list("abcde"))
    frame["y"] = np.where(frame.a + rng.logistic(size=ROWS) > 0, "yes", "no")
    return frame


@pytest.fixture(scope="module")
def expected(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("url") / "table.csv"
    frame.to_csv(path, index=False)
    return train("master", path)


def text_of(frame):
    return frame.to_csv(index=False).encode()


def test_the_workers_read_ranges_of_one_text_by_default(store, frame, expected, tmp_path):
    store.pipe("bucket/one.csv", text := text_of(frame))
    report = tmp_path / "report.json"
    fit = command("train", "s3://bucket/one.csv", "--workers", 4, "--verbose", "--report", report)
    assert_same_fit(fit, expected)
    assert "by the workers in 4 sections" in fit.stderr
    assert json.loads(report.read_text())["bytes"]["from_workers"] < len(text) / 10
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in fit.stderr + report.read_text()
    assert_same_fit(train("master", "s3://bucket/one.csv"), expected)

    lines = text.splitlines(keepends=True)
    lines[ROWS - 10] = b"1,2,x,4,5,no\n"
    store.pipe("bucket/bad.csv", b"".join(lines))
    assert f"s3://bucket/bad.csv, line {ROWS - 9}, column 3" in refusal("s3://bucket/bad.csv")


def test_folders_and_patterns_of_parts(store, frame, expected):
    for number in range(11):
        part = frame[number * 3700 : (number + 1) * 3700]
        store.pipe(f"bucket/text/part-{number}.csv.gz", gzip.compress(text_of(part), 1))
        store.pipe(f"bucket/table/part-{number}.parquet", part.to_parquet())
    store.pipe({"bucket/text/_SUCCESS": b"", "bucket/table/_temporary/0/part-9.parquet": b"x"})
    for url in "s3://bucket/text", "s3://bucket/table/", "s3://bucket/table/part-*.parquet":
        assert_same_fit(train("workers", url), expected)
    assert_same_fit(train("master", "s3://bucket/table"), expected)
    store.pipe("bucket/table/test/part-0.parquet", frame.to_parquet())
    assert "are not numbered parts" in refusal("s3://bucket/table")
    assert "no file at s3://bucket/absent" in refusal("s3://bucket/absent")


def test_partitioned_parquet_and_row_groups(store, frame):
    for label, part in frame.groupby("y"):
        data = part.drop(columns="y").to_parquet(row_group_size=900, index=False)
        store.pipe(f"bucket/keyed/y={label}/0f3a9c1e7b4d4c559e0a-0.parquet", data)
    fits_alike("s3://bucket/keyed", "--label", "y", sections=4)
    fits_alike("s3://bucket/keyed/y=*", "--label", "y", sections=4)


@pytest.mark.parametrize("order", "CF")
def test_a_product_with_an_array(store, rng, tmp_path, order):
    a, b = np.asarray(rng.standard_normal((3001, 70)), order=order), rng.standard_normal(70)
    for name, array in ("a", a), ("b", b):
        np.save(file := io.BytesIO(), array)
        store.pipe(f"bucket/{name}.npy", file.getvalue())
    words = "matmul", "s3://bucket/a.npy", "s3://bucket/b.npy", "-o", tmp_path / "c.npy"
    assert "in 4 sections" in command(*words, "--workers", 4, "--verbose").stderr
    np.testing.assert_allclose(np.load(tmp_path / "c.npy"), a @ b, atol=1e-12)


def test_lost_rows_are_read_again_unless_the_object_has_changed(store, frame):
    store.pipe("bucket/again.parquet", frame.to_parquet(row_group_size=2000))
    with firstk.Cluster(4, tolerate=0) as cluster:
        pids = worker_pids(cluster)
        data = cluster.read("s3://bucket/again.parquet")
        first = firstk.LogisticRegression().fit(data).coef_
        kill(pids[1])
        assert (firstk.LogisticRegression().fit(data).coef_ == first).all()
        assert masters_traffic(cluster) < 0.5 * ROWS * 5 * 8
        store.pipe("bucket/again.parquet", frame[::-1].to_parquet(row_group_size=2000))
        for pid in pids[2:]:
            kill(pid)
        with pytest.raises(firstk.InputError, match=r"on .*s3://bucket/again\.parquet"):
            firstk.LogisticRegression().fit(data)


def test_workers_use_their_own_credentials(store, frame, expected, monkeypatch):
    store.pipe("bucket/own.csv", text_of(frame))
    key = os.environ["AWS_SECRET_ACCESS_KEY"]
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "credentials" in refusal("s3://bucket/own.csv")
    launch = "--launch", f"AWS_SECRET_ACCESS_KEY={key} {{command}}"
    assert_same_fit(train("workers", "s3://bucket/own.csv", *launch), expected)
    for url in (
        f"s3://tester:{key}@bucket/own.csv",
        f"simplecache::HTTP://tester:{key}@127.0.0.1:8333/own.csv",
        f"http://127.0.0.1:8333/own.csv?Signature={key}",
    ):
        assert "no credential is sent" in (message := refusal(url)) and key not in message


def test_a_web_server_that_serves_no_ranges(frame, expected, tmp_path):
    (tmp_path / "t.csv").write_bytes(text_of(frame))
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/t.csv"
            assert_same_fit(train("master", url), expected)
            assert "have the master read it" in refusal(url)
            assert "no such file" in refusal(url + "x")
            model, signed = tmp_path / "m.json", url + "?Signature=hidden"
            fit = train("master", signed, "-o", model, "--report", tmp_path / "r.json")
            said = command("predict", model, signed).stderr
            for refused in (signed, "--label", "absent"), (url + "x?Signature=hidden",):
                message = train("master", *refused).stderr
                assert url in message and "hidden" not in message
            assert f"rows of {url}: accuracy" in said
            assert "hidden" not in said + fit.stderr + (tmp_path / "r.json").read_text()
        finally:
            server.shutdown()
