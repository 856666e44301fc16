import numpy as np
import pytest

import firstk


@pytest.fixture(scope="session")
def cluster():
    with firstk.Cluster(workers=4, tolerate=1) as shared:
        yield shared


@pytest.fixture
def rng():
    return np.random.default_rng(7)
