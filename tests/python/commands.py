"""Runs the command, and compares what the workers read with what the master does."""

import json
import subprocess
import sys

import numpy as np
import pytest


def command(*words, cwd=None):
    line = [sys.executable, "-m", "firstk", *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, cwd=cwd, check=False)


def train(reader, *words, cwd=None):
    return command("train", *words, "--workers", 4, "--read-on", reader, cwd=cwd)


def assert_same_fit(ours, theirs):
    assert ours.returncode == 0, ours.stderr
    ours, theirs = json.loads(ours.stdout), json.loads(theirs.stdout)
    for key in "weights", "intercept":
        expected = np.array(theirs.pop(key), dtype=float)
        np.testing.assert_allclose(
            ours.pop(key), expected, atol=1e-5 * np.abs(expected).max() + 1e-9
        )
    # The default penalty is one over the weight of all rows, so this counts them too.
    for key in "l2", "total_weight":
        assert ours.pop(key) == pytest.approx(theirs.pop(key), rel=1e-12)
    assert ours == theirs


def fits_alike(*words, cwd=None, sections=2):
    """Returns what the fit on the workers printed."""
    ours = train("workers", *words, "--verbose", cwd=cwd)
    assert_same_fit(ours, train("master", *words, cwd=cwd))
    assert int(ours.stderr.partition("by the workers in ")[2].split()[0]) >= sections
    return ours.stderr


def refusal(*words):
    result = train("workers", *words)
    assert result.returncode == 2, result.stderr
    return result.stderr
