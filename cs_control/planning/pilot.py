"""The one object between a controller and a wheeled base. It needs no ROS."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cs_control.models.robots import POSE, VELOCITY, WheeledRobot
from cs_control.planning.arcs import along_arc
from cs_control.planning.controller import Controller, Plan
from cs_control.planning.navigator import Navigator
from cs_control.planning.observation import observe
from cs_control.planning.status import Mode, Status
from cs_control.planning.stop_check import hazard
from cs_control.planning.terrain import Terrain
from cs_control.planning.timeouts import FORECAST_TIMEOUT, STATE_TIMEOUT, TELEOP_TIMEOUT
from cs_control.world.forecasts import NOBODY, Forecasts
from cs_control.world.motion import STOP, Command, Odometry

BLIND_SPEED = 0.25  # m/s, while forecasts are stale
_SHORTEST_PERIOD = 0.015  # s
_BASE_LAG = 0.05  # s that a base is assumed to need to follow a command


class Pilot:
    """Owns freshness, delay, the route, the limits and the stop check, around any `Controller`.

    `offsets` are the controller's step times from now. Timeouts are measured on `clock`, which
    must be steady; everything else runs on the odometry's stamps.
    """

    def __init__(
        self,
        robot: WheeledRobot,
        controller: Controller,
        navigator: Navigator,
        offsets: np.ndarray,
        delay: float = 0.0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.robot, self.controller, self.navigator = robot, controller, navigator
        self._offsets, self._delay, self._clock = offsets, delay, clock
        self._odometry: Odometry | None = None
        self._odometry_at = -math.inf
        self._forecasts, self._forecasts_at = NOBODY, math.inf
        self._teleop, self._teleop_at = STOP, -math.inf
        self._velocity = np.zeros(2)  # the speed and turn last commanded
        self._sent: deque[tuple[float, Command]] = deque()
        self.status = Status(Mode.FAULT, "no odometry yet")
        self.plan: Plan | None = None
        """In the terrain's frame."""
        self.solve_seconds = 0.0

    def set_forecasts(self, forecasts: Forecasts) -> None:
        if self._forecasts is NOBODY or forecasts.times[0] != self._forecasts.times[0]:  # A frozen source is stale.
            self._forecasts_at = self._clock()
        self._forecasts = forecasts

    def set_teleop(self, command: Command) -> None:
        self._teleop, self._teleop_at = command, self._clock()

    def stop(self, reason: str) -> Command:
        """A fault: stop at once, whatever the acceleration limit."""
        self.status, self.plan = Status(Mode.FAULT, reason), None
        self._velocity = self.robot.brake(self._velocity, 1e9)
        self._sent.clear()
        self.controller.reset()
        return STOP

    def watch(self) -> Command | None:
        """Call this often. It returns a stop while the state is stale."""
        if self._clock() - self._odometry_at <= STATE_TIMEOUT:
            return None
        return self.stop(
            "no odometry yet" if math.isinf(self._odometry_at) else f"no new odometry for {STATE_TIMEOUT} s"
        )

    def refuse(self, reason: str) -> Command:
        """The answer to a state that arrived but cannot be acted on."""
        self._odometry_at = self._clock()
        return self.stop(reason)

    def command(self, odometry: Odometry) -> Command | None:
        """The answer to a new state; None to one whose stamp has hardly moved on from the last."""
        if not np.isfinite([odometry.time, *odometry.pose, odometry.speed, odometry.yaw_rate]).all():
            return self.refuse("the odometry holds a NaN or infinite value")
        previous = self._odometry
        if previous and 0 <= odometry.time - previous.time < _SHORTEST_PERIOD:
            return None
        self._odometry, self._odometry_at = odometry, self._clock()
        if previous and odometry.time < previous.time:
            self._forecasts = NOBODY
            self.navigator.drop_route()
            return self.stop("the odometry's time went backward")
        resuming = not previous or self.status.mode is Mode.FAULT
        period = self._offsets[1] if resuming or not previous else min(odometry.time - previous.time, STATE_TIMEOUT)
        try:
            self._anchor(odometry, resuming)
            command = self._drive(odometry, float(period))
        except Exception as error:  # Whatever went wrong, the robot must be told to stop.
            return self.stop(f"planning failed: {type(error).__name__}: {error}")
        self._sent.append((odometry.time, command))
        return command

    def _anchor(self, odometry: Odometry, resuming: bool) -> None:
        """Plan from the last command, which is smooth, but never from far above what the base is doing.

        Only a route resumed after a fault starts from the measured speed: a robot that is being pushed gets no help.
        """
        robot = self.robot
        if resuming and self.navigator.follower:
            self._velocity[0] = min(max(odometry.speed, -robot.reverse_speed), robot.max_speed)
        slack = 0.3 + robot.max_accel * (self._delay + 0.2)
        self._velocity[0] = min(max(self._velocity[0], min(odometry.speed, 0) - slack), max(odometry.speed, 0) + slack)

    def _drive(self, odometry: Odometry, period: float) -> Command:
        robot, navigator = self.robot, self.navigator
        navigator.refresh_terrain()
        terrain = navigator.terrain
        if terrain is None:
            return self.stop("no map yet")
        now = odometry.time + self._delay
        state = np.concatenate([self._predicted_pose(odometry, terrain), self._velocity])
        forecasts = replace(self._forecasts, positions=terrain.frame.to_local(self._forecasts.positions))
        blind = self._clock() - self._forecasts_at > FORECAST_TIMEOUT
        speed_limit = min(robot.max_speed, BLIND_SPEED) if blind else robot.max_speed

        self.plan = None
        if self._clock() - self._teleop_at <= TELEOP_TIMEOUT:
            if not np.isfinite(self._teleop).all():
                return self.stop("the teleoperation command holds a NaN or infinite value")
            self.status = Status(Mode.TELEOP, "driven by teleoperation")
            navigator.drop_route()
            turn = robot.turn_for(*self._teleop)
            target = np.array([self._teleop.speed, self._velocity[1] if math.isnan(turn) else turn])
        else:
            still = max(abs(odometry.speed), abs(odometry.yaw_rate) / 4) < 0.03
            navigator.update(state, now, forecasts, at_rest=still and robot.braking_time(self._velocity) == 0)
            self.status = _status(navigator)
            target = self._follow(state, now, period, terrain, forecasts, speed_limit)
            if self.plan and self.plan.failure:
                return self.stop(f"the solve failed: {self.plan.failure}")
        if not np.isfinite(target).all():
            return self.stop("the solve failed: the plan is not finite")
        if blind and self.status.mode in (Mode.DRIVING, Mode.TELEOP):
            self.status = Status(Mode.CAUTIOUS, f"slowed: no forecasts for {FORECAST_TIMEOUT} s")

        target[0] = min(max(target[0], -speed_limit), speed_limit)
        velocity = robot.approach(self._velocity, target, period)
        if danger := hazard(robot, terrain, forecasts, state[POSE], velocity, now, period + _BASE_LAG):
            velocity = robot.brake(self._velocity, period)
            self.status = Status(Mode.CAUTIOUS, f"braking for {danger}")
        self._velocity = velocity
        return Command(float(velocity[0]), float(robot.yaw_rate(*velocity)))

    def _follow(
        self, state: np.ndarray, now: float, period: float, terrain: Terrain, forecasts: Forecasts, speed_limit: float
    ) -> np.ndarray:
        """The controller's speed and turn for one period from now; braking, with no route left to drive."""
        follower = self.navigator.follower
        if not follower or follower.finished:
            self.controller.reset()
            return self.robot.brake(self._velocity, period)
        started = time.perf_counter()
        reference = follower.reference(state, float(self._offsets[1]), len(self._offsets) - 1, speed_limit)
        observation = observe(self.robot, state, now + self._offsets, reference, terrain, forecasts, speed_limit)
        self.plan = self.controller.act(observation, now)
        self.solve_seconds = time.perf_counter() - started
        return self.plan.state_at(now + period)[VELOCITY]

    def _predicted_pose(self, odometry: Odometry, terrain: Terrain) -> tuple[float, float, float]:
        """Where the robot will be when the next command reaches it, after those still on their way."""
        pose = tuple(terrain.frame.to_local(odometry.pose))
        since = odometry.time - self._delay
        while len(self._sent) > 1 and self._sent[1][0] <= since:
            self._sent.popleft()
        ends = [sent_at for sent_at, _ in self._sent][1:] + [odometry.time]
        for (sent_at, command), end in zip(self._sent, ends, strict=False):
            seconds = max(0.0, end - max(sent_at, since))
            pose = along_arc(pose[0], pose[1], pose[2], command.speed * seconds, command.yaw_rate * seconds)
        return pose[0], pose[1], pose[2]


def _status(navigator: Navigator) -> Status:
    if navigator.failure:
        return Status(Mode.FAILED, str(navigator.failure))
    if navigator.goal is None:
        return Status(Mode.IDLE, "waiting for a goal")
    if navigator.arrived:
        return Status(Mode.ARRIVED, "at the goal")
    return Status(Mode.DRIVING, "following the route" if navigator.follower else "searching for a route")
