"""Demonstrations as continuous inverse optimal control sees them: derivatives along each one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import casadi as ca
import numpy as np

from cs_control.errors import InputError
from cs_control.models.model import Engine, Model, Symbols

Expression = Callable[[Symbols], ca.SX]


class Example(NamedTuple):
    states: np.ndarray  # (steps + 1, states)
    controls: np.ndarray  # (steps, controls)
    stages: dict[str, np.ndarray] | None = None  # stage values, one row for each state


class Expansion(NamedTuple):
    """Of several quantities, with z = (x, u), at every state of every example in turn."""

    values: np.ndarray  # (states, quantities)
    gradients: np.ndarray  # (states, quantities, z)
    hessians: np.ndarray  # (states, quantities, z, z)


class Examples:
    def __init__(self, model: Model, examples: Sequence[Example]) -> None:
        if isinstance(model.step, Engine):
            raise InputError("inverse optimal control needs a model with equations")
        self.model, self._examples = model, examples
        ends = np.cumsum([len(example.states) for example in examples]).tolist()
        self.spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self.final = np.isin(np.arange(1, ends[-1] + 1), ends)
        """Which states end an example."""
        symbols = Symbols(model)
        (self.jacobians,) = self._evaluate(symbols, [symbols.jacobian(model.step(symbols))])

    def expand(self, expression: Expression) -> Expansion:
        symbols = Symbols(self.model)
        column, z = ca.SX(expression(symbols)), ca.vertcat(symbols.x, symbols.u)
        jacobian = ca.jacobian(column, z)
        values, gradients, hessians = self._evaluate(symbols, [column, jacobian, ca.jacobian(ca.vec(jacobian.T), z)])
        return Expansion(values[..., 0], gradients, hessians.reshape(*gradients.shape, -1))

    def _evaluate(self, symbols: Symbols, outputs: list[ca.SX]) -> list[np.ndarray]:
        examples = self._examples
        columns = [
            np.vstack([e.states for e in examples]),
            np.vstack([np.pad(e.controls, ((0, 1), (0, 0))) for e in examples]),
        ]
        columns += [np.vstack([(e.stages or {})[name] for e in examples]) for name in symbols.stages]
        inputs = [symbols.x, symbols.u, *symbols.stages.values(), *symbols.parameters.values()]
        function = ca.Function("along", inputs, [ca.densify(ca.vec(output.T)) for output in outputs])
        results = function.map(len(self.final)).call(
            [*(c.T for c in columns), *map(self.model.parameters.get, symbols.parameters)]
        )
        return [r.full().T.reshape(-1, *output.shape).copy() for r, output in zip(results, outputs, strict=True)]
