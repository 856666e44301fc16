"""Logistic regression with scikit-learn's parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from firstk._arrays import Array, MatrixLike
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._estimator import Data, LinearEstimator, Problem, check_number, total_weight
from firstk._fitted import LinearModel
from firstk._layout import Layout
from firstk._model import Model


def _classes_of(y: Array) -> Array:
    # Asking for counts makes NumPy sort, which is ten times quicker for numbers than its hashing.
    if y.dtype.kind in "biuf" and len(classes := np.unique(y, return_counts=True)[0]) <= 2:
        check_classification_targets(classes)
        return classes
    check_classification_targets(y)
    return np.unique(y)


class LinearClassifier(ClassifierMixin, LinearModel):
    """Predicts the class with the highest score. `load` gives one for the squared hinge loss."""

    classes_: Array

    def decision_function(
        self, X: MatrixLike | Dataset, offset: ArrayLike | str | None = None
    ) -> Array:
        """A score for each class; with two, only that of the second."""
        scores = self._scores(X, offset)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: MatrixLike | Dataset, offset: ArrayLike | str | None = None) -> Array:
        best = self._scores_of_classes(X, offset).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _scores_of_classes(self, X: MatrixLike | Dataset, offset: Any) -> Array:
        scores = self._scores(X, offset)
        return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores

    def _keep_classifier(self, model: Model, layout: Layout, classes: Array) -> None:
        self.classes_ = classes
        self.coef_, self.intercept_ = np.ascontiguousarray(model["weights"]), model["intercept"]
        self._keep(model, layout)


class Logistic(LinearClassifier, LinearEstimator):
    class_weight: Mapping[Any, float] | Literal["balanced"] | None

    def predict_proba(
        self, X: MatrixLike | Dataset, offset: ArrayLike | str | None = None
    ) -> Array:
        return np.asarray(special.softmax(self._scores_of_classes(X, offset), axis=1))

    def predict_log_proba(
        self, X: MatrixLike | Dataset, offset: ArrayLike | str | None = None
    ) -> Array:
        return np.asarray(special.log_softmax(self._scores_of_classes(X, offset), axis=1))

    def score(
        self,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> float:
        """The accuracy. A Dataset has its own labels and weights."""
        X, y, sample_weight, offset = self._with_targets(X, y, sample_weight, offset)
        return float(accuracy_score(y, self.predict(X, offset), sample_weight=sample_weight))

    def _pose(self, data: Data) -> tuple[Data, Array, Problem, float]:
        """The data with class weights, the classes, the unpenalised problem and total weight."""
        factors: Array = np.empty(0)
        labels: Array = np.empty(0)
        if isinstance(data.X, Dataset):
            classes, of_classes = data.X._held.classes(data.X._selected())
            total = total_weight(of_classes)
            if self.class_weight is not None:
                factors = self._class_factors(classes, classes, of_classes)
                total = float(factors @ of_classes)
        else:
            classes = _classes_of(data.y)
            labels = data.y == classes[-1] if len(classes) == 2 else classes.searchsorted(data.y)
            labels = labels.astype(np.intp)
            total_weight(data.weights)
            if self.class_weight is not None:
                by_class = self._class_factors(classes, data.y, data.weights)
                data = replace(data, weights=data.weights * by_class[labels])
            if np.count_nonzero(np.bincount(labels, data.weights)) < 2:
                raise InputError(
                    "the data has weight in only one class, and a classifier needs two"
                )
            total = float(data.weights.sum())
        loss = "logistic" if len(classes) == 2 else "softmax"
        return data, classes, Problem(loss, labels, 0, 0, factors), total_weight(total)

    def _class_factors(self, classes: Array, y: Array, weights: Array) -> Array:
        # Balancing gives a class without weight an infinite factor.
        with np.errstate(divide="ignore"):
            factors = compute_class_weight(
                self.class_weight, classes=classes, y=y, sample_weight=weights
            )
        if (factors < 0).any():
            raise InputError("class_weight has a negative value; give weights of 0 or more")
        return np.where(np.isinf(factors) & (self.class_weight == "balanced"), 0, factors)

    def _keep_fit(self, model: Model, layout: Layout, classes: Array) -> None:
        are_strings = any(isinstance(each, str) for each in classes)
        named: Model = {**model, "classes": list(map(str, classes)), "string_classes": are_strings}
        self._keep_classifier(named, layout, classes)


class LogisticRegression(Logistic):
    """Minimises C · (weighted sum of log losses) + (1 - l1_ratio) / 2 · |w|² + l1_ratio · |w|₁.

    With more than two classes the loss is multinomial.

    Parameters
    ----------
    penalty : "l2", "l1" or None in place of `l1_ratio` 0, `l1_ratio` 1 or an infinite `C`.
    C, l1_ratio, fit_intercept, class_weight, warm_start : As in scikit-learn.
    tol : The relative gap to the optimum that counts as converged. By default from the data.
    max_iter : The most rounds, which SGD uses in full. By default the solver's own limit.
    solver : "auto", "lbfgs", "sgd" or "admm". "auto" is "lbfgs", unless the scheme needs SGD.
    random_state : Seeds the shuffle and the batches. By default the cluster's seed does.
    cluster : Does the fitting. With None, local workers are started for each fit.
    scheme : One of those of `firstk train`. By default "steered".
    train_options : Further options of `firstk train`, such as {"batch": 256, "wait_for": 6}.

    Attributes
    ----------
    classes_, coef_, intercept_, n_iter_, n_features_in_, feature_names_in_ : As in scikit-learn.
    coef_names_ : Where X has categories, a name such as "region=north" for each coefficient.
    standard_errors_, intercept_standard_errors_ : Of a converged fit without a penalty.
    """

    __module__ = "firstk"

    def __init__(
        self,
        penalty: Literal["elasticnet", "l1", "l2"] | None = "elasticnet",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        warm_start: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        cluster: Cluster | None = None,
        scheme: str | None = None,
        train_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.random_state = random_state
        self.cluster = cluster
        self.scheme = scheme
        self.train_options = train_options

    def fit(
        self,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> "LogisticRegression":
        """`offset` is added to the scores. It may name a column of X."""
        l2, l1 = self._penalties()
        data, classes, problem, total = self._pose(self._data(X, y, sample_weight, offset))
        [fit] = self._solve(data, [replace(problem, l2=l2 / total, l1=l1 / total)])
        self._keep_fit(fit.model, data.layout, classes)
        self.n_iter_ = np.array([fit.steps])
        return self

    def _penalties(self) -> tuple[float, float]:
        """L2 and L1, against the sum of the losses."""
        ratio = check_number("l1_ratio", self.l1_ratio or 0, 0, 1)
        if check_number("C", self.C, 0) == 0:
            raise InputError("C is 0, and must be above 0")
        if self.penalty not in ("elasticnet", "l1", "l2", None):
            raise InputError(f"penalty is {self.penalty!r}; choose elasticnet, l1, l2 or None")
        if self.penalty != "elasticnet" and ratio not in (0, float(self.penalty == "l1")):
            raise InputError(f"l1_ratio contradicts penalty={self.penalty!r}; leave one out")
        if self.penalty is None:
            return 0, 0
        if self.penalty == "l1":
            ratio = 1
        return (1 - ratio) / self.C, ratio / self.C
