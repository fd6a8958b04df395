"""A model and a cost compiled together, with the run-time data that they read."""

from dataclasses import dataclass

import casadi as ca
import numpy as np
from numpy.typing import ArrayLike

from cs_control.costs.cost import Cost, expand, weight_name
from cs_control.errors import InputError
from cs_control.kernels.algebra import clip
from cs_control.kernels.grids import GridTable
from cs_control.kernels.jit import call, jit_in_place
from cs_control.kernels.kernel import Kernel
from cs_control.models.learned import UNMEASURED, LearnedStep
from cs_control.models.model import Engine, Model, Symbols
from cs_control.settings import unknown_name


@dataclass(frozen=True)
class Trajectory:
    states: np.ndarray  # (horizon + 1, states)
    controls: np.ndarray  # (horizon, controls), within their bounds
    shares: np.ndarray  # (terms,), each term's part of the cost

    @property
    def cost(self) -> float:
        return float(self.shares.sum())


class Problem:
    """Minimise `cost` over `horizon` steps of `model`. Every solver takes one of these.

    `problem[name] = value` sets a weight, parameter or stage value; neither that nor `set_grid`
    compiles anything.
    """

    def __init__(self, model: Model, cost: Cost, horizon: int) -> None:
        self.model, self.horizon = model, horizon
        self.term_names = [term.name for term in cost]
        if len(set(self.term_names)) < len(cost):
            raise InputError(f"cost terms need different names, not {self.term_names}")

        self.symbols = symbols = Symbols(model)
        x, u = symbols.x, symbols.u
        self.engine = model.step if isinstance(model.step, Engine) else None
        self._engine_step = self.engine.step_callback() if self.engine else None
        self.learned = model.step if isinstance(model.step, LearnedStep) else None
        if self.learned:
            self.written_step, self._particle_step = self.learned.mean_and_particle(symbols)
        else:
            self.written_step = self._particle_step = (
                x if isinstance(model.step, Engine) else ca.SX(model.step(symbols))
            )
        self.next_state = symbols.solved(self.written_step)
        if self.next_state.shape != x.shape:
            raise InputError(f"the model's step returns shape {self.next_state.shape} for {x.numel()} states")
        self.lower, self.upper = model.control_bounds(symbols)
        self.running = expand(cost, symbols, ca.vertcat(x, u), final=False)
        self.final = expand(cost, symbols, x, final=True)
        # Every kernel starts with these inputs.
        self.data_symbols = [ca.SX(ca.vertcat(*known.values())) for known in (symbols.parameters, symbols.stages)]

        self.parameters = np.zeros(self.data_symbols[0].numel())
        self.stages = np.zeros((horizon + 1, self.data_symbols[1].numel()))
        self.grids = GridTable(len(symbols.grids))
        self._views = _views(self.parameters, symbols.parameters) | _views(self.stages, symbols.stages)
        initial = dict(model.parameters) | {weight_name(term.name): term.weight for term in cost}
        for name in initial.keys() & self._views.keys():
            self[name] = initial[name]
        for name, values in self.learned.ensemble.values().items() if self.learned else ():
            self[name] = values

        so_far = ca.SX.sym("so_far", len(cost))
        bounded, next_state, shares = self.transition(u)
        self.step = Kernel([*self.data_symbols, x, u, so_far], [bounded, next_state, so_far + shares])
        self.finish = Kernel([*self.data_symbols, x, so_far], [so_far + self.final.shares])

    def transition(self, wanted: ca.SX, *, particle: bool = False) -> list[ca.SX]:
        """The control `wanted` brought within its bounds, the next state, and each term's cost.

        With a learned model the next state is the ensemble's mean, or that of one `particle`.
        """
        bounded = clip(wanted, self.lower, self.upper)
        next_state = self.symbols.solved(self._particle_step) if particle and self.learned else self.next_state
        return [bounded, *ca.substitute([next_state, self.running.shares], [self.symbols.u], [bounded])]

    def __contains__(self, name: str) -> bool:
        return name in self._views

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._views:
            raise unknown_name("parameter", name, self._views)
        return self._views[name]

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        """A stage value has one row for each of the horizon + 1 states, or one row for all."""
        self[name][...] = value

    def set_grid(self, name: str, values: np.ndarray, resolution: float) -> None:
        if name not in self.symbols.grids:
            raise unknown_name("grid", name, self.symbols.grids)
        self.grids[self.symbols.grids[name]] = values
        self[f"{name}.cells_per_metre"] = 1 / resolution

    def whole_state(self, state: ArrayLike) -> ArrayLike:
        """With the model's unmeasured states added, if it has any and they were left out."""
        if UNMEASURED in self._views and np.size(state) + self[UNMEASURED].size == len(self.model.states):
            return np.append(state, self[UNMEASURED])
        return state

    def new_trajectory(self, state: ArrayLike, controls: ArrayLike | None) -> Trajectory:
        """Checked memory for compiled loops to fill, holding copies of the first state and the controls."""
        states = np.empty((self.horizon + 1, len(self.model.states)))
        copied = np.empty((self.horizon, len(self.model.controls)))
        states[0], copied[:] = self.whole_state(state), 0.0 if controls is None else controls
        return Trajectory(states, copied, np.empty(len(self.term_names)))

    def rollout(
        self, state: ArrayLike, controls: ArrayLike | None = None, feedback: tuple[np.ndarray, np.ndarray] | None = None
    ) -> Trajectory:
        """`feedback` is gains (horizon, controls, states) and the states (horizon, states) that they pull toward."""
        result = self.new_trajectory(state, controls)
        if feedback is not None:
            if UNMEASURED in self._views:
                spare = [(0, 0), (0, 0), (0, result.states.shape[1] - feedback[1].shape[-1])]
                feedback = (
                    np.pad(feedback[0], spare[-feedback[0].ndim :]),
                    np.pad(feedback[1], spare[-feedback[1].ndim :]),
                )
            shapes = (*result.controls.shape, result.states.shape[1]), result.states[1:].shape
            gain, nominal = (
                np.array(np.broadcast_to(a, shape), float, order="C") for a, shape in zip(feedback, shapes, strict=True)
            )
            feedback = gain, nominal
        roll_out(self.compiled(), result.states, result.controls, result.shares, feedback)
        return result

    def compiled(self) -> tuple:
        """What `roll_out` needs of the problem."""
        engine = self._engine_step.address if self._engine_step else 0
        return self.step.address, self.finish.address, self.grids.rows, self.parameters, self.stages, engine


def _views(array: np.ndarray, symbols: dict[str, ca.SX]) -> dict[str, np.ndarray]:
    ends = np.cumsum([symbol.numel() for symbol in symbols.values()], dtype=int)
    return dict(zip(symbols, np.split(array, ends, axis=-1), strict=False))


@jit_in_place
def roll_out(
    problem: tuple, states: np.ndarray, controls: np.ndarray, shares: np.ndarray, feedback: tuple | None
) -> float:
    """Simulate from `states[0]` in place, and return the cost.

    With `feedback`, a pair of gains and nominal states, each control is first corrected for the
    state's distance from the nominal.
    """
    step, finish, grids, parameters, stages, engine = problem
    horizon = len(controls)
    for k in range(len(shares)):
        shares[k] = 0.0
    for t in range(horizon):
        x, u = states[t], controls[t]
        if feedback is not None:
            gain, nominal = feedback
            for i in range(len(u)):
                correction = 0.0
                for j in range(len(x)):
                    correction += gain[t, i, j] * (x[j] - nominal[t, j])
                u[i] += correction
        call(step, grids, parameters, stages[t], x, u, shares, u, states[t + 1], shares)
        if engine:
            call(engine, x, u, states[t + 1])
    call(finish, grids, parameters, stages[horizon], states[horizon], shares, shares)
    total = 0.0
    for share in shares:
        total += share
    return total
