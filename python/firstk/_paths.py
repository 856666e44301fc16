"""A cross-validation along a path of penalties, as the engine takes and returns it."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypedDict

import numpy as np
from sklearn.model_selection import check_cv

from firstk._arrays import Array
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._model import Model

# The bits of a SplitRole.
TRAINING, HELD_OUT = 1, 2


class Unit(IntEnum):
    """See PathRequest in cross_validation.h."""

    MEAN_LOSS = 0
    SUMMED_LOSS = 1
    STEEPEST_SLOPE = 2


class Tried(TypedDict):
    """See TriedPenalty in cross_validation.h."""

    l2: float
    l1: float
    losses: list[float]
    accuracies: list[float]
    models: list[Model]
    passes: int


@dataclass(frozen=True)
class PathRequest:
    splits: int
    # Empty has the workers deal the rows out by the seed.
    roles: bytes
    seed: int
    # Each is l2 and l1.
    penalties: list[tuple[float, float]]
    unit: Unit
    choose: Callable[[list[Tried]], int] | None = None


def split_roles(cv: Any, X: Any, y: Array, *, by_classes: bool) -> Array:
    """A column for each split. A Dataset needs no rows in it if `cv` is a number."""
    if isinstance(X, Dataset) and (cv is None or isinstance(cv, numbers.Integral)):
        return np.empty((0, check_cv(cv).get_n_splits()), dtype=np.uint8)
    rows = np.arange(X.shape[0])
    if isinstance(X, Dataset):
        rows, y, total = X._own(np.arange(X._held.shape[0])), X.labels(), X._held.shape[0]
    else:
        total = len(rows)
    columns = []
    for training, held_out in check_cv(cv, y, classifier=by_classes).split(rows[:, None], y):
        columns.append(np.zeros(total, dtype=np.uint8))
        columns[-1][rows[training]] = TRAINING
        columns[-1][rows[held_out]] |= HELD_OUT
    if not columns:
        raise InputError("cv gives no splits; give a number of folds, or a splitter")
    return np.column_stack(columns)
