"""Prints the median seconds of `m @ x`, and of the round within. Arguments: WORKERS SIZE ROUNDS."""

import sys
import time
from statistics import median

import numpy as np

import firstk


def main(workers: int, size: int, rounds: int) -> None:
    with firstk.Cluster(workers) as cluster:
        m, x = cluster.distribute(np.ones((size, size))), np.ones(size)
        calls = []
        for _ in range(rounds):
            start = time.perf_counter()
            y = m @ x
            calls.append(time.perf_counter() - start)
            if abs(y[0] - size) > 1e-6:
                sys.exit("the product is wrong")
        print(median(calls), median(cluster.report()["round_seconds"]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
