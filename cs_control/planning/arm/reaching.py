"""Keeping a usable route to the hand's goal as the goal, the obstacles and the learned cost change."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace

import casadi as ca
import numpy as np

from cs_control.costs import proximity
from cs_control.costs.bumps import bump_values
from cs_control.errors import InputError, TaskError
from cs_control.kernels.kernel import Kernel
from cs_control.models.arm import Arm
from cs_control.planning.arm.follower import JointFollower, tracking_guess
from cs_control.planning.arm.inverse_kinematics import InverseKinematics
from cs_control.planning.arm.route import RouteSearch
from cs_control.planning.arm.task import Task
from cs_control.planning.controller import Observation
from cs_control.planning.jobs import Submit, inline
from cs_control.world.bumps import Bumps, PathCost
from cs_control.world.polyline import thinned
from cs_control.world.solids import HandGoal, Solid

POSITION_TOLERANCE, ANGLE_TOLERANCE = 0.002, math.radians(1)
_PATIENCE, _MOST_STALLS = 2.0, 3  # s without progress before a new search, and how many of those
_OVERLAP = 0.2  # s that the last route is kept to while the next is searched for
_NO_BUMPS = Bumps(np.zeros((0, 3)), np.ones(3), np.zeros(0))

_Found = tuple[JointFollower, np.ndarray]  # with the obstacle slots


class Reaching(Task):
    """Slow work goes to `submit`, and its results are swapped in whole."""

    def __init__(self, arm: Arm, submit: Submit = inline, seed: int = 0) -> None:
        super().__init__(arm)
        self._submit, self._search, self._kinematics = submit, RouteSearch(arm, seed), InverseKinematics(arm)
        q, slots = ca.SX.sym("q", len(arm.joints)), ca.SX.sym("slots", proximity.OBSTACLE_SLOTS * proximity.SLOT_SIZE)
        self._gaps = Kernel([q, slots], [ca.vertcat(*map(ca.mmin, proximity.gaps(arm, q, slots)))])
        self._values = bump_values(_NO_BUMPS)
        self._job: Future[_Found] | None = None
        self._job_goal: HandGoal | None = None
        self._outdated_at: float | None = None
        self._wants_route = self._wants_check = False
        self._last_progress, self._stalls = (0.0, 0.0), 0
        self.follower: JointFollower | None = None

    def set_goal(self, goal: HandGoal | None, failure: InputError | None = None) -> None:
        super().set_goal(goal, failure)
        self._wants_route, self._stalls = True, 0
        if goal is None:
            self.restart()

    def set_obstacles(self, obstacles: Sequence[Solid]) -> None:
        self._wants_check |= obstacles != self.obstacles
        super().set_obstacles(obstacles)

    def set_cost(self, cost: PathCost | None) -> None:
        """A reach that is under way keeps its route: a path's cost is learned from its start to its end."""
        super().set_cost(cost)
        depth = np.abs(cost.bumps.at(cost.paths)).max() + 1e-12 if cost else 1.0
        self._values |= bump_values(replace(cost.bumps, weights=cost.bumps.weights / depth) if cost else _NO_BUMPS)

    def restart(self) -> None:
        self.follower, self._job, self._wants_route = None, None, True

    def observe(self, state: np.ndarray, measured: np.ndarray, times: np.ndarray) -> Observation | None:
        if self.goal is None or self.arrived or self.failure:
            self.follower = None
            return None
        n, now, dt = len(measured), float(times[0]), float(times[1] - times[0])
        started = time.perf_counter()
        self._refresh_route(self.goal, state[:n], now)
        follower, self.search_seconds = self.follower, time.perf_counter() - started
        if not follower or (self._outdated_at is not None and now - self._outdated_at > _OVERLAP):
            return None
        follower.advance(state[:n])
        if follower.progress > self._last_progress[1] + 0.005:
            self._last_progress = now, follower.progress
        stalled = now - self._last_progress[0] > _PATIENCE
        settled = math.dist(state[:n], follower.path[-1]) < 1e-4 and math.hypot(*state[n:]) < 2e-3
        if settled and self._outdated_at is None:
            self._judge_arrival(self.goal, measured, stalled)
            return None
        if stalled or follower.astray > 0.6:
            self._stalls += stalled
            self.restart()
            if self._stalls >= _MOST_STALLS:
                self.failure = TaskError(f"the arm is stuck on its way to the goal {self.goal}")
            return None
        stages = follower.reference(state[n:], dt, len(times) - 1)
        guess = tracking_guess(state, stages["positions"], stages["speeds"], self.arm.max_accel, dt)
        return Observation(state, self._values | stages, guesses=[guess])

    def _judge_arrival(self, goal: HandGoal, measured: np.ndarray, stalled: bool) -> None:
        error = self._kinematics.error(measured, goal)
        metres, radians = math.hypot(*error[:3]), math.hypot(*error[3:])
        share = 1.0 if stalled else 0.4  # A servo that is still settling is given the time.
        self.arrived = metres < share * POSITION_TOLERANCE and radians < share * ANGLE_TOLERANCE
        if stalled and not self.arrived:
            self.failure = TaskError(
                f"the joints were sent to the goal, but the hand rests {1e3 * metres:.1f} mm and "
                f"{math.degrees(radians):.1f}° from it; is the arm following its commands?"
            )

    def _refresh_route(self, goal: HandGoal, positions: np.ndarray, now: float) -> None:
        if self._wants_route and self._outdated_at is None:
            self._outdated_at = now
        if not self._job and (self._wants_route or self._wants_check):
            kept, obstacles, cost = None if self._wants_route else self.follower, self.obstacles, self.cost
            self._job, self._job_goal = self._submit(lambda: self._plan(positions, goal, obstacles, cost, kept)), goal
            self._wants_route = self._wants_check = False
        if self._job and self._job.done():
            job, self._job = self._job, None
            try:
                follower, self._values["obstacles"] = job.result()
            except TaskError as error:
                self.follower, self.failure = None, error if self._job_goal is goal else None
                return
            if follower is not self.follower:
                self.follower, self.end_room, self._last_progress = follower, follower.end_room, (now, 0.0)
            self._outdated_at = now if self._wants_route else None

    def _plan(
        self,
        start: np.ndarray,
        goal: HandGoal,
        obstacles: Sequence[Solid],
        cost: PathCost | None,
        kept: JointFollower | None,
    ) -> _Found:
        search = self._search
        search.clearance.set_obstacles(obstacles)
        kept = kept if kept and search.is_passable(kept.remaining) else None
        path = kept.remaining if kept else search.find(start, goal, cost)
        data = search.clearance.data
        points = [self.arm.pose(data, row).xanchor[self.arm.joints[len(start) // 2 :]] for row in thinned(path, 20)]
        slots = proximity.obstacle_slots([*obstacles, *self._fixtures], np.vstack(points))
        if kept:
            return kept, slots
        return self._timed(path, slots, taught=cost is not None), slots

    def _timed(self, path: np.ndarray, slots: np.ndarray, *, taught: bool) -> JointFollower:
        return JointFollower(self.arm, path, self._margins(path, slots), self._search.clearance.room(path[-1]))

    def _margins(self, path: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """The cost asks for no more room than the route itself has, so a rough capsule cannot bar the way."""
        gaps = np.array([self._gaps(row, slots)[0].ravel() for row in path])
        return np.asarray(np.minimum(gaps - 0.002, self._search.clearance.comfort * np.array([0.75, 0.75, 0.25])))
