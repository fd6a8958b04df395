"""A map and its cost as a grid that people cross, and the places on it that they might be going to."""

import math

import numpy as np
from scipy.ndimage import label, maximum_filter

from cs_control.forecast.goals.values import GoalValues
from cs_control.irl.maxent import MAX_COST, MIN_COST
from cs_control.world.cost_map import NEUTRAL, CostMap
from cs_control.world.distance import DistanceField

_FINEST, _MOST_CELLS = 0.2, 40_000  # m; a large map gets wider cells
_USUAL_COST = 2.5  # per cell length; much more, and paths keep to the grid's eight directions
_MOST_GOALS, _APART = 64, 1.5  # m
_SMALLEST_ROOM = 4.0  # m²
_SNAP = 1.0  # m that a given goal may be from open ground


class Ground:
    def __init__(self, field: DistanceField, cost: CostMap | None) -> None:
        self._map = field.occupancy
        self.cell = max(_FINEST, math.sqrt(math.prod(self._map.size) / _MOST_CELLS))
        self._centres = field.centres(self.cell)
        clearance = field.at(self._centres)
        # Over half a diagonal, so that no move can cross a thin wall.
        self._passable = clearance > 0.75 * self.cell
        plain = np.full((1, *clearance.shape), NEUTRAL)
        self._relative = cost.by_move(self._map.origin, self._centres) if cost else plain
        self._walls = self._near(self._map.occupied, self.cell / 2) & ~self._passable
        open_ended = self._near(self._map.blocked & ~self._map.occupied, 2 * self.cell)
        self._exits = self._passable & open_ended & ~self._near(self._map.occupied, 2 * self.cell)

    def _near(self, cells: np.ndarray, reach: float) -> np.ndarray:
        grown = maximum_filter(cells, 2 * math.ceil(reach / self._map.resolution) + 1)
        index = np.minimum(self._centres[..., ::-1] / self._map.resolution, np.array(cells.shape) - 1).astype(int)
        return grown[index[..., 0], index[..., 1]]

    def values(self, goals: np.ndarray) -> GoalValues:
        # `MIN_COST` only pays for the paths' entropy, so the learned cost scales what is above it.
        cost = np.minimum(MIN_COST + (_USUAL_COST - MIN_COST) * np.maximum(self._relative, 0.1), MAX_COST)
        cost = np.where(self._passable, cost, np.inf)
        return GoalValues(cost, self.cell, self._map.origin, goals, self._exits[tuple(goals.T)], self._walls)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The open cells nearest those of the map's `points` that have one, and which points those are."""
        cells, centres = np.argwhere(self._passable), self._centres[self._passable]
        found = {}
        for k, point in enumerate(self._map.origin.to_local(points) if len(cells) else ()):
            gaps = np.linalg.norm(centres - point, axis=1)
            if gaps.min() <= _SNAP + self.cell:
                found[k] = gaps.argmin()
        return cells[list(found.values())], np.array(list(found), int)

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Cells spread over the open ground, more densely where it is cheap, and a prior over them."""
        regions, _ = label(self._passable, np.ones((3, 3)))
        roomy = self._passable & (np.bincount(regions.ravel())[regions] * self.cell**2 >= _SMALLEST_ROOM)
        cells, places = np.argwhere(roomy), self._centres[roomy] @ (1, 1j)
        appeal = 1 / np.clip(self._relative.min(axis=0)[roomy], 0.25, 4)
        chosen: list[int] = []
        gaps = np.abs(places - places.mean()) + _APART if len(cells) else np.zeros(1)
        while len(chosen) < _MOST_GOALS and gaps.max() >= _APART:
            chosen.append(int(np.argmax(np.where(gaps >= _APART, gaps, 0) * appeal**0.25)))
            gaps = np.minimum(gaps if len(chosen) > 1 else np.inf, np.abs(places - places[chosen[-1]]))
        return cells[chosen], appeal[chosen]
