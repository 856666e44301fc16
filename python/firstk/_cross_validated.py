"""The estimators that choose their own penalty, on data that is placed once."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import metrics

from firstk._arrays import Array, MatrixLike, is_sparse
from firstk._classifier import Logistic, LogisticRegression
from firstk._cluster import Cluster
from firstk._dataset import Dataset
from firstk._errors import InputError
from firstk._estimator import Data, Problem, check_number
from firstk._layout import matrix_layout
from firstk._model import Model
from firstk._paths import HELD_OUT, PathRequest, Tried, Unit, split_roles
from firstk._regressors import Regressor, mixed_penalty


def _listed(name: str, given: Any, most: float = np.inf) -> Array:
    values = np.array([check_number(name, each, 0, most) for each in np.ravel(given).tolist()])
    if not len(values):
        raise InputError(f"{name} is empty; give at least one")
    return values


def _ladder(name: str, count: Any, first: float, last: float) -> Array:
    return np.geomspace(first, last, int(check_number(name, count, 1)))


def _first_best(scores: Array) -> int:
    """Rounding errors break no tie."""
    flat = np.nan_to_num(scores.ravel(), nan=-np.inf)
    return int(np.isclose(flat, flat.max(), rtol=1e-12, atol=0).argmax())


def _scorer_for(scoring: Any, classes: Array) -> Any:
    """A fold may lack some classes, and the metrics of probabilities must be told of those."""
    shared = {"greater_is_better": False, "response_method": "predict_proba", "labels": classes}
    if scoring == "neg_log_loss":
        return metrics.make_scorer(metrics.log_loss, **shared)
    if scoring == "neg_brier_score":
        return metrics.make_scorer(metrics.brier_score_loss, pos_label=classes[-1], **shared)
    return metrics.get_scorer(scoring or "accuracy")


class LogisticRegressionCV(Logistic):
    """`LogisticRegression` with the C and l1_ratio that score best over the folds.

    Parameters
    ----------
    Cs, l1_ratios, cv, scoring, refit, use_legacy_attributes : As in scikit-learn. A Dataset takes
        only the scoring "accuracy" or "neg_log_loss". A number of folds deals its rows
        out at random.

    The other parameters are those of `LogisticRegression`, and apply to the last fit. The
    attributes are scikit-learn's, but `n_iter_` counts the passes that the folds have shared.
    """

    __module__ = "firstk"

    def __init__(
        self,
        *,
        Cs: int | ArrayLike = 10,
        l1_ratios: ArrayLike | None = None,
        cv: Any = None,
        scoring: str | Callable[..., float] | None = None,
        refit: bool = True,
        use_legacy_attributes: bool = True,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        cluster: Cluster | None = None,
        scheme: str | None = None,
        train_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.cv = cv
        self.scoring = scoring
        self.refit = refit
        self.use_legacy_attributes = use_legacy_attributes
        self.class_weight = class_weight
        self.fit_intercept = fit_intercept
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
    ) -> "LogisticRegressionCV":
        is_count = isinstance(self.Cs, numbers.Integral)
        Cs = _ladder("Cs", self.Cs, 1e-4, 1e4) if is_count else _listed("Cs", self.Cs)
        ratios = _listed("l1_ratios", 0 if self.l1_ratios is None else self.l1_ratios, 1)
        if not (np.isfinite(Cs) & (Cs > 0)).all():
            raise InputError("Cs must be finite and above 0; correct them")
        given = self._data(X, y, sample_weight, offset)
        data, classes, problem, _ = self._pose(given)
        roles = split_roles(self.cv, data.X, data.y, by_classes=True)
        score = self._scorer(given, classes, roles, is_weighted=sample_weight is not None)
        found: list[Array] = []

        def choose(tried: list[Tried]) -> int:
            found[:] = [score(tried).reshape(-1, len(ratios), len(Cs))]
            c, ratio = divmod(_first_best(found[0].sum(axis=0).T), len(ratios))
            return ratio * len(Cs) + c

        penalties = [mixed_penalty(1 / C, ratio) for ratio in ratios for C in Cs]
        path = PathRequest(
            roles.shape[1], roles.tobytes(), self._seed() or 0, penalties, Unit.SUMMED_LOSS, choose
        )
        [fit] = self._solve(data, [replace(problem, l2=1, path=path)])
        self.Cs_, self.l1_ratios_ = Cs, ratios
        model, best = fit.model, np.array([fit.chosen])
        if not self.refit:
            best = np.array([_first_best(of_split) for of_split in found[0]])
            models = [fit.tried[index]["models"][fold] for fold, index in enumerate(best)]
            model["weights"] = np.mean([each["weights"] for each in models], axis=0)
            model["intercept"] = np.mean([each["intercept"] for each in models], axis=0)
        self._keep_fit(model, data.layout, classes)
        self._keep_path(fit.tried, found[0], best)
        return self

    def score(
        self,
        X: MatrixLike | Dataset,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | str | None = None,
    ) -> float:
        """By `scoring`, as in scikit-learn."""
        if self.scoring in (None, "accuracy"):
            return super().score(X, y, sample_weight, offset)
        if offset is not None:
            raise InputError("a scorer takes no offset; fit with the name of its column in X")
        X, y, sample_weight, _ = self._with_targets(X, y, sample_weight, None)
        more = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(_scorer_for(self.scoring, self.classes_)(self, X, y, **more))

    def _scorer(
        self, data: Data, classes: Array, roles: Array, *, is_weighted: bool
    ) -> Callable[[list[Tried]], Array]:
        """Gives a row of scores for each split."""
        # The workers' sums include the class weights, and scikit-learn's scores do not.
        can_be_sums = self.class_weight is None or isinstance(data.X, Dataset)
        if self.scoring in (None, "accuracy") and can_be_sums:
            return lambda tried: np.transpose([each["accuracies"] for each in tried])
        if self.scoring == "neg_log_loss" and can_be_sums:
            return lambda tried: -np.transpose([each["losses"] for each in tried])
        if isinstance(data.X, Dataset):
            raise InputError(
                "on a Dataset, scoring is 'accuracy' or 'neg_log_loss'; choose one, or use "
                "GridSearchCV"
            )
        scorer = _scorer_for(self.scoring, classes)

        def of_split(split: int, tried: list[Tried]) -> list[float]:
            rows = np.flatnonzero(roles[:, split] & HELD_OUT)
            X, more = data.X[rows], {"sample_weight": data.weights[rows]} if is_weighted else {}
            if len(data.offsets):
                columns: Any = [X, data.offsets[rows, None]]
                X = sparse.hstack(columns, "csr") if is_sparse(X) else np.hstack(columns)
            models = (_predictor(each["models"][split], classes, X.shape[1]) for each in tried)
            return [scorer(model, X, data.y[rows], **more) for model in models]

        return lambda tried: np.array([of_split(split, tried) for split in range(roles.shape[1])])

    def _keep_path(self, tried: list[Tried], scores: Array, best: Array) -> None:
        folds, ratios, count = scores.shape
        paths = np.array(
            [[_with_intercept(each["models"][fold]) for each in tried] for fold in range(folds)]
        )
        paths = paths.reshape(*scores.shape, *paths.shape[2:])[
            ..., : None if self.fit_intercept else -1
        ]
        passes = np.broadcast_to(
            np.reshape([each["passes"] for each in tried], (ratios, count)), scores.shape
        )
        C, ratio = (
            float(self.Cs_[best % count].mean()),
            float(self.l1_ratios_[best // count].mean()),
        )
        values: tuple[Any, ...] = C, ratio, scores, paths, passes.copy()
        if self.use_legacy_attributes:

            def old(array: Array) -> Array:
                return array[:, 0] if self.l1_ratios is None else array.swapaxes(1, 2)

            keys = self.classes_[-len(self.coef_) :]
            values = (
                np.full(len(keys), C),
                np.full(len(keys), ratio),
                {key: old(scores) for key in keys},
                {key: old(paths[..., k, :]) for k, key in enumerate(keys)},
                old(passes.copy())[None],
            )
        self.C_, self.l1_ratio_, self.scores_, self.coefs_paths_, self.n_iter_ = values


def _with_intercept(model: Model) -> Array:
    return np.column_stack([model["weights"], model["intercept"]])


def _predictor(model: Model, classes: Array, width: int) -> LogisticRegression:
    """Any further column is an offset, since a scorer passes on nothing but X."""
    weights = np.pad(
        model["weights"], ((0, 0), (0, width - model["weights"].shape[1])), constant_values=1
    )
    predictor = LogisticRegression()
    predictor._keep_fit({**model, "weights": weights}, matrix_layout(), classes)
    predictor.n_features_in_ = width
    return predictor


class ElasticNetCV(Regressor):
    """`ElasticNet` with the alpha and l1_ratio that have the least held-out squared error.

    `l1_ratio`, `eps`, `alphas`, `cv` and the attributes are those of scikit-learn. A number of
    folds deals a Dataset's rows out at random. The other parameters are those of
    `LogisticRegression`, and apply to the last fit.
    """

    __module__ = "firstk"

    def __init__(
        self,
        *,
        l1_ratio: float | ArrayLike = 0.5,
        eps: float = 1e-3,
        alphas: int | ArrayLike = 100,
        cv: Any = None,
        fit_intercept: bool = True,
        tol: float | None = None,
        max_iter: int | None = None,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        cluster: Cluster | None = None,
        scheme: str | None = None,
        train_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.eps = eps
        self.alphas = alphas
        self.cv = cv
        self.fit_intercept = fit_intercept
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
    ) -> "ElasticNetCV":
        ratios = _listed("l1_ratio", self.l1_ratio, 1)
        is_count = isinstance(self.alphas, numbers.Integral)
        if is_count and not (ratios.all() and check_number("eps", self.eps, 0, 1)):
            raise InputError(
                "with an l1_ratio or eps of 0, the alphas have no bound; give a list of alphas"
            )
        if is_count:
            grid = np.outer(1 / ratios, _ladder("alphas", self.alphas, 1, self.eps))
        else:
            grid = np.tile(np.sort(_listed("alphas", self.alphas))[::-1], (len(ratios), 1))
        penalties = [
            mixed_penalty(alpha, ratio)
            for ratio, row in zip(ratios, grid, strict=True)
            for alpha in row
        ]

        data, [labels], _ = self._targets(X, y, sample_weight, offset)
        roles = split_roles(self.cv, data.X, data.y, by_classes=False)
        unit = Unit.STEEPEST_SLOPE if is_count else Unit.MEAN_LOSS
        path = PathRequest(roles.shape[1], roles.tobytes(), self._seed() or 0, penalties, unit)
        [fit] = self._solve(data, [Problem("squared", labels, 1, path=path)])
        self._keep_regressor(fit.model, data.layout)

        if is_count:
            grid = np.reshape([each["l2"] + each["l1"] for each in fit.tried], grid.shape)
        self.alphas_ = grid if is_count and len(ratios) > 1 else grid[0]
        self.alpha_ = float(grid.flat[fit.chosen])
        self.l1_ratio_ = float(ratios[fit.chosen // grid.shape[1]])
        self.mse_path_ = (
            2 * np.reshape([each["losses"] for each in fit.tried], (*grid.shape, -1)).squeeze()
        )
        self.n_iter_ = fit.steps
        return self
