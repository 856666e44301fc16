"""Fits with scikit-learn, writes a model like firstk's, and prints the seconds of load and fit."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression


def main(data: str, labels: str, model: str, cost: str, solver: str, tolerance: str) -> None:
    start = time.perf_counter()
    fit = LogisticRegression(C=float(cost), solver=solver, tol=float(tolerance), max_iter=1000)
    fit.fit(np.load(data), np.load(labels))
    print(time.perf_counter() - start)
    fields = {"weights": fit.coef_.tolist(), "intercept": fit.intercept_.tolist()}
    Path(model).write_text(json.dumps(fields))


if __name__ == "__main__":
    main(*sys.argv[1:])
