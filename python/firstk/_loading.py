"""Makes an estimator of a model file."""

import os
from contextlib import suppress
from typing import Any

import numpy as np

from firstk import _native
from firstk._arrays import Array
from firstk._classifier import LinearClassifier, LogisticRegression
from firstk._errors import InputError
from firstk._glm import GammaRegressor, PoissonRegressor, TweedieRegressor
from firstk._model import Model
from firstk._regressors import ElasticNet, Regressor, Ridge


def _classes(model: Model) -> Array:
    """A file has only their spellings."""
    words = model["classes"]
    if not model["string_classes"]:
        if [word.lower() for word in words] == ["false", "true"]:
            return np.array([False, True])
        for kind in int, float:
            with suppress(ValueError):
                numbers = [kind(word) for word in words if "_" not in word]
                if len(set(numbers)) == len(words):
                    return np.array(numbers)
    return np.array(words, dtype=object)


def _estimator(model: Model) -> LinearClassifier | Regressor:
    loss, total, alpha = model["loss"], model["total_weight"], model["l2"] + model["l1"]
    ratio = model["l1"] / alpha if alpha else 0.0
    common: dict[str, Any] = {"fit_intercept": bool(model["intercept"].any())}
    if loss in ("logistic", "softmax"):
        # A file of format 1 lacks the weight of its rows. The default penalty has a C of 1.
        C = np.inf if not alpha else 1 / (alpha * total) if total else 1.0
        return LogisticRegression(C=C, l1_ratio=ratio, **common)
    if loss == "squared-hinge":
        return LinearClassifier()
    if loss == "squared" and total and not ratio:
        return Ridge(alpha * total, **common)
    common |= {"alpha": alpha, "l1_ratio": ratio}
    if model["tweedie_power"] is not None:
        return TweedieRegressor(power=model["tweedie_power"], link="log", **common)
    kinds: dict[str, type[Regressor]] = {
        "squared": ElasticNet,
        "poisson": PoissonRegressor,
        "gamma": GammaRegressor,
    }
    if loss not in kinds:
        raise InputError("only your own code knows what a custom model predicts; read its JSON")
    return kinds[loss](**common)


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted estimator for a model that `firstk train` or an estimator's `save` has written."""
    model = _native.load_model(os.fsencode(path))
    estimator, layout = _estimator(model), model["layout"]
    if isinstance(estimator, LinearClassifier):
        estimator._keep_classifier(model, layout, _classes(model))
    else:
        estimator._keep_regressor(model, layout)
    estimator._name_inputs(layout, model["weights"].shape[1])
    estimator._picks_columns = True
    return estimator
