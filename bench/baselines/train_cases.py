"""The benchmarks of training. Each prints one table."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median

from harness import Array, Bench, Report
from logistic import L2, Problem, read_json_model
from processes import run
from tables import print_header, print_row, ratio, spread
from train_baselines import LIBLINEAR, SKLEARN, THREADS, Baseline, Fit
from train_inputs import dense_problem, sparse_problem

# A twelfth of a gradient is 4 * 15360 * 200 / 12 flops, which takes 51 ms at this pace.
PACED_SHAPE = 15_360, 200
PACED_OPTIONS = "--workers 12 --pace 0.02 --solver sgd --batch all --steps 40"
PACED_SETTING = f"Logistic, dense 15,360 by 200, `{PACED_OPTIONS}`."


def firstk(bench: Bench, problem: Problem, options: Sequence[object]) -> Fit:
    model = bench.folder / "model.json"
    model.unlink(missing_ok=True)
    command = [bench.build / "firstk", "train", problem.data, "-o", model, "--quiet"]
    command += ["--labels", problem.labels] if problem.dense else ["--no-intercept"]
    _, seconds = run([*command, "--loss", "logistic", "--l2", L2, *options])
    return Fit(read_json_model(model), seconds, seconds)


def reported_fit(bench: Bench, problem: Problem, options: Sequence[object]) -> tuple[Report, Array]:
    path = bench.folder / "report.json"
    model = firstk(bench, problem, [*options, "--report", path]).model
    return json.loads(path.read_text()), model


def paced_steps(bench: Bench, problem: Problem, options: Sequence[object]) -> Report:
    report, model = reported_fit(bench, problem, [*PACED_OPTIONS.split(), *options])
    problem.check_descent("firstk", model)
    return report


def train_calm(bench: Bench) -> None:
    problem = dense_problem(bench.train_folder, *PACED_SHAPE)
    reports: dict[str, list[Report]] = {scheme: [] for scheme in ("bsp", "pgc", "gc", "steered")}
    for seed in range(bench.repeats):
        for scheme, runs in reports.items():
            runs.append(paced_steps(bench, problem, ["--scheme", scheme, "--seed", seed]))
    steps = {s: [1e3 * mean(r["round_seconds"]) for r in runs] for s, runs in reports.items()}
    sent = {s: [r["bytes"]["from_workers"] / 1e6 for r in runs] for s, runs in reports.items()}
    print_header(
        "train-calm",
        f"{PACED_SETTING} No stragglers.",
        ["Measure", "Scheme", "Value", "bsp", "Over bsp"],
    )
    for measure, values, scheme in (
        ("ms a step", steps, "pgc"),
        ("ms a step", steps, "gc"),
        ("MB from workers", sent, "steered"),
    ):
        own, bsp = values[scheme], values["bsp"]
        print_row([measure, scheme, spread(own), spread(bsp), ratio(own, bsp)])


def race(
    bench: Bench, problem: Problem, baselines: Sequence[Baseline]
) -> list[tuple[str, list[Fit]]]:
    """The fits of firstk and then of the baselines, fastest first, each with a name for its row."""
    tolerances = [baseline.loosest_tolerance(problem, bench.folder) for baseline in baselines]
    ours = []
    theirs: dict[str, list[Fit]] = {}
    for _ in range(bench.repeats):
        ours.append(firstk(bench, problem, ["--workers", THREADS]))
        problem.check_optimal("firstk", ours[-1].model)
        for baseline, tolerance in zip(baselines, tolerances, strict=True):
            fit = baseline.fit(problem, bench.folder, tolerance)
            problem.check_optimal(baseline.name, fit.model)
            theirs.setdefault(f"{baseline.name}, tolerance {tolerance:g}", []).append(fit)
    return [("firstk", ours), *sorted(theirs.items(), key=lambda row: median(work(row[1])))]


def work(fits: Sequence[Fit]) -> list[float]:
    return [fit.work_seconds for fit in fits]


def worst_gap(problem: Problem, fits: Sequence[Fit]) -> str:
    return f"{max(problem.gap(fit.model) for fit in fits):.1e}"


def train_sparse(bench: Bench) -> None:
    problem = sparse_problem(bench.train_folder, 200_000, 47_000, 70)
    rows = race(bench, problem, LIBLINEAR)
    print_header(
        "train-sparse",
        "Seconds for the whole process, to a gap of 1e-6. Logistic, LIBSVM text, 200,000 by 47,000 "
        "with 70 nonzeros a row, l2 = 1e-5, no intercept, 2 workers.",
        ["Program", "Gap", "Seconds", "LIBLINEAR / firstk"],
    )
    for place, (name, fits) in enumerate(rows):
        over_firstk = ratio(work(fits), work(rows[0][1])) if place else ""
        print_row([name, worst_gap(problem, fits), spread(work(fits)), over_firstk])


def train_dense(bench: Bench) -> None:
    problem = dense_problem(bench.train_folder, 200_000, 200)
    rows = race(bench, problem, SKLEARN)
    print_header(
        "train-dense",
        "Seconds to a gap of 1e-6. Logistic, .npy, 200,000 by 200, l2 = 1e-5, 2 workers or "
        "threads. The ratio is firstk's whole process over scikit-learn's load and fit alone.",
        ["Program", "Gap", "Whole process", "Load and fit", "Ratio"],
    )
    for place, (name, fits) in enumerate(rows):
        cells = [worst_gap(problem, fits), spread([fit.process_seconds for fit in fits])]
        cells += [spread(work(fits)), ratio(work(rows[0][1]), work(fits))] if place else ["", ""]
        print_row([name, *cells])


def train_kernel(bench: Bench) -> None:
    speeds: dict[str, list[float]] = {name: [] for name in ("gemv", "two_gemv", "gradient")}
    for result in bench.kernel("gradient"):
        # Google Benchmark appends arguments and options to a name, after slashes.
        speeds[result["name"].split("/")[0]].append(result["bytes_per_second"] / 1e9)
    print_header(
        "train-kernel",
        "The dense gradient kernel beside BLAS, on one thread.",
        ["Kernel", "GB a second", "Over gemv"],
    )
    for name, values in speeds.items():
        print_row([name, spread(values), ratio(values, speeds["gemv"])])


def train_correlated(bench: Bench) -> None:
    """Fits on features that share a few strong factors, beside scikit-learn's solvers."""
    command = [bench.interpreter(), Path(__file__).with_name("correlated_fits.py"), bench.repeats]
    # NumPy and SciPy each bring an OpenBLAS, whose spinning threads would slow the other's.
    environment = {"PYTHONPATH": str(bench.build / "python"), "OPENBLAS_THREAD_TIMEOUT": "4"}
    print(run(command, environment)[0], end="")


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (train_calm, train_sparse, train_dense, train_kernel, train_correlated)
}
