"""Time-varying LQR and LQG, on iLQR's Riccati pass."""

import numpy as np
from numpy.typing import ArrayLike

from cs_control.errors import InputError, TaskError
from cs_control.planning.controller import Observation, Plan
from cs_control.planning.derivatives import differentiate
from cs_control.planning.ilqr import Ilqr, regulate
from cs_control.planning.kalman import KalmanFilter
from cs_control.planning.mpc import plan_of
from cs_control.planning.problem import Problem, Trajectory, roll_out
from cs_control.world.polyline import interpolate


class Lqr(Ilqr):
    """Time-varying LQR: one Riccati pass about a trajectory, with the cost's linear and cross terms."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, iterations=1)

    def gains(self, nominal: Trajectory) -> np.ndarray:
        """Each step's K, in u = nominal u + K (x - nominal x). They ignore the bounds, which rollouts apply."""
        checked, kernels = self._checked(nominal), (self._kernels, self._derivatives.compiled)
        if not regulate(self.problem.compiled(), kernels, checked.states, checked.controls, self._workspace):
            raise TaskError("there are no LQR gains: the model's or the cost's derivatives are not finite")
        return self.feedback_gain.copy()

    def transitions(self, nominal: Trajectory) -> np.ndarray:
        """Each step's A: the next state's Jacobian in this one."""
        checked, derivatives, nx = self._checked(nominal), self._derivatives, nominal.states.shape[1]
        knots, blocks = derivatives.knots, []
        for first in range(0, self.problem.horizon, len(knots)):
            differentiate(self.problem.compiled(), derivatives.compiled, checked.states, checked.controls, first, knots)
            blocks.append(knots[:, :nx, :nx].copy())
        return np.vstack(blocks)[: self.problem.horizon]

    def _checked(self, nominal: Trajectory) -> Trajectory:
        checked = self.problem.new_trajectory(nominal.states[0], nominal.controls)
        checked.states[:] = nominal.states
        return checked


class Regulator:
    """A `Controller` that holds a robot to one trajectory, which begins at the time `start`."""

    def __init__(self, lqr: Lqr, nominal: Trajectory, start: float = 0.0) -> None:
        self._problem = problem = lqr.problem
        self._nominal, self._gains, self._stages = nominal, lqr.gains(nominal), problem.stages.copy()
        self.times = start + problem.model.dt * np.arange(problem.horizon + 1)

    def reset(self) -> None:
        pass

    def act(self, observation: Observation, time: float) -> Plan:
        """The rest of the trajectory, as feedback would drive it from here."""
        return self._follow(observation.state, time)

    def _step_at(self, time: float) -> int:
        return round((time - self.times[0]) / self._problem.model.dt)

    def _follow(self, state: np.ndarray, time: float) -> Plan:
        problem, nominal, step = self._problem, self._nominal, self._step_at(time)
        if not 0 <= step < problem.horizon:
            failure = f"the trajectory lasts from {self.times[0]:g} s to {self.times[-1]:g} s"
            return Plan(np.array([time]), np.array([state]), nominal.controls[:0], {}, failure)
        times, whole = self.times[step:] - self.times[step] + time, problem.new_trajectory(state, None)
        rest = Trajectory(
            whole.states[: len(times)], interpolate(times[:-1], self.times[:-1], nominal.controls), whole.shares
        )
        *before, _, engine = problem.compiled()
        feedback = self._gains[step:], interpolate(times[:-1], self.times, nominal.states)
        roll_out((*before, self._stages[step:], engine), rest.states, rest.controls, rest.shares, feedback)
        return plan_of(problem, times, rest)


class Lqg(Regulator):
    """The same gains on a Kalman estimate. Call `act` once a step, with the measurement as the observation's state.

    A measurement is `sensor` @ state. The noises and the first state's `uncertainty` are covariances.
    """

    def __init__(
        self,
        lqr: Lqr,
        nominal: Trajectory,
        sensor: ArrayLike,
        *,
        process_noise: ArrayLike,
        sensor_noise: ArrayLike,
        uncertainty: ArrayLike,
        start: float = 0.0,
    ) -> None:
        super().__init__(lqr, nominal, start)
        self._transitions, self._sensor, nx = (
            lqr.transitions(nominal),
            np.asarray(sensor, float),
            len(nominal.states[0]),
        )
        if self._sensor.shape[1:] != (nx,):
            raise InputError(f"sensor needs a row of {nx} numbers for each measurement, not shape {self._sensor.shape}")
        self._process_noise = _covariance("process_noise", process_noise, nx)
        self._sensor_noise = _covariance("sensor_noise", sensor_noise, len(self._sensor), definite=True)
        self._uncertainty = _covariance("uncertainty", uncertainty, nx)
        self.reset()

    def reset(self) -> None:
        self.filter = KalmanFilter(self._nominal.states[0], self._uncertainty)
        self._step, self._expected = 0, self._nominal.states

    def act(self, observation: Observation, time: float) -> Plan:
        """A measurement that is not finite is left out, and so are those of steps that had no call."""
        step = self._step_at(time)
        if step < self._step:
            self.reset()
        if 0 <= step < len(self._transitions):
            for transition, mean in zip(self._transitions[self._step : step], self._expected[1:], strict=False):
                self.filter.predict(mean, transition, self._process_noise)
            if np.isfinite(observation.state).all():
                self.filter.correct(observation.state, self._sensor, self._sensor_noise)
        plan = self._follow(self.filter.mean, time)
        if not plan.failure:
            self._step, self._expected = step, plan.states
        return plan


def _covariance(name: str, value: ArrayLike, size: int, *, definite: bool = False) -> np.ndarray:
    matrix = np.asarray(value, float)
    if matrix.shape != (size, size) or not (np.isfinite(matrix).all() and np.allclose(matrix, matrix.T)):
        raise InputError(f"{name} must be a finite, symmetric matrix of {size} x {size}")
    variances = np.linalg.eigvalsh(matrix)
    if variances[0] <= 0 if definite else variances[0] < -1e-9 * variances[-1]:
        raise InputError(f"{name} must be positive {'definite' if definite else 'semi-definite'}")
    return matrix
