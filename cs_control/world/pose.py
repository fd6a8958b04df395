"""Planar poses: x forward, y left, yaw anticlockwise, in metres and radians."""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Angle = TypeVar("Angle", float, np.ndarray)


def wrap(angle: Angle) -> Angle:
    """The same direction within [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


class Pose(NamedTuple):
    """A frame within its parent. Its methods take rows of (x, y) or (x, y, yaw, ...)."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @classmethod
    def flat(cls, transform: np.ndarray) -> "Pose":
        """A 4 x 4 transform, seen from above."""
        return cls(float(transform[0, 3]), float(transform[1, 3]), math.atan2(transform[1, 0], transform[0, 0]))

    def then(self, child: "Pose") -> "Pose":
        """A frame within this one, in this one's parent."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * child.x - sin * child.y, self.y + sin * child.x + cos * child.y
        return Pose(x, y, wrap(self.yaw + child.yaw))

    def to_parent(self, rows: ArrayLike) -> np.ndarray:
        result = _rotated(np.array(rows, float), self.yaw)
        result[..., :2] += self[:2]
        return result

    def to_local(self, rows: ArrayLike) -> np.ndarray:
        shifted = np.array(rows, float)
        shifted[..., :2] -= self[:2]
        return _rotated(shifted, -self.yaw)


def _rotated(rows: np.ndarray, angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    rows[..., :2] = rows[..., :2] @ np.array([[cos, sin], [-sin, cos]])
    rows[..., 2:3] = wrap(rows[..., 2:3] + angle)
    return rows


def yaw_of(x: float, y: float, z: float, w: float) -> float:
    """The heading of a quaternion of any length."""
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def describe(point: ArrayLike) -> str:
    x, y = np.asarray(point)[:2]
    return f"({x:.2f}, {y:.2f})"
