"""The benchmarks of the schemes without common rounds, and of ADMM. Each prints one table."""

import math
from collections.abc import Sequence
from statistics import median

from harness import PATTERNS, Bench, Report, time_over_ideal
from logistic import Problem
from tables import print_header, print_row, ratio, spread
from train_cases import PACED_SHAPE, reported_fit
from train_inputs import dense_problem, sparse_problem

PACED_OPTIONS = "--workers 16 --tolerate 2 --pace 0.01 --solver sgd --batch all --steps 60"
PACED_SETTING = f"Logistic, dense 15,360 by 200, `{PACED_OPTIONS}`."


def fit(bench: Bench, problem: Problem, options: Sequence[object]) -> Report:
    """The report, with the gap to the optimum added."""
    report, model = reported_fit(bench, problem, options)
    return report | {"gap": problem.gap(model)}


def paced_runs(bench: Bench, schemes: Sequence[str], spec: object) -> dict[str, list[Report]]:
    problem = dense_problem(bench.train_folder, *PACED_SHAPE)
    reports: dict[str, list[Report]] = {scheme: [] for scheme in schemes}
    for seed in range(bench.repeats):
        for scheme in schemes:
            options = [*PACED_OPTIONS.split(), "--straggle", spec, "--scheme", scheme]
            reports[scheme].append(fit(bench, problem, [*options, "--seed", seed]))
    return reports


def worst_gap(reports: Sequence[Report]) -> str:
    return f"{max(report['gap'] for report in reports):.1e}"


def flexrr(bench: Bench) -> None:
    runs = paced_runs(bench, ["bsp", "ssp", "flexrr", "steered"], "slow-worker:percent=400")
    print_header(
        "flexrr",
        f"The slow-worker pattern at 400%. {PACED_SETTING}",
        ["Scheme", "Time over ideal", "Gap at the end"],
    )
    for scheme, reports in runs.items():
        times = [time_over_ideal(report) for report in reports]
        print_row([scheme, spread(times, 3), worst_gap(reports)])


def idle_percent(report: Report) -> float:
    workers = report["workers"]
    busy = sum((w["useful_flops"] + w["wasted_flops"]) / (1e9 * w["speed"]) for w in workers)
    return float(100 - 100 * busy / (len(workers) * sum(report["round_seconds"])))


def elastic_bsp(bench: Bench) -> None:
    print_header(
        "elastic-bsp",
        f"The workers' idle time, in percent. {PACED_SETTING}",
        ["Pattern", "bsp", "elastic-bsp", "Ratio", "Gaps at the end"],
    )
    for pattern in "mixed", "exp":
        runs = list(paced_runs(bench, ["bsp", "elastic-bsp"], PATTERNS[pattern]).values())
        rigid, elastic = ([idle_percent(report) for report in reports] for reports in runs)
        gaps = ", ".join(map(worst_gap, runs))
        print_row([pattern, spread(rigid, 1), spread(elastic, 1), ratio(elastic, rigid), gaps])


def zipline(bench: Bench) -> None:
    times: dict[tuple[int, int], list[float]] = {}
    for result in bench.kernel("zipline"):
        variant, workers = map(int, result["name"].split("/")[1:3])
        times.setdefault((variant, workers), []).append(result["real_time"] / 1e6)
    print_header(
        "zipline",
        "Milliseconds to plan one barrier, with R = 150 points for each worker.",
        ["Workers", "ZipLine", "Opt", "OptBS", "OptBS, ns / (RN log₂ N)"],
    )
    for workers in sorted({workers for _, workers in times}):
        cells = [spread(times[v, workers]) if (v, workers) in times else "" for v in range(3)]
        each = 1e6 * median(times[2, workers]) / (150 * workers * math.log2(workers))
        print_row([f"{workers:,}", *cells, f"{each:.1f}"])


def fewest_steps(bench: Bench, problem: Problem, options: Sequence[object], most: int) -> int:
    """To a gap of 1e-4, within a tenth. 0 where `most` do not suffice."""

    def suffice(steps: int) -> bool:
        return float(fit(bench, problem, [*options, "--steps", steps])["gap"]) <= 1e-4

    low, high = 0, 8
    while not suffice(high):
        if high >= most:
            return 0
        low, high = high, 2 * high
    while high - low > max(1, high // 10):
        middle = (low + high) // 2
        low, high = (low, middle) if suffice(middle) else (middle, high)
    return high


def admm(bench: Bench) -> None:
    most = 4096
    print_header(
        "admm",
        "The fewest `--steps` that reach a gap of 1e-4, and that run's figures. Logistic, "
        "l2 = 1e-5, 8 unpaced workers. The bytes leave out the data.",
        ["Data", "Solver", "Rounds", "MB, master", "MB, between workers", "Seconds in rounds"],
    )
    for name, problem in (
        ("dense, 15,360 by 200", dense_problem(bench.train_folder, *PACED_SHAPE)),
        ("sparse, 20,000 by 5,000", sparse_problem(bench.train_folder, 20_000, 5_000, 50)),
    ):
        for solver in "auto", "sgd", "admm":
            options = ["--workers", 8, "--scheme", "bsp", "--solver", solver]
            if not (steps := fewest_steps(bench, problem, options, most)):
                print_row([name, solver, f"over {most:,}", "", "", ""])
                continue
            runs = [fit(bench, problem, [*options, "--steps", steps]) for _ in range(bench.repeats)]
            report = runs[0]
            sent = report["bytes"]
            data = sum(worker["share_bytes"] for worker in report["workers"])
            master = (sent["to_workers"] + sent["from_workers"] - data) / 1e6
            cells = [str(steps), f"{master:.2f}", f"{sent['between_workers'] / 1e6:.2f}"]
            print_row([name, solver, *cells, spread([sum(r["round_seconds"]) for r in runs], 3)])


CASES = {case.__name__.replace("_", "-"): case for case in (flexrr, elastic_bsp, zipline, admm)}
