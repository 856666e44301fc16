"""Poisson, Gamma and Tweedie regression with scikit-learn's parameters."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import d2_tweedie_score

from firstk._arrays import Array, MatrixLike
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._estimator import Problem, check_number
from firstk._regressors import Regressor, mixed_penalty

Fitted = TypeVar("Fitted", bound="GeneralizedLinear")


class GeneralizedLinear(Regressor):
    """Minimises half the weighted mean deviance, with the penalty of `ElasticNet`."""

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        l1_ratio: float = 0.0,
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
        self.warm_start = warm_start
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.random_state = random_state
        self.cluster = cluster
        self.scheme = scheme
        self.train_options = train_options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self._power() != 0 or getattr(self, "link", "") == "log"
        return tags

    def fit(
        self: Fitted,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> Fitted:
        """`offset` is added to the score, as np.log(exposure) should be. It may name a column."""
        loss, penalty = self._loss(), mixed_penalty(self.alpha, self.l1_ratio)
        data, [labels], _ = self._targets(X, y, sample_weight, offset)
        power = self._power() if loss == "tweedie" else None
        [fit] = self._solve(data, [Problem(loss, labels, *penalty, tweedie_power=power)])
        self._keep_regressor(fit.model, data.layout)
        self.n_iter_ = fit.steps
        return self

    def predict(self, X: MatrixLike | Dataset, offset: ArrayLike | str | None = None) -> Array:
        """The means."""
        scores = self._scores(X, offset)
        return scores if self._whole_model()["loss"] == "squared" else np.asarray(np.exp(scores))

    def score(
        self,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> float:
        """D², the explained part of the deviance. A Dataset has its own labels and weights."""
        X, y, sample_weight, offset = self._with_targets(X, y, sample_weight, offset)
        means = self.predict(X, offset)
        return float(d2_tweedie_score(y, means, sample_weight=sample_weight, power=self._power()))

    def _loss(self) -> str:
        raise NotImplementedError

    def _power(self) -> float:
        raise NotImplementedError


class PoissonRegressor(GeneralizedLinear):
    """For counts, whose mean is exp(score).

    It minimises half the weighted mean deviance + alpha · (r · |w|₁ + (1 - r) / 2 · |w|²), where r
    is `l1_ratio`. The other parameters and the attributes are those of `LogisticRegression`.
    """

    __module__ = "firstk"

    def _loss(self) -> str:
        return "poisson"

    def _power(self) -> float:
        return 1


class GammaRegressor(GeneralizedLinear):
    """As `PoissonRegressor`, for amounts above 0. Standard errors come with a `dispersion_`."""

    __module__ = "firstk"

    def _loss(self) -> str:
        return "gamma"

    def _power(self) -> float:
        return 2


class TweedieRegressor(GeneralizedLinear):
    """As `GammaRegressor`, where the variance grows with this `power` of the mean.

    As in scikit-learn, the power is 0 by default, which is least squares. `link` may be "log", or
    "identity" for a power of 0. "auto" is "log" for a power above 0.
    """

    __module__ = "firstk"

    def __init__(
        self,
        *,
        power: float = 0.0,
        alpha: float = 1.0,
        l1_ratio: float = 0.0,
        link: Literal["auto", "identity", "log"] = "auto",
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
            alpha=alpha,
            l1_ratio=l1_ratio,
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
        self.power = power
        self.link = link

    def _loss(self) -> str:
        power = check_number("power", self.power, -np.inf)
        if self.link == "log" or (self.link == "auto" and power > 0):
            return "tweedie"
        if self.link not in ("auto", "identity"):
            raise InputError(f"link is {self.link!r}; choose auto, identity or log")
        if power != 0:
            raise InputError("the identity link is only for a power of 0; give link='log'")
        return "squared"

    def _power(self) -> float:
        return self.power
