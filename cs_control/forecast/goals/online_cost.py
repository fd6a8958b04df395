"""A cost of travel learned one path at a time by projected gradient descent, on a grid that follows the paths."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from cs_control.irl.maxent import likelihood
from cs_control.world.polyline import resample
from cs_control.world.pose import Pose

CELL, MOST_CELLS = 0.5, 128  # m, and along each side
LEAST, USUAL, MOST = 2.0, 4.0, 8.0  # per cell length
_MARGIN = 4  # cells
_BLUR = 1.0  # cells
_RATE = 100.0
_SETTLED = 10_000  # paths after which steps shrink no further, so that a change of habits is still followed


def blurred(weights: np.ndarray) -> np.ndarray:
    """The features are Gaussian bumps that sum to 1 everywhere. This map from weights to cost is its own adjoint."""
    return gaussian_filter(weights, (0, _BLUR, _BLUR), mode="reflect")


def loss_and_gradient(weights: np.ndarray, path: np.ndarray) -> tuple[float, np.ndarray]:
    """The path's negative log-likelihood per move, which is convex in the weights."""
    loss, gradient = likelihood(blurred(weights), [path], tolerance=1e-4)
    return loss / (len(path) - 1), blurred(gradient) / (len(path) - 1)


class OnlineCost:
    """`weights` has shape (8 directions, rows, columns). `corner` is the (row, column) of its first cell on the map."""

    def __init__(self, weights: np.ndarray | None = None, corner: np.ndarray | None = None, updates: int = 0) -> None:
        self.weights = np.zeros((8, 0, 0)) if weights is None else weights
        self.corner, self.updates = np.zeros(2, int) if corner is None else corner, updates

    @property
    def origin(self) -> Pose:
        return Pose(CELL * float(self.corner[1]), CELL * float(self.corner[0]))

    def cells(self, points: np.ndarray) -> np.ndarray:
        return np.floor(points[:, ::-1] / CELL).astype(int) - self.corner

    def holds(self, points: np.ndarray) -> np.ndarray:
        cells = self.cells(points)
        return np.asarray(((cells >= 0) & (cells < self.weights.shape[1:])).all(axis=1))

    def cover(self, points: np.ndarray, *, slide: bool = False) -> bool:
        """Grow to hold `points`, if there is room. With `slide`, make room by forgetting the far side."""
        cells, shape = self.cells(points), np.array(self.weights.shape[1:])
        first, end = cells.min(axis=0) - _MARGIN, cells.max(axis=0) + _MARGIN + 1
        low, high = (np.minimum(first, 0), np.maximum(end, shape)) if shape.all() else (first, end)
        if (end - first > MOST_CELLS).any() or ((high - low > MOST_CELLS).any() and not slide):
            return bool(self.holds(points).all())
        low = np.maximum(low, end - MOST_CELLS)
        high = np.minimum(high, low + MOST_CELLS)
        weights = np.full((8, *(high - low)), USUAL)
        (bottom, left), (top, right) = np.maximum(low, 0), np.minimum(high, shape)
        if bottom < top and left < right:
            kept = self.weights[:, bottom:top, left:right]
            weights[:, bottom - low[0] : top - low[0], left - low[1] : right - low[1]] = kept
        else:
            self.updates = 0
        self.weights, self.corner = weights, self.corner + low
        return True

    def path(self, points: np.ndarray) -> np.ndarray:
        """8-connected cells along `points`, up to the first visit to the last, where a path must end."""
        cells = self.cells(resample(points, CELL / 2)).tolist()
        path = cells[:1]
        for cell in cells[: cells.index(cells[-1]) + 1]:
            if len(path) > 1 and math.dist(cell, path[-2]) < 2 and cell != path[-1]:
                path.pop()  # One diagonal stands for two straight moves, and a dither for none.
            if cell != path[-1]:
                path.append(cell)
        return np.array(path)

    def update(self, path: np.ndarray) -> float:
        """Step on one path, and return its loss from before the step."""
        loss, gradient = loss_and_gradient(self.weights, path)
        self.updates += 1
        self.weights = np.clip(self.weights - _RATE / math.sqrt(min(self.updates, _SETTLED)) * gradient, LEAST, MOST)
        return loss
