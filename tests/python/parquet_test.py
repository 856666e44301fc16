"""Parquet gives the model that the same table gives as text, whoever reads it."""

import decimal
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import assert_same_fit, command, train
from sklearn import linear_model

import firstk

ROWS = 30_000
readers = pytest.mark.parametrize("reader", ["master", "workers"])


@pytest.fixture
def frame(rng):
    frame = pd.DataFrame(rng.standard_normal((ROWS, 3)), columns=["a", "b", "größe"])
    frame["single"] = rng.standard_normal(ROWS).astype(np.float32)
    frame["year"] = np.sort(rng.integers(2020, 2023, ROWS))
    frame["flag"] = rng.random(ROWS) < 0.3
    score = frame.a + frame.flag + frame.year - 2021 + rng.logistic(size=ROWS)
    frame["y"] = np.where(score > 0, "yes", "no")
    return frame


def fit_of_text(frame, folder, *words):
    path = folder / "table.csv"
    frame.astype(dict.fromkeys(frame.select_dtypes("float32"), float)).to_csv(path, index=False)
    return train("master", path, *words)


def refused(reader, *words):
    result = train(reader, *words)
    assert result.returncode == 2, result.stderr
    return result.stderr


@readers
def test_a_file_of_many_row_groups_and_an_index(tmp_path, frame, reader):
    frame.index = np.arange(ROWS)[::-1] ** 2
    frame["y"] = frame.y.astype("category")
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=1700)
    fit = train(reader, tmp_path / "t.parquet", "--verbose")
    assert_same_fit(fit, fit_of_text(frame, tmp_path))
    assert reader == "master" or "in 4 sections" in fit.stderr


@readers
def test_the_keys_of_folders_are_columns_as_in_pandas(tmp_path, frame, reader):
    folder = tmp_path / "split=train"
    frame.to_parquet(folder, partition_cols=["year", "y"])
    (folder / "_SUCCESS").touch()
    as_pandas_has_it = pd.read_parquet(folder)
    assert_same_fit(
        train(reader, folder, "--label", "y"),
        fit_of_text(as_pandas_has_it, tmp_path, "--label", "y"),
    )
    assert "name that with --label" in refused(reader, folder)


@readers
def test_columns_that_are_left_out_are_not_read(tmp_path, frame, reader):
    frame.insert(1, "note", [f"row {number}" for number in range(ROWS)])
    frame.insert(2, "when", pd.Timestamp(2020, 1, 1))
    path = tmp_path / "t.parquet"
    frame.to_parquet(path)
    assert "holds timestamp" in (message := refused(reader, path)) and "--ignore when" in message
    assert "likely an identifier" in train(reader, path, "--ignore", "when", "--steps", 1).stderr

    chunk = pq.read_metadata(path).row_group(0).column(1)
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    ignore = "--ignore", "note,when"
    assert_same_fit(train(reader, path, *ignore), fit_of_text(frame, tmp_path, *ignore))
    assert "write the file again" in refused(reader, path, "--ignore", "when")


@readers
def test_missing_values_weights_and_other_types(tmp_path, frame, rng, reader):
    frame["year"] = frame.year.astype("Int16").mask(np.arange(ROWS) % 7000 == 6999)
    frame.insert(0, "w", rng.integers(0, 4, ROWS).astype(np.uint8))
    frame.insert(1, "price", [decimal.Decimal(int(c)) / 100 for c in rng.integers(0, 999, ROWS)])
    frame["y"] = np.where(frame.y == "yes", 2**60 + 1, 2**60)
    for number, part in enumerate([frame[:5000], frame[:0], frame[5000:]]):
        part.to_parquet(tmp_path / f"part-{number}.parquet", row_group_size=1000)
    parts = tmp_path / "part-*"
    message = refused(reader, parts)
    assert "part-2.parquet, row 2000, column 7 (year): a value is missing" in message
    words = "--weights", "w", "--drop-missing"
    fit = train(reader, parts, *words)
    assert_same_fit(fit, fit_of_text(frame, tmp_path, *words))
    assert f"dropped 4 of {ROWS} rows" in fit.stderr


@readers
def test_parts_that_do_not_belong_together(tmp_path, frame, reader):
    first, second = tmp_path / "part-0.parquet", tmp_path / "part-1.parquet"
    frame.to_parquet(first)
    frame[frame.columns[::-1]].to_parquet(second)
    assert_same_fit(train(reader, first, second), train(reader, first, first))
    for change, cause in (
        (lambda: frame.drop(columns="b").to_parquet(second), "lacks the column 'b'"),
        (lambda: frame.astype({"single": float}).to_parquet(second), "write all parts alike"),
        (lambda: second.write_bytes(first.read_bytes()[:-9]), "write the file again"),
        (lambda: second.write_bytes(b""), "empty file"),
        (lambda: frame.to_csv(second), "format"),
    ):
        change()
        assert "part-1.parquet" in (message := refused(reader, tmp_path)) and cause in message
    (tmp_path / "_delta_log").mkdir()
    assert "Delta" in refused(reader, tmp_path)


def test_predict_matches_columns_by_name_and_matmul_takes_a_table(tmp_path, frame):
    model, path = tmp_path / "model.json", tmp_path / "t.parquet"
    model.write_text(fit_of_text(frame, tmp_path).stdout)
    frame[frame.columns[::-1]].to_parquet(path)
    ours, theirs = (command("predict", model, each) for each in (path, tmp_path / "table.csv"))
    assert ours.stdout == theirs.stdout != ""
    assert ours.stderr.split(":")[-1] == theirs.stderr.split(":")[-1]

    x = frame.drop(columns="y").astype(float)
    x.to_parquet(path, row_group_size=4000)
    for reader in "master", "workers":
        words = "--transpose-a", "--read-on", reader, "-o", tmp_path / "c.npy"
        assert command("matmul", path, path, *words).returncode == 0
        np.testing.assert_allclose(np.load(tmp_path / "c.npy"), x.T @ x, rtol=1e-10)


def test_a_dataset_of_single_precision(cluster, tmp_path, rng):
    x = rng.standard_normal((ROWS, 3)).astype(np.float32)
    y = x[:, 0] + rng.logistic(size=ROWS) > 0
    table = pa.table({"y": y, "a": x[:, 0], "b": x[:, 1], "c": x[:, 2]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=999)
    data = cluster.read(tmp_path / "t.parquet", label="y")
    model = firstk.LogisticRegression().fit(data)
    best = linear_model.LogisticRegression(tol=1e-12).fit(x.astype(float), y)
    np.testing.assert_allclose(model.coef_, best.coef_, atol=1e-5)
    assert model.score(data) == pytest.approx(best.score(x, y), abs=1e-4)
    assert cluster.distribute(data).dtype == np.float32


@pytest.mark.parametrize(
    "classes", [["01", "1", "2"], ["1.1", "1.10", "x"], ["inf", "nan"], [2**60, 2**60 + 1], [3, 7]]
)
def test_labels_are_those_of_the_column(cluster, tmp_path, rng, classes):
    frame = pd.DataFrame({"x": rng.random(300), "y": classes * (300 // len(classes))})
    frame.to_parquet(tmp_path / "t.parquet")
    data = cluster.read(tmp_path / "t.parquet")
    assert firstk.LogisticRegression().fit(data).classes_.tolist() == classes
    assert data.labels().tolist() == frame.y.tolist()
    fit = train("master", tmp_path / "t.parquet", "--loss", "softmax")
    assert json.loads(fit.stdout)["classes"] == list(map(str, classes))


def test_what_writers_leave_beside_their_parts(cluster, tmp_path, frame):
    for year, name in (2020, "035ORAmglfMiou6CgGgVF4"), (2021, "1zzQRAmglfMiou6CgGgVxx"):
        (folder := tmp_path / f"year={year}").mkdir()
        frame[["a", "y"]].to_parquet(folder / f"{name}_000000_000000.parquet")
        (tmp_path / f"year={year}_$folder$").touch()
    pq.write_table(
        pa.table({}), tmp_path / "year=2020/0000000000000000000000_000001_000000.parquet"
    )
    (tmp_path / "_SUCCESS").touch()
    for path in tmp_path, tmp_path / "year=202?", tmp_path / "*[01S]":
        data = cluster.read(path, label="y")
        assert (data.shape[0], data.feature_names) == (2 * ROWS, ["a", "year"])


def test_the_program_alone_names_the_package(tmp_path, frame):
    frame.to_parquet(tmp_path / "t.parquet")
    line = [Path(firstk.__file__).with_name("firstk"), "train", tmp_path / "t.parquet"]
    plain = {name: value for name, value in os.environ.items() if name != "FIRSTK_PYTHON"}
    for words in [], ["--read-on", "workers"]:
        result = subprocess.run([*line, *words], env=plain, capture_output=True, text=True)
        assert result.returncode == 2
        assert "pip install 'firstk[parquet,s3]'" in result.stderr
    broken = subprocess.run(line, env=plain | {"FIRSTK_PYTHON": "false"}, capture_output=True)
    assert broken.returncode == 1
    assert b"can import firstk" in broken.stderr


def test_without_pyarrow_the_extra_is_named(tmp_path, frame, monkeypatch):
    frame.to_parquet(tmp_path / "t.parquet")
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/pyarrow.py").write_text("raise ImportError('No module named pyarrow')")
    (tmp_path / "json.py").write_text("raise SystemExit('imported from the current folder')")
    line = [Path(firstk.__file__).with_name("firstk"), "train", "t.parquet"]
    monkeypatch.setenv("FIRSTK_PYTHON", sys.executable)
    fit = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(fit.stdout)["classes"] == ["no", "yes"]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "hidden"), prepend=":")
    assert "pip install 'firstk[parquet]'" in refused("master", tmp_path / "t.parquet")
