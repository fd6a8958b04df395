"""The one object between a controller and an arm's servos. It needs no ROS."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from cs_control.planning.arm.clearance import Clearance
from cs_control.planning.arm.stop_check import StopCheck
from cs_control.planning.arm.task import Task
from cs_control.planning.controller import Controller, Plan
from cs_control.planning.status import Mode, Status
from cs_control.planning.timeouts import STATE_TIMEOUT
from cs_control.world.pose import wrap
from cs_control.world.reference import JointReference, holding
from cs_control.world.solids import Solid

_LAG = 0.15  # s by which an arm may trail its reference
_SLACK = 0.05  # rad or m, on top of that
_MOVED = 0.01  # rad or m by which a resting arm has been moved by someone else
_LINGER = 0.3  # s for which an arm at rest is still told so


class ArmPilot:
    """Owns freshness, delay, the limits and the stop check, around any `Controller`.

    Each plan starts from the last reference, which is smooth, and from the measured positions only when
    the two have parted. Every reference ends at rest, and an arm with nothing to do is sent nothing.
    """

    def __init__(
        self,
        task: Task,
        controller: Controller,
        offsets: np.ndarray,
        delay: float = 0.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.arm, self.task, self.controller = task.arm, task, controller
        self._offsets, self._delay, self._clock = offsets, delay, clock
        self._clearance = Clearance(self.arm, task.touchable)
        self._check = StopCheck(self.arm, self._clearance, float(offsets[1]), len(offsets) - 1)
        self._unlimited = self.arm.periodic & np.isinf(self.arm.ranges[:, 0])
        self._time = self._heard_at = self._next_plan = self._commanding_until = -math.inf
        self._guided = False
        self.reference: JointReference | None = None
        self.status = Status(Mode.FAULT, "no joint states yet")
        self.plan: Plan | None = None
        self.solve_seconds = 0.0

    def set_obstacles(self, obstacles: Sequence[Solid]) -> None:
        self._clearance.set_obstacles(obstacles)
        self.task.set_obstacles(obstacles)

    def set_guided(self, guided: bool) -> None:
        """While a person guides the arm it is sent nothing. It then holds where it was left, with no goal."""
        if guided != self._guided:
            self._guided, self.reference = guided, None
            self.task.set_goal(None)
            self._commanding_until = -math.inf if guided else math.inf

    def hold_at(self, positions: np.ndarray) -> None:
        """For a drive that is streamed positions, and so never runs a reference's stop by itself."""
        self.reference = holding(self._time, positions)

    def streamed(self, period: float) -> np.ndarray | None:
        """For such a drive, the positions to reach one `period` after the last state; None to send nothing."""
        if self.reference is None or self._time >= self._commanding_until:
            return None
        return self.reference.at(self._time + self._delay + period)[0]

    def stop(self, reason: str) -> JointReference | None:
        """A fault. Returns the last reference, whose stop has been checked, if the arm may still be moving."""
        self.status, self.plan = Status(Mode.FAULT, reason), None
        self.controller.reset()
        self.task.restart()
        return self.reference if self._time < self._commanding_until else None

    def is_stale(self) -> bool:
        return self._clock() - self._heard_at > STATE_TIMEOUT

    def refuse(self, reason: str) -> JointReference | None:
        """The answer to a state that arrived but cannot be acted on."""
        self._heard_at = self._clock()
        return self.stop(reason)

    def command(self, stamp: float, measured: np.ndarray) -> JointReference | None:
        """The answer to the joints' positions at `stamp`; None when there is nothing new to say."""
        if not np.isfinite([stamp, *measured]).all():
            return self.refuse("the joint states hold a NaN or infinite value")
        if stamp == self._time:
            return None
        backward, self._time, self._heard_at = stamp < self._time, stamp, self._clock()
        if backward:
            self.reference, self._next_plan, self._commanding_until = None, stamp, -math.inf
            return self.stop("the joint states' time went backward")
        if self._guided:
            self.status, self.plan = Status(Mode.TELEOP, "guided by hand; commanding nothing"), None
            return None
        if stamp < self._next_plan:
            return None
        try:
            reference = self._advance(stamp, measured)
        except Exception as error:  # Whatever went wrong, the arm must be left with a stop.
            return self.stop(f"planning failed: {type(error).__name__}: {error}")
        # States that queued up during a slow plan are not planned for.
        self._next_plan = stamp + max(self.task.shortest_period, self._clock() - self._heard_at)
        return reference if stamp < self._commanding_until else None

    def _advance(self, stamp: float, measured: np.ndarray) -> JointReference | None:
        started, now = time.perf_counter(), stamp + self._delay
        reference = self._anchored(stamp, measured)
        positions, speeds, _ = reference.at(now)
        state = np.concatenate([positions, speeds])
        observation = self.task.observe(state, measured, now + self._offsets)
        self.status, self.plan, self.reference = self.task.status, None, reference
        if observation or speeds.any() or self._commanding_until == math.inf:
            self._commanding_until = max(now, reference.times[-1]) + _LINGER
        if observation is None:
            self.controller.reset()
            return reference
        self.plan = plan = self.controller.act(observation, now)
        if plan.failure:
            return self.stop(f"the solve failed: {plan.failure}")
        candidate, hazard = self._check.checked(state, plan.controls, now, self.task.end_room)
        if hazard:
            self.status = Status(Mode.CAUTIOUS, f"braking for {hazard}")
        elif np.isfinite(candidate.positions).all():
            self.reference = candidate
        self.solve_seconds = time.perf_counter() - started - self.task.search_seconds
        return self.reference

    def _anchored(self, stamp: float, measured: np.ndarray) -> JointReference:
        """The last reference, or a hold at the measured positions if the arm is somewhere else."""
        if self.reference:
            apart = measured - self.reference.at(stamp)[0]
            apart = np.where(self._unlimited, wrap(apart), apart)
            resting = stamp >= self._commanding_until
            if (np.abs(apart) < (_MOVED if resting else _SLACK + (_LAG + self._delay) * self.arm.max_speed)).all():
                return self.reference
            measured = self.reference.at(stamp)[0] + apart
            if not resting:
                self.task.note_lapse()
        self.controller.reset()
        self.task.restart()
        return holding(stamp, measured)
