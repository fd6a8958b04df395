"""A planar lidar, traced through the map's cells and the people's discs."""

import math

import numpy as np

from cs_control.kernels.jit import jit
from cs_control.world.occupancy import OccupancyMap

ANGLES = np.linspace(-math.pi, math.pi, 360, endpoint=False)
MAX_RANGE = 12.0


def scan(occupancy: OccupancyMap, pose: np.ndarray, discs: np.ndarray) -> np.ndarray:
    """The range along each of `ANGLES`, infinite for no return. `discs` are grid-frame rows of (x, y, radius)."""
    cell = occupancy.resolution
    rays = np.column_stack([np.cos(ANGLES + pose[2]), np.sin(ANGLES + pose[2])])
    ranges = cell * _trace(occupancy.occupied, pose[0] / cell, pose[1] / cell, rays, MAX_RANGE / cell)
    offsets = discs[:, :2] - pose[:2]
    along = rays @ offsets.T
    half_chord_squared = discs[:, 2] ** 2 - np.sum(offsets**2, axis=1) + along**2
    hits = np.where((half_chord_squared > 0) & (along > 0), along - np.sqrt(np.abs(half_chord_squared)), np.inf)
    ranges = np.minimum(ranges, hits.min(axis=1, initial=np.inf))
    return np.where(ranges <= MAX_RANGE, ranges, np.inf)


@jit
def _trace(occupied: np.ndarray, x: float, y: float, rays: np.ndarray, reach: float) -> np.ndarray:
    """Step from one cell boundary to the next (Amanatides and Woo). Lengths are in cells."""
    ranges = np.full(len(rays), np.inf)
    for k in range(len(rays)):
        east, north = rays[k, 0], rays[k, 1]
        row, column, travelled = math.floor(y), math.floor(x), 0.0
        entered = False
        while travelled < reach:
            inside = 0 <= row < occupied.shape[0] and 0 <= column < occupied.shape[1]
            if entered and not inside:
                break
            entered = inside
            if inside and occupied[row, column]:
                ranges[k] = travelled
                break
            to_column = (column + (east > 0) - x) / east if east else math.inf
            to_row = (row + (north > 0) - y) / north if north else math.inf
            travelled = min(to_column, to_row)
            if to_column < to_row:
                column += 1 if east > 0 else -1
            else:
                row += 1 if north > 0 else -1
    return ranges
