"""One step of the Riccati recursion as kernels whose lanes run across a matrix's columns."""

from typing import Any

import casadi as ca
import numpy as np

from cs_control.kernels.algebra import solve_symmetric, symmetric
from cs_control.kernels.kernel import Kernel
from cs_control.kernels.target import host


class RiccatiKernels:
    """Matrices have `Derivatives`' columns: x, u, and then a gradient or step. With V the cost to go:

    - `expand` gives Q, the cost of one step plus the next V;
    - `solve` gives the gain and step that minimise Q with no bound active, and the least pivot.
      With no damping either, it also gives what `back_up` would;
    - `solve_bounded` gives them once a box QP has found which `side` holds each control;
    - `back_up` gives this V, and the first- and second-order change in cost.

    A product needs its left factor's entries and its right factor's rows, so a kernel is often
    passed one array twice: as uniform entries, and as rows. A call does one register's width of
    columns, which keeps its working set in the registers.
    """

    def __init__(self, jacobian: ca.SX, width: int, *, second_order: bool) -> None:
        nx, nz = jacobian.shape
        nu = nz - nx
        strips: dict[str, Any] = {"lanes": host().lanes(np.float64), "pitch": width}
        knot, knot_rows = _both_ways(nx + nz + 2 * nu, width)
        (q, q_rows), (policy, policy_rows) = _both_ways(nz, width), _both_ways(nu, width)
        value, curvature_rows = ca.SX.sym("value", nx, width), ca.SX.sym("curvature", nz)
        last_column, damping, side = ca.SX.sym("last_column"), ca.SX.sym("damping"), ca.SX.sym("side", nu)
        f_rows, cost_rows, lower_rows, upper_rows = ca.vertsplit(knot_rows, [0, nx, nx + nz, 2 * nz, 2 * nz + nu])

        f_z = ca.SX(nx, nz)
        for row, column, entry in zip(*jacobian.sparsity().get_triplet(), jacobian.nonzeros(), strict=True):
            f_z[row, column] = entry if entry.is_constant() else knot[row, column]
        pulled_back = f_z.T @ (symmetric(value[:, :nx]) @ f_rows + value[:, nz] * last_column)
        self.expand = Kernel(
            [value, knot, knot_rows, curvature_rows, last_column],
            [cost_rows + pulled_back + (curvature_rows if second_order else 0)],
            **strips,
            uniform=[0, 1],
        )

        q_uu = symmetric(q[nx:, nx:nz])
        damped = q_uu + damping * ca.SX.eye(nu)
        solution, pivots = solve_symmetric(damped, -q_rows[nx:])
        # At an exact minimum most of `back_up`'s terms cancel.
        gained = ca.dot(solution, q_rows[nx:])
        backed_up = [q_rows[:nx] + q[nx:, :nx].T @ solution, ca.vertcat(gained, -gained / 2)]
        self.solve = Kernel([q, damping, q_rows], [solution, ca.mmin(pivots), *backed_up], **strips, uniform=[0, 1])

        # A control held by a bound follows that bound as the state varies.
        free = ca.diag(side == 0)
        held = ca.if_else(side < 0, lower_rows, ca.if_else(side > 0, upper_rows, 0))
        solution, _ = solve_symmetric(free @ damped @ free + ca.diag(side != 0), -free @ (q_rows[nx:] + damped @ held))
        self.solve_bounded = Kernel(
            [q, damping, side, q_rows, knot_rows], [held + solution], **strips, uniform=[0, 1, 2]
        )

        # This form is valid for any step and gain, damped or not.
        pushed = q_uu @ policy_rows
        rows = q_rows[:nx] + q[nx:, :nx].T @ policy_rows + policy[:, :nx].T @ (pushed + q_rows[nx:])
        change = ca.vertcat(ca.dot(policy[:, nz], q_rows[nx:]), ca.dot(policy[:, nz], pushed) / 2)
        self.back_up = Kernel([q, policy, q_rows, policy_rows], [rows, change], **strips, uniform=[0, 1])


def _both_ways(rows: int, width: int) -> tuple[ca.SX, ca.SX]:
    return ca.SX.sym("entries", rows, width), ca.SX.sym("rows", rows)
