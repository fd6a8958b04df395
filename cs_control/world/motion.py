"""What a wheeled base reports, and what it is told."""

import math
from typing import NamedTuple

from cs_control.world.pose import Pose


class Odometry(NamedTuple):
    time: float
    pose: Pose  # in the map frame
    speed: float
    yaw_rate: float
    frame: Pose = Pose()  # the odometry's own in the map frame; it moves when localisation corrects the pose

    @property
    def is_finite(self) -> bool:
        return all(map(math.isfinite, (self.time, *self.pose, self.speed, self.yaw_rate)))


class Command(NamedTuple):
    speed: float
    yaw_rate: float


STOP = Command(0.0, 0.0)
