"""Reaching along a trajectory that collocation has optimised whole, starting from the searched route."""

import functools
import math
from dataclasses import replace

import casadi as ca
import numpy as np
from scipy.interpolate import CubicHermiteSpline

from cs_control.costs import proximity
from cs_control.costs.cost import Term
from cs_control.errors import TaskError
from cs_control.models.arm import Arm
from cs_control.models.joint_motion import joint_model, usable_ranges
from cs_control.models.model import Symbols
from cs_control.planning.arm.clearance import LEAST_ROOM
from cs_control.planning.arm.follower import JointFollower, TimedFollower
from cs_control.planning.arm.reaching import Reaching
from cs_control.planning.collocation import Collocated, Collocation
from cs_control.planning.jobs import Submit, inline
from cs_control.planning.problem import Problem, Trajectory
from cs_control.world.polyline import interpolate

_STEPS = 24
_SPEED_SHARE, _ACCEL_SHARE = 0.92, 0.8  # of the limits; the rest is left for tracking
_ATTEMPTS = (0.05, 1.05), (5.0, 1.25), (500.0, 1.6)  # the pull toward the route, and the time taken over the route's
_CHECKED, _FOLLOWED = 0.005, 0.02  # rad or m between the postures that are checked, at most; s between those followed
_TAUGHT = 500.0  # the pull toward a route that follows a lesson
_SHORTEST = 0.3  # s


class CollocatedReaching(Reaching):
    """A solution is followed only if it has converged and, between its knots too, clears the true shapes."""

    def __init__(self, arm: Arm, submit: Submit = inline, seed: int = 0) -> None:
        super().__init__(arm, submit, seed)
        self.collocation = reach_collocation(arm)
        self.solution: Collocated | None = None

    def _timed(self, path: np.ndarray, slots: np.ndarray, *, taught: bool) -> JointFollower:
        route, room = super()._timed(path, slots, taught=taught), self._search.clearance.room
        least = min(2 * LEAST_ROOM, *(gap - abs(gap) / 2 for gap in map(room, path)))
        for pull, slowing in _ATTEMPTS:
            try:
                solution = self._optimised(route, slots, _TAUGHT if taught else pull, slowing)
                motion = joint_motion(solution)
                self._check(motion, least)
            except TaskError as error:
                failure = error
                continue
            times = np.linspace(0, solution.times[-1], math.ceil(solution.times[-1] / _FOLLOWED) + 1)
            self.solution, postures = solution, motion(times)
            return TimedFollower(self.arm, postures, self._margins(postures, slots), route.end_room, times)
        raise failure

    def _optimised(self, route: JointFollower, slots: np.ndarray, pull: float, slowing: float) -> Collocated:
        (times, rows), n, problem = route.timetable(0.01), len(self.arm.joints), self.collocation.problem
        duration = slowing * max(times[-1], _SHORTEST)
        positions, margins = np.hsplit(interpolate(np.linspace(0, times[-1], _STEPS + 1), times, rows), [n])
        # Constraints are interpolated between knots, where the route may be tighter than at either.
        nearest = np.rint(np.linspace(0, _STEPS, len(rows))).astype(int)
        for side in (-1, 0, 1):
            np.minimum.at(margins, np.clip(nearest + side, 0, _STEPS), rows[:, n:])
        speeds = np.gradient(positions, duration / _STEPS, axis=0)
        speeds[[0, -1]] = 0
        (lowest, highest), fastest = usable_ranges(self.arm).T, _SPEED_SHARE * self.arm.max_speed
        self.collocation.bounds[0, : 2 * n] = np.append(np.minimum(lowest, route.path.min(axis=0)), -fastest)
        self.collocation.bounds[1, : 2 * n] = np.append(np.maximum(highest, route.path.max(axis=0)), fastest)
        problem["positions"], problem["route_weight"] = positions, pull
        guess = Trajectory(np.hstack([positions, speeds]), np.diff(speeds, axis=0) * _STEPS / duration, np.zeros(2))
        end, values = np.append(route.path[-1], np.zeros(n)), {"obstacles": slots, "margins": margins}
        return self.collocation.job(guess, end=end, duration=duration, values=values)()

    def _check(self, motion: CubicHermiteSpline, least: float) -> None:
        arm, duration = self.arm, motion.x[-1]
        speeds = np.abs(motion(np.linspace(0, duration, 20 * _STEPS), 1))
        postures = motion(np.linspace(0, duration, math.ceil(duration * speeds.max() / _CHECKED) + 2))
        lowest, highest = np.minimum(arm.ranges[:, 0], postures[0]), np.maximum(arm.ranges[:, 1], postures[0])
        if (speeds > arm.max_speed).any() or (postures < lowest).any() or (postures > highest).any():
            raise TaskError("collocation found no motion that keeps to the joints' limits between its knots")
        if min(map(self._search.clearance.room, postures)) < least:
            raise TaskError("collocation found no motion that is clear of obstacles between its knots")


def joint_motion(solution: Collocated) -> CubicHermiteSpline:
    """The positions at any time. Under ramped accelerations this cubic is exact."""
    return CubicHermiteSpline(solution.times, *np.hsplit(solution.states, 2))


@functools.lru_cache(1)
def reach_collocation(arm: Arm) -> Collocation:
    """Least squared acceleration near a route, within the limits and the stage's `margins`."""
    n, model = len(arm.joints), joint_model(arm, 0.1)
    gentler = [u._replace(lower=_ACCEL_SHARE * u.lower, upper=_ACCEL_SHARE * u.upper) for u in model.controls]
    model = replace(model, controls=gentler, limits=None)

    def clear(s: Symbols) -> ca.SX:
        obstacles = s.parameter("obstacles", proximity.OBSTACLE_SLOTS * proximity.SLOT_SIZE)
        groups = zip(proximity.gaps(arm, s.x[:n], obstacles), ca.vertsplit(s.stage("margins", 3)), strict=True)
        rows = (gap - margin for gaps, margin in groups for gap in ca.vertsplit(gaps) if not gap.is_constant())
        return ca.vertcat(ca.SX(0, 1), *rows)

    cost = [
        Term("effort", lambda s: s.u / ca.DM(arm.max_accel), when="running"),
        Term("route", lambda s: s.x[:n] - s.stage("positions", n), when="running"),
    ]
    return Collocation(Problem(model, cost, _STEPS), [clear], iterations=100, tolerance=1e-4)
