"""The arm's nodes: in simulation, and with `sim:=false` and the test standing in for ros2_control."""

import numpy as np
import pytest
import stories
from arms import urdf_package
from geometry_msgs.msg import PoseStamped
from probe import Probe, Up
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String
from stories import WORLD
from visualization_msgs.msg import InteractiveMarkerFeedback, Marker, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from cs_control.ros import convert, topics
from cs_control.ros.arm import messages
from cs_control.world.pose import wrap
from cs_control.world.solids import obstacle

NAMES = [f"joint{k}" for k in range(1, 7)]


def test_up_reaches_and_learns(tmp_path):
    arguments = (f"{name}:={value}" for name, value in stories.arguments(tmp_path, "arm").items())
    with Up("up", "arm", *arguments), Probe() as probe:
        stories.the_arm_reaches_and_learns_a_path(probe)


class Driver:
    """An arm that is exactly where it is told. It reports in two shuffled messages, among other joints."""

    def __init__(self, probe, topic):
        self.probe, self.commands = probe, probe.seen[topic.name]
        self.positions, self.rng = np.array([0, 0.4, 1.2, 0, 0.8, 3.0]), np.random.default_rng(0)
        probe.watch(topic)

    def now(self):
        return self.probe.node.get_clock().now().nanoseconds * 1e-9

    def __call__(self, broken=None):
        if self.commands and hasattr(self.commands[-1], "points"):
            reference = messages.from_trajectory(self.commands[-1], NAMES, self.now(), self.positions, np.zeros(6))
            self.positions = reference.at(self.now() + (len(self.commands[-1].points) == 1))[0]
        elif self.commands:
            self.positions = np.array(self.commands[-1].data)
        reported = dict(zip(NAMES, wrap(self.positions).tolist(), strict=True)) | {"finger1": np.nan, "wheel": 7.0}
        reported |= {broken: np.nan} if broken else {}
        for names in np.array_split(self.rng.permutation(list(reported)), 2):
            message = JointState(name=names.tolist(), position=[reported[name] for name in names])
            message.header.stamp = convert.to_stamp(self.now())
            self.probe.send(topics.JOINT_STATES, message)

    def send_to(self, *goal, frame="world"):
        self.probe.send(topics.GOAL, PoseStamped(header=Header(frame_id=frame), pose=messages.to_pose(goal, None)))

    def until(self, **said):
        self.probe.until_said("controller", self, **said)

    def is_moving(self):
        before = self.positions
        self.probe.wait(0.3, self)
        return np.abs(self.positions - before).max() > 1e-3


@pytest.fixture(scope="module", params=[topics.JOINT_TRAJECTORY, topics.JOINT_COMMANDS], ids=lambda topic: topic.name)
def driver(request, tmp_path_factory):
    path = urdf_package(tmp_path_factory.mktemp("arm"))[0]
    urdf = path.read_text().replace("package://test_arm_description", f"file://{path.parents[1]}")
    with Up("up", "arm", "sim:=false", f"command:={request.param.name}"), Probe(watched=[]) as probe:
        driver = Driver(probe, request.param)
        probe.until_said("controller", message="waiting for robot_description")
        latched = MarkerArray(markers=messages.to_markers(WORLD, "ball", [obstacle([-0.4, 0, 0.5, 0.1])]))
        probe.send(topics.LATCHED_OBSTACLES, latched, readers=0)
        probe.send(topics.ROBOT_DESCRIPTION, String(data=urdf))
        probe.until_said("controller", message="no joint states yet")
        driver.until(mode="idle")
        driver.send_to(-0.4, 0, 0.5)
        driver.until(message="only be reached by touching an obstacle")
        assert not driver.commands
        yield driver


def test_a_fault_holds_the_arm_until_it_is_gone(driver):
    probe = driver.probe
    driver.send_to(0.1, 0.55, 0.4, frame="link0")
    driver.until(mode="driving")
    before, started = driver.positions, driver.now()
    assert driver.is_moving()
    assert np.abs(driver.positions - before).max() < 0.25 * 1.5 * (driver.now() - started + 0.1)

    probe.until_said("controller", message="no joint states in the last")
    probe.wait(0.4)
    last = driver.commands[-1]
    held = last.points[0].positions if hasattr(last, "points") else last.data
    assert len(getattr(last, "points", "1")) == 1
    assert np.abs(held - driver.positions).max() < 0.15
    driver.until(mode="driving")

    probe.until_said("controller", lambda: driver(broken="joint3"), message="NaN or infinite position for joint3")
    bad = MarkerArray(markers=messages.to_markers(Header(frame_id="camera"), "box", [obstacle([2, 2, 2, 0.1])]))
    probe.send(topics.LATCHED_OBSTACLES, bad)
    driver.until(message="cannot use obstacles: it is in the frame 'camera'")
    probe.wait(0.4, driver)
    assert not driver.is_moving()
    probe.send(topics.OBSTACLES, MarkerArray(markers=[Marker(action=Marker.DELETEALL)]))
    driver.until(mode="arrived")


def test_guiding_by_hand_is_recorded_and_ends_without_a_jump(driver):
    probe = driver.probe
    assert probe.call("start").success
    driver.until(message="guided by hand")
    driver.commands.clear()
    for _ in range(20):
        driver.positions = driver.positions + [-0.03, 0, 0, 0, 0, 0.02]  # The last joint passes pi.
        probe.wait(0.04, driver)
    assert not driver.commands
    left_at = driver.positions
    assert probe.call("stop").message == "added demonstration 1, to the lesson 'lesson-1'"
    probe.until(lambda: driver.commands, meanwhile=driver)
    probe.wait(0.3, driver)
    np.testing.assert_allclose(wrap(driver.positions - left_at), 0, atol=1e-9)
    driver.until(mode="idle")


def test_rvizs_handle_sets_the_goal(driver):
    probe = driver.probe
    client = probe.node.create_client(GetInteractiveMarkers, topics.GOAL_MARKER_SERVICE)
    probe.until(client.service_is_ready, meanwhile=driver)
    answer = client.call_async(GetInteractiveMarkers.Request())
    probe.until(answer.done, meanwhile=driver)
    (handle,) = answer.result().markers
    for height, said in ((5.0, "out of the arm's reach"), (-4.97, "at the goal")):
        handle.pose.position.z += height
        released = InteractiveMarkerFeedback(
            header=WORLD, pose=handle.pose, event_type=InteractiveMarkerFeedback.MOUSE_UP
        )
        probe.send(topics.GOAL_MARKER_FEEDBACK, released)
        driver.until(message=said)
