"""A cost is a sum of terms, and a term is a weight times a norm of a residual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import casadi as ca

from cs_control.costs.norms import Norm, quadratic
from cs_control.models.model import Symbols


@dataclass(frozen=True)
class Term:
    """`residual` returns a column; the norm is applied to each entry and summed.

    `when` is "running" for every step that has a control, "final" for the last state, where
    controls read as zero, or "always" for both.
    """

    name: str
    residual: Callable[[Symbols], ca.SX]
    weight: float = 1.0
    norm: Norm = quadratic
    when: Literal["running", "final", "always"] = "always"


Cost = Sequence[Term]


def weight_name(term: str) -> str:
    """The run-time parameter that holds a term's weight."""
    return f"{term}_weight"


@dataclass(frozen=True)
class Expansion:
    """Each term's value, with the gradient and Gauss-Newton Hessian of their sum."""

    shares: ca.SX
    gradient: ca.SX
    hessian: ca.SX


def expand(cost: Cost, symbols: Symbols, variables: ca.SX, *, final: bool) -> Expansion:
    size = variables.numel()
    shares, gradient, hessian = ca.SX(len(cost), 1), ca.SX(size, 1), ca.SX(size, size)
    for index, term in enumerate(cost):
        if term.when == ("running" if final else "final"):
            continue
        weight, residual = symbols.parameter(weight_name(term.name)), ca.vec(ca.SX(term.residual(symbols)))
        if final:
            residual = ca.substitute(residual, symbols.u, ca.SX.zeros(symbols.u.shape))
        value, slope, curvature = term.norm(residual)
        jacobian = ca.jacobian(residual, variables)
        shares[index] = weight * value
        gradient += jacobian.T @ (weight * slope)
        hessian += jacobian.T @ (ca.diag(weight * curvature) @ jacobian)
    return Expansion(shares, gradient, hessian)
