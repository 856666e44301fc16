"""A network with two hidden layers, for ten classes. The lab can compare the schemes on it:

firstk bench train digits.csv --model mlp_model.py --batch 64 --learning-rate 0.01
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
WIDTHS = 128, 128, 10


def shapes(features: int) -> list[tuple[int, int]]:
    """A layer's last row has its biases."""
    return [(inputs + 1, outputs) for inputs, outputs in pairwise((features, *WIDTHS))]


def start(features: int) -> Array:
    rng = np.random.default_rng(0)
    return np.concatenate([rng.uniform(-1, 1, a * b) / np.sqrt(a) for a, b in shapes(features)])


def value_and_gradient(w: Array, X: Array, y: Array) -> tuple[float, Array]:
    """The cross entropy and its gradient, summed over the rows."""
    layers, end = [], 0
    for a, b in shapes(X.shape[1]):
        layers.append(w[end : (end := end + a * b)].reshape(a, b))
    inputs = [X]
    for layer in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
    scores = inputs[-1] @ layers[-1][:-1] + layers[-1][-1]
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    is_label = y[:, None] == np.arange(WIDTHS[-1])
    if is_label.sum() < len(y):
        raise ValueError("the labels must be whole numbers from 0 to 9")

    slopes, parts = np.exp(scores) - is_label, []
    for layer, x in zip(layers[::-1], inputs[::-1], strict=True):
        parts += [slopes.sum(axis=0), (x.T @ slopes).ravel()]
        slopes = (slopes @ layer[:-1].T) * (x > 0)
    return -scores[is_label].sum(), np.concatenate(parts[::-1])
