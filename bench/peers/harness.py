"""What the cases share: their settings, and the table of straggler patterns."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from processes import RunError
from programs import Programs, Report
from tables import print_header, print_row, spread, verdict

PATTERNS = {
    "calm": None,
    "slow": "slow:workers=2,factor=5",
    "dead": "dead:workers=2",
    "transient": "transient:p=0.1,factor=5",
    "mixed": "mixed:low=0.5,high=1.5",
    "exp": "exp:mean=0.5",
    "power-law": "power-law:alpha=4",
}

# Runs firstk with these further options.
Job = Callable[[Sequence[object]], Report]


@dataclass
class Bench:
    programs: Programs
    folder: Path
    train_folder: Path
    repeats: int
    schemes: list[str]
    train_schemes: list[str]
    patterns: list[str]


def time_over_ideal(report: Report) -> float:
    return float(sum(report["round_seconds"]) / report["ideal_seconds"])


def times_over_ideal(
    job: Job, schemes: Sequence[str], pattern: str, repeats: int
) -> dict[str, list[float]]:
    """By scheme. One that cannot get through the pattern is left out, unless it is steered."""
    options = ["--straggle", spec] if (spec := PATTERNS[pattern]) else []
    times: dict[str, list[float]] = {scheme: [] for scheme in schemes}
    for seed in range(repeats):
        for scheme in list(times):
            try:
                report = job([*options, "--scheme", scheme, "--seed", seed])
                times[scheme].append(time_over_ideal(report))
            except RunError as error:
                if scheme == "steered":
                    raise
                print(error, file=sys.stderr)
                del times[scheme]
    return times


def print_patterns(bench: Bench, title: str, setting: str, schemes: list[str], job: Job) -> None:
    columns = ["Pattern", *schemes, "Target for steered", "Result"]
    print_header(title, f"Time over ideal. {setting}", columns)
    for pattern in bench.patterns:
        times = times_over_ideal(job, schemes, pattern, bench.repeats)
        cells = [spread(times[s], 3) if s in times else "failed" for s in schemes]
        target = 1.20 if pattern == "mixed" else 1.15
        result = verdict(times["steered"], target) if "steered" in times else ["", ""]
        print_row([pattern, *cells, *result])
