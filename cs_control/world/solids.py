"""Things in an arm's workspace, in its model's world frame. Quaternions are (w, x, y, z), as in MuJoCo."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cs_control.errors import InputError

MAX_OBSTACLES = 50
UNTURNED = (1.0, 0.0, 0.0, 0.0)


class Solid(NamedTuple):
    kind: str  # sphere, box, cylinder or capsule
    position: tuple[float, ...]
    size: tuple[float, ...]  # half the extent along each of its axes; a capsule's leaves out the caps
    orientation: tuple[float, ...] = UNTURNED
    colour: tuple[float, ...] = (0.75, 0.3, 0.25, 1.0)

    def contains(self, point: Sequence[float]) -> bool:
        """For a sphere or a box."""
        shares = np.subtract(point, self.position) @ rotation_of(self.orientation) / self.size
        return bool(np.linalg.norm(shares, 2 if self.kind == "sphere" else np.inf) < 1)


class HandGoal(NamedTuple):
    position: tuple[float, ...]
    orientation: tuple[float, ...] | None = None  # None when any will do

    def __str__(self) -> str:
        return "({:.3f}, {:.3f}, {:.3f})".format(*self.position)


def hand_goal(values: Sequence[float]) -> HandGoal:
    """From [x, y, z] or ROS's [x, y, z, qx, qy, qz, qw], in which an all-zero quaternion means any orientation."""
    if len(values) not in (3, 7) or not np.isfinite(values).all():
        raise InputError("a goal must be finite, and written as [x,y,z] or [x,y,z,qx,qy,qz,qw]")
    return HandGoal(tuple(values[:3]), from_xyzw(values[3:]) if any(values[3:]) else None)


def obstacle(values: Sequence[float]) -> Solid:
    """From a sphere's [x, y, z, radius], or a box's [x, y, z, length, width, height] and optional quaternion."""
    if len(values) not in (4, 6, 10) or not np.isfinite(values).all() or min(values[3:6]) <= 0:
        raise InputError("an obstacle must be [x,y,z,radius] or [x,y,z,length,width,height], with positive sizes")
    if len(values) == 4:
        return Solid("sphere", tuple(values[:3]), (values[3],) * 3)
    return Solid("box", tuple(values[:3]), tuple(size / 2 for size in values[3:6]), from_xyzw(values[6:]))


def from_xyzw(quaternion: Sequence[float]) -> tuple[float, ...]:
    """Of unit length. None or all zero means no rotation, as in RViz."""
    return tuple((np.roll(quaternion, 1) / np.linalg.norm(quaternion)).tolist()) if any(quaternion) else UNTURNED


def rotation_of(quaternion: Sequence[float]) -> np.ndarray:
    w, x, y, z = quaternion
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.asarray(np.eye(3) + 2 * (w * cross + cross @ cross))
