"""The benchmarks of products. Each prints one table."""

from pathlib import Path

import numpy as np
from harness import Bench, Product
from processes import Freezer, MemorySampler
from tables import print_header, print_row, ratio, spread

ROUND_WORKERS = 8
ROUND_OPTIONS = ["--workers", ROUND_WORKERS]
GEMM_WORKERS = 2
GEMM_OPTIONS = ["--workers", GEMM_WORKERS]


def power_product(folder: Path, size: int, power: int, *, orthogonal: bool = False) -> Product:
    rng = np.random.default_rng(0)
    # At this scale the spectral radius is close to 1, so powers neither overflow nor vanish.
    a = rng.standard_normal((size, size)) / np.sqrt(size)
    return Product(
        folder, np.linalg.qr(a)[0] if orthogonal else a, rng.standard_normal(size), power
    )


def resident_product(folder: Path) -> Product:
    return power_product(folder, 6928, 200)


def gemm_product(folder: Path) -> Product:
    a, b = np.random.default_rng(0).standard_normal((2, 4096, 4096))
    return Product(folder, a, b, 1)


def time_rounds(
    bench: Bench, product: Product, *, freeze: bool = False
) -> tuple[list[float], list[float]]:
    """Milliseconds a round in each repeat, for firstk and for MPI."""
    ours, theirs = [], []
    for seed in range(bench.repeats):
        freezer = Freezer(ROUND_WORKERS, seed) if freeze else None
        theirs.append(1e3 * bench.mpi(product, ROUND_WORKERS, freezer) / product.power)
        report, _ = bench.firstk(product, ROUND_OPTIONS, freezer)
        ours.append(1e3 * report["seconds"]["rounds"] / product.power)
    return ours, theirs


def calm(bench: Bench) -> None:
    ours, theirs = time_rounds(bench, resident_product(bench.folder))
    print_header(
        "calm",
        "Milliseconds a round. 8 workers, A 6928 by 6928, 200 rounds.",
        ["firstk", "Open MPI", "firstk / MPI"],
    )
    print_row([spread(ours), spread(theirs), ratio(ours, theirs)])


def frozen(bench: Bench) -> None:
    ours, theirs = time_rounds(bench, resident_product(bench.folder), freeze=True)
    print_header(
        "frozen",
        "Milliseconds a round. As calm, with a random worker stopped for 150 ms of every 200.",
        ["firstk", "Open MPI", "MPI / firstk"],
    )
    print_row([spread(ours), spread(theirs), ratio(theirs, ours)])


def tiny(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    # Only an orthogonal matrix keeps the vector's length over this many rounds.
    a = np.ascontiguousarray(np.linalg.qr(rng.standard_normal((64, 64)))[0])
    ours, theirs = time_rounds(bench, Product(bench.folder, a, rng.standard_normal(64), 5000))
    print_header(
        "tiny",
        "Milliseconds a round. 8 workers, A 64 by 64, 5000 rounds.",
        ["firstk", "Open MPI", "firstk / MPI"],
    )
    print_row([spread(ours, 3), spread(theirs, 3), ratio(ours, theirs)])


def gemm(bench: Bench) -> None:
    product = gemm_product(bench.folder)
    ours, theirs = [], []
    for _ in range(bench.repeats):
        theirs.append(bench.numpy(product, GEMM_WORKERS))
        ours.append(bench.firstk(product, GEMM_OPTIONS)[1])
    print_header(
        "gemm",
        "Seconds for the whole process. 4096 by 4096 float64, .npy in and out, 2 workers.",
        ["firstk", "NumPy, 2 threads", "firstk / NumPy"],
    )
    print_row([spread(ours), spread(theirs), ratio(ours, theirs)])


def print_memory(name: str, samples: list[tuple[int, int]]) -> None:
    peaks, bases = ([size / 1e6 for size in column] for column in zip(*samples, strict=True))
    print_row([name, spread(peaks, 1), spread(bases, 1), ratio(peaks, bases)])


def memory(bench: Bench) -> None:
    print_header(
        "memory",
        "Peak anonymous memory in MB, sampled every 2 ms. The worker with the highest ratio stands "
        "beside its shares plus B. The master stands beside the mapped A.",
        ["Process", "Peak", "Beside", "Ratio"],
    )
    for name, make_product, count, options in (
        ("calm", resident_product, ROUND_WORKERS, ROUND_OPTIONS),
        ("gemm", gemm_product, GEMM_WORKERS, GEMM_OPTIONS),
    ):
        product = make_product(bench.folder)
        workers, masters = [], []
        for _ in range(bench.repeats):
            sampler = MemorySampler(count)
            report, _ = bench.firstk(product, options, sampler)
            sizes = [
                (sampler.worker_peaks[worker["pid"]], worker["share_bytes"] + product.b_bytes)
                for worker in report["workers"]
            ]
            workers.append(max(sizes, key=lambda pair: pair[0] / pair[1]))
            masters.append((sampler.master_peak, product.a_bytes))
        print_memory(f"{name}, worker", workers)
        print_memory(f"{name}, master", masters)


CASES = {case.__name__: case for case in (calm, frozen, tiny, gemm, memory)}
