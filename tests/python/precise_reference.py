"""The optimum of a small linear model, by Newton's method in 120 decimal digits."""

from dataclasses import dataclass
from decimal import Decimal, localcontext

import numpy as np

DIGITS = 120
ZERO, ONE = Decimal(0), Decimal(1)
exact = np.vectorize(lambda number: Decimal(float(number)), otypes=[object])


@dataclass
class Task:
    """Labels are numbers under squared loss, and else the indices of classes."""

    loss: str
    features: np.ndarray
    labels: np.ndarray
    l2: float
    l1: float
    intercept: bool

    @property
    def outputs(self):
        return int(self.labels.max()) + 1 if self.loss == "softmax" else 1


def row_terms(loss, label, scores):
    """A row's loss, with its slopes and its Hessian in the scores."""
    if loss == "softmax":
        top = max(scores)
        shares = np.array([max(score - top, -10_000 * ONE).exp() for score in scores])
        total = shares.sum()
        shares /= total
        slopes = shares.copy()
        slopes[int(label)] -= 1
        return (
            total.ln() + top - scores[int(label)],
            slopes,
            np.diag(shares) - np.outer(shares, shares),
        )
    (score,) = scores
    if loss == "squared":
        return (score - label) ** 2 / 2, [score - label], [[ONE]]
    if loss == "logistic":
        value, slopes, hessian = row_terms("softmax", label, [ZERO, score])
        return value, slopes[1:], hessian[1:, 1:]
    sign = 2 * label - 1
    short = max(1 - sign * score, ZERO)
    return short**2, [-2 * sign * short], [[2 * ONE if short else ZERO]]


def solve(matrix, vector):
    """Gaussian elimination, with a trace of damping for directions without curvature."""
    size = len(vector)
    rows = np.column_stack([matrix, vector])
    for i in range(size):
        rows[i, i] += rows[i, i] * Decimal("1e-90") + Decimal("1e-200")
    for i in range(size):
        rows[i] /= rows[i, i]
        for other in set(range(size)) - {i}:
            rows[other] -= rows[other, i] * rows[i]
    return rows[:, -1]


class Reference:
    def __init__(self, task):
        self.task = task
        ones = np.full(len(task.labels), float(task.intercept))
        self.rows = exact(np.column_stack([task.features, ones]))
        self.labels = exact(task.labels)
        width = self.rows.shape[1]
        self.is_weight = np.arange(task.outputs * width) % width < width - 1
        # The L1 penalty is rounded off at zero, by this much of the objective.
        self.rounding = ZERO

    def expand(self, x, with_hessian=False):
        value, gradient = ZERO, np.full(len(x), ZERO)
        hessian = np.full((len(x), len(x)), ZERO)
        all_scores = self.rows @ x.reshape(self.task.outputs, -1).T
        for row, label, scores in zip(self.rows, self.labels, all_scores, strict=True):
            loss, slopes, curvatures = row_terms(self.task.loss, label, scores)
            value += loss
            gradient += np.outer(slopes, row).ravel()
            if with_hessian:
                hessian += np.kron(curvatures, np.outer(row, row))
        value, gradient, hessian = (part / len(self.rows) for part in (value, gradient, hessian))
        l2, l1 = Decimal(self.task.l2), Decimal(self.task.l1)
        for j in np.flatnonzero(self.is_weight):
            penalty = ((l1 * x[j]) ** 2 + self.rounding**2).sqrt()
            value += l2 * x[j] ** 2 / 2 + penalty
            gradient[j] += l2 * x[j] + (l1**2 * x[j] / penalty if penalty else 0)
            hessian[j, j] += l2 + ((l1 * self.rounding) ** 2 / penalty**3 if penalty else 0)
        return value, gradient, hessian

    def search(self, x, direction, first_slope):
        """Bisects on the slope, which rises along any line."""
        low, high, length = ZERO, None, ONE
        for _ in range(600):
            slope = self.expand(x + length * direction)[1] @ direction
            if first_slope / 1000 <= slope <= -first_slope / 1000:
                break
            low, high = (length, high) if slope < 0 else (low, length)
            if high is None:
                length *= 4
            else:
                length = (low + high) / 2 if low else high * min(high, ONE / 2)
                length = (low * high).sqrt() if low and high > 4 * low else length
        return x + length * direction

    def descend(self, x, enough):
        for _ in range(300):
            value, gradient, hessian = self.expand(x, with_hessian=True)
            direction = -solve(hessian, gradient)
            if min(-gradient @ direction, value) <= enough:
                return x, direction
            x = self.search(x, direction, gradient @ direction)
        raise AssertionError("the reference has not converged")


def objective_and_optimum(task, weights, intercepts):
    """The objective of this model, and the lowest that any model has."""
    with localcontext() as context:
        context.prec = DIGITS
        reference = Reference(task)
        x = exact(np.column_stack([np.atleast_2d(weights), np.ravel(intercepts)]).ravel())
        objective = reference.expand(x)[0]
        # The problem is convex, so the start changes only how long this takes.
        reference.rounding = objective * Decimal("1e-10") if task.l1 else ZERO
        x, _ = reference.descend(x, objective * Decimal("1e-45") + Decimal("1e-70"))
        reference.rounding = ZERO
        return float(objective), float(min(objective, reference.expand(x)[0]))


def is_separated(task):
    """Whether Newton's step still widens a margin, once there is next to nothing left to gain."""
    with localcontext() as context:
        context.prec = DIGITS
        reference = Reference(task)
        x, direction = reference.descend(np.full(len(reference.is_weight), ZERO), Decimal("1e-45"))
        changes = reference.rows @ direction.reshape(task.outputs, -1).T
        if task.outputs > 1:
            changes -= changes[:, :1]
        return reference.expand(x)[0] < 1e-40 or abs(changes).max() > 0.5
