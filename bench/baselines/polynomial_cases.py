"""The benchmarks of polynomial codes. Each prints one table."""

from statistics import median

from harness import Bench, Report
from matmul_cases import power_product
from tables import print_header, print_row, ratio, spread

WORKERS = 12
PHASE = 20
CLUSTER = ["--workers", WORKERS, "--tolerate", 0, "--scheme", "entangled"]
FIRST = ["--split", "4,1,1"]
# Every split that can be reached from the first, and that differs for a vector.
FIXED = ["4,1,1", "8,1,1", "4,1,2", "12,1,1"]


def phases_of(report: Report) -> list[float]:
    rounds = report["round_seconds"]
    return [sum(rounds[start : start + PHASE]) for start in range(0, len(rounds), PHASE)]


def reencode(bench: Bench) -> None:
    product = power_product(bench.folder, 2400, 3 * PHASE)
    slow = f"slow:workers=7,factor=10,from={PHASE},until={2 * PHASE}"
    choices = {split: ["--split", split] for split in FIXED}
    choices["auto"] = [*FIRST, "--reencode", "auto"]
    times: dict[str, list[list[float]]] = {name: [] for name in choices}
    for seed in range(bench.repeats):
        for name, choice in choices.items():
            options = [*CLUSTER, *choice, "--pace", 0.03, "--straggle", slow, "--seed", seed]
            times[name].append(phases_of(bench.firstk(product, options)[0]))
    print_header(
        "reencode",
        "Seconds. 12 workers, `--pace 0.03`, A 2400 by 2400 on a vector; 20 calm rounds, 20 with "
        "seven workers 10 times slower, and 20 calm. `auto` starts from 4,1,1.",
        ["Split", "Calm", "Slow", "Calm", "Total"],
    )
    for name, runs in times.items():
        columns = [*zip(*runs, strict=True), [sum(phases) for phases in runs]]
        print_row([name, *(f"{median(column):.2f}" for column in columns)])

    ours = [sum(phases) for phases in times["auto"]]
    fixed = list(zip(*(times[split] for split in FIXED), strict=True))
    best_split = [min(map(sum, runs)) for runs in fixed]
    best_phases = [sum(map(min, zip(*runs, strict=True))) for runs in fixed]
    print_header("reencode, ratios", "`auto` over:", ["Baseline", "Ratio"])
    for name, base in (
        ("The best fixed split", best_split),
        ("The sum of each phase's best", best_phases),
    ):
        print_row([name, ratio(ours, base)])


def reencode_cost(bench: Bench) -> None:
    product = power_product(bench.folder, 6000, 6)
    local, afresh, sent = [], [], []
    for _ in range(bench.repeats):
        changed, _ = bench.firstk(product, [*CLUSTER, *FIRST, "--reencode", "12,1,1"])
        first, *later = changed["round_seconds"]
        local.append(first - median(later))
        sent.append(changed["events"][0]["bytes"] / WORKERS)
        direct, _ = bench.firstk(product, [*CLUSTER, "--split", "12,1,1"])
        afresh.append(direct["seconds"]["distribute"])
    print_header(
        "reencode-cost",
        "From 4,1,1 to 12,1,1 on 12 unpaced workers, A 6000 by 6000. Re-encoding is what it adds "
        "to a round; afresh is the time to distribute A under 12,1,1.",
        ["Measure", "Value"],
    )
    print_row(["Seconds to re-encode", spread(local, 3)])
    print_row(["Seconds afresh", spread(afresh, 3)])
    print_row(["Afresh over re-encoding", ratio(afresh, local, 1)])
    print_row(["Bytes to each worker", spread(sent, 0)])


def gf256_kernel(bench: Bench) -> None:
    speeds: dict[str, dict[str, list[float]]] = {}
    for result in bench.kernel("gf256"):
        kernel, *sizes = result["name"].split("/")
        by_kernel = speeds.setdefault(" by ".join(sizes), {})
        by_kernel.setdefault(kernel, []).append(result["items_per_second"] / 1e9)
    print_header(
        "gf256-kernel",
        "Billions of byte multiplications a second. Only the worker's time includes making the "
        "tables and the output.",
        ["Rows, inner, columns", "Worker", "`ec_encode_data`", "Ratio"],
    )
    for shape, by_kernel in speeds.items():
        ours, theirs = by_kernel["worker"], by_kernel["isal"]
        print_row([shape, spread(ours, 1), spread(theirs, 1), ratio(ours, theirs)])


CASES = {case.__name__.replace("_", "-"): case for case in (reencode, reencode_cost, gf256_kernel)}
