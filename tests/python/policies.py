"""A table of insurance policies, with counts, amounts and categories."""

import numpy as np
import pandas as pd

INPUTS = ["age", "region", "fuel"]
COLUMNS = [*INPUTS, "log_years"]


def policies(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(45, 12, rows).round(1),
            "region": rng.choice(["north", "south", "côte", "west, far", None], rows),
            "fuel": rng.choice(["diesel", "petrol"], rows),
            "years": rng.uniform(0.2, 2, rows).round(3),
        }
    )
    effects = frame.region.map({"north": 0.4, "south": -0.3, "côte": 0.2}).fillna(0)
    rate = np.exp(effects.astype(float) + 0.01 * frame.age + 0.3 * (frame.fuel == "diesel") - 1)
    frame["log_years"] = np.log(frame.years)
    frame["claims"] = rng.poisson(rate * frame.years)
    frame["size"] = rng.gamma(2, 500 * rate)
    frame["cost"] = frame.claims * frame["size"]
    return frame


def one_hot(frame, names):
    """The columns that a model's coefficients name, made by pandas alone."""
    columns = {}
    for name in names:
        column, _, level = name.partition("=")
        values = frame[column]
        columns[name] = (
            values.astype(object).fillna("(missing)").astype(str) == level if level else values
        )
    return pd.DataFrame(columns).astype(float)
