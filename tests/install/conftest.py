"""Tests of what strangers install. Run scripts/package first: they use build/ and dist/."""

import pytest
from installs import ROOT, Environment, only, run


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("wheel"))
    environment.install(only("dist/*.whl"))
    return environment


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """What cmake --install gives, moved elsewhere afterwards."""
    folder = tmp_path_factory.mktemp("cmake")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")
