"""Keeping a usable route to the goal as the map, the learned cost and the robot's place change."""

import math
from concurrent.futures import Future

import numpy as np

from cs_control.errors import InputError, TaskError
from cs_control.models.robots import POSE, VELOCITY, YAW, WheeledRobot
from cs_control.planning.follower import Follower
from cs_control.planning.jobs import Submit, inline
from cs_control.planning.route import find_route
from cs_control.planning.terrain import Terrain
from cs_control.world.cost_map import CostMap
from cs_control.world.distance import DistanceField
from cs_control.world.forecasts import NOBODY, Forecasts
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import wrap

HEADING_TOLERANCE = 0.2  # rad, for a goal that has a heading
_STALL_SECONDS, _STALL_METRES = 2.0, 0.1


class Navigator:
    """Slow work goes to `submit`, and its results are swapped in whole. States are in the terrain's frame."""

    def __init__(self, robot: WheeledRobot, submit: Submit = inline) -> None:
        self._robot, self._submit = robot, submit
        self._map: OccupancyMap | None = None
        self._cost: CostMap | None = None
        self._terrain_is_current = True
        self._terrain_job: Future[Terrain] | None = None
        self._route_job: Future[Follower] | None = None
        self._wants_route = False
        self._last_progress = (0.0, 0.0)  # time, and distance travelled
        self.terrain: Terrain | None = None
        self.follower: Follower | None = None
        self.goal: np.ndarray | None = None
        """In the map frame; its yaw is NaN when any heading will do."""
        self.arrived = False
        self.failure: InputError | TaskError | None = None

    def set_map(self, occupancy: OccupancyMap) -> None:
        self._map, self._terrain_is_current = occupancy, False
        self.refresh_terrain()

    def set_cost(self, cost: CostMap | None) -> None:
        self._cost, self._terrain_is_current = cost, False
        self.refresh_terrain()

    def set_goal(self, goal: np.ndarray | None) -> None:
        self.goal, self.arrived = goal, False
        self.drop_route()

    def refuse_goal(self, error: InputError) -> None:
        """A goal that cannot be used still replaces the last one: its sender no longer wants that."""
        self.set_goal(None)
        self.failure = error

    def drop_route(self) -> None:
        if self._route_job:
            self._route_job.cancel()
        self.follower, self._route_job, self.failure = None, None, None

    def refresh_terrain(self) -> None:
        """Take a finished terrain, and start on the next if the map or cost has changed since."""
        if not self._terrain_is_current and self._map and not self._terrain_job:
            occupancy, cost, old, footprint = self._map, self._cost, self.terrain, self._robot.footprint
            known = old.field if old and old.field.occupancy is occupancy else None
            self._terrain_job = self._submit(lambda: Terrain(known or DistanceField(occupancy), footprint, cost))
            self._terrain_is_current = True
        if self._terrain_job and self._terrain_job.done():
            job, old, self._terrain_job = self._terrain_job, self.terrain, None
            self.terrain = job.result()
            if not old or old.frame != self.terrain.frame:
                self.drop_route()
            self.failure, self._wants_route = None, True

    def update(self, state: np.ndarray, time: float, forecasts: Forecasts, at_rest: bool) -> None:
        """Move along the route, notice arrival, and search again when the route no longer serves."""
        if self.goal is None or self.terrain is None or self.arrived or self.failure:
            return
        goal = self.terrain.frame.to_local(self.goal)
        if (
            at_rest
            and (not self.follower or self.follower.finished or self._stalled(time))
            and self._is_at(goal, state)
        ):
            self.drop_route()
            self.arrived = True
            return
        if not self._route_job and (self._wants_route or self._is_lost(state, time, at_rest)):
            # People change the route only once they have held the robot up; most move on before it gets there.
            held_up = self.follower and not self._wants_route
            self._start_search(self.terrain, state, goal, _standing(forecasts if held_up else NOBODY, time))
        if self._route_job and self._route_job.done():
            job, self._route_job = self._route_job, None
            try:
                self.follower, self._last_progress = job.result(), (time, 0.0)
            except (InputError, TaskError) as error:
                self.follower, self.failure = None, error
        if self.follower:
            self.follower.advance(state)
            if self.follower.travelled > self._last_progress[1] + _STALL_METRES:
                self._last_progress = time, self.follower.travelled

    def _is_at(self, goal: np.ndarray, state: np.ndarray) -> bool:
        turned_away = abs(wrap(goal[YAW] - state[YAW])) > HEADING_TOLERANCE
        return math.dist(goal[:2], state[:2]) < 0.9 * self._robot.goal_tolerance and not turned_away

    def _stalled(self, time: float) -> bool:
        # Even a robot with little acceleration must be given the time to cover the distance.
        return time - self._last_progress[0] > _STALL_SECONDS + math.sqrt(4 * _STALL_METRES / self._robot.max_accel)

    def _is_lost(self, state: np.ndarray, time: float, at_rest: bool) -> bool:
        if not self.follower or self._stalled(time) or (self.follower.finished and at_rest):
            return True
        offset = state[POSE] - self.follower.nearest_pose()
        return math.hypot(*offset[:2]) > 1.2 or abs(wrap(offset[YAW])) > 1.3

    def _start_search(self, terrain: Terrain, state: np.ndarray, goal: np.ndarray, standing: np.ndarray) -> None:
        robot = self._robot
        lead = robot.stopping_arc(state[VELOCITY], 0.0) if abs(state[VELOCITY][0]) > 0.1 else (0.0, 0.0)

        def search() -> Follower:
            return Follower(find_route(terrain.avoiding(standing), robot, state, goal, lead), robot, terrain)

        self._route_job, self._wants_route = self._submit(search), False


def _standing(forecasts: Forecasts, time: float) -> np.ndarray:
    """Rows of (x, y, radius) for those who are going nowhere, and so are the route's business."""
    now, later = forecasts.at(time + np.array([0.0, 2.0]))[0].swapaxes(0, 1)
    still = (forecasts.mode == 0) & (np.linalg.norm(later - now, axis=1) < 0.4)
    return np.column_stack([now, forecasts.radius])[still]
