"""Settings wired into a pilot."""

import time
from collections.abc import Callable

import numpy as np

from cs_control.costs.navigation import navigation_cost
from cs_control.models.wheeled import wheeled_model
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.mpc import Mpc
from cs_control.planning.navigator import Navigator, Submit, inline
from cs_control.planning.pilot import Pilot
from cs_control.planning.problem import Problem
from cs_control.planning.route import check_goal, goal_pose
from cs_control.planning.samplers import Cem, Mppi, RandomShooting, Sampler
from cs_control.planning.sampling import SamplingSolver
from cs_control.planning.solver import Solver
from cs_control.planning.terrain import Terrain
from cs_control.scenarios.config import Scenario, Wheeled
from cs_control.storage.costs import load_cost
from cs_control.storage.maps import read_map
from cs_control.world.distance import DistanceField
from cs_control.world.motion import Odometry
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose

# Each sampler with its iterations in one control cycle.
_SAMPLERS: dict[str, tuple[Callable[[], Sampler], int]] = {
    "mppi": (Mppi, 1),
    "cem": (Cem, 2),
    "shooting": (RandomShooting, 1),
}


def make_solver(settings: Scenario, problem: Problem) -> Solver:
    if settings.solver == "ilqr":
        return Ilqr(problem, iterations=8, tolerance=1e-4)
    sampler, iterations = _SAMPLERS[settings.solver]
    return SamplingSolver(problem, sampler(), settings.samples, iterations, seed=settings.seed)


def read_checked_map(settings: Wheeled) -> OccupancyMap:
    """The map file, once the goal is known to fit on it."""
    assert settings.map
    occupancy = read_map(settings.map)
    if settings.goal:
        check_goal(
            Terrain(DistanceField(occupancy), settings.footprint), occupancy.origin.to_local(goal_pose(settings.goal))
        )
    return occupancy


def make_pilot(settings: Wheeled, submit: Submit = inline, clock: Callable[[], float] = time.monotonic) -> Pilot:
    """A pilot that has its goal and saved cost, and waits for a map and odometry."""
    navigator = Navigator(settings, submit)
    if settings.cost:
        navigator.set_cost(load_cost(settings.cost))
    if settings.goal:
        navigator.set_goal(goal_pose(settings.goal))
    problem = Problem(wheeled_model(settings, settings.dt), navigation_cost(settings, settings), settings.horizon)
    mpc = Mpc(make_solver(settings, problem))
    _rehearse(settings, mpc)
    return Pilot(settings, mpc, navigator, mpc.offsets, settings.delay, clock)


def _rehearse(settings: Wheeled, mpc: Mpc) -> None:
    """Drive in an empty room, so that every loop is compiled before a real robot waits for it."""
    side = 8 * settings.footprint.radius + 1
    navigator = Navigator(settings)
    navigator.set_map(OccupancyMap(np.zeros((40, 40), np.int8), side / 40))
    navigator.set_goal(goal_pose((0.7 * side, side / 2)))
    pilot = Pilot(settings, mpc, navigator, mpc.offsets)
    for step in range(2):
        pilot.command(Odometry(step * settings.dt, Pose(0.3 * side, side / 2), 0.0, 0.0))
    mpc.reset()
