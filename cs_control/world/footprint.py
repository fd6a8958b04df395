"""The ground that a robot covers."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cs_control.world.polyline import resample


@dataclass(frozen=True)
class Footprint:
    """A rectangle in the robot's frame, whose origin is `tail` metres ahead of the back edge."""

    length: float
    width: float
    tail: float

    @property
    def centre(self) -> float:
        """How far the middle is ahead of the origin."""
        return self.length / 2 - self.tail

    @property
    def inscribed_radius(self) -> float:
        """Of the largest circle about the origin that stays inside."""
        return min(self.width / 2, self.tail, self.length - self.tail)

    @property
    def radius(self) -> float:
        """Of the smallest circle about the middle that holds it all."""
        return math.hypot(self.length, self.width) / 2

    @cached_property
    def corners(self) -> np.ndarray:
        nose, side = self.length - self.tail, self.width / 2
        return np.array([[nose, side], [-self.tail, side], [-self.tail, -side], [nose, -side]])

    @cached_property
    def outline(self) -> np.ndarray:
        """The corners, and points at most 3 cm apart between them."""
        return np.vstack([resample(self.corners[[k - 1, k]], 0.03)[1:] for k in range(4)])

    @cached_property
    def discs(self) -> np.ndarray:
        """Rows of (x, y, radius): inscribed circles along the longer axis, and the corners."""
        radius = min(self.length, self.width) / 2
        reach = np.array([self.length, self.width]) / 2 - radius
        offsets = np.linspace(-reach, reach, math.ceil(2 * reach.max() / radius) + 1)
        inscribed = np.column_stack([offsets[:, 0] + self.centre, offsets[:, 1], np.full(len(offsets), radius)])
        return np.vstack([inscribed, np.column_stack([self.corners, np.zeros(4)])])

    def distance_to(self, points: np.ndarray) -> np.ndarray:
        """From points in the robot's frame to the rectangle; 0 inside it."""
        beyond = np.abs(points[..., :2] - (self.centre, 0)) - (self.length / 2, self.width / 2)
        return np.linalg.norm(np.maximum(beyond, 0), axis=-1)
