import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None, **variables):
    """Returns what it printed. Nothing in its environment leads back to the checkout."""
    environment = {
        k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LD_LIBRARY_PATH")
    }
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def only(pattern):
    found = list(ROOT.glob(pattern))
    assert len(found) == 1, f"expected one {pattern}; run scripts/package"
    return found[0]


def build_project(folder, prefix, *options):
    if shutil.which("ccache"):
        options = *options, "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    # Paths below this folder are the same in each run, so ccache can reuse the objects.
    base = os.path.commonpath([folder, prefix])
    run("cmake", "--build", folder / "build", "--parallel", "2", CCACHE_BASEDIR=base)


class Environment:
    """A new virtual environment. One that `borrows` also sees the packages of the tests' own."""

    def __init__(self, folder, *, borrows=False):
        self.folder = folder
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        if borrows:
            (packages,) = folder.glob("lib/*/site-packages")
            (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, *command, cwd=None, **variables):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        return run(*command, cwd=cwd or self.folder, PATH=path, **variables)

    def install(self, *arguments, **variables):
        pins = ROOT / "scripts/support/requirements.txt"
        # To compile all of SciPy and scikit-learn would take longer than the tests.
        pip = sys.executable, "-m", "pip", "--python", self.folder / "bin/python"
        self.run(*pip, "install", "--no-compile", "--constraint", pins, *arguments, **variables)
