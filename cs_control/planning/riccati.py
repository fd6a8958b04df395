"""One step of the Riccati recursion as kernels, so that a model's sparsity is compiled in."""

import casadi as ca

from cs_control.kernels.kernel import Kernel
from cs_control.planning.problem import Problem


class RiccatiKernels:
    """With z = (x, u), Q the cost of one step plus the cost to go V, and subscripts for derivatives:

    - `terminal` gives V at the last state;
    - `backup` gives Q from the next V, then the step and feedback gain that minimise it with no
      bound active, and this V. `inside` says whether that step is valid;
    - `bounded_backup` replaces those results once a box QP has found the step and active bounds.
    """

    def __init__(self, problem: Problem) -> None:
        x, u = problem.symbols.x, problem.symbols.u
        nx, nu = x.numel(), u.numel()
        z = ca.vertcat(x, u)
        v_x, v_xx, damping = ca.SX.sym("v_x", nx), ca.SX.sym("v_xx", nx, nx), ca.SX.sym("damping")
        f_z = ca.jacobian(problem.next_state, z)
        q_z = problem.running.gradient + f_z.T @ v_x
        q_zz = _symmetric(problem.running.hessian + f_z.T @ (_symmetric(v_xx) @ f_z))
        damped = q_zz[nx:, nx:] + damping * ca.SX.eye(nu)
        room_below, room_above = problem.lower - u, problem.upper - u
        inputs = [*problem.data_symbols, x, u, v_x, v_xx, damping]

        solution, pivots = _solve(damped, -ca.horzcat(q_z[nx:], q_zz[nx:, :nx]))
        step, gain = solution[:, 0], solution[:, 1:]
        inside = ca.logic_all(ca.vertcat(pivots > 0, step >= room_below, step <= room_above))
        self.backup = Kernel(
            inputs, [step, gain, *_cost_to_go(q_z, q_zz, step, gain), inside, damped, q_z[nx:], room_below, room_above]
        )

        # A control held by a bound follows that bound as the state varies.
        step, side = ca.SX.sym("step", nu), ca.SX.sym("side", nu)
        free = ca.diag(side == 0)
        held = ca.diag(side < 0) @ ca.jacobian(problem.lower, x) + ca.diag(side > 0) @ ca.jacobian(problem.upper, x)
        gain = held + _solve(free @ damped @ free + ca.diag(side != 0), -free @ (q_zz[nx:, :nx] + damped @ held))[0]
        self.bounded_backup = Kernel([*inputs, step, side], [gain, *_cost_to_go(q_z, q_zz, step, gain)])

        self.terminal = Kernel([*problem.data_symbols, x], [problem.final.gradient, problem.final.hessian])


def _symmetric(matrix: ca.SX) -> ca.SX:
    """Mirror the upper triangle, so that the lower one is never computed."""
    return ca.triu2symm(ca.triu(matrix))


def _solve(matrix: ca.SX, right: ca.SX) -> tuple[ca.SX, ca.SX]:
    """The solution of a symmetric system, and pivots that are all positive if it is definite."""
    pivots, upper, order = ca.ldl(_symmetric(ca.densify(matrix)), False)
    return ca.ldl_solve(ca.densify(right), pivots, upper, order), pivots


def _cost_to_go(q_z: ca.SX, q_zz: ca.SX, step: ca.SX, gain: ca.SX) -> list[ca.SX]:
    """V_x, V_xx, and the first- and second-order change in cost. Valid for any step and gain, damped or not."""
    nx = gain.size2()
    q_x, q_u, q_xx, q_ux, q_uu = q_z[:nx], q_z[nx:], q_zz[:nx, :nx], q_zz[nx:, :nx], q_zz[nx:, nx:]
    v_x = q_x + gain.T @ (q_uu @ step + q_u) + q_ux.T @ step
    v_xx = _symmetric(q_xx + gain.T @ (q_uu @ gain + q_ux) + q_ux.T @ gain)
    return [v_x, v_xx, ca.vertcat(ca.dot(step, q_u), ca.dot(step, q_uu @ step) / 2)]
