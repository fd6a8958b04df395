"""The room around an arm, from its true shapes."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from cs_control.models.arm import Arm
from cs_control.models.arm_scene import place_obstacles
from cs_control.world.solids import Solid

LEAST_ROOM = 0.003  # m that every command keeps, unless it starts or ends nearer
SPACING = 0.03  # rad or m between the postures that are checked
_OWN_SCALE = 4.0  # The arm's own shape is known exactly, so a gap between its links counts for more.


class Clearance:
    """For one thread. The `ignored` geoms may be touched."""

    def __init__(self, arm: Arm, ignored: Sequence[int] = ()) -> None:
        self.arm, self.data, self.comfort = arm, arm.new_data(), arm.settings.clearance
        model = self.data.model
        still = [geom for geom in arm.geoms if not arm.moving[geom]]
        model.geom_contype[still] = 0  # So that they are not checked against each other.
        model.geom_contype[list(ignored)] = model.geom_conaffinity[list(ignored)] = 0
        own = model.body_rootid[model.geom_bodyid] == model.body_rootid[model.jnt_bodyid[arm.joints[0]]]
        model.geom_margin[:] = np.where(own, self.comfort / _OWN_SCALE / 2, self.comfort)
        model.body_margin[:] = self.comfort
        self._own, self._moving = own.tolist(), arm.moving.tolist()

    def set_obstacles(self, obstacles: Sequence[Solid]) -> None:
        place_obstacles(self.data, obstacles)

    def room(self, positions: np.ndarray) -> float:
        """The least gap in metres, up to `comfort`; negative where something is touched."""
        data, least = self.data, self.comfort
        mujoco.mj_collision(data.model, self.arm.pose(data, positions))
        if data.ncon:
            for (first, second), gap in zip(data.contact.geom.tolist(), data.contact.dist.tolist(), strict=True):
                if self._moving[first] or self._moving[second]:
                    least = min(least, gap * (_OWN_SCALE if self._own[first] and self._own[second] else 1))
        return least


def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The postures to check after `start`, up to `end`."""
    count = max(1, math.ceil(math.dist(start, end) / SPACING))
    return np.asarray(start + np.arange(1, count + 1)[:, None] / count * (end - start))
