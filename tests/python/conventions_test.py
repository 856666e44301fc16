import pytest
from sklearn.utils.estimator_checks import check_estimator

import firstk

# They run only where SCIPY_ARRAY_API is set, and then are about arrays other than NumPy's.
SKIPPED = {"check_array_api_input"}


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(
    "name",
    [
        "LogisticRegression",
        "Ridge",
        "ElasticNet",
        "Lasso",
        "PoissonRegressor",
        "GammaRegressor",
        "TweedieRegressor",
        "LogisticRegressionCV",
        "ElasticNetCV",
    ],
)
def test_scikit_learns_own_checks(cluster, name):
    results = check_estimator(getattr(firstk, name)(cluster=cluster), on_fail=None, on_skip=None)
    failed = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] != "passed"
        and not (result["status"] == "skipped" and result["check_name"] in SKIPPED)
    }
    assert not failed
    assert len(results) > 50
