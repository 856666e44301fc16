"""How the scikit-learn estimators are fitted."""

import math
import numbers
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_X_y, validate_data

from firstk._arrays import Array, MatrixLike, prepare, refuse_masked
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._fitted import LinearModel
from firstk._frames import may_have_categories
from firstk._layout import Layout, has_offsets, matrix_layout, with_column, with_names
from firstk._mapped import detached, is_mapped
from firstk._model import Model
from firstk._paths import PathRequest, Tried
from firstk._rows import Rows, encode_frame, offsets_of, take_columns

# Without a penalty, a model of up to so many parameters gets its standard errors unasked.
_MOST_CHEAP_ERRORS = 1000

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
    tweedie_power: float | None = None
    # It chooses the penalties.
    path: PathRequest | None = None


@dataclass(frozen=True)
class Request:
    """See FitExtras in train.h."""

    most_steps: int | None
    seed: int | None
    errors_up_to: int
    # The weights and the intercepts.
    start: tuple[Array, Array] | None
    path: PathRequest | None


@dataclass(frozen=True)
class Data:
    """What `fit` was given, once it is checked. For a Dataset, the arrays are empty."""

    X: Any
    y: Array
    weights: Array
    offsets: Array
    layout: Layout


@dataclass(frozen=True)
class Fit:
    model: Model
    steps: int
    shortfall: str
    # Of a cross-validation.
    tried: list[Tried]
    chosen: int


def check_number(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not least <= float(value) <= most:
        bounds = f"from {least} to {most}" if most < math.inf else f"of {least} or more"
        raise InputError(f"{name} is {value!r}, and must be a number {bounds}")
    return float(value)


class LinearEstimator(LinearModel):
    fit_intercept: bool
    tol: float | None
    max_iter: int | None
    solver: str
    random_state: int | np.random.RandomState | None
    cluster: Cluster | None
    scheme: str | None
    train_options: Mapping[str, Any] | None

    def _data(self, X: Any, y: Any, sample_weight: Any, offset: Any, **checks: bool) -> Data:
        self._picks_columns = False
        X, y, sample_weight, offset = self._placed(X, y, sample_weight, offset)
        if isinstance(X, Dataset):
            return self._take_dataset(
                X, y, has_more=sample_weight is not None or offset is not None
            )
        # The name of a Series is no guide, since np.log(frame.years) keeps it.
        column = offset if isinstance(offset, str) else None
        X, offset = take_columns(X, offset)
        label = getattr(y, "name", None)
        X, y, layout = self._checked(X, y, sample_weight, **checks)
        weights = _check_sample_weight(
            detached(sample_weight), X, dtype=np.float64, ensure_non_negative=True
        )
        layout = with_names(layout, list(getattr(self, "feature_names_in_", ())))
        if (
            layout["column_names"]
            and isinstance(label, str)
            and label not in layout["column_names"]
        ):
            layout = with_column(layout, "label", label, X.shape[1])
        if offset is not None:
            layout = with_column(layout, "offset", column, X.shape[1])
        return Data(X, y, weights, offsets_of(offset, len(y)), layout)

    def _checked(
        self, X: MatrixLike, y: ArrayLike | None, sample_weight: ArrayLike | None, **checks: bool
    ) -> tuple[Any, Array, Layout]:
        for name, given in ("X", X), ("y", y), ("sample_weight", sample_weight):
            refuse_masked(given, name)
        types = np.float64, np.float32
        y = None if y is None else detached(y)
        if may_have_categories(X):
            validate_data(self, X, y, skip_check_array=True)
            features, layout = encode_frame(X)
            features, y = check_X_y(features, y, accept_sparse="csr", estimator=self, **checks)
            return features, np.asarray(y), layout
        # The engine reads such a file safely, and checks its values itself.
        in_file = isinstance(X, np.ndarray) and is_mapped(X) and X.dtype in types
        X, y = validate_data(
            self,
            X if in_file else detached(X),
            y,
            accept_sparse=("csr", "csc"),
            dtype=types,
            ensure_all_finite=not in_file,
            **checks,
        )
        return X, np.asarray(y), matrix_layout()

    def _placed(self, X: Any, *targets: Any) -> tuple[Any, ...]:
        """A collection of the cluster's engine becomes a Dataset, with y, weights and offsets."""
        if isinstance(self.cluster, Cluster) and self.cluster._is_on_engine(X):
            y, weights, offset = targets
            return self.cluster.place(X, y, weights, offset=offset), None, None, None
        return X, *targets

    def _take_dataset(self, data: Dataset, y: Any, *, has_more: bool) -> Data:
        # A search that has been given the labels passes them on.
        if has_more or not (
            y is None or np.array_equal(y, data._targets(as_classes=is_classifier(self))[0])
        ):
            raise InputError(
                "a Dataset has its own labels, weights and offsets; give those to read or place"
            )
        if self.cluster is not None and self.cluster is not data.cluster:
            raise InputError("the Dataset is on another cluster; give that one, or cluster=None")
        layout = data._held.layout
        self._name_inputs(layout, data.shape[1])
        if data._held.has_offsets and not has_offsets(layout):
            layout = with_column(layout, "offset", None, data.shape[1])
        return Data(data, np.empty(0), np.empty(0), np.empty(0), layout)

    def _with_targets(self, X: Any, y: Any, sample_weight: Any, offset: Any) -> tuple[Any, ...]:
        """The arguments of `score`. Without y, a Dataset gives its own."""
        X, y, sample_weight, offset = self._placed(X, y, sample_weight, offset)
        if not isinstance(X, Dataset) or y is not None:
            return X, y, sample_weight, offset
        labels, weights = X._targets(as_classes=is_classifier(self))
        return X, labels, weights if sample_weight is None else sample_weight, offset

    def _solve(self, data: Data, problems: Sequence[Problem]) -> list[Fit]:
        if not (self.cluster is None or isinstance(self.cluster, Cluster)):
            raise TypeError(f"cluster is {self.cluster!r}, and must be a firstk.Cluster or None")
        rows, given = data.X, self.cluster
        if isinstance(rows, Dataset):
            given = rows.cluster
        else:
            weights = np.empty(0) if (data.weights == 1).all() else data.weights
            rows = Rows(prepare(rows, "X"), data.y, weights, data.offsets, data.layout)
        starts = self._starts(len(problems))
        with nullcontext(given) if given else Cluster() as cluster:
            fits = [
                self._solve_one(cluster, rows, problem, starts[number], number)
                for number, problem in enumerate(problems)
            ]
        for shortfall in sorted({fit.shortfall for fit in fits} - {""}):
            message = f"the fit has not converged: {shortfall}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return fits

    def _starts(self, count: int) -> Sequence[tuple[Array, Array] | None]:
        """The engine passes over a start that has another shape, or fits worse than none."""
        if not getattr(self, "warm_start", False) or not hasattr(self, "coef_"):
            return [None] * count
        weights, intercepts = np.atleast_2d(self.coef_), np.atleast_1d(self.intercept_)
        if count > 1 and len(weights) != count:
            return [None] * count
        return list(zip(np.split(weights, count), np.split(intercepts, count), strict=True))

    def _solve_one(
        self,
        cluster: Cluster,
        rows: Rows | Dataset,
        problem: Problem,
        start: tuple[Array, Array] | None,
        number: int,
    ) -> Fit:
        options = self._options(problem)
        if number > 0 and options.get("checkpoint"):
            options["checkpoint"] = Path(options["checkpoint"], f"target-{number}")
        turns = cluster._turns
        has_class_weights = getattr(self, "class_weight", None) is not None
        if has_class_weights and options.get("standard_errors"):
            raise InputError("standard errors do not apply under class_weight; leave one out")
        errors_up_to = (
            0 if has_class_weights or "standard_errors" in options else _MOST_CHEAP_ERRORS
        )
        request = Request(self._most_steps(), self._seed(), errors_up_to, start, problem.path)
        if isinstance(rows, Dataset):
            held = rows._held.number, rows._selected(), problem.class_weights
            return Fit(*turns.call(turns.engine.train_on, *held, options, request))
        return Fit(
            *turns.call(turns.engine.train, replace(rows, labels=problem.labels), options, request)
        )

    def _options(self, problem: Problem) -> dict[str, Any]:
        if self.solver not in _SOLVERS:
            raise InputError(f"solver is {self.solver!r}; choose one of {', '.join(_SOLVERS)}")
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept is {self.fit_intercept!r}, and must be True or False")
        own = {
            "loss": problem.loss,
            "tweedie_power": problem.tweedie_power,
            "cv": None,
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
