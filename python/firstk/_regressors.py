"""Penalised least squares with scikit-learn's parameters."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score

from firstk._arrays import Array, MatrixLike, is_sparse
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._estimator import Data, LinearEstimator, Problem, check_number, total_weight
from firstk._layout import Layout
from firstk._model import Model

Fitted = TypeVar("Fitted", bound="LeastSquares")


class Regressor(RegressorMixin, LinearEstimator):
    def predict(self, X: MatrixLike | Dataset, offset: ArrayLike | str | None = None) -> Array:
        return self._scores(X, offset)

    def score(
        self,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> float:
        """R². A Dataset has its own labels and weights."""
        X, y, sample_weight, offset = self._with_targets(X, y, sample_weight, offset)
        return float(r2_score(y, self.predict(X, offset), sample_weight=sample_weight))

    def _targets(
        self, X: Any, y: Any, sample_weight: Any, offset: Any, **checks: bool
    ) -> tuple[Data, Array, float]:
        """The data, a row for each target, and the weight of all rows."""
        if is_sparse(y):
            raise TypeError("y is sparse; convert it with toarray()")
        data = self._data(X, y, sample_weight, offset, y_numeric=True, **checks)
        if isinstance(data.X, Dataset):
            return (
                data,
                np.empty((1, 0)),
                total_weight(data.X._held.total_weight(data.X._selected())),
            )
        targets = data.y.reshape(len(data.y), -1).T.astype(np.float64)
        if not np.isfinite(targets).all():
            raise InputError("y has a NaN or an infinite value; replace it, or leave the row out")
        return data, targets, total_weight(data.weights)

    def _keep_regressor(self, model: Model, layout: Layout, *, in_array: bool = False) -> None:
        self.coef_ = model["weights"][0]
        self.intercept_ = model["intercept"] if in_array else model["intercept"][0]
        self._keep(model, layout)


def mixed_penalty(alpha: float, l1_ratio: float) -> tuple[float, float]:
    """L2 and L1."""
    alpha, ratio = check_number("alpha", alpha, 0), check_number("l1_ratio", l1_ratio, 0, 1)
    return alpha * (1 - ratio), alpha * ratio


class LeastSquares(MultiOutputMixin, Regressor):
    """Fits one target after another."""

    def fit(
        self: Fitted,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> Fitted:
        """`offset` is added to the predictions. It may name a column of X."""
        data, targets, total = self._targets(X, y, sample_weight, offset, multi_output=True)
        pairs = zip(targets, self._penalties(len(targets), total), strict=True)
        fits = self._solve(data, [Problem("squared", each, *both) for each, both in pairs])
        if len(fits) == 1:
            self._keep_regressor(fits[0].model, data.layout, in_array=data.y.ndim == 2)
            self.n_iter_: Any = fits[0].steps
            return self
        self.coef_ = np.concatenate([fit.model["weights"] for fit in fits])
        self.intercept_ = np.concatenate([fit.model["intercept"] for fit in fits])
        self.n_iter_ = np.array([fit.steps for fit in fits])
        self._keep(None, data.layout)
        return self

    def _penalties(self, targets: int, weight: float) -> list[tuple[float, float]]:
        """L2 and L1 for each target, against half the mean squared error."""
        raise NotImplementedError


class Ridge(LeastSquares):
    """Minimises the weighted sum of squared errors + alpha · |w|².

    `alpha` is a number, or one for each target. The other parameters are those of
    `LogisticRegression`, and the attributes those of scikit-learn.
    """

    __module__ = "firstk"

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        warm_start: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        cluster: Cluster | None = None,
        scheme: str | None = None,
        train_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.warm_start = warm_start
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.random_state = random_state
        self.cluster = cluster
        self.scheme = scheme
        self.train_options = train_options

    def _penalties(self, targets: int, weight: float) -> list[tuple[float, float]]:
        alphas = np.ravel(self.alpha).tolist()
        if len(alphas) not in (1, targets):
            raise InputError(
                f"alpha has {len(alphas)} values; give 1, or {targets} for the targets"
            )
        each = alphas * targets if len(alphas) == 1 else alphas
        return [(check_number("alpha", alpha, 0) / weight, 0) for alpha in each]


class ElasticNet(LeastSquares):
    """Minimises half the weighted mean squared error + alpha · (r · |w|₁ + (1 - r) / 2 · |w|²).

    r is `l1_ratio`, and 1 gives the lasso. The other parameters are those of
    `LogisticRegression`, and the attributes those of scikit-learn.
    """

    __module__ = "firstk"

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        warm_start: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        cluster: Cluster | None = None,
        scheme: str | None = None,
        train_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.warm_start = warm_start
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.random_state = random_state
        self.cluster = cluster
        self.scheme = scheme
        self.train_options = train_options

    def _penalties(self, targets: int, weight: float) -> list[tuple[float, float]]:
        return [mixed_penalty(self.alpha, self.l1_ratio)] * targets


class Lasso(ElasticNet):
    """`ElasticNet` with an `l1_ratio` of 1."""

    __module__ = "firstk"

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        warm_start: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        cluster: Cluster | None = None,
        scheme: str | None = None,
        train_options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            warm_start=warm_start,
            tol=tol,
            max_iter=max_iter,
            solver=solver,
            random_state=random_state,
            cluster=cluster,
            scheme=scheme,
            train_options=train_options,
        )
