"""What the scikit-learn estimators share."""

import math
import numbers
import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from firstk._arrays import Array, MatrixLike, Prepared, prepare, refuse_masked
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._mapped import detached, is_mapped

PICKLE_FORMAT = 1

# The library calls "lbfgs" "auto". Left to itself it takes that, or SGD where the scheme needs it.
_SOLVERS = {"auto": None, "lbfgs": "auto", "sgd": "sgd", "admm": "admm"}


@dataclass(frozen=True)
class Problem:
    """Minimise the weighted mean loss + (l2 / 2) |w|² + l1 |w|₁."""

    loss: str
    # Empty for a Dataset, which has its own.
    labels: Array
    l2: float
    l1: float = 0
    # For a Dataset, a factor for each class.
    class_weights: Array = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Solution:
    """A row or entry for each output of each problem, and the steps of each problem."""

    weights: Array
    intercepts: Array
    steps: Array


def check_number(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not least <= float(value) <= most:
        bounds = f"from {least} to {most}" if most < math.inf else f"of {least} or more"
        raise InputError(f"{name} is {value!r}, and must be a number {bounds}")
    return float(value)


class LinearEstimator(BaseEstimator):
    fit_intercept: bool
    tol: float | None
    max_iter: int | None
    solver: str
    random_state: int | np.random.RandomState | None
    cluster: Cluster | None
    scheme: str | None
    train_options: Mapping[str, Any] | None

    coef_: Array
    intercept_: Any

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
        super().__setstate__(state)

    def _training_data(
        self, X: MatrixLike, y: ArrayLike | None, sample_weight: ArrayLike | None, **checks: bool
    ) -> tuple[Any, Array, Array]:
        for name, given in ("X", X), ("y", y), ("sample_weight", sample_weight):
            refuse_masked(given, name)
        types = np.float64, np.float32
        # The engine reads such a file safely, and checks its values itself.
        in_file = isinstance(X, np.ndarray) and is_mapped(X) and X.dtype in types
        X, y = validate_data(
            self,
            X if in_file else detached(X),
            None if y is None else detached(y),
            accept_sparse=("csr", "csc"),
            dtype=types,
            ensure_all_finite=not in_file,
            **checks,
        )
        weights = _check_sample_weight(
            detached(sample_weight), X, dtype=np.float64, ensure_non_negative=True
        )
        return X, np.asarray(y), weights

    def _placed(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        """A collection of the cluster's engine becomes a Dataset, with its labels and weights."""
        if isinstance(self.cluster, Cluster) and self.cluster._is_on_engine(X):
            return self.cluster.place(X, y, sample_weight), None, None
        return X, y, sample_weight

    def _take_dataset(self, data: Dataset, y: Any, sample_weight: object) -> None:
        # A search that has been given the labels passes them on.
        if sample_weight is not None or not (
            y is None or np.array_equal(y, data._targets(as_classes=is_classifier(self))[0])
        ):
            raise InputError(
                "a Dataset has its own labels and weights; give those to cluster.read or place"
            )
        if self.cluster is not None and self.cluster is not data.cluster:
            raise InputError("the Dataset is on another cluster; give that one, or cluster=None")
        self.n_features_in_ = data.shape[1]
        self.feature_names_in_ = np.array(data.feature_names, dtype=object)
        if not data.feature_names:
            del self.feature_names_in_

    def _with_targets(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        """The arguments of scikit-learn's `score`. Without y, a Dataset gives its own."""
        X, y, sample_weight = self._placed(X, y, sample_weight)
        if not isinstance(X, Dataset) or y is not None:
            return X, y, sample_weight
        labels, weights = X._targets(as_classes=is_classifier(self))
        return X, labels, weights if sample_weight is None else sample_weight

    def _scores_on_workers(self, data: Dataset) -> Array:
        names = getattr(self, "feature_names_in_", None)
        if data.shape[1] != self.n_features_in_:
            raise InputError(
                f"the Dataset has {data.shape[1]} features, and the model {self.n_features_in_}; "
                "give it those of the training data"
            )
        if names is not None and data.feature_names not in (None, list(names)):
            raise InputError(
                "the Dataset's features have other names than the model's, or another order; give "
                "it those of the training data"
            )
        scores = data._times(np.atleast_2d(self.coef_))
        return np.asarray((scores[:, 0] if self.coef_.ndim == 1 else scores) + self.intercept_)

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self)
        X = self._placed(X, None, None)[0]
        if isinstance(X, Dataset):
            return self._scores_on_workers(X)
        refuse_masked(X, "X")
        rows = validate_data(self, detached(X), accept_sparse=("csr", "csc", "coo"), reset=False)
        # Weights stay float64, since a feature far from zero cancels against the intercept.
        return np.asarray(rows @ self.coef_.T + self.intercept_)

    def _solve(self, X: Any, weights: Array, problems: Iterable[Problem]) -> Solution:
        if not (self.cluster is None or isinstance(self.cluster, Cluster)):
            raise TypeError(f"cluster is {self.cluster!r}, and must be a firstk.Cluster or None")
        features = X if isinstance(X, Dataset) else prepare(X, "X")
        weights = np.empty(0) if (weights == 1).all() else weights
        given = X.cluster if isinstance(X, Dataset) else self.cluster
        with nullcontext(given) if given else Cluster() as cluster:
            fits = [
                self._solve_one(cluster, features, weights, problem, number)
                for number, problem in enumerate(problems)
            ]
        for shortfall in sorted({fit[3] for fit in fits} - {""}):
            message = f"the fit has not converged: {shortfall}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return Solution(
            np.ascontiguousarray(np.concatenate([fit[0] for fit in fits])),
            np.concatenate([fit[1] for fit in fits]),
            np.array([fit[2] for fit in fits]),
        )

    def _solve_one(
        self,
        cluster: Cluster,
        features: Prepared | Dataset,
        weights: Array,
        problem: Problem,
        number: int,
    ) -> tuple[Array, Array, int, str]:
        options = self._options(problem)
        if number > 0 and options.get("checkpoint"):
            options["checkpoint"] = Path(options["checkpoint"], f"target-{number}")
        turns = cluster._turns
        limit, seed = self._most_steps(), self._seed()
        if isinstance(features, Dataset):
            rows = features._held.number, features._selected(), problem.class_weights
            return turns.call(turns.engine.train_on, *rows, options, limit, seed)
        return turns.call(
            turns.engine.train, features, problem.labels, weights, options, limit, seed
        )

    def _options(self, problem: Problem) -> dict[str, Any]:
        if self.solver not in _SOLVERS:
            raise InputError(f"solver is {self.solver!r}; choose one of {', '.join(_SOLVERS)}")
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept is {self.fit_intercept!r}, and must be True or False")
        own = {
            "loss": problem.loss,
            "l2": problem.l2,
            "l1": problem.l1,
            "intercept": self.fit_intercept,
            "tol": self.tol,
            "solver": _SOLVERS[self.solver],
            "scheme": self.scheme,
        }
        further = self.train_options or {}
        if twice := sorted({*own, "fit_intercept"} & further.keys()):
            raise InputError(
                f"the estimator's own parameters decide {twice[0]}; leave it out of train_options"
            )
        if self.max_iter is not None and further.get("steps") is not None:
            raise InputError("max_iter and steps both set the length of the fit; leave one out")
        return {**own, **further}

    def _most_steps(self) -> int | None:
        if self.max_iter is None:
            return None
        if not isinstance(self.max_iter, numbers.Integral) or self.max_iter < 1:
            raise InputError(f"max_iter is {self.max_iter!r}, and must be a whole number above 0")
        return min(int(self.max_iter), 2**31 - 1)

    def _seed(self) -> int | None:
        if self.random_state is None:
            return None
        generator = check_random_state(self.random_state)
        if isinstance(self.random_state, numbers.Integral):
            return int(self.random_state)  # The command line's --seed.
        return int(generator.randint(2**31))


def total_weight(weights: Array | float) -> float:
    total = float(np.sum(weights))
    if not 0 < total < math.inf:
        raise InputError(f"the sample weights add up to {total}; give some a weight above zero")
    return total
