"""The likelihood of a locally optimal demonstration, in time linear in its length (Levine and Koltun, 2012).

With g and H the gradient and Hessian of its total cost in its controls, Laplace's approximation gives
log p = -g'H⁻¹g / 2 + log|H| / 2 + a constant. The dynamics' second derivatives are left out.
"""

import math

import numpy as np

from cs_control.kernels.jit import jit, jit_in_place


@jit
def log_likelihood(jacobians: np.ndarray, gradients: np.ndarray, hessians: np.ndarray) -> tuple:
    """Of one demonstration, with its derivatives in `gradients` and `hessians`; minus infinity unless H is definite.

    With z = (x, u) at each of T steps and the end, `jacobians` (T, x, z) are the dynamics', and `gradients`
    (T + 1, z) and `hessians` (T + 1, z, z) the cost's. The last row's control is not read.
    """
    steps, nx, nz = jacobians.shape
    q, pulled, swept = np.zeros((nz + 1, nz + 1)), np.zeros((nx, nz)), np.zeros((steps, nz + 1, nz + 1))
    mean, moment = np.zeros((steps + 1, nz)), np.zeros((steps + 1, nz, nz))
    value = np.zeros((nz + 1, nz + 1))
    value[:nz, :nz], value[:nz, nz], total = hessians[steps], gradients[steps], 0.0
    for t in range(steps - 1, -1, -1):
        q[:nz, :nz], q[:nz, nz], q[nz, nz], pulled[:] = hessians[t], gradients[t], 0.0, 0.0
        _add_product(value[:nx, :nx], jacobians[t], pulled)
        _add_product(jacobians[t].T, pulled, q[:nz, :nz])
        _add_product(jacobians[t].T, value[:nx, nz:], q[:nz, nz:])
        q[nz, :nz] = q[:nz, nz]
        for k in range(nx, nz):
            if not q[k, k] > 0:
                return -math.inf, mean, moment
            total += math.log(q[k, k]) / 2
            _sweep(q, k)
        total += float(q[nz, nz]) / 2
        swept[t] = value[:] = q

    # The derivatives are the mean of z, and half its second moment, under the Gaussian that H and g define.
    lift, spread = np.zeros((nz, nx)), np.zeros((nz, nx))
    for t in range(steps):
        lift[:nx], lift[nx:], spread[:] = np.eye(nx), -swept[t, nx:nz, :nx], 0.0
        mean[t, nx:] = -swept[t, nx:nz, nz]
        _add_product(lift[nx:], mean[t, :nx].reshape(-1, 1), mean[t, nx:].reshape(-1, 1))
        _add_product(lift, moment[t, :nx, :nx], spread)
        moment[t], pulled[:] = 0.0, 0.0
        moment[t, nx:, nx:] = -swept[t, nx:nz, nx:nz]
        _add_product(spread, lift.T, moment[t])
        _add_product(jacobians[t], mean[t].reshape(-1, 1), mean[t + 1, :nx].reshape(-1, 1))
        _add_product(jacobians[t], moment[t], pulled)
        _add_product(pulled, jacobians[t].T, moment[t + 1, :nx, :nx])
    return total, mean, (moment + mean.reshape(-1, nz, 1) * mean.reshape(-1, 1, nz)) / 2


@jit_in_place
def _sweep(matrix: np.ndarray, k: int) -> None:
    """The sweep operator. Over the controls it leaves -Q_uu⁻¹, the gain's negative, and the cost to go."""
    inverse = 1 / matrix[k, k]
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            if i != k and j != k:
                matrix[i, j] -= matrix[i, k] * matrix[k, j] * inverse
    for i in range(len(matrix)):
        matrix[i, k] = matrix[k, i] = matrix[i, k] * inverse
    matrix[k, k] = -inverse


@jit_in_place
def _add_product(left: np.ndarray, right: np.ndarray, target: np.ndarray) -> None:
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            for j in range(right.shape[1]):
                target[i, j] += left[i, k] * right[k, j]
