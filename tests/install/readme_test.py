"""Runs the examples of the README and of the Python page, against what was installed."""

import re

import pytest
from installs import ROOT, Environment, build_project, only, run


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert found
    return found


def sets_up(block):
    return block.startswith("scripts/")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/functions.md"])
def test_python(from_wheel, tmp_path, page):
    for block in blocks(page, "python"):
        if "dask" not in block and "torch" not in block:
            assert from_wheel.run("python", "-W", "error", "-c", block, cwd=tmp_path)


def test_dask(tmp_path):
    environment = Environment(tmp_path / "environment")
    environment.install(f"{only('dist/*.whl')}[dask]")
    (block,) = [block for block in blocks("README.md", "python") if "dask" in block]
    (tmp_path / "example.py").write_text(block)
    printed = environment.run(ROOT / "scripts/isolated", "python", tmp_path / "example.py")
    first, second, *others = map(float, printed.strip("[]\n").split())
    assert first == pytest.approx(-second, rel=0.01)
    assert max(map(abs, others)) < first / 100


def test_shell(from_wheel, tmp_path):
    for block in blocks("README.md", "sh"):
        if not sets_up(block):
            from_wheel.run("bash", "-euc", block, cwd=tmp_path)
    for output in "C.npy", "model.json", "results/report.html":
        assert (tmp_path / output).exists()


def test_ci_runs_the_scripts():
    setup = "".join(filter(sets_up, blocks("README.md", "sh")))
    called = map(str.strip, (ROOT / ".ci/run").read_text().splitlines())
    assert set(re.findall(r"^scripts/\w+", setup, re.M)) <= set(called)


def test_cpp(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text(*blocks("README.md", "cpp"))
    start = "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\nadd_executable(app main.cpp)\n"
    (tmp_path / "CMakeLists.txt").write_text(start + "".join(blocks("README.md", "cmake")))
    build_project(tmp_path, prefix)
    assert run(tmp_path / "build/app") == "1000\n"
