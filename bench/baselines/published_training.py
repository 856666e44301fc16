"""The published experiments on gradient codes. Each prints tables and redraws its figure."""

import itertools
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from figures import COLOURS, draw_bars, figure
from harness import Bench
from lab_cases import Case, order_statistic, sweep
from sklearn.datasets import load_digits
from tables import print_header, print_row, spread
from torch_cases import interpreter

WORKERS = 12
# On the lab's default data, a calm round without a code then lasts this long.
ROUND = 0.02
PACED = ["--pace", 4 * 3072 * 16 / WORKERS / ROUND / 1e9]
# For experiments that time steps and not the loss. A given rate is not tuned.
ONE_RUN = [*PACED, "--repeats", 1, "--learning-rate", 0.1]


def each_run(case: Case, key: str) -> list[float]:
    """A target that was never reached takes for ever."""
    return [float("inf") if run[key] is None else run[key] for run in case["runs"]]


def gc_formula(scheme: str, delay: float) -> float:
    """In calm rounds. Under gc, each worker does three times the work, and two are ignored."""
    if scheme == "bsp":
        return order_statistic(WORKERS, WORKERS, delay)
    return 2 + order_statistic(WORKERS - 2, WORKERS, delay)


def published_gc(bench: Bench) -> None:
    print_header(
        "published-gc",
        "The mean step in calm rounds, on 12 workers with S = 2 and the cyclic placement, under "
        "`delay:rounds=M`. The simulator runs 5,000 steps, and real workers 100.",
        ["Scheme", "M", "Formula", "Simulated", "Off by, %", "Real"],
    )
    delays = [0.5, 1, 2, 4]
    options = [*ONE_RUN, *shlex.split("--scheme bsp,gc --tolerate 2 --placement cyclic")]
    options += [word for delay in delays for word in ("--straggle", f"delay:rounds={delay}")]
    runs = {"simulated": ["--steps", 5000, "--simulate"], "real": ["--steps", 100]}
    steps: dict[tuple[str, str], list[float]] = {}
    for kind, more in runs.items():
        for case in sweep(bench, "train", [*options, *more])[0]:
            step = mean(case["runs"][0]["round_seconds"]) / ROUND
            steps.setdefault((case["scheme"], kind), []).append(step)
    with figure("gc") as (axes,):
        for scheme, colour in zip(("bsp", "gc"), COLOURS, strict=False):
            simulated, real = steps[scheme, "simulated"], steps[scheme, "real"]
            for delay, modelled, measured in zip(delays, simulated, real, strict=True):
                formula = gc_formula(scheme, delay)
                values = formula, modelled, 100 * abs(modelled / formula - 1), measured
                print_row([scheme, str(delay), *(f"{value:.2f}" for value in values)])
            ends = [gc_formula(scheme, delay) for delay in (0, 4)]
            axes.plot([0, 4], ends, color=colour, label=f"{scheme}, formula")
            axes.plot(delays, simulated, "x", color=colour, label="simulated")
            axes.plot(delays, real, "o", color=colour, fillstyle="none", label="real workers")
        axes.set(xlabel="Mean added delay, in calm rounds", ylabel="Mean step, in calm rounds")
        axes.set_ylim(bottom=0)
        axes.legend(ncols=2)


# What worker i holds with three copies, written out here so that it checks the product's code.
HOLDINGS = {
    "is-sgd": lambda i: {i},
    "fractional": lambda i: {i // 3 * 3 + r for r in range(3)},
    "cyclic": lambda i: {(i + r) % WORKERS for r in range(3)},
    "hybrid:c1=1,groups=4": lambda i: {i // 3 * 3 + (i - 1) % 3, i, (i + 1) % WORKERS},
}


def expected_recovery(holdings: list[set[int]]) -> list[float]:
    """For each number of replies from 0, the mean percentage over all sets of so many workers."""
    covered: dict[tuple[int, ...], int] = {(): 0}
    means = [0.0]
    for count in range(1, WORKERS + 1):
        sets = list(itertools.combinations(range(WORKERS), count))
        for first, *others in sets:
            apart = tuple(other for other in others if not holdings[other] & holdings[first])
            with_first = len(holdings[first]) + covered[apart]
            covered[(first, *others)] = max(with_first, covered[tuple(others)])
        means.append(100 * mean(covered[each] for each in sets) / WORKERS)
    return means


def recovery(bench: Bench, replies: list[int]) -> dict[str, list[float]]:
    """The percentage that real workers recover, for each placement and number of replies."""
    options = [*ONE_RUN, *shlex.split("--scheme is-sgd,is-gc --tolerate 2 --steps 40")]
    options += ["--straggle", "delay:rounds=2", "--wait-for", ",".join(map(str, replies))]
    options += ["--placement", ",".join(list(HOLDINGS)[1:])]
    found: dict[str, list[float]] = {name: [] for name in HOLDINGS}
    for case in sweep(bench, "train", options)[0]:
        found[case["placement"] or "is-sgd"].append(100 * case["runs"][0]["recovered_fraction"])
    return found


def published_is_gc(bench: Bench) -> None:
    replies = [2, 4, 6, 8, 10]
    print_header(
        "published-is-gc",
        "The percentage of the gradient that w replies recover, on 12 real workers with S = 2, "
        "over 40 steps under `delay:rounds=2`. In brackets is the mean over all sets of w workers.",
        ["Placement", *(f"w = {count}" for count in replies)],
    )
    with figure("is-gc", 2) as (left, right):
        for (name, found), colour in zip(recovery(bench, replies).items(), COLOURS, strict=False):
            expected = expected_recovery([HOLDINGS[name](i) for i in range(WORKERS)])
            cells = [
                f"{got:.1f} ({expected[w]:.1f})" for w, got in zip(replies, found, strict=True)
            ]
            print_row([name, *cells])
            left.plot(expected, color=colour, label=name.partition(":")[0])
            left.plot(replies, found, "o", color=colour, fillstyle="none")
        left.set(xlabel="Replies, w", ylabel="Gradient recovered, %")
        left.set_title("Lines: enumerated. Circles: real workers")
        left.legend()

        draw_times(right, time_to_a_loss(bench, "published-is-gc", IS_GC_FIT))
        right.set_title("8 workers, S = 1")


def draw_times(axes: Any, times: dict[str, list[list[float]]]) -> None:
    draw_bars(axes, ["w = 2", "w = 4", "w = 6"], {s: times[s] for s in ("is-sgd", "is-gc")})
    axes.axhline(median(times["gc"][0]), color=COLOURS[2], label="gc, w = 7")
    axes.set(ylabel="Seconds to the target")
    axes.legend(ncols=3, loc="upper center")
    axes.margins(y=0.2)


IS_GC_FIT = "--workers 8 --tolerate 1 --batch 64 --steps 60 --schedule constant --pace 0.0001"


def time_to_a_loss(
    bench: Bench, name: str, fit: str, model: Sequence[object] = ()
) -> dict[str, list[list[float]]]:
    """For each scheme, the runs of each number of replies."""
    print_header(
        f"{name}, time to a loss",
        f"Real workers, `{fit} --straggle delay:rounds=8`. By default each case has its best rate.",
        ["Scheme", "w", "Rate", "Seconds to the target"],
    )
    options = shlex.split(f"{fit} --scheme gc,is-sgd,is-gc --wait-for 2,4,6")
    options += ["--straggle", "delay:rounds=8", "--repeats", str(bench.repeats)]
    times: dict[str, list[list[float]]] = {}
    for case in sweep(bench, "train", [*model, *options])[0]:
        runs = each_run(case, "time_to_target_seconds")
        times.setdefault(case["scheme"], []).append(runs)
        setting = case["scheme"], case["wait_for"] or 7, case["learning_rate"]
        print_row([*map(str, setting), spread(runs)])
    return times


PGC_FIT = "--batch 256 --steps 30 --schedule constant --learning-rate 0.1 --pace 0.0001"
PGC_FIGURES = "Milliseconds a step", "Steps to the target", "Seconds to the target"


def at_equal_rates(
    bench: Bench, placement: str, fit: str = PGC_FIT, model: Sequence[object] = ()
) -> list[dict[str, list[list[float]]]]:
    """Prints a row for each case. For each of its figures, returns each scheme's runs at each S."""
    options = shlex.split(f"{fit} --scheme pgc,gc,is-gc,is-sgd --tolerate 1,2,3")
    options += ["--straggle", "delay:rounds=1", "--placement", placement]
    cases, _ = sweep(bench, "train", [*model, *options, "--repeats", bench.repeats])
    columns: list[dict[str, list[list[float]]]] = [{}, {}, {}]
    for case in sorted(cases, key=lambda case: case["tolerate"]):
        seconds = each_run(case, "time_to_target_seconds")
        rounds = [run["round_seconds"] for run in case["runs"]]
        steps = [
            1.0 + sum(end < time for end in itertools.accumulate(each))
            for each, time in zip(rounds, seconds, strict=True)
        ]
        step = [1e3 * mean(each) for each in rounds]
        cells = [spread(step, 1), spread(steps, 0), spread(seconds)]
        print_row([placement, str(case["tolerate"]), case["scheme"], *cells])
        for column, values in zip(columns, (step, steps, seconds), strict=True):
            column.setdefault(case["scheme"], []).append(values)
    return columns


def published_pgc(bench: Bench) -> None:
    print_header(
        "published-pgc",
        f"12 real workers, `{PGC_FIT} --straggle delay:rounds=1`.",
        ["Placement", "S", "Scheme", *PGC_FIGURES],
    )
    at_equal_rates(bench, "fractional")
    with figure("pgc", 3) as panels:
        for axes, title, series in zip(
            panels, PGC_FIGURES, at_equal_rates(bench, "cyclic"), strict=True
        ):
            draw_bars(axes, ["S = 1", "S = 2", "S = 3"], series)
            axes.set_title(title)
            axes.margins(y=0.3)
        panels[1].legend(ncols=2, loc="upper center")


MLP = Path(__file__).parents[2] / "examples/mlp_model.py"
MLP_FIT = "--steps 60 --schedule constant --learning-rate 0.01"


def published_mlp(bench: Bench) -> None:
    pixels, digits = load_digits(return_X_y=True)
    np.savez(data := bench.folder / "digits.npz", X=pixels, y=digits)
    os.environ.update(FIRSTK_PYTHON=interpreter(), PYTHONPATH=str(bench.build / "python"))
    model = data, "--model", MLP
    # At these paces, a calm step without a code lasts 20 ms.
    of_is_gc = f"{MLP_FIT} --workers 8 --tolerate 1 --batch 64 --pace 0.0001"
    of_pgc = f"{MLP_FIT} --batch 256 --pace 0.00027"
    with figure("mlp", 2) as (left, right):
        draw_times(left, time_to_a_loss(bench, "published-mlp", of_is_gc, model))
        left.set_title("IS-GC's experiment")
        print_header(
            "published-mlp, PGC's experiment",
            f"12 real workers, `{of_pgc} --straggle delay:rounds=1`.",
            ["Placement", "S", "Scheme", *PGC_FIGURES],
        )
        seconds = at_equal_rates(bench, "cyclic", of_pgc, model)[-1]
        draw_bars(right, ["S = 1", "S = 2", "S = 3"], seconds)
        right.set_title("PGC's experiment")
        right.legend(ncols=4, loc="upper center")
        right.margins(y=0.2)
    del os.environ["FIRSTK_PYTHON"], os.environ["PYTHONPATH"]


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (published_gc, published_is_gc, published_pgc, published_mlp)
}
