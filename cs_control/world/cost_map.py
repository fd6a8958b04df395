"""A learned cost of travel over the ground."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from cs_control.errors import InputError
from cs_control.world.pose import Pose

LEAST, NEUTRAL, MOST = 0.01, 1.0, 1000.0


@dataclass(frozen=True, eq=False)
class CostMap:
    """Cost per metre, of shape (directions, rows, columns), where ordinary ground costs `NEUTRAL`.

    Layer k holds the cost of travelling at k / directions of a turn from the grid's x axis, so
    one layer is a cost that ignores direction. It says nothing about obstacles, and so cannot
    open one.
    """

    values: np.ndarray
    resolution: float
    origin: Pose = field(default_factory=Pose)

    def __post_init__(self) -> None:
        if self.values.ndim != 3 or not self.values.size or not ((self.values >= LEAST) & (self.values <= MOST)).all():
            raise InputError(
                f"a cost map needs values from {LEAST} to {MOST:.0f}, of shape (directions, rows, columns)"
            )
        if not (self.resolution > 0 and np.isfinite([self.resolution, *self.origin]).all()):
            raise InputError("a cost map needs a positive resolution and a finite origin")

    def sample(self, frame: Pose, points: np.ndarray) -> np.ndarray:
        """The cost at points given in `frame`, with a leading axis of directions in that frame."""
        directions, rows, columns = self.values.shape
        cells = np.floor(self.origin.to_local(frame.to_parent(points)) / self.resolution).astype(int)
        column, row = cells[..., 0], cells[..., 1]
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        layers = np.roll(self.values, round((self.origin.yaw - frame.yaw) / (2 * np.pi) * directions), axis=0)
        return np.where(inside, layers[:, row * inside, column * inside], np.float32(NEUTRAL))

    def levels(self) -> np.ndarray:
        """One picture for all directions, from 0 to 98 with neutral ground at 49: a Nav2 mask with nothing lethal."""
        mean = self.values.mean(axis=0)
        return np.rint(98 * mean / (mean + NEUTRAL)).astype(np.int8)
