"""Public and generated courses, for the tests and the benchmarks."""

import math

import numpy as np
from support import saved

from cs_control.storage.tables import write_table
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose

BARN_TASK = {"start": (-2.25, 3, 1.57), "goal": (-2.25, 13), "known_map": False, "max_speed": 2}


def barn_world(grid):
    """Cylinders of 0.075 m radius on 0.15 m cells, as 12.5 mm cells that hold each whole, with open ground round."""
    edges = np.abs(np.arange(12) - 5.5) - 0.5
    cylinder = np.hypot(*np.meshgrid(edges, edges)) < 6
    cells = np.pad(100 * np.kron(grid, cylinder).astype(np.int8), ((80, 480), (160, 160)))
    return OccupancyMap(cells, 0.0125, Pose(-6.5, -1))


def barn_time(episode):
    """Seconds until the robot is within 1 m of the goal; infinite after a contact, or if that takes over 100 s."""
    trajectory = episode.trajectory
    near = trajectory[np.linalg.norm(trajectory[:, 1:3] - BARN_TASK["goal"], axis=1) < 1, 0]
    return near[0] if len(near) and near[0] < 100 and not episode.collisions else math.inf


def barn_score(seconds, path_length):
    optimal = path_length / 2
    return optimal / np.clip(seconds, 2 * optimal, 8 * optimal) if seconds < math.inf else 0.0


def with_path(folder, occupancy, points):
    write_table(folder / "path.csv", ["x", "y"], np.asarray(points, float).tolist())
    return {"map": saved(occupancy, folder), "path": folder / "path.csv"}
