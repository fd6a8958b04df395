"""A learned cost of travel over the ground."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from cs_control.errors import InputError
from cs_control.world.pose import Pose

LEAST, NEUTRAL, MOST = 0.01, 1.0, 1000.0
_FLOOR = 0.1 / 4.3  # the least that a score can give
_OFFSET = 4.185  # makes a score of 0 neutral
_STEEPNESS = float(np.logaddexp(0, _OFFSET)) / (NEUTRAL - _FLOOR)


def cost_of_score(score: np.ndarray) -> np.ndarray:
    """Learners work on unbounded scores, with 0 for ordinary ground. This is the cost per metre of one."""
    return np.minimum(_FLOOR + np.logaddexp(0, score + _OFFSET) / _STEEPNESS, 40.0)


def score_of_cost(cost: np.ndarray) -> np.ndarray:
    above = np.maximum(cost - _FLOOR, 1e-3) * _STEEPNESS
    return above + np.log(-np.expm1(-above)) - _OFFSET


def cost_slope(cost: np.ndarray) -> np.ndarray:
    """The derivative of `cost_of_score`, where that gives `cost`."""
    return -np.expm1((_FLOOR - cost) * _STEEPNESS) / _STEEPNESS


@dataclass(frozen=True, eq=False)
class CostMap:
    """Cost per metre, of shape (directions, rows, columns), where ordinary ground costs `NEUTRAL`.

    Layer k holds the cost of travelling at k / directions of a turn from the grid's x axis, so
    one layer is a cost that ignores direction. It says nothing about obstacles, and so cannot
    open one.
    """

    NEUTRAL_LEVEL: ClassVar[int] = 49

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

    def on(self, _field: object) -> CostMap:
        """The same on every map, unlike a style."""
        return self

    def sample(self, frame: Pose, points: np.ndarray) -> np.ndarray:
        """The cost at points given in `frame`, with a leading axis of directions in that frame."""
        directions, rows, columns = self.values.shape
        cells = np.floor(self.origin.to_local(frame.to_parent(points)) / self.resolution).astype(int)
        column, row = cells[..., 0], cells[..., 1]
        inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        layers = np.roll(self.values, round((self.origin.yaw - frame.yaw) / (2 * np.pi) * directions), axis=0)
        return np.where(inside, layers[:, row * inside, column * inside], np.float32(NEUTRAL))

    def by_move(self, frame: Pose, points: np.ndarray) -> np.ndarray:
        """As `sample`, with one layer or exactly eight, for the moves between cells."""
        layers = self.sample(frame, points)
        return layers[np.rint(np.arange(8) * len(layers) / 8).astype(int) % len(layers)] if len(layers) > 1 else layers

    def levels(self) -> np.ndarray:
        """One picture for all directions, from 0 to 98 with neutral ground at 49: a Nav2 mask with nothing lethal."""
        mean = self.values.mean(axis=0)
        return np.rint(2 * self.NEUTRAL_LEVEL * mean / (mean + NEUTRAL)).astype(np.int8)
