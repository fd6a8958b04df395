"""A map's walls as points, and laying one map's walls over another's."""

import math
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from cs_control.world.occupancy import OccupancyMap
from cs_control.world.polyline import thinned
from cs_control.world.pose import Pose

_SPACING = 0.1  # m
_OUTER = 0.5  # m from the hull of free space within which a wall is the building's own


class Walls:
    """The faces of occupied space that are seen from free space, `spacing` apart in the grid frame."""

    def __init__(self, occupancy: OccupancyMap) -> None:
        self.resolution, self.spacing = occupancy.resolution, max(_SPACING, occupancy.resolution)
        self._free = (occupancy.cells >= 0) & ~occupancy.occupied
        near = self._free.copy()
        for _ in range(max(1, round(0.08 / self.resolution))):  # Resampling leaves a grey fringe along walls.
            near[1:] |= near[:-1]
            near[:-1] |= near[1:]
            near[:, 1:] |= near[:, :-1]
            near[:, :-1] |= near[:, 1:]
        rows, columns = np.divmod(np.flatnonzero(near & occupancy.occupied), near.shape[1])
        xs, ys = (columns + 0.5) * self.resolution, (rows + 0.5) * self.resolution
        squares = (ys / self.spacing).astype(int) * near.shape[1] + (xs / self.spacing).astype(int)
        _, square, counts = np.unique(squares, return_inverse=True, return_counts=True)
        self.points = np.column_stack([np.bincount(square, xs) / counts, np.bincount(square, ys) / counts])
        self.tree = KDTree(self.points, balanced_tree=False)

    def is_free(self, points: np.ndarray) -> np.ndarray:
        columns, rows = np.floor(points / self.resolution).astype(int).T
        inside = (rows >= 0) & (rows < self._free.shape[0]) & (columns >= 0) & (columns < self._free.shape[1])
        return np.asarray(inside & self._free[rows * inside, columns * inside])

    def floor(self, spacing: float) -> tuple[np.ndarray, float]:
        """Free places about `spacing` apart, and the area that each stands for."""
        step = max(1, int(spacing / self.resolution))
        return (np.argwhere(self._free[::step, ::step])[:, ::-1] * step + 0.5) * self.resolution, (
            step * self.resolution
        ) ** 2

    @cached_property
    def diameter(self) -> float:
        return float(np.linalg.norm(np.ptp(self.points, axis=0)))

    @cached_property
    def _hull(self) -> np.ndarray:
        rows = np.flatnonzero(self._free.any(axis=1))
        first, end = self._free[rows].argmax(axis=1), self._free.shape[1] - self._free[rows, ::-1].argmax(axis=1)
        corners = np.column_stack([np.append(first, end), np.append(rows, rows + 1)])
        return np.asarray(ConvexHull(np.vstack([corners, corners + (0, 1e-3)]) * self.resolution).equations)

    def is_outer(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points @ self._hull[:, :2].T + self._hull[:, 2]).max(axis=1) > -_OUTER)

    @cached_property
    def _normals(self) -> np.ndarray:
        return np.full(self.points.shape, np.nan)

    def normals(self, rows: np.ndarray) -> np.ndarray:
        """Across the line that fits each point's neighbours. They are worked out as they are asked for."""
        if len(new := rows[np.isnan(self._normals[rows, 0])]):
            around = (self.points @ (1, 1j))[self.tree.query(self.points[new], min(9, len(self.points)))[1]]
            along = np.angle(((around - around.mean(axis=1, keepdims=True)) ** 2).sum(axis=1)) / 2
            self._normals[new] = np.column_stack([-np.sin(along), np.cos(along)])
        return np.asarray(self._normals[rows])


def refined(moved: Walls, fixed: Walls, pose: Pose, reach: float, count: int) -> Pose:
    """Robust least squares on the distance from `count` of the moved points to fixed walls within about `reach`."""
    points, finest = thinned(moved.points, count), 1.5 * max(moved.spacing, fixed.spacing)
    for _ in range(25):
        placed, reach = pose.to_parent(points), max(reach, finest)
        apart, nearest = fixed.tree.query(placed, distance_upper_bound=2 * reach)
        if (near := np.isfinite(apart)).sum() < 10:
            break
        placed, normals = placed[near], fixed.normals(nearest[near])
        middle, errors = placed.mean(axis=0), np.sum((placed - fixed.points[nearest[near]]) * normals, axis=1)
        arms = placed - middle
        slopes = np.column_stack([normals, arms[:, 0] * normals[:, 1] - arms[:, 1] * normals[:, 0]])
        weighted = slopes.T * (1 - (apart[near] / (2 * reach)) ** 2) ** 2
        x, y, yaw = np.linalg.solve(weighted @ slopes + np.eye(3), -weighted @ errors).tolist()
        pose = Pose(middle[0] + x, middle[1] + y, yaw).then(Pose(*-middle)).then(pose)
        if math.hypot(x, y) + abs(yaw) * np.abs(arms).max() < reach / 15:
            if reach == finest:
                break
            reach /= 2
    return pose
