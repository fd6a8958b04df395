"""Symmetric MaxEnt on an arm: a cost per length on the plane or volume of joint space that the demonstrations span.

Its square is linear in the hand's bumps, since the planner's paths are the shortest under such a cost (Maupertuis'
principle).
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree
from scipy.special import expit

from cs_control.irl.adam import adam
from cs_control.irl.hand.space import Space
from cs_control.irl.symmetric import SymmetricLattice, principal_axes
from cs_control.world.bumps import PathCost

_FAR = 9.0  # the cost of a lattice step away from all bumps
_ABOVE = 1.2  # how far above the least possible that cost is kept; nearer, paths dawdle
_MARGIN = 0.5  # how much cheaper places away from the demonstrations look in training
_PACE = 2.5  # In a deeper valley, ripples along its floor would make the planner linger in one and leap the rest.
_ASIDE = 0.2  # of the hand's largest motion; with less in a second direction, no other path competes
_SPACING, _SPARE, _NODES = 1.5, 3, 20_000
_RATE, _DECAY, _STEPS = 0.025, 10.0, 30


class SymmetricLearner:
    """If no three directions of the joints can stand for the demonstrations, the hand's own position is used."""

    def __init__(self, space: Space, seed: int = 0) -> None:
        if (axes := _spanning(space)) is None:
            axes = _spanning(space := Space(space.strokes))
        assert axes is not None
        self.space, self.axes, self._random = space, axes, np.random.default_rng(seed)
        self._weights, self.steps = np.zeros(len(space.centres)), max(_STEPS, len(space.paths))

    def train(self) -> Iterator[None]:
        """Yields after each of `steps`. Every demonstration has a goal of its own, so a step takes one."""
        space, lattice = self.space, self._lattice(self.space.paths)
        hands = self._hands(lattice)
        bumps, away = space.bumps(hands), KDTree(space.points).query(hands)[0] / space.width
        margin = 1 - _MARGIN * (1 - np.exp(-(away**2) / 2))
        turns = iter(np.resize(self._random.permutation(len(space.paths)), self.steps))

        def gradient(weights: np.ndarray) -> np.ndarray:
            cost, slope = _step_cost(bumps @ weights, lattice.least_cost)
            floor = lattice.least_cost
            seen = (floor + margin * (cost - floor)).reshape(lattice.shape)
            by_node = lattice.likelihood(seen, [space.paths[next(turns)]], 1e-2)[1].ravel()
            return np.asarray((by_node * margin * slope) @ bumps + _DECAY * weights / len(space.paths))

        for weights in adam(gradient, self._weights, _RATE, self.steps):
            self._weights = weights
            yield

    def cost(self) -> PathCost:
        """The planner's speed is in proportion to the cost per length. This scale keeps the demonstrations' time."""
        floor = np.log(2 * len(self.axes))
        pace = np.mean(_FAR / _step_cost(self.space.bumps(self.space.points) @ self._weights, floor)[0])
        return self.space.path_cost(self._weights * min(pace, _PACE) ** 2 / 2)

    def summary(self) -> str:
        return f"solved along {self.axes.shape[1]} main directions of {self.space}"

    def surprise(self, paths: np.ndarray) -> tuple[float, float]:
        """The negative log-likelihood per step of other `paths`: as learned, and by the best uniform cost."""
        paths = paths * self.space.scale
        lattice = self._lattice(np.concatenate([self.space.paths, paths]))
        learned = _step_cost(self.space.bumps(self._hands(lattice)) @ self._weights, lattice.least_cost)[0]

        def mean(cost: np.ndarray | float, some: np.ndarray) -> float:
            total = lattice.likelihood(cost * np.ones(lattice.shape), list(some), 1e-2)[0]
            return total / max(1, sum(len(lattice.nodes_along(path)) - 1 for path in some))

        bounds, fitted = (lattice.least_cost + 0.02, _FAR), self.space.paths[:3]
        uniform = minimize_scalar(mean, bounds=bounds, args=(fitted,), options={"xatol": 0.05}).x
        return mean(learned.reshape(lattice.shape), paths), mean(uniform, paths)

    def _lattice(self, paths: np.ndarray) -> SymmetricLattice:
        spacing = max(_SPACING, np.ptp(paths, axis=(0, 1)).max() / 100)
        while (lattice := SymmetricLattice.around(list(paths), self.axes, spacing, _SPARE)).size > _NODES:
            spacing *= 1.15
        return lattice

    def _hands(self, lattice: SymmetricLattice) -> np.ndarray:
        return _hands_at(self.space, self.axes, lattice.coordinates().reshape(-1, self.axes.shape[1]))


def _step_cost(bumps: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """`_FAR` times the root of 1 + `bumps`, eased to stay above `floor`; and its slope."""
    least = (floor + _ABOVE) ** 2
    excess = (_FAR**2 * (1 + bumps) - least) / 4
    cost = np.sqrt(least + 4 * np.logaddexp(0, excess))
    return cost, _FAR**2 * expit(excess) / (2 * cost)


def _hands_at(space: Space, axes: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    middle = space.paths.mean(axis=(0, 1))
    return space.hand(middle + (coordinates - middle @ axes) @ axes.T)


def _spanning(space: Space) -> np.ndarray | None:
    """The two or three main directions, if they bring the hand near its demonstrated places and can take it aside."""
    states = space.paths.reshape(-1, space.paths.shape[2])
    hands = space.hand(states)
    for count in range(2, min(3, states.shape[1]) + 1):
        axes = principal_axes(states, count)
        misses = np.linalg.norm(_hands_at(space, axes, states @ axes) - hands, axis=1)
        reaches = np.linalg.svd(np.stack([space.hand(states + 1e-3 * axis) - hands for axis in axes.T], axis=-1))[1]
        if np.quantile(misses, 0.9) < space.width and np.median(reaches[:, 1] - _ASIDE * reaches[:, 0]) > 0:
            return axes
    return None
