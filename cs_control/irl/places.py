"""What is special about each place, which no feature of the map shows."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

from cs_control.planning.dijkstra import MOVES_8
from cs_control.world.ground_features import CELL

_ANGLES = np.arctan2(*MOVES_8.T)
# Each plane's share in the eight moves: a fine and a wide one for all, two for a way to go, and two for a line to keep.
_PATTERNS = np.column_stack([np.ones((8, 2)), *(f(k * _ANGLES) for k in (1, 2) for f in (np.cos, np.sin))])
_BLURS = (0.5, 1.2, 0.8, 0.8, 0.8, 0.8)  # m
_PRIORS = np.array([0.01, 0.01, 0.005, 0.005, 0.005, 0.005], np.float32)[:, None, None]
# A large epsilon stops AdaGrad from blowing tiny gradients up into ripples far from any lesson.
_EPSILONS = np.array([0.01, 0.01, 0.1, 0.1, 0.1, 0.1], np.float32)[:, None, None]
_UNDIRECTED = 2  # planes
_RATE = 0.5
_NEIGHBOURHOOD = 3.0  # m


class PlaceTable:
    """A score for each cell and, if `directed`, each move: blurred planes of weights, learned by AdaGrad."""

    def __init__(self, visits: np.ndarray, *, directed: bool) -> None:
        self._patterns = (_PATTERNS if directed else _PATTERNS[:1, :_UNDIRECTED]).astype(np.float32)
        self._weights = np.zeros((self._patterns.shape[1], *visits.shape), np.float32)
        self._squares = np.zeros_like(self._weights)
        # People stray smoothly, where the model strays step by step, so a crowd seems to prove more than it does.
        # The prior therefore grows with the number of paths nearby.
        reach = _NEIGHBOURHOOD / CELL
        self._company = 1 + gaussian_filter(visits.astype(np.float32), reach) * reach * math.sqrt(math.tau)

    def scores(self) -> np.ndarray:
        """Of shape (1 or 8 directions, rows, columns)."""
        return np.tensordot(self._patterns, _blurred(self._weights), 1)

    def step(self, gradient: np.ndarray, progress: float) -> None:
        """Direction is learned last, so that it holds only what a cost for all directions cannot."""
        count = len(self._weights) if progress > 1 / 3 else _UNDIRECTED
        weights, squares = self._weights[:count], self._squares[:count]
        by_move = gradient if len(self._patterns) > 1 else gradient.sum(axis=0, keepdims=True)
        slope = _blurred(np.tensordot(self._patterns.T[:count], by_move.astype(np.float32), 1))
        slope += _PRIORS[:count] * self._company * weights
        squares += slope**2
        weights -= _RATE * min(1, 3 * (1 - progress)) * slope / (np.sqrt(squares) + _EPSILONS[:count])


def _blurred(planes: np.ndarray) -> np.ndarray:
    """It is its own adjoint."""
    blurs = zip(planes, _BLURS, strict=False)
    return np.array([gaussian_filter(plane, blur / CELL, mode="constant", truncate=3) for plane, blur in blurs])
