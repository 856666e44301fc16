import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from installs import ROOT, build_project, only, run


def test_a_project_outside_the_tree_uses_the_whole_api(prefix, tmp_path):
    project = shutil.copytree(Path(__file__).with_name("project"), tmp_path / "project")
    shutil.copy(ROOT / "examples/custom_model.cpp", project)
    # Changes Eigen's allocator as -march=native would, and runs on any processor.
    build_project(project, prefix, "-DCMAKE_CXX_FLAGS=-DEIGEN_MAX_ALIGN_BYTES=64")

    assert run(project / "build/whole_api", cwd=tmp_path).strip() == str(prefix / "bin/firstk")
    assert "huber, steered" in run(project / "build/custom_model")
    assert "openblas" not in run("ldd", project / "build/whole_api")


def test_the_libraries_export_nothing_of_their_dependencies(prefix):
    for library in "libfirstk.so", "libfirstk_worker.so":
        symbols = run("nm", "--dynamic", "--defined-only", *prefix.glob(f"lib*/{library}"))
        assert all("6firstk" in line for line in symbols.splitlines())


def test_the_headers_need_only_eigen_and_each_other(prefix):
    for header in (prefix / "include").rglob("*.h"):
        for name in re.findall(r'#include [<"](.*/.*|.*\.h.*)[>"]', header.read_text()):
            assert name.startswith("Eigen/") or (prefix / "include" / name).exists(), header


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
def test_the_deb_installs_and_multiplies(tmp_path):
    package, root, database = only("dist/*.deb"), tmp_path / "root", tmp_path / "dpkg"
    needs = run("dpkg-deb", "--field", package, "Depends")
    for name in "openblas", "libisal", "libssl", "libarchive", "libfmt", "libgomp", "libeigen3-dev":
        assert name in needs

    # dpkg checks those against a copy of this machine's list, and writes only below tmp_path.
    for folder in root, database / "updates", database / "info":
        folder.mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)
    shutil.copy("/var/lib/dpkg/info/format", database / "info")
    places = f"--instdir={root}", f"--admindir={database}", f"--log={tmp_path}/log"
    limits = "--force-not-root,bad-path,script-chrootless", "--no-triggers"
    run("dpkg", *places, *limits, "--install", package)

    a = np.random.default_rng(0).standard_normal((200, 200))
    np.save(tmp_path / "A.npy", a)
    job = ["matmul", "A.npy", "A.npy", "-o", "C.npy", "--workers", "4", "--straggle", "dead"]
    run(root / "usr/bin/firstk", *job, cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "C.npy"), a @ a, atol=1e-10)
    assert list(root.glob("usr/lib*/**/firstk-config.cmake"))
    assert (root / "usr/share/doc/firstk/copyright").exists()
    assert "Boost" in (root / "usr/share/doc/firstk/bundled/libasio-dev").read_text()
