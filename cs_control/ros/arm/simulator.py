"""An arm's simulator node: a stand-in for a real arm under ros2_control."""

import contextlib
from itertools import cycle

import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from cs_control.errors import InputError
from cs_control.ros import convert, topics
from cs_control.ros.arm import messages
from cs_control.ros.arm.efforts import efforts_of
from cs_control.ros.arm.workspace import Workspace, listen_to_obstacles
from cs_control.ros.node import OK, WARN, ScenarioNode
from cs_control.scenarios.arm.episode import make_simulator
from cs_control.scenarios.config import ArmScenario
from cs_control.simulation.arm import PERIOD


class SimulatorNode(ScenarioNode[ArmScenario]):
    def __init__(self) -> None:
        super().__init__("simulator", ArmScenario)
        self._workspace = Workspace(self)
        self._names = self._workspace.arm.names
        self._simulator = make_simulator(self.settings, self._workspace.arm)
        self._ticks, self._states = self.writer(topics.CLOCK), self.writer(topics.JOINT_STATES)
        self._objects = self.writer(topics.OBJECTS) if self.settings.push else None
        self.listen(topics.JOINT_TRAJECTORY, self._on_trajectory)
        self.listen(topics.JOINT_COMMANDS, self._on_commands)
        listen_to_obstacles(self, lambda topic: self.listen(topic, self._on_obstacles))
        phases = cycle([self._sense, self._simulator.step])  # Half a period apart, in which the answer can arrive.
        self.every(PERIOD / 2, lambda: next(phases)())

    def _sense(self) -> None:
        simulator = self._simulator
        header = Header(stamp=convert.to_stamp(simulator.time), frame_id=self.settings.map_frame)
        self._ticks.publish(Clock(clock=header.stamp))
        if self._objects and (body := self.settings.push):
            self._objects.publish(messages.named(header, body, simulator.body_pose(body)))
        position, velocity, effort = map(messages.doubles, (simulator.positions, simulator.speeds, simulator.torques))
        self._states.publish(
            JointState(header=header, name=self._names, position=position, velocity=velocity, effort=effort)
        )
        contacts = simulator.contacts.count
        self.report(WARN if contacts else OK, f"{contacts} contacts", collisions=contacts)

    def _on_trajectory(self, message: JointTrajectory) -> None:
        now = self._simulator.time + self.settings.delay
        try:
            reference = messages.from_trajectory(message, self._names, now, *self._simulator.target(now))
            self._simulator.send(reference, efforts_of(message, self._names, len(reference.times)))
        except InputError as error:
            self.get_logger().error(str(error), throttle_duration_sec=2)

    def _on_commands(self, message: Float64MultiArray) -> None:
        if len(message.data) == len(self._names):
            self._simulator.send_positions(np.array(message.data))
        else:
            self.get_logger().error(f"a command needs {len(self._names)} positions", throttle_duration_sec=2)

    def _on_obstacles(self, message: MarkerArray) -> None:
        with contextlib.suppress(InputError):  # The controller reports it.
            self._simulator.set_obstacles(self._workspace.update_obstacles(message))
