"""Discrete-time dynamics, written once as a CasADi expression."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import casadi as ca

from cs_control.kernels.grids import bilinear
from cs_control.settings import unknown_name


class Variable(NamedTuple):
    name: str
    unit: str = ""
    lower: float = -math.inf
    upper: float = math.inf


@dataclass(frozen=True)
class Model:
    """`step` gives the state `dt` seconds later.

    `limits`, if given, gives lower and upper control bounds that may depend on the state, in
    place of the controls' own. That is how a speed limit is enforced exactly: as the
    acceleration that would just reach it. `parameters` are the initial values of what the
    expressions read through `Symbols.parameter`.
    """

    states: Sequence[Variable]
    controls: Sequence[Variable]
    dt: float
    step: Callable[[Symbols], ca.SX]
    limits: Callable[[Symbols], tuple[ca.SX, ca.SX]] | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)

    def control_bounds(self, symbols: Symbols) -> tuple[ca.SX, ca.SX]:
        if self.limits:
            return self.limits(symbols)
        return ca.SX([control.lower for control in self.controls]), ca.SX([control.upper for control in self.controls])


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


def _declare(known: dict[str, ca.SX], name: str, size: int) -> ca.SX:
    symbol = known.setdefault(name, ca.SX.sym(name, size))
    if symbol.numel() != size:
        raise ValueError(f"{name!r} is used with sizes {symbol.numel()} and {size}")
    return symbol
