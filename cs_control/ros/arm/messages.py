"""An arm's messages to plain data and back."""

import array
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs import msg as geometry
from nav_msgs.msg import Path
from std_msgs.msg import Float64MultiArray, Header, UInt8MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker, MarkerArray

from cs_control.errors import InputError
from cs_control.ros.convert import Numbers, from_stamp, to_point, to_stamp
from cs_control.ros.markers import shape
from cs_control.storage import costs
from cs_control.storage.results import result_from_bytes
from cs_control.world.bumps import PathCost
from cs_control.world.reference import JointReference
from cs_control.world.solids import Solid, rotation_of

KINDS = {"sphere": Marker.SPHERE, "box": Marker.CUBE, "cylinder": Marker.CYLINDER}
_REST = 0.5  # s at the end of a trajectory, since one that ends in the past is refused


def doubles(values: np.ndarray) -> array.array:
    return array.array("d", values.astype(float).tobytes())


def to_pose(position: Numbers, orientation: Numbers | None) -> geometry.Pose:
    """With no orientation, the all-zero quaternion."""
    w, x, y, z = (0.0,) * 4 if orientation is None else map(float, orientation)
    return geometry.Pose(position=to_point(position), orientation=geometry.Quaternion(x=x, y=y, z=z, w=w))


def from_pose(pose: geometry.Pose) -> list[float]:
    """x, y, z, and ROS's quaternion."""
    p, q = pose.position, pose.orientation
    return [p.x, p.y, p.z, q.x, q.y, q.z, q.w]


def to_hand_path(header: Header, points: np.ndarray) -> Path:
    poses = [geometry.PoseStamped(header=header, pose=geometry.Pose(position=to_point(p))) for p in points.tolist()]
    return Path(header=header, poses=poses)


def to_trajectory(reference: JointReference, names: Sequence[str], now: float) -> JointTrajectory:
    """What is left of `reference` at `now`. Once that is only a hold it has a zero stamp, which suits any clock."""
    first = max(int(np.searchsorted(reference.times, now, "right")) - 1, 0)
    offsets = np.append(reference.times[first:], reference.times[-1] + _REST) - reference.times[first]
    rows = np.append(np.arange(first, len(reference.times)), -1)
    holding = len(rows) == 2
    points = [
        JointTrajectoryPoint(
            positions=doubles(reference.positions[row]),
            velocities=doubles(reference.speeds[row]),
            time_from_start=Duration(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9),
        )
        for row, nanoseconds in zip(rows[holding:], np.rint(1e9 * offsets[holding:]).astype(int).tolist(), strict=True)
    ]
    stamp = Time() if holding else to_stamp(float(reference.times[first]))
    return JointTrajectory(header=Header(stamp=stamp), joint_names=list(names), points=points)


def from_trajectory(
    message: JointTrajectory, names: Sequence[str], now: float, positions: np.ndarray, speeds: np.ndarray
) -> JointReference:
    """By `joint_trajectory_controller`'s rules. One that starts later is joined from `positions` and `speeds`."""
    if sorted(message.joint_names) != sorted(names) or not message.points:
        raise InputError(f"a trajectory needs points for exactly the joints {', '.join(names)}")
    if any(len(p.positions) != len(names) or len(p.velocities) not in (0, len(names)) for p in message.points):
        raise InputError("each point of a trajectory needs a position for each joint")
    order, start = [message.joint_names.index(name) for name in names], from_stamp(message.header.stamp) or now
    times = start + np.array([from_stamp(point.time_from_start) for point in message.points])
    rows = np.array([(point.positions, point.velocities or [0.0] * len(names)) for point in message.points])[..., order]
    if (np.diff(times) <= 0).any() or rows[-1, 1].any():
        raise InputError("a trajectory needs rising times, and must end at rest")
    if times[0] > now + 1e-6:
        times, rows = np.append(now, times), np.concatenate([[(positions, speeds)], rows])
    return JointReference(times, rows[:, 0], rows[:, 1])


def to_commands(positions: np.ndarray) -> Float64MultiArray:
    return Float64MultiArray(data=doubles(positions))


def to_learned_cost(cost: PathCost | None) -> UInt8MultiArray:
    return UInt8MultiArray(data=array.array("B", costs.path_cost_to_result(cost).to_bytes()))


def from_learned_cost(message: UInt8MultiArray) -> PathCost | None:
    return costs.path_cost_from_result(result_from_bytes(bytes(message.data), costs.PATH_KIND, "the message"))


def to_markers(header: Header, name: str, solids: Sequence[Solid]) -> list[Marker]:
    """RViz has no capsule, so one is drawn as a cylinder and two balls."""
    parts = []
    for solid in solids:
        if solid.kind == "capsule":
            reach, ball = rotation_of(solid.orientation)[:, 2] * solid.size[2], (solid.size[0],) * 3
            parts += [solid._replace(kind="sphere", position=solid.position + s * reach, size=ball) for s in (-1, 1)]
            parts += [solid._replace(kind="cylinder")] * (solid.size[2] > 0)
        else:
            parts.append(solid)
    markers = []
    for number, part in enumerate(parts):
        markers.append(shape(header, name, KINDS[part.kind], (0, 0), [2 * size for size in part.size], part.colour))
        markers[-1].id, markers[-1].pose = number, to_pose(part.position, part.orientation)
    return markers


def named(header: Header, name: str, pose: np.ndarray) -> MarkerArray:
    """A free body's position and quaternion, for `objects`."""
    marker = shape(header, name, Marker.SPHERE, (0, 0), (0.01,) * 3, (0.0, 0.0, 0.0, 1.0))
    marker.pose = to_pose(pose[:3], pose[3:])
    return MarkerArray(markers=[marker])
