"""What the cases share: their settings, and the straggler patterns."""

from dataclasses import dataclass
from pathlib import Path

from programs import Programs, Report

PATTERNS = {
    "calm": None,
    "slow": "slow:workers=2,factor=5",
    "dead": "dead:workers=2",
    "transient": "transient:p=0.1,factor=5",
    "mixed": "mixed:low=0.5,high=1.5",
    "exp": "exp:mean=0.5",
    "power-law": "power-law:alpha=4",
}


@dataclass
class Bench:
    programs: Programs
    folder: Path
    train_folder: Path
    repeats: int
    patterns: list[str]


def time_over_ideal(report: Report) -> float:
    return float(sum(report["round_seconds"]) / report["ideal_seconds"])
