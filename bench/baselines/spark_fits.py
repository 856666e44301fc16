"""Prints the table of the case engines-spark. The arguments are the data and the repeats."""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from logistic import GAP, L2, Problem
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession
from tables import print_header, print_row, ratio, spread

import firstk

CORES = 2
PARTS = 8
Run = tuple[float, float]


def write_parts(problem: Problem, folder: Path) -> None:
    for number, rows in enumerate(np.array_split(np.arange(len(problem.y)), PARTS)):
        columns = {f"x{index}": column for index, column in enumerate(problem.x[rows].T)}
        table = pa.table(columns | {"label": (problem.y[rows] + 1) / 2})
        pq.write_table(table, folder / f"part-{number}.parquet")


def our_run(problem: Problem, folder: Path) -> Run:
    """The seconds, which include starting the workers and their Python, and the gap."""
    start = time.perf_counter()
    with firstk.Cluster(CORES) as cluster:
        model = firstk.LogisticRegression(C=problem.cost).fit(cluster.read(folder, label="label"))
        seconds = time.perf_counter() - start
    return seconds, problem.gap(np.append(model.coef_, model.intercept_))


def their_run(spark: Any, problem: Problem, folder: Path, options: dict[str, Any]) -> Run:
    start = time.perf_counter()
    table = spark.read.parquet(str(folder))
    rows = VectorAssembler(inputCols=table.columns[:-1], outputCol="features").transform(table)
    rows = rows.select("features", "label")
    fit = LogisticRegression(regParam=L2, standardization=False, tol=0, maxIter=options["steps"])
    model = fit.fit(rows.cache() if options["cached"] else rows)
    seconds = time.perf_counter() - start
    rows.unpersist(blocking=True)
    return seconds, problem.gap(np.append(model.coefficients.toArray(), model.intercept))


def best_options(spark: Any, problem: Problem, folder: Path) -> dict[str, Any]:
    """The search also warms the JVM up."""
    for steps in 5, 8, 10, 12, 14, 17, 20, 30, 50, 100:
        if their_run(spark, problem, folder, {"steps": steps, "cached": False})[1] <= GAP:
            break
    choices = [{"steps": steps, "cached": cached} for cached in (False, True)]
    return min(
        choices,
        key=lambda options: min(their_run(spark, problem, folder, options) for _ in range(2)),
    )


def main(data: str, repeats: str) -> None:
    problem = Problem(Path(data))
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    settings: dict[str, Any] = {"spark.driver.memory": "8g", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
    with tempfile.TemporaryDirectory() as name:
        write_parts(problem, folder := Path(name))
        options = best_options(spark, problem, folder)
        ours, theirs = [], []
        for _ in range(int(repeats)):
            # The JVM goes on collecting and compiling for a while.
            time.sleep(2)
            ours.append(our_run(problem, folder))
            theirs.append(their_run(spark, problem, folder, options))
    spark.stop()
    rows, features = problem.x.shape
    print_header(
        "engines-spark",
        f"Logistic, {rows:,} by {features} in {PARTS} Parquet files, on {CORES} cores. Spark is "
        "running and warm; firstk's time includes starting its workers.",
        ["Program", "Gap", "Seconds", "Over firstk"],
    )
    name = f"Spark MLlib, {options['steps']} iterations{', cached' if options['cached'] else ''}"
    for program, runs in ("firstk", ours), (name, theirs):
        seconds, gaps = zip(*runs, strict=True)
        over_ours = ratio(seconds, [each[0] for each in ours])
        print_row([program, f"{max(gaps):.0e}", spread(seconds), over_ours])


if __name__ == "__main__":
    main(*sys.argv[1:])
