"""Discrete-time dynamics, written once as a CasADi expression."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

import casadi as ca
import numpy as np

from cs_control.kernels.algebra import solve_symmetric, symmetric
from cs_control.kernels.callback import Callback
from cs_control.kernels.grids import bilinear
from cs_control.settings import unknown_name


class Variable(NamedTuple):
    name: str
    unit: str = ""
    lower: float = -math.inf
    upper: float = math.inf


@runtime_checkable
class Engine(Protocol):
    """Dynamics that are a program instead of an expression; see `MujocoEngine`."""

    def rollouts(self, state: np.ndarray, controls: np.ndarray) -> np.ndarray: ...

    def step_callback(self) -> Callback: ...

    def linearise_callback(self, width: int) -> Callback: ...


@dataclass(frozen=True)
class Model:
    """`step` gives the state `dt` seconds later, as an expression or from an engine.

    `limits`, if given, gives lower and upper control bounds that may depend on the state, in
    place of the controls' own. That is how a speed limit is enforced exactly: as the
    acceleration that would just reach it. `parameters` are the initial values of what the
    expressions read through `Symbols.parameter`.
    """

    states: Sequence[Variable]
    controls: Sequence[Variable]
    dt: float
    step: Callable[[Symbols], ca.SX] | Engine
    limits: Callable[[Symbols], tuple[ca.SX, ca.SX]] | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)

    def control_bounds(self, symbols: Symbols) -> tuple[ca.SX, ca.SX]:
        if self.limits:
            return self.limits(symbols)
        return ca.SX([control.lower for control in self.controls]), ca.SX([control.upper for control in self.controls])


class _Solved(NamedTuple):
    symbol: ca.SX
    value: ca.SX
    residual: ca.SX
    matrix: ca.SX


_UNSOLVED = _Solved(ca.SX(0, 1), ca.SX(0, 1), ca.SX(0, 1), ca.SX(0, 0))


class Symbols:
    """What an expression may read. Asking for a parameter, stage value or grid declares it."""

    def __init__(self, model: Model) -> None:
        self.dt = model.dt
        self.x = ca.SX.sym("x", len(model.states))
        self.u = ca.SX.sym("u", len(model.controls))
        names = [variable.name for variable in (*model.states, *model.controls)]
        self._named = dict(zip(names, ca.vertsplit(ca.vertcat(self.x, self.u)), strict=True))
        self.parameters: dict[str, ca.SX] = {}
        self.stages: dict[str, ca.SX] = {}
        self.grids: dict[str, int] = {}
        self._solved = _UNSOLVED

    def __getitem__(self, name: str) -> ca.SX:
        """A state or control."""
        if name not in self._named:
            raise unknown_name("state or control", name, self._named)
        return self._named[name]

    def parameter(self, name: str, size: int = 1) -> ca.SX:
        """A run-time value that is the same at every step."""
        return _declare(self.parameters, name, size)

    def stage(self, name: str, size: int = 1) -> ca.SX:
        """A run-time value that differs from step to step."""
        return _declare(self.stages, name, size)

    def grid(self, name: str, x: ca.SX, y: ca.SX, layer: ca.SX | float = 0) -> ca.SX:
        """A run-time grid, interpolated at a point in metres from its corner."""
        cells_per_metre = self.parameter(f"{name}.cells_per_metre")
        slot = self.grids.setdefault(name, len(self.grids))
        return bilinear(slot, layer, y * cells_per_metre - 0.5, x * cells_per_metre - 0.5)

    def solution(self, residual: Callable[[ca.SX], ca.SX], matrix: ca.SX) -> ca.SX:
        """For one use in a model's step: the a where `residual(a)`, affine in a with this symmetric matrix, is zero.

        Derivatives then go through the residual (inverse dynamics), which is far cheaper than through the solve.
        """
        if self._solved.symbol.numel():
            raise ValueError("a model may ask for only one solution")
        symbol = ca.SX.sym("solution", matrix.size1())
        value, _ = solve_symmetric(matrix, -residual(ca.SX.zeros(symbol.shape)))
        self._solved = _Solved(symbol, value, residual(symbol), matrix)
        return symbol

    def solved(self, expression: ca.SX) -> ca.SX:
        """With the solution written out."""
        return ca.substitute(expression, self._solved.symbol, self._solved.value)

    def extended(self) -> Symbols:
        """The same symbols, for expressions whose declarations must not reach the original."""
        other = copy.copy(self)
        other.parameters, other.stages, other.grids = dict(self.parameters), dict(self.stages), dict(self.grids)
        return other

    def rates(self, step: Callable[[Symbols], ca.SX]) -> ca.SX | None:
        """The dx/dt that `step` integrates: its slope in `dt` at zero. None unless it reads its length from `dt`."""
        other, length = self.extended(), ca.SX.sym("dt")
        other.dt, other._solved = length, _UNSOLVED
        written = ca.SX(step(other))
        stepped = other.solved(written)
        moved, rates = ca.substitute([stepped - self.x, ca.jacobian(stepped, length)], [length], [ca.SX(0)])
        # A step that still moves in no time has some other length written into it.
        return rates if ca.depends_on(stepped, length) and moved.is_zero() else None

    def jacobian(self, step: ca.SX) -> ca.SX:
        """Of a model's step, in (x, u)."""
        variables, chain = self._chain_rule()
        return self.solved(ca.jacobian(step, variables) @ chain)

    def weighted_hessian(self, step: ca.SX, weights: ca.SX) -> ca.SX:
        """Of `weights` times a model's step, in (x, u)."""
        symbol, _, residual, matrix = self._solved
        (variables, chain), weighted = self._chain_rule(), ca.dot(weights, step)
        multiplier = ca.SX.sym("multiplier", symbol.numel())
        hessian = ca.hessian(weighted + ca.dot(multiplier, residual), variables)[0]
        hessian = ca.substitute(hessian, multiplier, solve_symmetric(matrix, -ca.gradient(weighted, symbol))[0])
        return self.solved(symmetric(chain.T @ (hessian @ chain)))

    def _chain_rule(self) -> tuple[ca.SX, ca.SX]:
        """(x, u, solution), and its Jacobian in (x, u)."""
        symbol, _, residual, matrix = self._solved
        z = ca.vertcat(self.x, self.u)
        slopes, _ = solve_symmetric(matrix, -ca.jacobian(residual, z))
        return ca.vertcat(z, symbol), ca.vertcat(ca.SX.eye(z.numel()), slopes)


def _declare(known: dict[str, ca.SX], name: str, size: int) -> ca.SX:
    symbol = known.setdefault(name, ca.SX.sym(name, size))
    if symbol.numel() != size:
        raise ValueError(f"{name!r} is used with sizes {symbol.numel()} and {size}")
    return symbol
