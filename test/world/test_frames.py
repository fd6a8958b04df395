import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation, Slerp

from cs_control.errors import InputError
from cs_control.world.frames import FrameTree
from cs_control.world.pose import Pose, wrap, yaw_of
from cs_control.world.scans import Scan

UNMOVED = (0, 0, 0, 0, 0, 0, 1)


def matrix(shift, rotation):
    return np.block([[rotation.as_matrix(), np.c_[shift]], [np.eye(4)[3]]])


@given(st.integers(0, 10**6), st.floats(-0.5, 1.5))
def test_any_two_frames_match_scipy(seed, time):
    rng, tree, in_root = np.random.default_rng(seed), FrameTree(), [np.eye(4)]
    for child in range(1, 7):
        parent, shifts, turns = (
            rng.integers(child),
            rng.normal(size=(2, 3)),
            Rotation.from_quat(rng.normal(size=(2, 4))),
        )
        share = np.clip(time, 0, 1) if child % 3 else 0
        for k, stamp in enumerate((0.0, 1.0) if child % 3 else (None,)):
            tree.add(f"/{parent}", str(child), stamp, [*shifts[k], *(rng.choice([-2, 1]) * turns[k].as_quat())])
        in_root.append(
            in_root[parent] @ matrix(shifts[0] + share * np.diff(shifts, axis=0)[0], Slerp([0, 1], turns)(share))
        )
    target, source = rng.integers(7, size=2)
    expected = np.linalg.inv(in_root[target]) @ in_root[source]
    np.testing.assert_allclose(tree.transform(str(target), str(source), time), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([], "no transform to 'map'"),
        ([("odom", "base", UNMOVED)], "no transform to 'map'"),
        ([("odom", "base", UNMOVED), ("base", "odom", UNMOVED)], "no transform to 'map'"),
        ([("map", "base", (np.nan, *UNMOVED[1:]))], "NaN or no rotation, from 'map' to 'base'"),
        ([("map", "base", (0,) * 7)], "NaN or no rotation"),
    ],
)
def test_no_transform_is_ever_assumed(links, message):
    tree = FrameTree()
    for parent, child, placement in links:
        tree.add(parent, child, 1.0, placement)
    with pytest.raises(InputError, match=message):
        tree.transform("map", "base")


@pytest.mark.parametrize("period", [0.02, 0.1, 1.0])
def test_a_link_that_freezes_is_noticed_at_its_own_rate_and_survives_a_clock_reset(period):
    tree = FrameTree()
    tree.add("odom", "base", None, UNMOVED)
    for now in 100 + period * np.arange(8):
        tree.add("map", "odom", now + 1, UNMOVED, (now, now))
    tree.add("map", "odom", now + 1, UNMOVED, (now + period, now + period))
    tree.transform("map", "base", now=(now + period + 0.15,) * 2)
    for moment in ((now + period + 0.21, now), (now, now + period + 0.21)):
        with pytest.raises(InputError, match="has stopped, from 'map' to 'odom'"):
            tree.transform("map", "base", now=moment)
    tree.add("map", "odom", 0.5, (2, *UNMOVED[1:]), (200, 0))
    assert tree.transform("map", "base", now=(200, 0))[0, 3] == 2


def test_old_history_is_dropped():
    tree = FrameTree(memory=1)
    for stamp in np.arange(0, 100, 0.1):
        tree.add("map", "base", stamp, (stamp, *UNMOVED[1:]))
    assert 97.5 < tree.transform("map", "base", 0)[0, 3] < 99


def test_a_lidar_may_be_upside_down_but_not_tilted():
    scan = Scan(0, -1, 0.5, np.ones(5), 0, 10)
    mount = matrix([0.2, 0.1, 0.3], Rotation.from_euler("xz", [np.pi, 0.7]))
    placed, angles = scan.mounted(mount), -1 + 0.5 * np.arange(5)
    turned = placed.first_angle + placed.angle_step * np.arange(5)
    expected = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) @ mount[:2, :3].T + mount[:2, 3]
    np.testing.assert_allclose(placed.mount.to_parent(np.column_stack([np.cos(turned), np.sin(turned)])), expected)
    with pytest.raises(InputError, match="tilted"):
        scan.mounted(matrix([0, 0, 0], Rotation.from_euler("y", 0.5)))


def test_a_nav2_recording(data):
    """The tree agrees with AMCL's own poses, and counts as stopped only in the recording's real gaps."""
    types, tree, poses, stopped = get_typestore(Stores.ROS2_JAZZY), FrameTree(memory=1e3), [], []

    def seconds(header):
        return header.stamp.sec + header.stamp.nanosec * 1e-9

    now = 0.0
    with Reader(data / "bags/nav2_turtlebot.mcap") as reader:
        for connection, nanoseconds, raw in reader.messages():
            message, heard = types.deserialize_cdr(raw, connection.msgtype), nanoseconds * 1e-9
            for link in getattr(message, "transforms", []):
                shift, turn = link.transform.translation, link.transform.rotation
                stamp = None if connection.topic == "/tf_static" else seconds(link.header)
                placement = shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w
                tree.add(link.header.frame_id, link.child_frame_id, stamp, placement, (heard, now or stamp or 0))
            if connection.topic == "/amcl_pose":
                poses.append((seconds(message.header), message.pose.pose))
            if connection.topic == "/odom":
                now = seconds(message.header)
                try:
                    tree.transform("map", "odom", now=(heard, now))
                except InputError as error:
                    stopped += [now] * ("stopped" in str(error))
    gaps = np.array([953.2, 969.2, 981.7, 1013.5])  # AMCL's, of 0.5 to 3 s; otherwise it repeats every 0.1 s.
    since = np.array(stopped)[:, None] - gaps
    assert ((since > 0) & (since < 3.5)).any(axis=1).all() and len(stopped) > 20

    errors = []
    for stamp, pose in poses[1:]:  # AMCL stamps the correction that goes with a pose one second ahead.
        found = Pose.flat(tree.transform("map", "odom", stamp + 1) @ tree.transform("odom", "base_link", stamp))
        q = pose.orientation
        errors.append(
            (found.x - pose.position.x, found.y - pose.position.y, wrap(found.yaw - yaw_of(q.x, q.y, q.z, q.w)))
        )
    assert len(errors) > 100 and np.percentile(np.abs(errors), 95, axis=0).max() < 0.005
    np.testing.assert_allclose(Pose.flat(tree.transform("base_link", "rplidar_link")), (-0.04, 0, np.pi / 2), atol=1e-3)
