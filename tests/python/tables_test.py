"""Categories and offsets in tables, and models that pass between the command and Python."""

import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import command, fits_alike, train
from numpy.testing import assert_allclose
from policies import COLUMNS, INPUTS, one_hot, policies
from sklearn import linear_model, metrics

import firstk

SAMPLES = Path(__file__).resolve().parents[1] / "samples"
POISSON = "--label", "claims", "--loss", "poisson", "--exposure", "years"
readers = pytest.mark.parametrize("reader", ["master", "workers"])
formats = pytest.mark.parametrize("suffix", ["csv", "parquet"])


def write(frame, path):
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, index=False, row_group_size=2000)
    return path


def table(rows=1000, seed=0):
    return policies(rows, seed)[[*INPUTS, "years", "claims"]]


def fitted(tmp_path, *words):
    fit = train("master", *words, "-o", tmp_path / "model.json")
    assert fit.returncode == 0, fit.stderr
    return tmp_path / "model.json"


@formats
@pytest.mark.parametrize("more", [(), ("--hash", 6), ("--l2", 0), ("--l2", 0, "--no-intercept")])
def test_levels_merge_across_workers(tmp_path, suffix, more):
    # The first sections have no value in the column, and each later one has its own.
    frame = table(40_000 if suffix == "csv" else 100_000).sort_values("region", na_position="first")
    said = fits_alike(write(frame, tmp_path / f"t.{suffix}"), *POISSON, *more)
    assert f"categorical: region ({'hashed' if '--hash' in more else '5 levels'})" in said


def test_a_column_whose_numbers_start_late_is_no_category(tmp_path):
    frame = table(40_000)
    frame.loc[:25_000, "age"] = np.nan
    assert "dropped 25001 of 40000" in fits_alike(
        write(frame, tmp_path / "t.csv"), *POISSON, "--drop-missing"
    )


@readers
@formats
def test_faults_name_their_line(tmp_path, reader, suffix):
    def refusal(column, value, *more):
        frame = table(30_000)
        frame.loc[25_000, column] = value
        result = train(reader, write(frame, tmp_path / f"t.{suffix}"), *POISSON, *more)
        assert result.returncode == 2
        assert ("line 25002" if suffix == "csv" else "row 25001") in result.stderr
        return result.stderr

    assert "labels of 0 or more" in refusal("claims", -1)
    assert "no exposure above 0" in refusal("years", 0)
    assert "--categorical fuel" in refusal("fuel", "7")


@formats
def test_numbers_as_categories(tmp_path, cluster, rng, suffix):
    frame = pd.DataFrame({"band": rng.choice([10, 2, 1, np.nan], 300), "y": rng.normal(size=300)})
    model = firstk.load(
        fitted(tmp_path, write(frame, tmp_path / f"t.{suffix}"), "--categorical", "band", "--l2", 0)
    )
    assert model.coef_names_.tolist() == ["band=1", "band=2", "band=10", "band=(missing)"]
    assert_allclose(model.predict(frame), frame.groupby("band", dropna=False).y.transform("mean"))
    whole = frame.dropna().astype({"band": int})
    assert_allclose(model.predict(whole), model.predict(frame.dropna()))


@pytest.mark.parametrize("amount", ["$12", "3.5%", "1,234.5", "12 €"])
def test_amounts_are_no_categories(tmp_path, cluster, amount):
    frame = pd.DataFrame({"price": [amount] * 4, "x": [1, 3, 2, 5], "y": [0.5, 1, 2, 3]})
    for suffix in "csv", "parquet":
        assert "(price)" in train("master", write(frame, tmp_path / f"t.{suffix}")).stderr
    with pytest.raises(firstk.InputError, match=r"'price' .* amounts as text"):
        firstk.Ridge(cluster=cluster).fit(frame[["price"]], frame.y)


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_text_alone_keeps_its_first_row(tmp_path, header):
    frame = table(200)[["region", "fuel"]].fillna("?").assign(y=["p", "e"] * 100)
    frame.to_csv(tmp_path / "t.csv", index=False, header=header)
    assert "of 200 rows and 7 features" in train("master", tmp_path / "t.csv").stderr


def test_frames(cluster, rng):
    frame = policies(600)
    model = firstk.Ridge(cluster=cluster).fit(frame[INPUTS], frame["size"])
    best = linear_model.Ridge().fit(one_hot(frame, model.coef_names_), frame["size"])
    assert_allclose(model.coef_, best.coef_)
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (3, INPUTS)

    ordered = frame[INPUTS].astype({"fuel": pd.CategoricalDtype(["unused", "petrol", "diesel"])})
    model.set_params(alpha=0).fit(ordered, frame["size"])
    assert model.coef_names_[model.coef_ == 0].tolist() == ["region=côte", "fuel=petrol"]
    new = frame[INPUTS][:3].assign(fuel="hydrogen")
    with pytest.warns(UserWarning, match="has not seen in 3 rows"):
        assert_allclose(model.predict(new), model.predict(new.assign(fuel="petrol")))

    with pytest.warns(UserWarning, match="'id' has 600 levels"):
        model.set_params(alpha=1).fit(
            frame[INPUTS].assign(id=[f"p{n}" for n in range(600)]), frame["size"]
        )
    with pytest.raises(firstk.InputError, match="numbers, and also text"):
        model.fit(pd.DataFrame({"a": ["1", "2", "n.a."]}), [1, 2, 3])
    assert model.fit(pd.DataFrame({"a": ["1", "2", "4"]}), [1, 2, 3]).coef_.shape == (1,)


def test_datasets_with_other_levels(cluster, tmp_path):
    frame, other = policies(2000), policies(500, 1).replace({"north": "east"})
    placed = cluster.place(frame[COLUMNS], frame.claims, offset="log_years")
    model = firstk.PoissonRegressor(alpha=1e-3).fit(placed)
    local = firstk.PoissonRegressor(alpha=1e-3, cluster=cluster).fit(
        frame[COLUMNS], frame.claims, offset="log_years"
    )
    assert_allclose(model.coef_, local.coef_, atol=1e-8)
    assert placed.feature_names == local.coef_names_.tolist()
    path = write(other[[*INPUTS, "years", "claims"]], tmp_path / "t.csv")
    data = cluster.read(path, label="claims", exposure="years")
    with pytest.warns(UserWarning, match="has not seen"):
        assert_allclose(model.predict(data), local.predict(other[COLUMNS]))
    with pytest.raises(firstk.InputError, match="'log_years'"):
        local.predict(other[INPUTS])


@pytest.mark.parametrize("more", [(), ("--hash", 4), ("--standard-errors",)])
def test_python_opens_the_commands_model(tmp_path, more):
    frame = table()
    path = write(frame, tmp_path / "t.csv")
    file = fitted(tmp_path, path, *POISSON, *more)
    predicted = command("predict", file, path)
    model = firstk.load(file)
    means = model.predict(pd.read_csv(path))
    assert_allclose(np.array(predicted.stdout.split(), float), means)
    assert (
        f"mean deviance {metrics.mean_poisson_deviance(frame.claims, means):.6g}"
        in predicted.stderr
    )
    assert command("show", file).stdout == model.summary()
    pickle.loads(pickle.dumps(model)).save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == file.read_text()

    write(frame.drop(columns="years"), path)
    assert "the model's exposure" in command("predict", file, path).stderr


@pytest.mark.parametrize("classes", [["no", "yes"], ["1", "2"], [False, True], [3, 5, 7]])
def test_the_command_opens_pythons_model(tmp_path, cluster, classes):
    frame = table()
    frame["y"] = np.array(classes)[frame.pop("claims").clip(upper=len(classes) - 1)]
    model = firstk.LogisticRegression(C=3, cluster=cluster).fit(frame[INPUTS], frame.y)
    model.save(tmp_path / "m.json")
    result = command(
        "predict", tmp_path / "m.json", write(frame[["y", *INPUTS[::-1]]], tmp_path / "t.csv")
    )
    assert result.stdout.split() == list(map(str, model.predict(frame[INPUTS])))
    if len(classes) == 2:
        assert (
            f"AUC {metrics.roc_auc_score(frame.y, model.decision_function(frame[INPUTS])):.6g}"
            in result.stderr
        )
    loaded = firstk.load(tmp_path / "m.json")
    assert (loaded.C, loaded.classes_.tolist()) == (pytest.approx(3), classes)


@formats
def test_kept_columns_have_a_line_for_every_row(tmp_path, suffix):
    frame = table(50)
    file = fitted(tmp_path, write(frame, tmp_path / "t.csv"), *POISSON)
    frame["id"] = ["=1+1", 'a "b", c', "007", *(f"p{n}" for n in range(47))]
    frame.loc[[0, 7, 49], "age"] = frame.loc[3, "claims"] = np.nan
    result = command(
        "predict",
        file,
        write(frame, tmp_path / f"new.{suffix}"),
        "--keep",
        "id,fuel",
        "--drop-missing",
    )
    header, *rows = csv.reader(io.StringIO(result.stdout))
    ids, fuels, means = zip(*rows, strict=True)
    assert header == ["id", "fuel", "prediction"] and "left out" not in result.stderr
    assert list(ids) == ["'=1+1", *frame.id[1:]] and list(fuels) == frame.fuel.tolist()
    assert [row for row, mean in enumerate(means) if not mean] == [0, 7, 49]
    expected = firstk.load(file).predict(frame.dropna(subset="age"))
    assert_allclose([float(mean) for mean in means if mean], expected)


def test_what_does_not_apply_is_refused(tmp_path):
    path = write(table(100), tmp_path / "t.csv")
    export = "--export-liblinear", tmp_path / "out"
    for words, cause in [
        ((*POISSON, *export), "no poisson loss"),
        (("--loss", "squared", *export), "no categories"),
        (
            ("--loss", "squared", "--ignore", "region,fuel", "--offset", "years", *export),
            "no offsets",
        ),
        ((*POISSON, "--standard-errors", "--l2", 1), "under a penalty"),
        (("--label", "fuel", "--loss", "squared-hinge", "--standard-errors"), "no likelihood"),
        (("--loss", "softmax", "--offset", "years"), "takes no --offset"),
        ((*POISSON, "--tweedie-power", 1.2), "no effect"),
        ((*POISSON, "--hash", 8, "--ignore", "region,fuel"), "no categories to --hash"),
        (("--exposure", "years"), "needs a --loss"),
        ((*POISSON, "--cv", 200), "lower --cv"),
    ]:
        result = train("master", path, *words)
        assert result.returncode == 2 and cause in result.stderr, words


def test_the_sample_of_each_format_opens():
    assert (
        firstk.load(SAMPLES / "model-1.json").coef_.tolist()
        == json.loads((SAMPLES / "model-1.json").read_text())["weights"]
    )
    rows = pd.DataFrame({"fuel": ["diesel", "petrol"], "years": [1.0, 2.0]})
    # Each was fitted to 3 claims in 2 years of diesel, and 1 in 4 years of petrol.
    for name in "model-2.json", "model-2-hashed.json":
        assert_allclose(firstk.load(SAMPLES / name).predict(rows), [1.5, 0.5])
    model = pickle.loads((SAMPLES / "estimators-2.pickle").read_bytes())
    assert_allclose(model.predict(rows[["fuel"]], np.log(rows.years)), [1.5, 0.5])
    assert_allclose(model.standard_errors_, [np.nan, np.sqrt(1 / 3 + 1)])


def test_what_may_have_been_misread_gets_a_warning(tmp_path):
    frame = table(500).assign(
        power=[f"{n % 90} kW" for n in range(500)], zone=pd.Categorical(["1", "2"] * 250)
    )
    said = train("master", write(frame, tmp_path / "t.parquet"), *POISSON).stderr
    assert "remove the unit" in said and "zone (2 levels)" in said
    (tmp_path / "t.csv").write_text(
        "smoker,male,sick\n" + "smoker,female,well\nnon,male,sick\n" * 20
    )
    assert "although it is like a header" in train("master", tmp_path / "t.csv").stderr
    assert "of 40 rows" in train("master", tmp_path / "t.csv", "--label", "sick").stderr
