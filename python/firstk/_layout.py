"""Where the columns of a table lie among a model's features."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from firstk._errors import InputError

INPUT_ROLES = "feature", "category"
OFFSET_ROLES = "offset", "exposure"


class Layout(TypedDict):
    """See DataLayout in data_format.h."""

    format: str
    index_base: int
    column_names: list[str]
    column_roles: list[str]
    levels: list[list[str]]
    hash_bits: int


def matrix_layout() -> Layout:
    return Layout(
        format="matrix", index_base=1, column_names=[], column_roles=[], levels=[], hash_bits=0
    )


def with_names(layout: Layout, names: Sequence[Any]) -> Layout:
    """For a layout of input columns alone. As in scikit-learn, only strings count."""
    if len(names) == 0 or not all(isinstance(name, str) for name in names):
        return layout
    roles = layout["column_roles"] or ["feature"] * len(names)
    return {**layout, "format": "table", "column_names": list(names), "column_roles": roles}


def with_column(layout: Layout, role: str, name: object, width: int) -> Layout:
    """Adds a last column to a layout of so many features."""
    names, roles = layout["column_names"], layout["column_roles"] or ["feature"] * width
    if names:
        names = [*names, name if isinstance(name, str) and name not in names else role]
    return {**layout, "format": "table", "column_names": names, "column_roles": [*roles, role]}


def names_of(layout: Layout, *roles: str) -> list[str]:
    """Empty where the columns have no names."""
    pairs = zip(layout["column_names"], layout["column_roles"], strict=False)
    return [name for name, role in pairs if role in roles]


def input_roles(layout: Layout) -> list[str]:
    return [role for role in layout["column_roles"] if role in INPUT_ROLES]


def has_categories(layout: Layout) -> bool:
    return "category" in layout["column_roles"]


def has_offsets(layout: Layout) -> bool:
    return any(role in OFFSET_ROLES for role in layout["column_roles"])


def input_width(layout: Layout, features: int) -> int:
    return len(input_roles(layout)) or features


def _keys(layout: Layout) -> list[tuple[int, str]]:
    levels = iter(layout["levels"])
    roles = enumerate(input_roles(layout))
    return [
        (i, level) for i, role in roles for level in (next(levels) if role == "category" else [""])
    ]


def weights_for(data: Layout, model: Layout, weights: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """A model's weights for the features of other data, and how many levels of those it lacks."""
    if not has_categories(data) and not has_categories(model):
        return weights, 0
    if (input_roles(data), data["hash_bits"]) != (input_roles(model), model["hash_bits"]):
        raise InputError(
            "the Dataset has other categorical columns than the model, or another hash; read it "
            "with the options of the training data"
        )
    if model["hash_bits"]:
        return weights, 0
    known = {key: feature for feature, key in enumerate(_keys(model))}
    places = np.array([known.get(key, -1) for key in _keys(data)])
    return np.where(places < 0, 0, weights[:, places]), int((places < 0).sum())
