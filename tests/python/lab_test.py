"""The lab compares the schemes on a model in a Python file."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from processes import bench_train, losses_by_scheme
from scipy import optimize, sparse

EXAMPLE = Path(__file__).parents[2] / "examples/mlp_model.py"
SQUARES = """
import numpy as np

def start(features):
    return np.ones(features)

def value_and_gradient(w, X, y, sample_weight=1):
    errors = X @ w - y
    return np.sum(sample_weight * errors**2) / 2, X.T @ (sample_weight * errors)
"""


def descend(model, x, y, **more):
    w, losses = model["start"](x.shape[1]), []
    for _ in range(5):
        value, gradient = model["value_and_gradient"](w, x, y, **more)
        total = np.sum(more.get("sample_weight", np.ones(len(y))))
        losses.append(value / total)
        w = w - 0.1 * gradient / total
    return losses


def test_the_example_s_gradient_is_right(rng):
    model, x, y = runpy.run_path(EXAMPLE), rng.normal(size=(20, 3)), rng.integers(0, 10, 20)
    w, both = model["start"](3), model["value_and_gradient"]
    error = optimize.check_grad(
        lambda w: both(w, x, y)[0], lambda w: both(w, x, y)[1], w, direction="random"
    )
    assert error < 1e-3


@pytest.mark.parametrize("platform", [["--simulate"], []])
def test_exact_schemes_take_the_steps_of_one_process(tmp_path, rng, platform):
    x, y = rng.normal(size=(200, 5)), rng.integers(0, 10, 200)
    np.savez(data := tmp_path / "data.npz", X=x, y=y)
    losses = losses_by_scheme(data, EXAMPLE, "--scheme", "steered,gc,pgc,is-gc", *platform)
    expected = descend(runpy.run_path(EXAMPLE), x, y)
    for scheme in "steered", "gc":
        np.testing.assert_allclose(losses[scheme], expected, rtol=1e-9)
    for scheme in "pgc", "is-gc":
        assert losses[scheme][-1] < losses[scheme][0] == pytest.approx(expected[0])


def test_rows_may_be_sparse_and_weighted(tmp_path, rng):
    x, y, weights = sparse.random_array((90, 6), density=0.4, rng=rng), *rng.random((2, 90))
    sparse.save_npz(data := tmp_path / "x.npz", x.tocsr())
    np.save(labels := tmp_path / "y.npy", y)
    np.save(of_rows := tmp_path / "w.npy", weights)
    # An editor may start the file with a byte order mark.
    (model := tmp_path / "my model.py").write_text(SQUARES, "utf-8-sig")
    options = "--labels", labels, "--weights", of_rows, "--scheme", "bsp", "--simulate"
    expected = descend(runpy.run_path(model), x, y, sample_weight=weights)
    np.testing.assert_allclose(losses_by_scheme(data, model, *options)["bsp"], expected)


def test_the_check_of_the_workers_adds_no_weights(tmp_path, rng):
    """At an exact fit, its rounding errors are as large as the sums, so it looks twice."""
    np.savez(data := tmp_path / "data.npz", X=(x := rng.normal(size=(50, 2))), y=x @ [2, 3])
    (model := tmp_path / "model.py").write_text("""
import numpy as np
start = np.ones
def value_and_gradient(w, X, y):
    errors = X @ w - y + np.random.normal(0, 1e-15, len(y))
    return errors @ errors / 2, X.T @ errors
""")
    options = "--scheme steered --steps 80 --learning-rate 0.5 --workers 2 --tolerate 1 --simulate"
    outcome = bench_train(data, "--model", model, "-o", tmp_path / "results", *options.split())
    assert outcome.returncode == 0, outcome.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, ["model.py", "No such file"]),
        ("", ["define the functions start(features)"]),
        ("def (", ["SyntaxError", "line 1"]),
        (SQUARES.replace("X @ w", "X @ v"), ["line 8", "NameError"]),
        (SQUARES.replace("np.ones(features)", "1"), ["return a vector"]),
        (SQUARES.replace("np.ones(features)", "[np.nan]"), ["not finite"]),
        (SQUARES.replace("X.T @ ", ""), ["a vector of 16"]),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, words):
    model = tmp_path / "model.py"
    if text is not None:
        model.write_text(text)
    outcome = bench_train("--model", model, "-o", tmp_path / "results")
    assert outcome.returncode == 2
    assert all(word in outcome.stderr for word in words), outcome.stderr
    assert not (tmp_path / "results").exists()
