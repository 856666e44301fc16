"""A fitted model, as the library and its files have it."""

from typing import TypedDict

from firstk._arrays import Array
from firstk._layout import Layout


class Model(TypedDict):
    """See Model in model.h."""

    loss: str
    classes: list[str]
    weights: Array
    intercept: Array
    l2: float
    l1: float
    layout: Layout
    tweedie_power: float | None
    total_weight: float
    string_classes: bool
    standard_errors: Array
    intercept_standard_errors: Array
    dispersion: float | None
    # The penalties that were tried, each as l2, l1, the held-out loss and its standard error.
    path: list[tuple[float, float, float, float]]
