"""Penalised least squares with scikit-learn's parameters."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from firstk._arrays import Array, MatrixLike, is_sparse
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._estimator import LinearEstimator, Problem, check_number, total_weight

Fitted = TypeVar("Fitted", bound="LeastSquares")


class LeastSquares(MultiOutputMixin, RegressorMixin, LinearEstimator):
    """Fits one target after another."""

    def fit(
        self: Fitted,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Fitted:
        if is_sparse(y):
            raise TypeError("y is sparse; convert it with toarray()")
        X, y, sample_weight = self._placed(X, y, sample_weight)
        if isinstance(X, Dataset):
            self._take_dataset(X, y, sample_weight)
            y = weights = np.empty(0)
            targets, total = np.empty((1, 0)), X._held.total_weight(X._selected())
        else:
            X, y, weights = self._training_data(
                X, y, sample_weight, multi_output=True, y_numeric=True
            )
            targets, total = y.reshape(len(y), -1).T.astype(np.float64), float(weights.sum())
        if not np.isfinite(targets).all():
            raise InputError("y has a NaN or an infinite value; replace it, or leave the row out")
        penalties = self._penalties(len(targets), total_weight(total))
        pairs = zip(targets, penalties, strict=True)
        solution = self._solve(X, weights, [Problem("squared", t, *both) for t, both in pairs])

        single = len(targets) == 1
        self.coef_ = solution.weights[0] if single else solution.weights
        self.intercept_ = solution.intercepts[0] if y.ndim == 1 else solution.intercepts
        self.n_iter_ = int(solution.steps[0]) if single else solution.steps
        return self

    def predict(self, X: MatrixLike | Dataset) -> Array:
        return self._scores(X)

    def score(
        self,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """R². A Dataset has its own labels and weights."""
        return float(super().score(*self._with_targets(X, y, sample_weight)))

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
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.random_state = random_state
        self.cluster = cluster
        self.scheme = scheme
        self.train_options = train_options

    def _penalties(self, targets: int, weight: float) -> list[tuple[float, float]]:
        alpha = check_number("alpha", self.alpha, 0)
        ratio = check_number("l1_ratio", self.l1_ratio, 0, 1)
        return [(alpha * (1 - ratio), alpha * ratio)] * targets
