"""What the Python package adds to a round."""

from pathlib import Path

from harness import Bench
from processes import run
from tables import print_header, print_row, spread

ROUNDS = 5000


def python(bench: Bench) -> None:
    programs: list[list[object]] = [
        [bench.build / "bench/baselines/firstk_api_rounds"],
        [bench.interpreter(), Path(__file__).with_name("api_rounds.py")],
    ]
    print_header(
        "python",
        f"Microseconds for one product with a vector: each run's median of {ROUNDS:,}. Around the "
        "round is the call's time less `round_seconds`.",
        ["Workers", "A", "C++", "Python", "More", "More around the round"],
    )
    for workers, size in (1, 64), (8, 64), (2, 1000):
        calls: list[list[float]] = [[], []]
        around: list[list[float]] = [[], []]
        for _ in range(bench.repeats):
            for side, program in enumerate(programs):
                output, _ = run(
                    [*program, workers, size, ROUNDS], {"PYTHONPATH": str(bench.build / "python")}
                )
                call, within = (1e6 * float(word) for word in output.split())
                calls[side].append(call)
                around[side].append(call - within)
        more, more_around = ([b - a for a, b in zip(*t, strict=True)] for t in (calls, around))
        figures = [spread(values, 0) for values in (*calls, more, more_around)]
        print_row([str(workers), f"{size} by {size}", *figures])


CASES = {"python": python}
