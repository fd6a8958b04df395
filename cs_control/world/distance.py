"""Signed distance to the nearest blocked cell."""

import math

import numpy as np
from scipy.ndimage import distance_transform_cdt, distance_transform_edt

from cs_control.kernels.jit import jit
from cs_control.world.occupancy import OccupancyMap


class DistanceField:
    """Metres from each cell's centre to blocked space, negative inside it. Points are in the grid frame."""

    def __init__(self, occupancy: OccupancyMap) -> None:
        self.occupancy = occupancy
        self.resolution = occupancy.resolution
        blocked = occupancy.blocked
        # Inside an obstacle only the slope matters, so the cheaper chessboard distance will do.
        cells = np.where(blocked, 0.5 - distance_transform_cdt(blocked), distance_transform_edt(~blocked) - 0.5)
        self.values = (cells * self.resolution).astype(np.float32)

    def at(self, points: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(points[..., :2], float)
        return _distances(self.values, self.resolution, rows.reshape(-1, 2)).reshape(rows.shape[:-1])

    def centres(self, spacing: float) -> np.ndarray:
        """The centres, shaped (rows, columns, 2), of a coarser grid with the same origin."""
        axes = [(np.arange(math.ceil(extent / spacing)) + 0.5) * spacing for extent in self.occupancy.size]
        return np.stack(np.meshgrid(*axes), axis=-1)


@jit
def distance_at(values: np.ndarray, resolution: float, x: float, y: float) -> float:
    rows, columns = values.shape
    row, column = y / resolution - 0.5, x / resolution - 0.5
    if not (0 <= row < rows - 1 and 0 <= column < columns - 1):
        return -resolution
    i, j = int(row), int(column)
    lower = values[i, j] + (column - j) * (values[i, j + 1] - values[i, j])
    upper = values[i + 1, j] + (column - j) * (values[i + 1, j + 1] - values[i + 1, j])
    return lower + (row - i) * (upper - lower)


@jit
def outline_clearance(
    values: np.ndarray, resolution: float, outline: np.ndarray, x: float, y: float, yaw: float
) -> float:
    """The least distance to blocked space over the points of `outline`, placed at a pose."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    least = math.inf
    for k in range(len(outline)):
        ahead, left = outline[k, 0], outline[k, 1]
        least = min(least, distance_at(values, resolution, x + cos * ahead - sin * left, y + sin * ahead + cos * left))
    return least


@jit
def _distances(values: np.ndarray, resolution: float, points: np.ndarray) -> np.ndarray:
    result = np.empty(len(points))
    for k in range(len(points)):
        result[k] = distance_at(values, resolution, points[k, 0], points[k, 1])
    return result
