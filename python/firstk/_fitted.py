"""What a fitted estimator does without workers: it predicts, describes itself and is saved."""

import os
import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from firstk import _native
from firstk._arrays import Array, refuse_masked
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._frames import is_frame
from firstk._layout import (
    INPUT_ROLES,
    OFFSET_ROLES,
    Layout,
    has_categories,
    has_offsets,
    input_width,
    matrix_layout,
    names_of,
    weights_for,
)
from firstk._mapped import detached
from firstk._model import Model
from firstk._rows import encode_frame, offsets_of, take_columns

PICKLE_FORMAT = 2


class LinearModel(BaseEstimator):
    coef_: Array
    intercept_: Any
    # All but the coefficients. It is None for several targets, and for a pickle of format 1.
    _model: Model | None
    _layout: Layout
    # A loaded model picks a frame's columns by name, as the command does.
    _picks_columns = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_firstk_format": PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (found := state.pop("_firstk_format")) > PICKLE_FORMAT:
            raise InputError(f"this pickle has format {found}, of a later firstk; upgrade it")
        if found == 1:
            state |= {
                "warm_start": False,
                "_model": None,
                "_layout": matrix_layout(),
            }
        super().__setstate__(state)

    def summary(self) -> str:
        """The coefficients by name, with their standard errors where those apply."""
        return _native.summarize_model(self._whole_model())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file of `firstk train`, for `firstk predict` and `firstk.load`."""
        _native.save_model(self._whole_model(), os.fsencode(path))

    def _require_fit(self) -> None:
        if "coef_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _whole_model(self) -> Model:
        self._require_fit()
        if self._model is None:
            raise InputError(
                "a model file holds one target, with facts that the last release's pickles lack; "
                "fit the estimator again, to one target"
            )
        weights, intercept = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        return {**self._model, "weights": weights, "intercept": intercept, "layout": self._layout}

    def _name_inputs(self, layout: Layout, features: int) -> None:
        self.n_features_in_ = input_width(layout, features)
        self.feature_names_in_ = np.array(names_of(layout, *INPUT_ROLES), dtype=object)
        if not len(self.feature_names_in_):
            del self.feature_names_in_

    def _keep(self, model: Model | None, layout: Layout) -> None:
        """Sets all that describes a model, but for its coefficients."""
        self._layout = layout
        self._model = None if model is None else {**model, "weights": np.empty(0)}
        for name in "coef_names_", "standard_errors_", "intercept_standard_errors_", "dispersion_":
            if hasattr(self, name):
                delattr(self, name)
        if layout["levels"]:
            self.coef_names_ = np.array(_native.feature_names(layout), dtype=object)
        if model is None or not len(model["standard_errors"]):
            return
        self.standard_errors_ = model["standard_errors"].reshape(np.shape(self.coef_))
        self.intercept_standard_errors_ = model["intercept_standard_errors"].reshape(
            np.shape(self.intercept_)
        )[()]
        if model["dispersion"] is not None:
            self.dispersion_ = model["dispersion"]

    def _placed(self, X: Any, *targets: Any) -> tuple[Any, ...]:
        return X, *targets

    def _scores(self, X: Any, offset: Any = None) -> Array:
        self._require_fit()
        X, _, _, offset = self._placed(X, None, None, offset)
        if isinstance(X, Dataset):
            scores = self._scores_on_workers(X, adds_offsets=offset is None)
        else:
            refuse_masked(X, "X")
            X, offset = self._inputs_and_offsets(X, offset)
            # Weights stay float64, since a feature far from zero cancels against the intercept.
            scores = np.asarray(self._features(X) @ self.coef_.T + self.intercept_)
        if offset is None:
            return scores
        if scores.ndim == 2 and self._model is not None and self._model["loss"] == "softmax":
            raise InputError("a softmax model takes no offset; leave it out")
        return np.asarray((scores.T + offsets_of(offset, len(scores))).T)

    def _inputs_and_offsets(self, X: Any, offset: Any) -> tuple[Any, Any]:
        """A frame may still have the other columns of the training table."""
        layout, columns = self._layout, X.columns if is_frame(X) else ()
        X, offset = take_columns(X, offset)
        wanted = names_of(layout, *OFFSET_ROLES)
        if offset is None and wanted and all(name in columns for name in wanted):
            offset = sum(X[name] for name in names_of(layout, "offset"))
            with np.errstate(divide="ignore", invalid="ignore"):
                offset += sum(
                    np.log(X[name].to_numpy(float)) for name in names_of(layout, "exposure")
                )
        self._require_offsets(are_given=offset is not None)
        others = names_of(layout, "label", "weight", "ignored", *OFFSET_ROLES)
        inputs = names_of(layout, *INPUT_ROLES)
        if self._picks_columns and inputs and all(name in columns for name in inputs):
            X = X[inputs]
        elif present := [name for name in others if name in columns]:
            X = X.drop(columns=present, errors="ignore")
        return X, offset

    def _require_offsets(self, *, are_given: bool) -> None:
        if has_offsets(self._layout) and not are_given:
            names = " and ".join(map(repr, names_of(self._layout, *OFFSET_ROLES))) or "an offset"
            raise InputError(
                f"the model adds {names} to its scores, which X lacks; add it, or give offset="
            )

    def _features(self, X: Any) -> Any:
        if not has_categories(self._layout):
            return validate_data(
                self, detached(X), accept_sparse=("csr", "csc", "coo"), reset=False
            )
        if not is_frame(X):
            raise TypeError("the model has categories, so X must be a pandas DataFrame")
        validate_data(self, X, reset=False, skip_check_array=True)
        features = encode_frame(X, self._layout)[0]
        if not np.isfinite(features.data).all():
            raise InputError("X has a NaN or an infinite number; replace it, or leave the row out")
        return features

    def _scores_on_workers(self, data: Dataset, *, adds_offsets: bool) -> Array:
        held, names = data._held, getattr(self, "feature_names_in_", None)
        if (width := input_width(held.layout, data.shape[1])) != self.n_features_in_:
            raise InputError(
                f"the Dataset has {width} features, and the model {self.n_features_in_}; "
                "give it those of the training data"
            )
        if names is not None and names_of(held.layout, *INPUT_ROLES) not in ([], list(names)):
            raise InputError(
                "the Dataset's features have other names than the model's, or another order; give "
                "it those of the training data"
            )
        self._require_offsets(
            are_given=held.has_offsets or has_offsets(held.layout) or not adds_offsets
        )
        weights, unseen = weights_for(held.layout, self._layout, np.atleast_2d(self.coef_))
        if unseen:
            message = f"the Dataset has {unseen} levels that the model has not seen, which score 0"
            warnings.warn(message, UserWarning, stacklevel=4)
        scores = data._times(weights, adds_offsets=adds_offsets)
        return np.asarray((scores[:, 0] if self.coef_.ndim == 1 else scores) + self.intercept_)
