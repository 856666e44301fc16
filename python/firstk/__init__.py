"""Matrix products and linear models on many workers, without waiting for the slow ones.

with firstk.Cluster(workers=8, tolerate=2) as cluster:
    c = cluster.matmul(a, b)
    values, vectors = scipy.sparse.linalg.eigsh(cluster.distribute(a), k=3)
    model = firstk.LogisticRegression(C=1.0, cluster=cluster).fit(x, y)
"""

import importlib
from typing import TYPE_CHECKING

from firstk._errors import Error, FunctionError, InputError, RunError

__all__ = [
    "Cluster",
    "CodedMatrix",
    "Dataset",
    "ElasticNet",
    "ElasticNetCV",
    "Error",
    "FunctionError",
    "GammaRegressor",
    "InputError",
    "Lasso",
    "LogisticRegression",
    "LogisticRegressionCV",
    "PoissonRegressor",
    "Ridge",
    "RunError",
    "TweedieRegressor",
    "load",
]

if TYPE_CHECKING:
    from firstk._classifier import LogisticRegression
    from firstk._cluster import Cluster
    from firstk._coded_matrix import CodedMatrix
    from firstk._cross_validated import ElasticNetCV, LogisticRegressionCV
    from firstk._dataset import Dataset
    from firstk._glm import GammaRegressor, PoissonRegressor, TweedieRegressor
    from firstk._loading import load
    from firstk._regressors import ElasticNet, Lasso, Ridge

    __version__: str
else:
    # Loaded on first use: SciPy and scikit-learn take a second, and the command needs neither.
    _HOMES = {
        "Cluster": "_cluster",
        "CodedMatrix": "_coded_matrix",
        "Dataset": "_dataset",
        "ElasticNet": "_regressors",
        "LogisticRegression": "_classifier",
        "Ridge": "_regressors",
        "ElasticNetCV": "_cross_validated",
        "GammaRegressor": "_glm",
        "Lasso": "_regressors",
        "LogisticRegressionCV": "_cross_validated",
        "PoissonRegressor": "_glm",
        "TweedieRegressor": "_glm",
        "load": "_loading",
        "__version__": "_native",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'firstk' has no attribute {name!r}")
        return getattr(importlib.import_module(f"firstk.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
