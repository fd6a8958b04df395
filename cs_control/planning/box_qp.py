"""Small quadratic programmes with bounds, by a primal active-set method."""

import math

import numpy as np

from cs_control.kernels.jit import jit_in_place


@jit_in_place
def box_qp(
    hessian: np.ndarray,
    gradient: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    x: np.ndarray,
    side: np.ndarray,
    work: np.ndarray,
) -> bool:
    """Minimise x'Hx / 2 + g'x over lower <= x <= upper, into `x`. False if H is not positive definite.

    `side` is set to -1 or 1 where a bound holds `x`, and 0 elsewhere. `work` is scratch of shape (n + 1, n).
    """
    n = len(x)
    newton = work[n]
    for i in range(n):
        x[i] = min(max(0.0, lower[i]), upper[i])
        side[i] = 0.0
    for _ in range(10 * n):
        if not _newton_step(hessian, gradient, x, side, work):
            return False
        reach, blocking = 1.0, -1
        for i in range(n):
            room = (upper[i] if newton[i] > 0 else lower[i]) - x[i]
            if abs(room) < reach * abs(newton[i]):
                reach, blocking = room / newton[i], i
        for i in range(n):
            x[i] += reach * newton[i]
        if blocking >= 0:
            side[blocking] = math.copysign(1.0, newton[blocking])
            x[blocking] = upper[blocking] if side[blocking] > 0 else lower[blocking]
            continue
        # Optimal on this face. Release the bound that pulls inward hardest, if any does.
        pull, released = 1e-12, -1
        for i in range(n):
            if side[i] != 0 and side[i] * _slope(hessian, gradient, x, i) > pull:
                pull, released = side[i] * _slope(hessian, gradient, x, i), i
        if released < 0:
            break
        side[released] = 0.0
    return True


@jit_in_place
def _slope(hessian: np.ndarray, gradient: np.ndarray, x: np.ndarray, i: int) -> float:
    total = gradient[i]
    for j in range(len(x)):
        total += hessian[i, j] * x[j]
    return total


@jit_in_place
def _newton_step(hessian: np.ndarray, gradient: np.ndarray, x: np.ndarray, side: np.ndarray, work: np.ndarray) -> bool:
    """Gaussian elimination on the free variables, leaving the step in the last row of `work`."""
    n = len(x)
    for i in range(n):
        work[n, i] = -_slope(hessian, gradient, x, i) if side[i] == 0 else 0.0
        for j in range(n):
            work[i, j] = hessian[i, j] if side[i] == 0 and side[j] == 0 else 1.0 * (i == j)
    for i in range(n):
        if not work[i, i] > 0:
            return False
        for k in range(i + 1, n):
            factor = work[k, i] / work[i, i]
            work[n, k] -= factor * work[n, i]
            for j in range(i + 1, n):
                work[k, j] -= factor * work[i, j]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            work[n, i] -= work[i, j] * work[n, j]
        work[n, i] /= work[i, i]
    return True
