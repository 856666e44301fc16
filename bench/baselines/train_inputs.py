"""Seeded training data. Labels are saved last, so a folder that has them is reused."""

from pathlib import Path

import numpy as np
from harness import Array
from logistic import Problem
from numpy.typing import NDArray
from scipy import sparse, special

Integers = NDArray[np.int64]

INDEX_DIGITS = 5
VALUE_DIGITS = 7


def noisy_labels(rng: np.random.Generator, scores: Array) -> Array:
    # At this scale the hidden model itself mislabels about one row in six.
    chances = special.expit(3 * scores / scores.std())
    return np.where(rng.random(len(scores)) < chances, 1.0, -1.0)


def save_labels(problem: Problem, labels: Array) -> None:
    partial = problem.labels.with_suffix(".partial.npy")
    np.save(partial, labels)
    partial.replace(problem.labels)


def dense_problem(folder: Path, rows: int, features: int) -> Problem:
    """Features of unit variance, where those k apart have a correlation of 0.5^k."""
    problem = Problem(folder / f"dense-{rows}x{features}" / "data.npy")
    if problem.labels.exists():
        return problem
    problem.data.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    distances = np.abs(np.subtract.outer(np.arange(features), np.arange(features)))
    x = rng.standard_normal((rows, features)) @ np.linalg.cholesky(0.5**distances).T
    np.save(problem.data, x)
    scores = x @ rng.standard_normal(features)
    save_labels(problem, noisy_labels(rng, scores + 0.2 * scores.std()))
    return problem


def libsvm_text(labels: Array, indices: Integers, fractions: Integers) -> bytes:
    """Fills in the digits of all entries at once, which is much faster than formatting each."""
    template = np.frombuffer(b" " + b"0" * INDEX_DIGITS + b":0." + b"0" * VALUE_DIGITS, np.uint8)
    entries = np.tile(template, (*indices.shape, 1))
    for place in range(INDEX_DIGITS):
        shifted = indices // 10**place
        entries[..., INDEX_DIGITS - place] = np.where(shifted > 0, ord("0") + shifted % 10, 0)
    for place in range(VALUE_DIGITS):
        entries[..., -1 - place] = ord("0") + fractions // 10**place % 10
    lines = (
        (b"+1" if label > 0 else b"-1") + row.tobytes() + b"\n"
        for label, row in zip(labels, entries, strict=True)
    )
    # Null bytes stand for the leading zeros of indices.
    return b"".join(lines).translate(None, b"\0")


def documents(
    rng: np.random.Generator, rows: int, features: int, nonzeros: int
) -> tuple[Integers, Array]:
    """The columns and values of unit-length tf-idf rows, with words that follow Zipf's law."""
    frequencies = 1 / (np.arange(features - nonzeros + 1) + 20)
    draws = rng.choice(len(frequencies), (rows, nonzeros), p=frequencies / frequencies.sum())
    # A word drawn twice for a row gives way to the next free rank.
    positions = np.arange(nonzeros)
    ranks = np.maximum.accumulate(np.sort(draws) - positions, axis=1) + positions
    columns = np.sort(rng.permutation(features)[ranks])
    counts = np.bincount(columns.ravel())
    values = (1 + np.log(rng.geometric(0.6, columns.shape))) * np.log(rows / counts[columns])
    return columns, values / np.linalg.norm(values, axis=1, keepdims=True)


def sparse_problem(folder: Path, rows: int, features: int, nonzeros: int) -> Problem:
    """LIBSVM text like rcv1, and the same numbers as a SciPy matrix."""
    problem = Problem(folder / f"sparse-{rows}x{features}x{nonzeros}" / "data.libsvm")
    if problem.labels.exists():
        return problem
    problem.data.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    columns, values = documents(rng, rows, features, nonzeros)
    fractions = np.rint(values * 10**VALUE_DIGITS).astype(np.int64)
    starts = nonzeros * np.arange(rows + 1)
    x = sparse.csr_matrix((fractions.ravel() / 10**VALUE_DIGITS, columns.ravel(), starts))
    labels = noisy_labels(rng, x @ rng.standard_normal(x.shape[1]))
    with problem.data.open("wb") as file:
        for start in range(0, rows, 1000):
            block = slice(start, start + 1000)
            file.write(libsvm_text(labels[block], columns[block] + 1, fractions[block]))
    sparse.save_npz(problem.data.with_suffix(".npz"), x, compressed=False)
    save_labels(problem, labels)
    return problem
