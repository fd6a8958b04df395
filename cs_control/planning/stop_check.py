"""The last check on every command, whoever chose it: could the robot still stop clear afterwards?"""

import numpy as np

from cs_control.models.robots import WheeledRobot
from cs_control.planning.arcs import sweep
from cs_control.planning.terrain import Terrain
from cs_control.world.forecasts import Forecasts

_GAP_TO_PEOPLE = 0.08  # m


def hazard(
    robot: WheeledRobot,
    terrain: Terrain,
    forecasts: Forecasts,
    pose: np.ndarray,
    velocity: np.ndarray,
    time: float,
    reaction: float,
) -> str:
    """What the robot would hit by holding `velocity` for `reaction` seconds and then braking; empty for nothing.

    A robot that is already too near something may always move away from it.
    """
    poses = sweep(pose[0], pose[1], pose[2], *robot.stopping_arc(velocity, reaction))
    clearance = terrain.clearance(poses)
    if clearance.min() < min(terrain.margin, clearance[0] - 1e-6):
        return "an obstacle"
    seconds = reaction + robot.braking_time(velocity)
    if len(forecasts):
        likeliest = forecasts.mode == 0
        times = time + np.linspace(0, seconds, len(poses))
        people = forecasts.at(times)[0][likeliest, 1:]
        touching = (after := _gaps(robot, poses[1:], people)) < forecasts.radius[likeliest, None] + _GAP_TO_PEOPLE
        if touching.any() and (touching & (after < _gaps(robot, poses[:-1], people))).any():
            return "a person or vehicle"
    return ""


def _gaps(robot: WheeledRobot, poses: np.ndarray, people: np.ndarray) -> np.ndarray:
    east, north = people[..., 0] - poses[:, 0], people[..., 1] - poses[:, 1]
    cos, sin = np.cos(poses[:, 2]), np.sin(poses[:, 2])
    return robot.footprint.distance_to(np.stack([cos * east + sin * north, cos * north - sin * east], axis=-1))
