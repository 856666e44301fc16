"""Markdown tables of repeated measurements."""

from collections.abc import Sequence
from statistics import median


def print_header(title: str, description: str, columns: Sequence[str]) -> None:
    print(f"\n### {title}\n\n{description}\n")
    print_row(columns)
    print_row(["---"] * len(columns))


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def spread(values: Sequence[float], digits: int = 2) -> str:
    """The median, and the range where it shows."""
    low, middle, high = (f"{pick(values):.{digits}f}" for pick in (min, median, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def ratios(tops: Sequence[float], bottoms: Sequence[float]) -> list[float]:
    """Pair by pair, so that a drift in the machine's speed cancels."""
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]


def ratio(tops: Sequence[float], bottoms: Sequence[float], digits: int = 2) -> str:
    """The spread of the ratios."""
    return spread(ratios(tops, bottoms), digits)
