"""Iterative LQR and differential dynamic programming, with control limits (Tassa, Mansard and Todorov, 2014)."""

import math
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cs_control.kernels.jit import call, jit_in_place
from cs_control.kernels.memory import aligned_zeros
from cs_control.planning.box_qp import box_qp
from cs_control.planning.derivatives import Derivatives, differentiate
from cs_control.planning.problem import Problem, Trajectory, roll_out
from cs_control.planning.riccati import RiccatiKernels

_LEAST_DAMPING, _MOST_DAMPING = 1e-4, 1e9
_LINE_SEARCH_STEPS = 8


class _Workspace(NamedTuple):
    """Matrices have `Derivatives`' columns."""

    policy: np.ndarray  # each step's gain, with the step in the control as its value
    knots: np.ndarray
    curvature: np.ndarray
    q: np.ndarray
    value: np.ndarray
    last_column: np.ndarray
    pivot: np.ndarray
    change: np.ndarray
    damping: np.ndarray
    bounded: np.ndarray  # whether the pass minds the control bounds
    qp: np.ndarray  # Q_uu; Q_u; the room below and above the control; the step; the side; scratch
    trial: tuple  # states, controls and shares of the line search


class Ilqr:
    """Stops after `iterations`, or when a step would lower the cost by less than `tolerance` of it."""

    second_order: ClassVar[bool] = False

    def __init__(self, problem: Problem, iterations: int = 100, tolerance: float = 1e-9) -> None:
        self.problem, self.iterations, self.tolerance = problem, iterations, tolerance
        self._derivatives = derivatives = Derivatives(problem, second_order=self.second_order)
        width, curvature = derivatives.width, derivatives.curvature
        self._riccati = riccati = RiccatiKernels(derivatives.jacobian, width, second_order=self.second_order)
        kernels = derivatives.terminal, riccati.expand, riccati.solve, riccati.solve_bounded, riccati.back_up
        self._kernels = *(kernel.address for kernel in kernels), curvature.address if curvature else 0

        nx, nu, trial = len(problem.model.states), len(problem.model.controls), problem.new_trajectory(0, None)
        workspace = _Workspace(
            policy=aligned_zeros((problem.horizon, nu, width)),
            knots=derivatives.knots,
            curvature=aligned_zeros((nx + nu, width)),
            q=aligned_zeros((nx + nu, width)),
            value=aligned_zeros((nx, width)),
            last_column=np.eye(width)[nx + nu],
            pivot=aligned_zeros((width,)),
            change=aligned_zeros((2, width)),
            damping=np.zeros(1),
            bounded=np.ones(1, bool),
            qp=np.zeros((2 * nu + 6, nu)),
            trial=(trial.states, trial.controls, trial.shares),
        )
        self._workspace = tuple(workspace)  # Numba takes several microseconds longer to recognise a named tuple.
        self.feedback_gain = workspace.policy[..., :nx]
        """K of the last solve, in u = planned u + K (x - planned x)."""
        self.iterations_used = 0

    def solve(self, state: ArrayLike, controls: ArrayLike | None = None) -> Trajectory:
        result = self.problem.new_trajectory(state, controls)
        nominal = result.states, result.controls, result.shares
        kernels = self._kernels, self._derivatives.compiled
        self.iterations_used = _optimise(
            self.problem.compiled(), kernels, nominal, self._workspace, self.iterations, float(self.tolerance)
        )
        return result


class Ddp(Ilqr):
    """Keeps the dynamics' second derivatives, and so converges quadratically where iLQR is only linear."""

    second_order = True


@jit_in_place
def regulate(problem: tuple, kernels: tuple, states: np.ndarray, controls: np.ndarray, arrays: tuple) -> bool:
    """One backward pass that ignores the bounds, damped no more than it must be. False on failure."""
    work, damping = _Workspace(*arrays), 0.0
    work.bounded[0] = False
    while damping < _MOST_DAMPING:
        work.damping[0] = damping
        if math.isfinite(_backward_pass(problem, kernels, states, controls, work)[0]):
            return True
        damping = max(30 * damping, _LEAST_DAMPING)
    return False


@jit_in_place
def _optimise(problem: tuple, kernels: tuple, nominal: tuple, arrays: tuple, iterations: int, tolerance: float) -> int:
    work, (states, controls, shares) = _Workspace(*arrays), nominal
    cost = roll_out(problem, states, controls, shares, None)
    damping, used, work.bounded[0] = 0.0, 0, True
    while used < iterations and math.isfinite(cost) and damping < _MOST_DAMPING:
        work.damping[0] = damping
        slope, curvature = _backward_pass(problem, kernels, states, controls, work)
        length = 0.0
        if math.isfinite(slope + curvature):
            if -(slope + curvature) <= tolerance * abs(cost):
                break
            used += 1
            length, cost = _line_search(problem, nominal, cost, slope, curvature, work)
        if length == 0:
            damping = max(30 * damping, _LEAST_DAMPING)
        elif length == 1:
            damping = damping / 10 if damping > _LEAST_DAMPING else 0.0
    return used


@jit_in_place
def _backward_pass(
    problem: tuple, kernels: tuple, states: np.ndarray, controls: np.ndarray, work: _Workspace
) -> tuple[float, float]:
    """Fill `policy`. A step of length a should change the cost by a slope + a² curvature; NaN on failure."""
    grids, parameters, stages = problem[2:5]
    (terminal, expand, solve, solve_bounded, back_up, second_order), derivatives = kernels
    horizon, knots, q, value = len(controls), work.knots, work.q, work.value
    (nz, width), lanes, bounded = q.shape, len(knots), work.bounded[0]
    call(terminal, grids, parameters, stages[horizon], states[horizon], value)
    slope = curvature = 0.0
    for t in range(horizon - 1, -1, -1):
        lane = t & (lanes - 1)
        if lane == lanes - 1 or t == horizon - 1:
            differentiate(problem, derivatives, states, controls, t - lane, knots)
        policy, knot = work.policy[t], knots[lane]
        if second_order:
            call(second_order, grids, parameters, stages[t], states[t], controls[t], value, work.curvature)
        for k in range(0, width, lanes):
            call(expand, grids, value, knot, knot[0, k:], work.curvature[0, k:], work.last_column[k:], q[0, k:])
        for k in range(0, width, lanes):
            call(solve, grids, q, work.damping, q[0, k:], policy[0, k:], work.pivot, value[0, k:], work.change[0, k:])
        free = work.pivot[0] > 0 and (not bounded or _within_bounds(policy, knot, nz))
        if not free:
            if not bounded or not _find_active_bounds(q, knot, work.damping[0], work.qp):
                return math.nan, math.nan
            side = work.qp[len(policy) + 4]
            for k in range(0, width, lanes):
                call(solve_bounded, grids, q, work.damping, side, q[0, k:], knot[0, k:], policy[0, k:])
        for k in range(0, 0 if free and not work.damping[0] else width, lanes):
            call(back_up, grids, q, policy, q[0, k:], policy[0, k:], value[0, k:], work.change[0, k:])
        slope += work.change[0, nz]
        curvature += work.change[1, nz]
    return slope, curvature


@jit_in_place
def _within_bounds(policy: np.ndarray, knot: np.ndarray, nz: int) -> bool:
    nu, inside = len(policy), True
    for i in range(nu):
        inside &= knot[2 * nz - nu + i, nz] <= policy[i, nz] <= knot[2 * nz + i, nz]
    return inside


@jit_in_place
def _find_active_bounds(q: np.ndarray, knot: np.ndarray, damping: float, qp: np.ndarray) -> bool:
    nz, nu = len(q), qp.shape[1]
    nx = nz - nu
    for i in range(nu):
        for j in range(nu):
            qp[i, j] = q[nx + min(i, j), nx + max(i, j)] + damping * (i == j)
        qp[nu, i], qp[nu + 1, i], qp[nu + 2, i] = q[nx + i, nz], knot[nx + nz + i, nz], knot[2 * nz + i, nz]
    return box_qp(qp[:nu], qp[nu], qp[nu + 1], qp[nu + 2], qp[nu + 3], qp[nu + 4], qp[nu + 5 :])


@jit_in_place
def _line_search(
    problem: tuple, nominal: tuple, cost: float, slope: float, curvature: float, work: _Workspace
) -> tuple[float, float]:
    """Take the longest step that gives a fair part of its promise. Returns its length, 0 for none, and the cost."""
    (states, controls, shares), (new_states, new_controls, new_shares) = nominal, work.trial
    _copy(states[0], new_states[0])
    length = 1.0
    for _ in range(_LINE_SEARCH_STEPS):
        for t in range(len(controls)):
            for i in range(controls.shape[1]):
                new_controls[t, i] = controls[t, i] + length * work.policy[t, i, len(work.q)]
        new_cost = roll_out(problem, new_states, new_controls, new_shares, (work.policy, states))
        if new_cost - cost <= 0.05 * (length * slope + length**2 * curvature):
            _copy(new_states, states)
            _copy(new_controls, controls)
            _copy(new_shares, shares)
            return length, new_cost
        length /= 2
    return 0.0, cost


@jit_in_place
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(source.size):
        target.flat[k] = source.flat[k]
