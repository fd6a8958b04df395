"""A robot with localisation, drifting odometry and a lidar hung upside down, all joined by the real `/tf`."""

import time
from dataclasses import replace

import numpy as np
import pytest
from probe import Probe, Up
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from support import room, saved, true_clearance

from cs_control.models.robots import Planar
from cs_control.ros import clouds, convert, markers, topics
from cs_control.simulation import lidar
from cs_control.simulation.simulator import Simulator
from cs_control.world.motion import STOP, Odometry
from cs_control.world.pose import Pose
from cs_control.world.tracks import Agent

TFMessage = pytest.importorskip("tf2_msgs.msg", reason="the rclpy wheels have no tf2_msgs").TFMessage
WORLD, MOUNT = room(9, 5, [(4, 0.8, 4.4, 1.8)]), Pose(0.15, 0.05, 2.0)


def link(parent, child, pose, stamp):
    message = convert.to_transform(Odometry(stamp, pose, 0, 0), parent)
    message.child_frame_id = child
    return message


class Robot:
    def __init__(self, probe, tf):
        self.probe, self.simulator, self.poses = probe, Simulator(Planar(), WORLD, Pose(1, 1.2)), []
        self.tf, self.odom = topics.TF._replace(name=tf), Pose(-30, 12, 2.2)  # Where odom really is in the map.
        self.believed, self.localising = self.odom, True
        mount = link("base_link", "laser", MOUNT, 0)
        turn = mount.transform.rotation
        turn.x, turn.y, turn.z, turn.w = Rotation.from_euler("xz", [np.pi, MOUNT.yaw]).as_quat().tolist()
        probe.send(topics.TF_STATIC._replace(name=f"{tf}_static"), TFMessage(transforms=[mount]), readers=3)

    def tick(self):
        probe, true, now = self.probe, self.simulator.odometry(), time.time()
        own = true._replace(time=now, pose=Pose(*self.odom.to_local(true.pose)))
        links = [link("odom", "base_link", own.pose, now), link("map", "odom", self.believed, now + 1)]
        probe.send(self.tf, TFMessage(transforms=links[: 1 + self.localising]))
        probe.send(topics.ODOM, convert.to_odometry(own, "odom"))
        ranges = lidar.scan(WORLD, np.array(true.pose.then(MOUNT)), np.zeros((0, 3)))
        mirrored = replace(self.simulator.scan(), time=now, ranges=np.roll(ranges[::-1], 1))
        probe.send(topics.SCAN, convert.to_scan(mirrored, "laser"))
        person = Agent(1, *true.pose.to_local((8, 4)))
        probe.send(
            topics.TRACKS, markers.to_tracks(Header(stamp=convert.to_stamp(now), frame_id="base_link"), [person])
        )
        self.simulator.send(probe.command() or STOP)
        self.simulator.step()
        self.poses.append(true.pose)


@pytest.mark.parametrize("tf", ["/tf", "/one/tf"])
def test_it_drives_by_tf(tmp_path, tf):
    arguments = f"map:={saved(room(9, 5), tmp_path)}", "sim:=false", "namespace:=one"
    with Up("up", "planar", *arguments), Probe("one") as probe:
        probe.watch(topics.SEEN, topics.FORECASTS)
        robot = Robot(probe, tf)
        probe.set_goal(1, 1.2)  # Connecting would otherwise hold the robot's messages up.
        probe.until_said("controller", robot.tick, mode="arrived")
        probe.set_goal(*robot.odom.to_local((7.5, 1.2)), frame="odom")
        probe.until(lambda: robot.poses[-1].x > 2, meanwhile=robot.tick)
        seen = clouds.points_from_cloud(probe.seen["seen"][-1])
        assert len(seen) > 10 and np.abs(seen[:, :2] - (4.2, 1.3)).max() < 0.65
        np.testing.assert_allclose(clouds.from_cloud(probe.seen["forecasts"][-1]).positions[0, 0], (8, 4), atol=0.1)

        robot.localising, frozen = False, time.monotonic()
        probe.until(lambda: probe.command() == STOP, meanwhile=robot.tick)
        print(f"stopped {time.monotonic() - frozen:.2f} s after the first missed transform")
        probe.until_said("controller", robot.tick, message="a transform that has stopped, from 'map' to 'odom'")
        robot.localising, robot.believed = True, Pose(0.3, -0.3).then(robot.odom)
        probe.until(lambda: robot.poses[-1].x > 3, meanwhile=robot.tick)
        robot.believed = robot.odom
        probe.until_said("controller", robot.tick, mode="arrived")
    assert np.linalg.norm(np.subtract(robot.poses[-1][:2], (7.5, 1.2))) < 0.1
    assert true_clearance(WORLD, Planar().body, robot.poses[::3]) > 0.03
