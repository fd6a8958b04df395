"""An arm's model, and messages about its surroundings, brought into the model's world frame."""

from collections.abc import Callable

import mujoco
import numpy as np
import rclpy
from geometry_msgs.msg import Pose
from rclpy.qos import DurabilityPolicy
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from cs_control.errors import InputError
from cs_control.models.arm import Arm
from cs_control.ros import topics
from cs_control.ros.arm.messages import KINDS, from_pose
from cs_control.ros.node import WARN, ScenarioNode
from cs_control.ros.topics import Topic
from cs_control.scenarios.arm.staging import fixed_obstacles, load_arm
from cs_control.scenarios.config import ArmScenario
from cs_control.world.solids import MAX_OBSTACLES, Solid, from_xyzw


class Workspace:
    """The known frames are `map_frame` and the model's bodies that are fixed to the world."""

    def __init__(self, node: ScenarioNode[ArmScenario]) -> None:
        self.arm = arm = _wait_for_arm(node)
        self._fixed, self._heard = fixed_obstacles(node.settings), dict[tuple[str, int], Solid]()
        data, model = arm.new_data(), arm.model
        fixed = [data.body(k) for k in range(1, model.nbody) if not model.body_weldid[k] and model.body_mocapid[k] < 0]
        self._frames = {body.name: (body.xpos.copy(), body.xquat.copy()) for body in fixed if body.name}
        self._frames[node.settings.map_frame], self._frame = (np.zeros(3), np.eye(4)[0]), node.settings.map_frame

    @property
    def obstacles(self) -> list[Solid]:
        return [*self._fixed, *self._heard.values()]

    def place(self, header: Header, pose: Pose) -> list[float]:
        """x, y, z and ROS's quaternion, which stays all zero if it was."""
        if (frame := self._frames.get(header.frame_id.lstrip("/"))) is None:
            raise InputError(f"it is in the frame {header.frame_id!r}, with no transform to {self._frame!r}")
        values, position, turn = np.array(from_pose(pose)), np.zeros(3), np.zeros(4)
        if not np.isfinite(values).all():
            raise InputError("it holds a NaN or infinite value")
        mujoco.mju_mulPose(position, turn, *frame, values[:3], np.array(from_xyzw(values[3:].tolist())))
        return [*position.tolist(), *(np.roll(turn, -1) * values[3:].any()).tolist()]

    def update_obstacles(self, message: MarkerArray) -> list[Solid]:
        """Markers stay until they are deleted, as in RViz. A bad message changes nothing."""
        heard, kinds = dict(self._heard), {number: kind for kind, number in KINDS.items()}
        for marker in message.markers:
            key, size = (marker.ns, marker.id), (marker.scale.x / 2, marker.scale.y / 2, marker.scale.z / 2)
            if marker.action == Marker.DELETEALL:
                heard = {known: solid for known, solid in heard.items() if marker.ns not in ("", known[0])}
            elif marker.action == Marker.DELETE:
                heard.pop(key, None)
            elif marker.type not in kinds or not all(0 < half < np.inf for half in size):
                raise InputError("an obstacle must be a sphere, cube or cylinder marker with a positive scale")
            else:
                kind, place = kinds[marker.type], self.place(marker.header, marker.pose)
                around = {"sphere": (max(size),) * 3, "cylinder": (max(size[:2]), max(size[:2]), size[2])}
                heard[key] = Solid(kind, tuple(place[:3]), around.get(kind, size), from_xyzw(place[3:]))
        if len(heard) + len(self._fixed) > MAX_OBSTACLES:
            raise InputError(f"there are {len(heard) + len(self._fixed)} obstacles; the limit is {MAX_OBSTACLES}")
        self._heard = heard
        return self.obstacles


def listen_to_obstacles(node: ScenarioNode, listen: Callable[[Topic], object]) -> None:
    """Only a latched reader hears what was latched before it came, but every plain writer would warn of one."""

    def look_for_latched() -> None:
        writers = node.get_publishers_info_by_topic(node.resolve_topic_name(topics.OBSTACLES.name))
        if any(writer.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for writer in writers):
            timer.cancel()
            listen(topics.LATCHED_OBSTACLES)

    listen(topics.OBSTACLES)
    timer = node.every(0.5, look_for_latched)
    look_for_latched()


def _wait_for_arm(node: ScenarioNode[ArmScenario]) -> Arm:
    settings, heard = node.settings, list[str]()
    if settings.model or settings.robot_description:
        return load_arm(settings)
    node.get_logger().info("waiting for the arm's URDF on robot_description")
    subscription = node.listen(topics.ROBOT_DESCRIPTION, lambda message: heard.append(message.data))
    while not any(heard):
        node.report(WARN, "waiting for robot_description; or give model:=FILE")
        rclpy.spin_once(node, timeout_sec=0.25)
    node.destroy_subscription(subscription)
    return load_arm(settings.model_copy(update={"robot_description": max(heard)}))
