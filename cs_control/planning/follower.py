"""Turning a route into a timed reference that starts wherever the robot has got to."""

import math
from typing import NamedTuple

import numpy as np

from cs_control.models.robots import SPEED, TURN, YAW, WheeledRobot
from cs_control.planning.route import Leg, Route
from cs_control.planning.schedule import braking_limits, schedule
from cs_control.planning.terrain import Terrain
from cs_control.world.polyline import arc_length, interpolate
from cs_control.world.pose import wrap

_SPIN_RADIUS = 0.3  # m of progress for each radian of a spin
_USED_SHARE = 0.65  # of the robot's limits; the rest is left for corrections
_MOST_MARGIN = 0.15  # m
_END_OF_LEG = 0.03  # m


class Reference(NamedTuple):
    """One row for each step of the horizon, and one for now."""

    poses: np.ndarray
    speed: np.ndarray
    yaw_rate: np.ndarray
    margin: np.ndarray  # the clearance to ask for: no more than the route itself has


class _TimedLeg:
    def __init__(self, leg: Leg, robot: WheeledRobot, terrain: Terrain) -> None:
        self.gear, self.poses = leg
        turned = np.diff(leg.poses[:, YAW])
        self.along = arc_length(leg.poses) if leg.gear else np.append(0, np.cumsum(np.abs(turned))) * _SPIN_RADIUS
        bend = turned / np.maximum(np.diff(self.along), 1e-9)
        bend = np.append(bend, bend[-1])
        if leg.gear:
            top = robot.max_speed if leg.gear > 0 else robot.reverse_speed
            limit = np.minimum(top, 0.8 * robot.cornering_speed(np.abs(bend) + 1e-9))
            self.accel = _USED_SHARE * robot.max_accel
        else:
            limit = np.full(len(bend), 0.8 * robot.max_turn(0.0) * _SPIN_RADIUS)
            self.accel = _USED_SHARE * robot.max_turn_change * _SPIN_RADIUS
        self.squared_limit = braking_limits(self.along, limit, self.accel)
        self.table = np.column_stack([leg.poses, bend, np.minimum(terrain.clearance(leg.poses), _MOST_MARGIN)])

    def pace(self, state: np.ndarray) -> float:
        return float(self.gear * state[SPEED] if self.gear else state[TURN] * np.sign(self.table[0, 3]) * _SPIN_RADIUS)

    def project(self, state: np.ndarray, progress: float) -> float:
        """The nearest place on the leg, searching only near `progress` so that no loop is skipped."""
        first, last = np.searchsorted(self.along, [progress - 0.5, progress + 1.5])
        offset = state[:3] - self.poses[first : last + 1]
        offset[:, YAW] = wrap(offset[:, YAW])
        nearest = int(np.argmin(np.hypot(offset[:, 0], offset[:, 1]) if self.gear else np.abs(offset[:, YAW])))
        (east, north, turned), (_, _, yaw, bend, _) = offset[nearest], self.table[first + nearest]
        beyond = self.gear * (east * math.cos(yaw) + north * math.sin(yaw)) if self.gear else turned / bend
        return float(np.clip(self.along[first + nearest] + beyond, 0, self.along[-1]))


class Follower:
    """Drives one leg at a time, coming to rest at the end of each."""

    def __init__(self, route: Route, robot: WheeledRobot, terrain: Terrain) -> None:
        self.route = route
        self._legs = [_TimedLeg(leg, robot, terrain) for leg in route.legs]
        self._progress = 0.0
        self.travelled = 0.0
        """Progress along all legs, in metres."""
        self.finished = False

    def advance(self, state: np.ndarray) -> None:
        while True:
            leg = self._legs[0]
            progress = leg.project(state, self._progress)
            self.travelled += progress - self._progress
            self._progress = progress
            ended = leg.along[-1] - progress < _END_OF_LEG
            self.finished = ended and len(self._legs) == 1
            if self.finished or not ended:
                return
            self._legs, self._progress = self._legs[1:], 0.0

    def nearest_pose(self) -> np.ndarray:
        leg = self._legs[0]
        return leg.poses[min(int(np.searchsorted(leg.along, self._progress)), len(leg.poses) - 1)]

    def reference(self, state: np.ndarray, dt: float, steps: int, speed_limit: float) -> Reference:
        leg = self._legs[0]
        start = self._progress, max(0.0, leg.pace(state))
        along, pace = schedule(leg.along, leg.squared_limit, *start, leg.accel, float(speed_limit), dt, steps)
        rows = interpolate(along, leg.along, leg.table)
        rows[:, YAW] += math.tau * round((state[YAW] - rows[0, YAW]) / math.tau)
        return Reference(rows[:, :3], leg.gear * pace, rows[:, 3] * pace, rows[:, 4])
