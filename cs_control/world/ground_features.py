"""What a cost over the ground may depend on, described alike on every map."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cs_control.kernels.jit import jit
from cs_control.world.distance import DistanceField, distance_at
from cs_control.world.layers import Layer
from cs_control.world.regrid import Grid

CELL = 0.2  # m
DIRECTIONS = 8
WALL_FEATURES = 3  # with a direction of travel; without, only the first
_REACH = 2.0  # m beyond which walls make no difference
_LEVELS = 24  # that a distance is rounded to


class GroundFeatures(NamedTuple):
    """Most cells look like some other, so a model is evaluated only once for each distinct row."""

    rows: np.ndarray  # (distinct, features), float32 from -1 to 1
    cells: np.ndarray  # (1 or `DIRECTIONS`, rows, columns), into `rows`


def ground_features(
    field: DistanceField, layers: Sequence[Layer], classes: Sequence[np.ndarray], *, directed: bool
) -> GroundFeatures:
    """The distance to the nearest wall; if `directed`, to those on the right and left; then each layer's features."""
    clearance = field.at(field.centres(CELL))
    grid = Grid(clearance.shape, CELL, field.occupancy.origin)
    planes = [_scaled(clearance)]
    if directed:
        rays = _scaled(_rays(field.values, field.resolution, *grid.shape))
        planes += [np.roll(rays, DIRECTIONS // 4, axis=0), np.roll(rays, -DIRECTIONS // 4, axis=0)]
    planes += [plane for layer, known in zip(layers, classes, strict=True) for plane in layer.features(grid, known)]

    shape = (DIRECTIONS if directed else 1, *grid.shape)
    # A random projection tells rows apart many times faster than sorting them whole.
    keys = sum(
        weight * plane for weight, plane in zip(np.random.default_rng(0).random(len(planes)), planes, strict=True)
    )
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.column_stack([np.broadcast_to(plane, shape)[np.unravel_index(first, shape)] for plane in planes])
    return GroundFeatures(rows.astype(np.float32), index.reshape(shape))


def _scaled(distance: np.ndarray) -> np.ndarray:
    """From -1 to 1, in steps that are finer near a wall."""
    return np.rint(np.sqrt(np.clip(distance / _REACH, 0, 1), dtype=float) * _LEVELS) * 2 / _LEVELS - 1


@jit
def _rays(values: np.ndarray, resolution: float, rows: int, columns: int) -> np.ndarray:
    """From each cell's centre to the first wall in each direction."""
    lengths = np.zeros((DIRECTIONS, rows, columns), np.float32)
    for k in range(DIRECTIONS):
        cos, sin = math.cos(k * math.tau / DIRECTIONS), math.sin(k * math.tau / DIRECTIONS)
        for i in range(rows):
            for j in range(columns):
                length = 0.0
                while length < _REACH:
                    x, y = (j + 0.5) * CELL + length * cos, (i + 0.5) * CELL + length * sin
                    gap = distance_at(values, resolution, x, y)
                    if gap < resolution / 2:
                        break
                    length += gap
                lengths[k, i, j] = length
    return lengths
