"""k-means on rows that stay on the workers, two of which die on the way."""

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_blobs

import firstk

Array = NDArray[np.float64]


def assign(centres: Array, X: Array, y: None) -> tuple[float, Array, Array]:
    """The squared distances of these rows, and each centre's rows and their sum."""
    distances = ((X[:, None] - centres) ** 2).sum(axis=2)
    members = np.eye(len(centres))[distances.argmin(axis=1)]
    return distances.min(axis=1).sum(), members.sum(axis=0), members.T @ X


rows = make_blobs(20_000, 5, centers=4, random_state=0)[0]
with firstk.Cluster(workers=6, tolerate=2, straggle="dead:workers=2,from=3") as cluster:
    data, centres = cluster.place(rows), rows[:4]
    for _ in range(20):
        inertia, counts, sums = data.sum(assign, centres)
        centres = sums / counts[:, None]
print(f"inertia {inertia:.6f}")
