"""A scripted demonstrator who keeps half a metre from the wall on the right, and how to tell that someone does."""

import numpy as np

from cs_control.irl.scripted import scripted_demonstration
from cs_control.planning.dijkstra import MOVES_8, cheapest_paths
from cs_control.world.polyline import resample

CELL = 0.1  # m


def has_wall_on_the_right(occupancy, points, headings):
    """Whether the first blocked cell to the right is 0.25 to 0.75 m away. Points are in the map's grid frame."""
    reach = np.arange(0, 0.751, 0.025)
    right = np.stack([np.sin(headings), -np.cos(headings)], axis=-1)
    cells = (points[..., None, :] + reach[:, None] * right[..., None, :]) / occupancy.resolution
    cells = np.clip(cells.astype(int), 0, np.array(occupancy.cells.shape[::-1]) - 1)
    blocked = occupancy.blocked[cells[..., 1], cells[..., 0]]
    return blocked.any(axis=-1) & (reach[blocked.argmax(axis=-1)] >= 0.25)


def share(occupancy, path):
    """Of the path's 0.2 m steps."""
    points = resample(path[:, :2], 0.2)
    east, north = np.gradient(points, axis=0).T
    return has_wall_on_the_right(occupancy, points, np.arctan2(north, east)).mean()


def demonstrations(field, tasks, rng, elsewhere=3.0):
    """In the map frame. Ground with no wall on the right costs `elsewhere` times as much."""
    centres, frame = field.centres(CELL), field.occupancy.origin
    clearance = field.at(centres)
    kept = [has_wall_on_the_right(field.occupancy, centres, np.arctan2(*move)) for move in MOVES_8]
    cost = np.where(clearance > 0.3, np.where(kept & (np.abs(clearance - 0.5) < 0.1), 1.0, elsewhere), np.inf)
    ends = (frame.to_local(np.array(tasks)[..., :2])[..., ::-1] / CELL).astype(int)
    paths = [centres[tuple(cheapest_paths(cost, goal).path_from(start).T)] for start, goal in ends]
    return [scripted_demonstration(frame.to_parent(path), rng, wander=0.05) for path in paths]
