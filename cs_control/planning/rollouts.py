"""Many control sequences simulated at once, for any model."""

import numpy as np
from numpy.typing import ArrayLike

from cs_control.kernels.jit import call, jit_in_place
from cs_control.kernels.kernel import Kernel
from cs_control.kernels.memory import aligned_zeros
from cs_control.kernels.target import host
from cs_control.planning.problem import Problem


class Rollouts:
    """Equations run in float32 across the CPU's lanes, and the engine on its threads."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        x, u = problem.symbols.x, problem.symbols.u
        lanes = host().lanes(np.float32)
        self._step = Kernel(
            [*problem.data_symbols, x, u], [problem.transition(u)[1]], lanes=lanes, dtype=np.float32, uniform=range(2)
        )

    def __call__(self, state: ArrayLike, controls: np.ndarray) -> np.ndarray:
        """The states (horizon, states, samples) after each of `controls` (horizon, controls, samples)."""
        problem, lanes = self._problem, self._step.lanes
        horizon, nx, nu = problem.horizon, len(problem.model.states), len(problem.model.controls)
        if controls.shape[:-1] != (horizon, nu):
            raise ValueError(f"controls need shape ({horizon}, {nu}, samples)")
        start = np.broadcast_to(np.asarray(state, float), nx)
        if problem.engine:
            return problem.engine.rollouts(start, controls)
        parameters, stages, controls = (
            np.ascontiguousarray(array, np.float32) for array in (problem.parameters, problem.stages, controls)
        )
        samples = controls.shape[-1]
        x, u = aligned_zeros((-(-samples // lanes), nx, lanes), np.float32), aligned_zeros((nu, lanes), np.float32)
        x[:] = start[:, None]
        states = np.empty((horizon, nx, samples), np.float32)
        _simulate(self._step.address, problem.grids.rows, parameters, stages, controls, x, u, states)
        return states


@jit_in_place
def _simulate(
    step: int,
    grids: np.ndarray,
    parameters: np.ndarray,
    stages: np.ndarray,
    controls: np.ndarray,
    x: np.ndarray,
    u: np.ndarray,
    states: np.ndarray,
) -> None:
    lanes = u.shape[1]
    for t in range(len(controls)):
        for block in range(len(x)):
            first = block * lanes
            count = min(lanes, controls.shape[2] - first)
            for i in range(len(u)):
                _copy(controls[t, i, first:], u[i], count)
            call(step, grids, parameters, stages[t], x[block], u, x[block])
            for i in range(states.shape[1]):
                _copy(x[block, i], states[t, i, first:], count)


@jit_in_place
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for k in range(count):
        target[k] = source[k]
