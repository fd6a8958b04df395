"""A problem as a sparse nonlinear program for IPOPT.

Its variables are a column of (x, u) for each point: the knots, and for Hermite-Simpson the midpoints too. One function
gives a point's dynamics, cost and constraints; all that joins the points is linear.
"""

from typing import Literal

import casadi as ca
import numpy as np

Method = Literal["hermite-simpson", "trapezoid", "shooting"]


def cost_weights(method: Method, horizon: int) -> np.ndarray:
    """Each point's part in the running cost, in steps."""
    if method == "hermite-simpson":
        return np.concatenate([[1], np.tile([4, 2], horizon)[:-1], [1]]) / 6
    return (
        np.concatenate([[0.5], np.ones(horizon - 1), [0.5]])
        if method == "trapezoid"
        else np.append(np.ones(horizon), 0)
    )


def defects(method: Method, x: ca.MX, u: ca.MX, f: ca.MX, h: ca.MX) -> ca.MX:
    """Zero where the points obey the dynamics. `f` is dx/dt, or for shooting the next state."""
    if method == "shooting":
        return ca.veccat(x[:, 1:] - f[:, :-1], u[:, -1] - u[:, -2])
    if method == "trapezoid":
        return ca.vec(x[:, 1:] - x[:, :-1] - h / 2 * (f[:, :-1] + f[:, 1:]))
    (x0, xm, x1), (u0, um, u1), (f0, fm, f1) = ((a[:, :-1:2], a[:, 1::2], a[:, 2::2]) for a in (x, u, f))
    hermite, simpson = xm - (x0 + x1) / 2 - h / 8 * (f0 - f1), x1 - x0 - h / 6 * (f0 + 4 * fm + f1)
    return ca.vec(ca.vertcat(hermite, simpson, um - (u0 + u1) / 2))


def transcribe(
    method: Method, point: ca.Function, horizon: int, iterations: int, tolerance: float
) -> tuple[ca.Function, int]:
    """`point` takes (x, u) and data to (f, running cost, final cost, constraints).

    Returns IPOPT, whose parameters are each point's data, then the step's length and the running cost's scale; and
    the number of defects, which each point's constraints follow.
    """
    weights, nx = cost_weights(method, horizon), point.numel_out(0)
    count, z, data = len(weights), ca.SX.sym("z", point.numel_in(0)), ca.SX.sym("data", point.numel_in(1))
    y = ca.vertcat(*point(z, data))
    points, table = ca.MX.sym("points", z.numel(), count), ca.MX.sym("table", data.numel(), count)
    h, scale, values = ca.MX.sym("h"), ca.MX.sym("scale"), ca.MX.sym("values", y.numel(), count)
    variables, parameters = ca.vec(points), ca.veccat(table, h, scale)

    def at_each(expression: ca.SX, *more: tuple[ca.SX, ca.MX]) -> ca.MX:
        function = ca.Function("each", [z, data, *(symbol for symbol, _ in more)], [expression], {"cse": True})
        return function.map(count)(points, table, *(columns for _, columns in more))

    def diagonal(blocks: ca.MX) -> ca.MX:
        return ca.diagcat(*ca.horzsplit(blocks, z.numel()))

    def of_points(expression: ca.MX) -> ca.MX:
        return ca.substitute(expression, values, at_each(ca.densify(y)))

    cost = scale * (values[nx, :] @ weights) + values[nx + 1, -1]
    joins = defects(method, points[:nx, :], points[nx:, :], values[:nx, :], h)
    limits = ca.vertcat(joins, ca.vec(values[nx + 2 :, :]))

    # CasADi's own derivatives of a mapped function take a sweep for each variable. By the chain rule, one will do.
    slopes = diagonal(at_each(ca.jacobian(y, z)))
    jacobian = ca.jacobian(limits, points) + ca.jacobian(limits, values) @ slopes
    of_cost, of_limits, pull = (
        ca.MX.sym("of_cost"),
        ca.MX.sym("of_limits", limits.numel()),
        ca.SX.sym("pull", y.numel()),
    )
    pulls = ca.gradient(of_cost * cost + ca.dot(of_limits, limits), values)
    hessian = diagonal(at_each(ca.triu(ca.hessian(ca.dot(pull, y), z)[0]), (pull, pulls)))
    gradient = ca.vec(
        at_each(
            ca.densify(ca.gradient(ca.dot(pull[nx : nx + 2], y[nx : nx + 2]), z)), (pull, ca.gradient(cost, values))
        )
    )

    def compiled(name: str, outputs: list[ca.MX], *more: ca.MX) -> ca.Function:
        inner = ca.Function("inner", [points, table, h, scale, *more], [of_points(output) for output in outputs])
        flat, given = ca.MX.sym("x", variables.numel()), ca.MX.sym("p", parameters.numel())
        arguments = [flat.reshape(points.shape), given[:-2].reshape(table.shape), given[-2], given[-1], *more]
        return ca.Function(name, [flat, given, *more], inner.call(arguments))

    options = {
        "grad_f": compiled("grad_f", [cost, gradient]),
        "jac_g": compiled("jac_g", [limits, jacobian]),
        "hess_lag": compiled("hess_lag", [hessian], of_cost, of_limits),
        "no_nlp_grad": True,
        "calc_lam_p": False,
        "print_time": False,
        "show_eval_warnings": False,
        "ipopt": {
            "print_level": 0,
            "sb": "yes",
            "option_file_name": "",  # It would read any ipopt.opt in the working folder.
            "max_iter": iterations,
            "tol": tolerance,
            "constr_viol_tol": 1e-6,
            "acceptable_iter": 0,
            "mu_strategy": "adaptive",
            "honor_original_bounds": "yes",
        },
    }
    flat, given = ca.MX.sym("x", variables.numel()), ca.MX.sym("p", parameters.numel())
    total, rows = compiled("program", [cost, limits])(flat, given)
    return ca.nlpsol("collocation", "ipopt", {"x": flat, "p": given, "f": total, "g": rows}, options), joins.numel()
