"""Iterative LQR with control limits (Tassa, Mansard and Todorov, 2014)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cs_control.kernels.jit import call, jit
from cs_control.planning.box_qp import box_qp
from cs_control.planning.problem import Problem, Trajectory, roll_out
from cs_control.planning.riccati import RiccatiKernels

_LEAST_DAMPING, _MOST_DAMPING = 1e-4, 1e9
_LINE_SEARCH_STEPS = 8


class Ilqr:
    """Stops after `iterations`, or when a step would lower the cost by less than `tolerance` of it."""

    def __init__(self, problem: Problem, iterations: int = 100, tolerance: float = 1e-9) -> None:
        self.problem, self.iterations, self.tolerance = problem, iterations, tolerance
        self._kernels = kernels = RiccatiKernels(problem)
        self._addresses = kernels.terminal.address, kernels.backup.address, kernels.bounded_backup.address
        self.feedback_gain = np.zeros((problem.horizon, len(problem.model.controls), len(problem.model.states)))
        """K of the last solve, in u = planned u + K (x - planned x)."""
        self.iterations_used = 0

    def solve(self, state: ArrayLike, controls: ArrayLike | None = None) -> Trajectory:
        result = self.problem.new_trajectory(state, controls)
        self.iterations_used = _optimise(
            self.problem.compiled(),
            self._addresses,
            result.states,
            result.controls,
            result.shares,
            self.feedback_gain,
            self.iterations,
            self.tolerance,
        )
        return result


@jit
def _optimise(
    problem: tuple,
    kernels: tuple,
    states: np.ndarray,
    controls: np.ndarray,
    shares: np.ndarray,
    gain: np.ndarray,
    iterations: int,
    tolerance: float,
) -> int:
    cost = roll_out(problem, states, controls, shares, None)
    step = np.empty_like(controls)
    damping, used = 0.0, 0
    while used < iterations and math.isfinite(cost) and damping < _MOST_DAMPING:
        slope, curvature = _backward_pass(problem, kernels, states, controls, damping, step, gain)
        length = 0.0
        if math.isfinite(slope + curvature):
            if -(slope + curvature) <= tolerance * abs(cost):
                break
            used += 1
            length = _line_search(problem, states, controls, shares, step, gain, slope, curvature)
            cost = shares.sum()
        if length == 0:
            damping = max(30 * damping, _LEAST_DAMPING)
        elif length == 1:
            damping = damping / 10 if damping > _LEAST_DAMPING else 0.0
    return used


@jit
def _backward_pass(
    problem: tuple,
    kernels: tuple,
    states: np.ndarray,
    controls: np.ndarray,
    damping: float,
    step: np.ndarray,
    gain: np.ndarray,
) -> tuple[float, float]:
    """Fill `step` and `gain`. A step of length a should change the cost by a slope + a² curvature; NaN on failure."""
    _, _, grids, parameters, stages = problem
    terminal, backup, bounded_backup = kernels
    horizon, nu, nx = gain.shape
    v_x, v_xx = np.empty((2, nx)), np.empty((2, nx, nx))  # Steps t and t + 1 take turns.
    q_uu, q_u, below, above, side = np.empty((nu, nu)), np.empty(nu), np.empty(nu), np.empty(nu), np.empty(nu)
    change, inside, work, damped_by = np.empty(2), np.empty(1), np.empty((nu + 1, nu)), np.full(1, damping)

    call(terminal, grids, parameters, stages[horizon], states[horizon], v_x[horizon % 2], v_xx[horizon % 2])
    slope = curvature = 0.0
    for t in range(horizon - 1, -1, -1):
        inputs = grids, parameters, stages[t], states[t], controls[t], v_x[1 - t % 2], v_xx[1 - t % 2], damped_by
        outputs = gain[t], v_x[t % 2], v_xx[t % 2], change
        call(backup, *inputs, step[t], *outputs, inside, q_uu, q_u, below, above)
        if not inside[0]:
            if not box_qp(q_uu, q_u, below, above, step[t], side, work):
                return math.nan, math.nan
            call(bounded_backup, *inputs, step[t], side, *outputs)
        slope += change[0]
        curvature += change[1]
    return slope, curvature


@jit
def _line_search(
    problem: tuple,
    states: np.ndarray,
    controls: np.ndarray,
    shares: np.ndarray,
    step: np.ndarray,
    gain: np.ndarray,
    slope: float,
    curvature: float,
) -> float:
    """Take the longest step that gives a fair part of its promise. Returns its length, or 0 for none."""
    new_states, new_controls, new_shares = states.copy(), controls.copy(), shares.copy()
    length = 1.0
    for _ in range(_LINE_SEARCH_STEPS):
        for k in range(controls.size):
            new_controls.flat[k] = controls.flat[k] + length * step.flat[k]
        cost = roll_out(problem, new_states, new_controls, new_shares, (gain, states))
        if cost - shares.sum() <= 0.05 * (length * slope + length**2 * curvature):
            _copy(new_states, states)
            _copy(new_controls, controls)
            _copy(new_shares, shares)
            return length
        length /= 2
    return 0.0


@jit
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Several times faster than slice assignment, to compile and to run."""
    for k in range(source.size):
        target.flat[k] = source.flat[k]
