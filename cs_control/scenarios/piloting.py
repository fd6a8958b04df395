"""Settings wired into a pilot."""

import time
from collections.abc import Callable

import numpy as np

from cs_control.costs.navigation import navigation_cost
from cs_control.costs.style import style_terms
from cs_control.models.wheeled import wheeled_model
from cs_control.planning.controller import Controller
from cs_control.planning.jobs import Submit, inline
from cs_control.planning.mpc import Mpc
from cs_control.planning.navigator import Navigator
from cs_control.planning.pilot import Pilot
from cs_control.planning.problem import Problem
from cs_control.planning.route import check_goal, goal_pose
from cs_control.planning.styled import Styled
from cs_control.planning.terrain import Terrain
from cs_control.scenarios.config import Wheeled
from cs_control.scenarios.solvers import make_solver
from cs_control.storage.costs import load_wheeled_cost
from cs_control.storage.maps import read_map
from cs_control.world.distance import DistanceField
from cs_control.world.motion import Odometry
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose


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
    cost, style = load_wheeled_cost(settings.cost)
    navigator.set_cost(cost)
    if settings.goal:
        navigator.set_goal(goal_pose(settings.goal))
    model, terms = wheeled_model(settings, settings.dt), navigation_cost(settings, settings)
    mpc = Mpc(make_solver(settings, Problem(model, terms, settings.horizon)))
    _rehearse(settings, mpc)
    controller: Controller = mpc
    if style:
        kept = [term for term in terms if term.name in ("effort", "obstacles", "people")]
        styled = Problem(model, [*kept, *style_terms(settings, style)], settings.horizon)
        controller = Styled(mpc, Mpc(make_solver(settings, styled)))
    return Pilot(settings, controller, navigator, mpc.offsets, settings.delay, clock)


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
