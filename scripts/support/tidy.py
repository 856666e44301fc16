"""Runs clang-tidy in parallel, skipping sources that have already passed with the same content.

Run it from the top of the checkout, with build/ configured. It reads the same units as the
compiler, so a source or header is checked through each unit that includes it.
"""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd()
TIDY = "clang-tidy-22"
CLANG_FLAGS = [
    "-w",  # the build reports the compiler's warnings
    "-DASIO_HAS_CO_AWAIT",
    "-DASIO_HAS_STD_COROUTINE",
    # Leaves the bodies of unused templates unparsed. Most of the time goes to those in libraries.
    "-fdelayed-template-parsing",
]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def read_flags() -> dict[Path, list[str]]:
    """The flags of each source that the build compiles."""
    flags = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        words = [word for word in words[1 : words.index("-o")] if word != "-Werror"]
        unit = Path(entry["file"]).resolve()
        for source in [unit, *sources_with_aliases(unit)]:
            flags[source] = words + CLANG_FLAGS
    return flags


def sources_with_aliases(unit: Path) -> list[Path]:
    """These are read alone too, since unused namespace aliases are found only in a main file."""
    if unit.name != "unit.cpp":
        return []
    sources = [ROOT / name for name in re.findall(r'#include "(.*)"', unit.read_text())]
    return [source for source in sources if re.search(r"namespace \w+ =", source.read_text())]


def inputs_of(source: Path, flags: list[str]) -> list[Path]:
    """The source and all that it includes; empty if it cannot be preprocessed."""
    scan = run("clang-scan-deps-22", "--format=make", "--", "clang++-22", *flags, "-c", source)
    if scan.returncode != 0:
        return []
    names = re.findall(r"(?:\\ |\S)+", scan.stdout.partition(": ")[2].replace("\\\n", ""))
    return [path_of(name) for name in names]


@functools.cache
def path_of(name: str) -> Path:
    return Path(name.replace("\\ ", " ")).resolve()


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def configs_above(folder: Path) -> list[Path]:
    if not folder.is_relative_to(ROOT):
        return []
    return [*folder.glob(".clang-tidy"), *configs_above(folder.parent)]


def cache_key(version: str, flags: list[str], inputs: list[Path]) -> str:
    """Covers all that the result depends on, except where the checkout is."""
    configs = sorted({config for path in inputs for config in configs_above(path.parent)})
    parts = [version, *flags, *(f"{path} {digest(path)}" for path in inputs + configs)]
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def lint(source: Path, flags: list[str], stamp: Path | None) -> bool:
    start = time.time()
    # A generated unit follows the rules of the folder that it stands for.
    folder = Path(str(source.parent).replace(str(ROOT / "build"), str(ROOT), 1))
    result = run(TIDY, "--quiet", f"--config-file={configs_above(folder)[0]}", source, "--", *flags)
    clean = result.returncode == 0
    findings = "" if clean else result.stdout + result.stderr
    sys.stdout.write(f"{time.time() - start:5.1f} s  {source.relative_to(ROOT)}\n{findings}")
    sys.stdout.flush()
    if clean and stamp:
        stamp.touch()
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("files", type=path_of, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    wanted = set(options.files)
    flags = read_flags()
    version = run(TIDY, "--version").stdout.partition("Host CPU")[0]
    sources = list(flags)

    with ThreadPoolExecutor(options.jobs) as pool:
        scans = pool.map(lambda source: inputs_of(source, flags[source]), sources)
        inputs = dict(zip(sources, scans, strict=True))
        chosen = [s for s in sources if wanted.intersection([s, *inputs[s]])]
        stamps = {
            s: options.cache / cache_key(version, flags[s], inputs[s]) for s in chosen if inputs[s]
        }
        stale = [s for s in chosen if s not in stamps or not stamps[s].exists()]
        # Heavy sources first, so that none is left to run alone at the end.
        stale.sort(key=lambda source: -len(inputs[source]))
        failures = list(pool.map(lambda s: lint(s, flags[s], stamps.get(s)), stale)).count(False)

    unseen = wanted.difference(chosen, *inputs.values())
    for path in sorted(unseen):
        print(f"{path.relative_to(ROOT)}: not linted, as no CMake target compiles or includes it")
    print(f"{len(chosen)} units: {len(chosen) - len(stale)} cached, {failures} with findings")
    return 1 if failures or unseen else 0


if __name__ == "__main__":
    sys.exit(main())
