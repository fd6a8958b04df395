"""A map and a learned cost, prepared for one robot."""

import copy
import math
from typing import NamedTuple

import numpy as np

from cs_control.kernels.jit import jit
from cs_control.world.cost_map import NEUTRAL, CostMap
from cs_control.world.distance import DistanceField, outline_clearance
from cs_control.world.footprint import Footprint

CELL = 0.1  # m, of the cost grids
_COMFORT = 0.5  # m; ground nearer than this to the body's side costs extra


class Ground(NamedTuple):
    """The part of a `Terrain` that compiled loops read."""

    distance: np.ndarray
    resolution: float
    outline: np.ndarray
    travel_cost: np.ndarray


class Terrain:
    """Everything here is in the map's grid frame."""

    def __init__(self, field: DistanceField, footprint: Footprint, cost: CostMap | None = None) -> None:
        self.field, self.footprint, self.cost = field, footprint, cost
        self.frame = field.occupancy.origin
        self.margin = 0.02 + 0.2 * field.resolution
        """The least clearance that counts as no contact; it covers the distance field's error."""

        centres = field.centres(CELL)
        self.learned = cost.sample(self.frame, centres) if cost else np.full((1, *centres.shape[:2]), NEUTRAL, "f4")
        distance = field.at(centres)
        beside = distance - footprint.width / 2
        near_wall = 1 + 3 * np.clip(1 - beside / _COMFORT, 0, 1) ** 2
        # Cells are coarse, so one that seems too tight is dear, and only a hopeless one is blocked.
        tight = 300 * np.clip(self.margin - 0.04 - beside, 0, None)
        hopeless = distance < footprint.inscribed_radius - CELL / 2
        travel_cost = np.ascontiguousarray(np.where(hopeless, np.inf, self.learned * near_wall + tight))
        self.ground = Ground(field.values, field.resolution, footprint.outline, travel_cost)

    def clearance(self, poses: np.ndarray) -> np.ndarray:
        """Metres between the body and blocked space, for rows of (x, y, yaw)."""
        return _clearances(self.ground, np.ascontiguousarray(poses[..., :3], float).reshape(-1, 3))

    def avoiding(self, discs: np.ndarray) -> "Terrain":
        """A copy in which the ground around rows of (x, y, radius) is dear, though not blocked."""
        changed, travel_cost = copy.copy(self), self.ground.travel_cost.copy()
        centres = self.field.centres(CELL)
        for *centre, radius in discs:
            reach = radius + self.footprint.radius + _COMFORT / 2
            corner = np.maximum(self.cell(np.array(centre) - reach), 0)
            window = tuple(slice(start, start + math.ceil(2 * reach / CELL) + 1) for start in corner)
            travel_cost[:, *window] += 60 * np.clip(1 - np.linalg.norm(centres[window] - centre, axis=-1) / reach, 0, 1)
        changed.ground = self.ground._replace(travel_cost=travel_cost)
        return changed

    def cell(self, point: np.ndarray) -> tuple[int, int]:
        return math.floor(point[1] / CELL), math.floor(point[0] / CELL)


@jit
def _clearances(ground: Ground, poses: np.ndarray) -> np.ndarray:
    result = np.empty(len(poses))
    for k in range(len(poses)):
        x, y, yaw = poses[k, 0], poses[k, 1], poses[k, 2]
        result[k] = outline_clearance(ground.distance, ground.resolution, ground.outline, x, y, yaw)
    return result
