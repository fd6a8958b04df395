"""Feed-forward torques in the `effort` field of a trajectory's points."""

from collections.abc import Sequence

import numpy as np
from trajectory_msgs.msg import JointTrajectory

from cs_control.errors import InputError
from cs_control.ros.arm.messages import doubles


def add_efforts(message: JointTrajectory, efforts: np.ndarray) -> None:
    """`efforts` are for a whole reference. The message has the end of it, and then its last point again."""
    for point, row in zip(message.points[::-1], [efforts[-1], *efforts[::-1]], strict=False):
        point.effort = doubles(row)


def efforts_of(message: JointTrajectory, names: Sequence[str], count: int) -> np.ndarray | None:
    """For its reference, whose `count` points may begin with one that joins it from the present state."""
    if not (sizes := {len(point.effort) for point in message.points} - {0}):
        return None
    if sizes != {len(names)}:
        raise InputError("a point of a trajectory needs an effort for each joint, or none")
    rows = np.array([point.effort or [0.0] * len(names) for point in message.points])
    return np.pad(
        rows[:, [message.joint_names.index(name) for name in names]], ((count - len(rows), 0), (0, 0)), "edge"
    )
