"""One sweep of a planar lidar."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cs_control.errors import InputError
from cs_control.world.pose import Pose

_MOST_TILT = 0.2  # rad


@dataclass(frozen=True, eq=False)
class Scan:
    """A range is infinite where the beam met nothing within `max_range`, and NaN where it says nothing."""

    time: float
    first_angle: float
    angle_step: float
    ranges: np.ndarray
    min_range: float
    max_range: float
    mount: Pose = field(default_factory=Pose)
    """The sensor in the robot's frame."""

    def __post_init__(self) -> None:
        if not (np.isfinite([self.time, self.first_angle, self.angle_step]).all() and self.angle_step):
            raise InputError("the scan's angles must be finite, and its angle_increment not zero")
        if len(self.ranges) < 2 or not 0 <= self.min_range < self.max_range:
            raise InputError("the scan needs at least two ranges, and a range_max above its range_min")

    def mounted(self, transform: np.ndarray) -> Self:
        """Placed by the 4 x 4 transform from the sensor to the robot. The sensor may be upside down."""
        if abs(transform[2, 2]) < math.cos(_MOST_TILT):
            raise InputError(f"the lidar is tilted by {math.acos(abs(transform[2, 2])):.2f} rad; it must be level")
        up = math.copysign(1, transform[2, 2])
        return replace(
            self, first_angle=up * self.first_angle, angle_step=up * self.angle_step, mount=Pose.flat(transform)
        )
