"""An arm's controller node: a trajectory that ends at rest for each joint state, and a hold when there is none."""

import math
import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from cs_control.errors import InputError
from cs_control.planning.arm.pushing import PushingTask
from cs_control.planning.timeouts import STATE_TIMEOUT
from cs_control.ros import convert, topics
from cs_control.ros.arm import messages
from cs_control.ros.arm.displays import ArmDisplays
from cs_control.ros.arm.efforts import add_efforts
from cs_control.ros.arm.workspace import Workspace, listen_to_obstacles
from cs_control.ros.controlling import WATCHDOG_PERIOD, Controlling
from cs_control.scenarios.arm.piloting import describe, make_pilot
from cs_control.scenarios.arm.staging import feed_forward
from cs_control.scenarios.config import ArmScenario
from cs_control.world.joint_states import JointStates
from cs_control.world.reference import JointReference
from cs_control.world.solids import from_xyzw, hand_goal

_LONGEST_GAP = 0.11  # s between streamed positions, beyond which the arm has stopped at the last


class ControllerNode(Controlling[ArmScenario]):
    def __init__(self) -> None:
        super().__init__(ArmScenario)
        settings = self.settings
        self._streaming = settings.command == topics.JOINT_COMMANDS.name
        self._commands = self.writer(topics.JOINT_COMMANDS if self._streaming else topics.JOINT_TRAJECTORY)
        self._workspace = workspace = Workspace(self)
        self.get_logger().info(describe(settings, workspace.arm))
        self._pilot = pilot = make_pilot(settings, workspace.arm, self.submit)
        self._displays, self._joints = ArmDisplays(self, pilot, self._on_goal), JointStates(workspace.arm.names)
        self._efforts = feed_forward(settings, workspace.arm)
        self._stamp = self._body_seen_at = -math.inf
        self._streamed: np.ndarray | None = None

        listen_to_obstacles(self, lambda topic: self.rely_on(topic, self._on_obstacles))
        self.rely_on(topics.LEARNED_COST, lambda message: pilot.task.set_cost(messages.from_learned_cost(message)))
        if settings.push:
            self.rely_on(topics.OBJECTS, self._on_objects)
        self.listen(topics.GUIDING, lambda message: pilot.set_guided(message.data))
        self.listen(topics.GOAL, self._on_goal)
        self.listen(topics.JOINT_STATES, self._on_joint_states, needed=True)
        self.every(WATCHDOG_PERIOD, self._watch)

    def close(self) -> None:
        self._hold(self._pilot.stop("shutting down"))
        self._commands.wait_for_all_acked(Duration(seconds=0.3))

    def _on_goal(self, message: PoseStamped) -> None:
        try:
            self._pilot.task.set_goal(hand_goal(self._workspace.place(message.header, message.pose)))
        except InputError as error:
            self._pilot.task.set_goal(None, InputError(f"cannot use the goal: {error}"))

    def _on_obstacles(self, message: MarkerArray) -> None:
        self._pilot.set_obstacles(self._workspace.update_obstacles(message))

    def _on_objects(self, message: MarkerArray) -> None:
        for marker in message.markers:
            if marker.ns == self.settings.push and marker.action == Marker.ADD:
                assert isinstance(self._pilot.task, PushingTask)
                place = self._workspace.place(marker.header, marker.pose)
                self._pilot.task.pose = np.array([*place[:3], *from_xyzw(place[3:])])
                self._body_seen_at = time.monotonic()

    def _on_joint_states(self, message: JointState) -> None:
        positions, pilot = self._joints.update(message.name, message.position), self._pilot
        stamp = convert.from_stamp(message.header.stamp) or self.now()
        try:
            if broken := self._joints.broken:
                raise InputError(f"the joint states hold a NaN or infinite position for {', '.join(broken)}")
            if positions is None:
                return
            self.check_inputs("joint state", stamp)
            if self.settings.push and time.monotonic() - self._body_seen_at > 2 * STATE_TIMEOUT:
                raise InputError(f"no recent pose of {self.settings.push!r} on {topics.OBJECTS.name}")
        except InputError as error:
            self._hold(pilot.refuse(str(error)))
            return
        gap, self._stamp = stamp - self._stamp, stamp
        with self.answering:
            if gap > _LONGEST_GAP and self._streamed is not None and pilot.reference:
                pilot.hold_at(self._streamed)
            reference = pilot.command(stamp, positions)
            if self._streaming:
                self._stream(pilot.streamed(min(max(gap, 0.0), _LONGEST_GAP)))
            elif reference:
                self._send(reference, stamp)
        self.report_status(pilot.status, pilot.plan, pilot.solve_seconds)
        self._displays.draw(stamp, positions)  # After the command, which must not wait for it.

    def _watch(self) -> None:
        if self._pilot.is_stale():
            missing = self._joints.missing
            which = f" for {', '.join(missing)}" if len(missing) < len(self._pilot.arm.names) else ""
            when = "yet" if math.isinf(self._stamp) else f"in the last {STATE_TIMEOUT} s"
            self._hold(self._pilot.stop(f"no joint states{which} {when}"))

    def _hold(self, reference: JointReference | None) -> None:
        pilot = self._pilot
        if reference and self._streamed is not None:
            pilot.hold_at(self._streamed)
            self._stream(self._streamed)
        elif reference and not self._streaming:
            self._send(reference, self.now())
        self.report_status(pilot.status, pilot.plan, pilot.solve_seconds)

    def _send(self, reference: JointReference, now: float) -> None:
        message = messages.to_trajectory(reference, self._pilot.arm.names, now)
        if self._efforts:
            add_efforts(message, self._efforts(reference))
        self._commands.publish(message)

    def _stream(self, positions: np.ndarray | None) -> None:
        self._streamed = positions
        if positions is not None:
            self._commands.publish(messages.to_commands(positions))
