"""Maximum-entropy IRL with a symmetric partition function (Vernaza and Bagnell, 2012).

Paths take steps along the axes of a lattice in N dimensions until they reach a goal. Each step costs c(W'x), where W
has a few orthonormal columns. Rotations about the goal that fix W's span change no cost, so the sum over paths, Z,
depends only on y = W'x and on the distance rho from the goal across that span. It is solved on a grid of (y, rho),
whose size does not depend on N.
"""

import math
from collections.abc import Sequence

import numpy as np

from cs_control.kernels.jit import jit_in_place
from cs_control.world.polyline import interpolate

MAX_NODES = 2_000_000
_UNREACHED = 1e30


def principal_axes(points: np.ndarray, count: int) -> np.ndarray:
    """The directions in which `points` spread most, as the columns of a W."""
    return np.asarray(np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, ::-1][:, :count])


class SymmetricLattice:
    """Steps are `spacing` long. The grid of y has `shape` nodes from `corner`, and that of rho has `radii`.

    Paths stay inside both. A cost is an array of `shape`: that of one step from each y.
    """

    def __init__(self, axes: np.ndarray, corner: np.ndarray, shape: Sequence[int], radii: int, spacing: float) -> None:
        dimensions, kept = axes.shape
        if len(shape) != kept or not np.allclose(axes.T @ axes, np.eye(kept)):
            raise ValueError("the axes must be orthonormal columns, with one size in `shape` for each")
        self.axes, self.corner, self.shape, self.spacing = axes, corner, tuple(shape), spacing
        self.least_cost = math.log(2 * dimensions)
        """At or below this, longer paths gain more in number than they lose in weight, and Z may diverge."""
        self._full = (*shape, radii if dimensions > kept else 1)
        self.size = math.prod(self._full)
        if self.size > MAX_NODES:
            raise ValueError(f"the grid would have {self.size} nodes; the limit is {MAX_NODES}")

        # Each node is lifted to a point with rho along one axis. Two steps there change rho by one, and the rest go
        # sideways, to a radius between this node's and the next.
        self._nodes = np.indices(self._full).reshape(kept + 1, -1).T
        moved = self._nodes[:, None] + np.kron(np.eye(kept + 1, dtype=int), [[-1], [1]])
        moved[..., -1] = np.abs(moved[..., -1])
        inside = ((moved >= 0) & (moved < self._full)).all(axis=-1)
        self._neighbours = np.where(inside, np.ravel_multi_index(tuple(moved.T), self._full, "clip").T, self.size)
        self._outward = np.hypot(self._nodes[:, -1], 1) - self._nodes[:, -1]
        self._sideways = math.log(2 * (dimensions - kept - 1)) if dimensions > kept + 1 else -_UNREACHED

    @classmethod
    def around(cls, paths: Sequence[np.ndarray], axes: np.ndarray, spacing: float, margin: int) -> "SymmetricLattice":
        """One that holds `paths`, with `margin` nodes to spare."""
        along = np.vstack(paths) @ axes
        shape = np.ceil(np.ptp(along, axis=0) / spacing).astype(int) + 2 * margin + 1
        furthest = max(_across(path - path[-1], axes).max() for path in paths)
        radii = math.ceil(furthest / spacing) + margin + 1
        return cls(axes, along.min(axis=0) - margin * spacing, shape.tolist(), radii, spacing)

    def coordinates(self) -> np.ndarray:
        """Each node's y: (*shape, axes)."""
        return np.asarray(self.corner + self.spacing * np.moveaxis(np.indices(self.shape), 0, -1))

    def soft_values(self, cost: np.ndarray, goal: np.ndarray, tolerance: float = 1e-6) -> np.ndarray:
        """The soft cost to go, -log Z, to the point `goal`: (*shape, radii)."""
        return self._backward(cost, self.nodes_along(goal[None])[0], tolerance)[0][:-1].reshape(self._full)

    def likelihood(
        self, cost: np.ndarray, paths: Sequence[np.ndarray], tolerance: float = 1e-3
    ) -> tuple[float, np.ndarray]:
        """The total negative log-likelihood of `paths`, rows of N numbers, and its gradient in `cost`."""
        walks, total, gradient = [self.nodes_along(path) for path in paths], 0.0, np.zeros(self.size)
        for goal in {walk[-1] for walk in walks}:
            values, policy, order = self._backward(cost, goal, tolerance)
            waiting, visitation = np.zeros(self.size + 1), np.zeros(self.size)
            for walk in (walk for walk in walks if walk[-1] == goal):
                total += cost.ravel()[walk[:-1] // self._full[-1]].sum() - values[walk[0]]
                np.add.at(gradient, walk[:-1], 1)
                waiting[walk[0]] += 1
            _forward(order, self._neighbours, self._outward, policy, waiting, visitation, tolerance / self.size)
            gradient -= visitation
        return float(total), gradient.reshape(self._full).sum(axis=-1)

    def nodes_along(self, path: np.ndarray) -> np.ndarray:
        """Numbers in the flattened grid of (y, rho), one step apart. The goal is the last point."""
        reduced = np.column_stack([path @ self.axes - self.corner, _across(path - path[-1], self.axes)]) / self.spacing
        along = np.append(0, np.cumsum(np.abs(np.diff(reduced, axis=0)).sum(axis=1)))
        nodes = interpolate(np.linspace(0, along[-1], int(4 * along[-1]) + 2), along, reduced).round().astype(int)
        if not ((nodes >= 0) & (nodes < self._full)).all():
            raise ValueError("a path leaves the lattice")
        moves = (np.diff(nodes, axis=0)[:, None] * np.eye(nodes.shape[1], dtype=int)).reshape(-1, nodes.shape[1])
        walk = np.cumsum([nodes[0], *moves[moves.any(axis=1)]], axis=0)
        return np.asarray(np.ravel_multi_index(tuple(walk.T), self._full))

    def _backward(self, cost: np.ndarray, goal: int, tolerance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By node, -log Z and each move's probability; then the nodes but the goal, cheapest first."""
        if cost.shape != self.shape or not ((cost > self.least_cost) & (cost < np.inf)).all():
            raise ValueError(f"the cost needs the shape {self.shape}, and finite values above {self.least_cost:.3f}")
        each = np.repeat(cost.ravel().astype(float), self._full[-1])
        values, policy = np.full(self.size + 1, _UNREACHED), np.zeros((self.size, self._neighbours.shape[1] + 1))
        values[goal], sweeps = 0.0, 0
        order = np.argsort(np.abs(self._nodes - self._nodes[goal]).sum(axis=1))[1:]
        while _sweep(order, self._neighbours, self._outward, self._sideways, each, values, policy) > tolerance:
            sweeps += 1
            if sweeps.bit_count() == 1:  # In order of value, a sweep carries news all the way from the goal.
                order = order[np.argsort(values[order])]
        return values, policy, order


def _across(offsets: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(offsets - offsets @ axes @ axes.T, axis=1))


@jit_in_place
def _sweep(
    order: np.ndarray,
    neighbours: np.ndarray,
    outward: np.ndarray,
    sideways: float,
    cost: np.ndarray,
    values: np.ndarray,
    policy: np.ndarray,
) -> float:
    """Gauss-Seidel on -log Z. The last move stands for all exp(`sideways`) steps that go sideways."""
    moves, change = neighbours.shape[1], 0.0
    for s in order:
        least = (1 - outward[s]) * values[s] + outward[s] * values[neighbours[s, moves - 1]] - sideways
        policy[s, moves] = least
        for m in range(moves):
            policy[s, m] = values[neighbours[s, m]]
            least = min(least, policy[s, m])
        total = 0.0
        for m in range(moves + 1):
            policy[s, m] = math.exp(least - policy[s, m]) if policy[s, m] - least < 30 else 0.0
            total += policy[s, m]
        for m in range(moves + 1):
            policy[s, m] /= total
        value = cost[s] + least - math.log(total)
        change, values[s] = max(change, abs(value - values[s])), value
    return change


@jit_in_place
def _forward(
    order: np.ndarray,
    neighbours: np.ndarray,
    outward: np.ndarray,
    policy: np.ndarray,
    waiting: np.ndarray,
    visitation: np.ndarray,
    negligible: float,
) -> None:
    """Expected steps from each node. A sideways step is shared between two radii, as its value was."""
    moves, moved = neighbours.shape[1], True
    while moved:
        moved = False
        for k in range(len(order) - 1, -1, -1):
            s = order[k]
            if waiting[s] > negligible:
                mass = waiting[s] / (1 - policy[s, moves] * (1 - outward[s]))
                moved, waiting[s] = True, 0.0
                visitation[s] += mass
                waiting[neighbours[s, moves - 1]] += mass * policy[s, moves] * outward[s]
                for m in range(moves):
                    waiting[neighbours[s, m]] += mass * policy[s, m]
