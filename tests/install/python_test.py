import json
import os
import platform
import shutil
import zipfile
from pathlib import Path

import pytest
from installs import ROOT, Environment, only, run

MAIN_JOBS = """
import json, firstk, numpy as np, threadpoolctl
a = np.random.default_rng(0).standard_normal((300, 300))
def pools():
    return threadpoolctl.threadpool_info()
def files(pid):
    return sorted({line.split()[-1] for line in open(f"/proc/{pid}/maps") if ".so" in line})
from sklearn.linear_model import Ridge
before = pools()
with firstk.Cluster(workers=4, tolerate=1, straggle="dead:from=1") as cluster:
    assert np.allclose(cluster.matmul(a, a, power=2), a @ a @ a)
    assert np.allclose(firstk.Ridge(cluster=cluster).fit(a[:, :5], a[:, 9]).coef_,
                       Ridge().fit(a[:, :5], a[:, 9]).coef_)
    worker = next(w["pid"] for w in cluster.report()["workers"] if w["state"] == "alive")
    print(json.dumps({"before": before, "after": pools(), "worker": files(worker)}))
"""

# What the manylinux standard lets a wheel expect.
SYSTEM = (
    "ld-linux",
    "libc.",
    "libm.",
    "libdl.",
    "libpthread.",
    "librt.",
    "libstdc++",
    "libgcc_s",
    "libz.",
)


def check_the_main_jobs(environment):
    assert environment.run("firstk", "--version").startswith("firstk ")
    return json.loads(environment.run("python", "-c", MAIN_JOBS))


def test_the_wheel_carries_its_libraries_and_leaves_numpys_blas_alone(from_wheel):
    seen = check_the_main_jobs(from_wheel)
    assert sorted(map(str, seen["after"])) == sorted(map(str, seen["before"]))
    assert any("firstk.libs/libopenblas" in file for file in seen["worker"])
    outside = [Path(file).name for file in seen["worker"] if "firstk.libs" not in file]
    assert all(name.startswith(SYSTEM) for name in outside), outside


def test_the_wheel_holds_types_and_licences_and_no_more():
    names = zipfile.ZipFile(only("dist/*.whl")).namelist()
    assert {"firstk/py.typed", "firstk/_native.pyi"} <= set(names)
    licences = " ".join(name for name in names if "licenses/" in name)
    for library in "licenses/LICENSE", "pybind11", "ssl", "openblas", "archive", "eigen", "asio":
        assert library in licences
    assert {name.partition("/")[0].split("-")[0] for name in names} == {"firstk", "firstk.libs"}


@pytest.mark.skipif(
    not shutil.which("micromamba") or platform.machine() != "x86_64",
    reason="needs micromamba on x86-64",
)
def test_the_wheel_serves_glibc_2_28_and_does_not_lead_to_its_builder():
    assert "manylinux_2_28_x86_64" in only("dist/*.whl").name
    wheel = zipfile.ZipFile(only("dist/*.whl"))
    (crypto,) = (name for name in wheel.namelist() if "libs/libcrypto" in name)
    assert b'OPENSSLDIR: "/usr/lib/ssl"' in wheel.read(crypto)


@pytest.mark.timeout(3000)
def test_pip_builds_from_a_git_url(tmp_path):
    # A commit of the files as they are now, so that changes need not be committed to be tested.
    repository, files = tmp_path / "repository", ["--work-tree", ROOT]
    run("git", "init", "--quiet", repository)
    git = "git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"
    run(*git, *files, "add", "--all")
    run(*git, *files, "commit", "--quiet", "--message", "The checkout")

    # With the options of build/, ccache has the objects.
    strict = "FIRSTK_WERROR:BOOL=ON" in (ROOT / "build/CMakeCache.txt").read_text()
    environment = Environment(tmp_path / "environment", borrows=True)
    environment.install(
        f"git+{repository.as_uri()}",
        CMAKE_ARGS=f"-DFIRSTK_WERROR={strict}",
        CMAKE_BUILD_PARALLEL_LEVEL=str(os.cpu_count()),
        TMPDIR=str(tmp_path),
    )
    check_the_main_jobs(environment)
