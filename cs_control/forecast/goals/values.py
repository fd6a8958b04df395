"""Soft values of reaching each goal, and what they say about where someone is going."""

import math

import numpy as np

from cs_control.irl.maxent import MIN_COST, soft_values
from cs_control.world.polyline import arc_length
from cs_control.world.pose import Pose

NO_PATH = 1e9
"""Stands for an infinite value, so that values can be interpolated."""
_WHIM = 0.05  # the chance that someone changes their mind, so that the way they came says nothing
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


class GoalValues:
    """`cost` is as for `irl.maxent`, on a grid of `cell` metres at `origin`. `goals` are rows of (row, column).

    Someone who gets to one of the `exits` walks on, as far as the `walls` allow; at other goals they stop.
    """

    def __init__(
        self, cost: np.ndarray, cell: float, origin: Pose, goals: np.ndarray, exits: np.ndarray, walls: np.ndarray
    ) -> None:
        self.cost, self.cell, self.origin = np.ascontiguousarray(cost, float), cell, origin
        self.goals, self.exits, self.walls = np.ascontiguousarray(goals), exits, walls
        self.passable = np.isfinite(cost[0])
        self.cost_to_go, self._length = soft_values(cost, [(row, column) for row, column in goals])
        for values in (self.cost_to_go, self._length):
            np.minimum(values, NO_PATH, out=values)

    def to_grid(self, points: np.ndarray) -> np.ndarray:
        """From the map frame to fractional (row, column), which is whole at the cells' centres."""
        return self.origin.to_local(points)[..., ::-1] / self.cell - 0.5

    def to_map(self, places: np.ndarray) -> np.ndarray:
        return self.origin.to_parent((places[..., ::-1] + 0.5) * self.cell)

    def corners(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The four cells round each place, and bilinear weights over those that are passable: all 0 if none is."""
        shape = np.array(self.passable.shape)
        cells = np.floor(np.clip(places, -2, shape)).astype(int)[:, None] + _CORNERS
        inside = np.minimum(np.maximum(cells, 0), shape - 1)
        shares = (1 + 1e-9 - np.minimum(np.abs(places[:, None] - cells), 1)) * (inside == cells)
        weights = shares[..., 0] * shares[..., 1] * self.passable[inside[..., 0], inside[..., 1]]
        return inside, weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)

    def evidence(self, trail: np.ndarray, memory: float) -> tuple[np.ndarray, np.ndarray] | None:
        """The trail's log-likelihood under each goal, and the metres expected to remain; None if it ends off the grid.

        A path from a to b has probability exp(V(a) - V(b) - its cost), where V is the soft cost to go. That is
        given relative to an aimless walk, and each step counts e times less for every `memory` metres since.
        """
        places = self.to_grid(trail)
        cells, weights = self.corners(places)
        usable = weights.sum(axis=1) > 0
        if not usable[-1]:
            return None
        rows, columns = cells[..., 0], cells[..., 1]
        values = (weights[:, None] @ self.cost_to_go[rows, columns])[:, 0]
        remaining = weights[-1] @ self._length[rows[-1], columns[-1]]

        steps, along = np.diff(places, axis=0), arc_length(places)
        layers = np.rint(np.arctan2(*steps.T) / math.tau * len(self.cost)).astype(int) % len(self.cost)
        rates = np.where(weights[:-1] > 0, self.cost[layers[:, None], rows[:-1], columns[:-1]], 0)
        paid = ((rates * weights[:-1]).sum(axis=1) - MIN_COST) * np.diff(along)
        connected = (values < NO_PATH / 2) & usable[:, None]
        gains = np.where(connected[:-1] & connected[1:], values[:-1] - values[1:] - paid[:, None], 0)
        recency = np.exp(((along[:-1] + along[1:]) / 2 - along[-1]) * self.cell / memory)
        return np.where(connected[-1], recency @ gains, -np.inf), remaining * self.cell


def posterior(prior: np.ndarray, log_likelihood: np.ndarray) -> np.ndarray:
    """Both end with an entry for a goal that is not known, which is always possible."""
    odds = prior * np.exp(log_likelihood - log_likelihood.max())
    possible = prior * np.isfinite(log_likelihood)
    return (1 - _WHIM) * odds / odds.sum() + _WHIM * possible / possible.sum()
