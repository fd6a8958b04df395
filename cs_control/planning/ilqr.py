"""Iterative LQR with control limits (Tassa, Mansard and Todorov, 2014)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cs_control.kernels.jit import call, jit_in_place
from cs_control.planning.box_qp import box_qp
from cs_control.planning.problem import Problem, Trajectory, roll_out
from cs_control.planning.riccati import RiccatiKernels

_LEAST_DAMPING, _MOST_DAMPING = 1e-4, 1e9
_LINE_SEARCH_STEPS = 8


class _Workspace(NamedTuple):
    step: np.ndarray
    gain: np.ndarray
    trial: tuple  # states, controls and shares of the line search
    v_x: np.ndarray
    v_xx: np.ndarray
    qp: tuple  # Q_uu, Q_u, and the room below and above the control
    side: np.ndarray
    qp_work: np.ndarray
    damping: np.ndarray
    change: np.ndarray
    inside: np.ndarray


class Ilqr:
    """Stops after `iterations`, or when a step would lower the cost by less than `tolerance` of it."""

    def __init__(self, problem: Problem, iterations: int = 100, tolerance: float = 1e-9) -> None:
        self.problem, self.iterations, self.tolerance = problem, iterations, tolerance
        self._kernels = kernels = RiccatiKernels(problem)
        self._addresses = kernels.terminal.address, kernels.backup.address, kernels.bounded_backup.address
        nx, nu, trial = len(problem.model.states), len(problem.model.controls), problem.new_trajectory(0, None)
        self.feedback_gain = np.zeros((problem.horizon, nu, nx))
        """K of the last solve, in u = planned u + K (x - planned x)."""
        self.iterations_used = 0
        workspace = _Workspace(
            step=np.zeros((problem.horizon, nu)),
            gain=self.feedback_gain,
            trial=(trial.states, trial.controls, trial.shares),
            v_x=np.zeros((2, nx)),
            v_xx=np.zeros((2, nx, nx)),
            qp=(np.zeros((nu, nu)), *np.zeros((3, nu))),
            side=np.zeros(nu),
            qp_work=np.zeros((nu + 1, nu)),
            damping=np.zeros(1),
            change=np.zeros(2),
            inside=np.zeros(1),
        )
        self._workspace = tuple(workspace)  # Numba takes several microseconds longer to recognise a named tuple.

    def solve(self, state: ArrayLike, controls: ArrayLike | None = None) -> Trajectory:
        result = self.problem.new_trajectory(state, controls)
        nominal = result.states, result.controls, result.shares
        self.iterations_used = _optimise(
            self.problem.compiled(), self._addresses, nominal, self._workspace, self.iterations, float(self.tolerance)
        )
        return result


@jit_in_place
def _optimise(problem: tuple, kernels: tuple, nominal: tuple, arrays: tuple, iterations: int, tolerance: float) -> int:
    work, (states, controls, shares) = _Workspace(*arrays), nominal
    cost = roll_out(problem, states, controls, shares, None)
    damping, used = 0.0, 0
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
    """Fill `step` and `gain`. A step of length a should change the cost by a slope + a² curvature; NaN on failure."""
    _, _, grids, parameters, stages = problem
    terminal, backup, bounded_backup = kernels
    horizon, v_x, v_xx = len(controls), work.v_x, work.v_xx
    call(terminal, grids, parameters, stages[horizon], states[horizon], v_x[horizon & 1], v_xx[horizon & 1])
    slope = curvature = 0.0
    for t in range(horizon - 1, -1, -1):
        now, later = t & 1, (t + 1) & 1  # Two buffers take turns to hold the cost to go.
        inputs = grids, parameters, stages[t], states[t], controls[t], v_x[later], v_xx[later], work.damping
        outputs = work.gain[t], v_x[now], v_xx[now], work.change
        call(backup, *inputs, work.step[t], *outputs, work.inside, *work.qp)
        if not work.inside[0]:
            q_uu, q_u, below, above = work.qp
            if not box_qp(q_uu, q_u, below, above, work.step[t], work.side, work.qp_work):
                return math.nan, math.nan
            call(bounded_backup, *inputs, work.step[t], work.side, *outputs)
        slope += work.change[0]
        curvature += work.change[1]
    return slope, curvature


@jit_in_place
def _line_search(
    problem: tuple, nominal: tuple, cost: float, slope: float, curvature: float, work: _Workspace
) -> tuple[float, float]:
    """Take the longest step that gives a fair part of its promise. Returns its length, 0 for none, and the cost."""
    (states, controls, shares), (new_states, new_controls, new_shares) = nominal, work.trial
    _copy(states[0], new_states[0])
    length = 1.0
    for _ in range(_LINE_SEARCH_STEPS):
        for k in range(controls.size):
            new_controls.flat[k] = controls.flat[k] + length * work.step.flat[k]
        new_cost = roll_out(problem, new_states, new_controls, new_shares, (work.gain, states))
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
