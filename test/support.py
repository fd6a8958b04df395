"""Small worlds for tests."""

import numpy as np
from scipy.spatial.distance import cdist

from cs_control.storage.maps import write_raw_map
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.polyline import arc_length, resample
from cs_control.world.pose import Pose

ORIGIN = Pose()
FORK = [(0.6, 0.2), (-0.2, 0.2), (-0.2, -0.2), (0.6, -0.2), (0.6, -0.1), (0.2, -0.1), (0.2, 0.1), (0.6, 0.1)]


def room(width=10.0, height=6.0, boxes=(), origin=ORIGIN, resolution=0.05):
    """A walled room, with boxes given as (x0, y0, x1, y1) in its own frame."""
    cells = np.pad(
        np.zeros((round(height / resolution) - 4, round(width / resolution) - 4), np.int8), 2, constant_values=100
    )
    for x0, y0, x1, y1 in np.rint(np.array(boxes).reshape(-1, 4) / resolution).astype(int):
        cells[y0:y1, x0:x1] = 100
    return OccupancyMap(cells, resolution, origin)


def saved(occupancy, folder):
    write_raw_map(folder / "room.yaml", occupancy.cells, occupancy.resolution, occupancy.origin)
    return folder / "room.yaml"


def true_clearance(occupancy, footprint, poses):
    """Brute force, without the distance field: the least gap between the body and any occupied cell's edge."""
    half = occupancy.resolution / 2
    centres = (np.argwhere(occupancy.occupied)[:, ::-1] + 0.5) * occupancy.resolution
    edges = (centres[:, None] + [(i * half, j * half) for i in (-1, 0, 1) for j in (-1, 0, 1)]).reshape(-1, 2)
    return min(footprint.distance_to(Pose(*pose[:3]).to_local(edges)).min() for pose in poses)


def modified_hausdorff(first, second):
    """Dubuisson and Jain's: the larger of the two mean distances to the other path."""
    apart = cdist(*(resample(path, arc_length(second)[-1] / 500) for path in (first, second)))
    return max(apart.min(axis=0).mean(), apart.min(axis=1).mean())
