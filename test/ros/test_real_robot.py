"""`sim:=false`, with the test standing in for the robot's drivers."""

import numpy as np
import pytest
import stories
from nav_msgs.msg import OccupancyGrid
from probe import Probe, Up
from std_msgs.msg import Header, UInt8MultiArray
from support import room

from cs_control.ros import convert, markers, topics
from cs_control.world.motion import STOP, Odometry
from cs_control.world.pose import Pose
from cs_control.world.tracks import Agent


def odometry(probe, frame="map", age=0.0, x=1.2):
    def publish():
        now = probe.node.get_clock().now().nanoseconds * 1e-9
        probe.send(topics.ODOM, convert.to_odometry(Odometry(now - age, Pose(x, 1.2), 0, 0), frame))

    return publish


def stops(probe, meanwhile, reason):
    probe.until_said("controller", meanwhile, message=reason)
    probe.wait(0.2, meanwhile)
    return probe.command() == STOP


def drives(probe):
    probe.until(lambda: probe.command().speed > 0.4, meanwhile=odometry(probe))
    return max(convert.from_twist(message).speed for message in probe.seen["cmd_vel"]) <= 0.5


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    arguments = (
        f"map:={stories.arguments(tmp_path_factory.mktemp('real'))['map']}",
        "sim:=false",
        "stamped_cmd_vel:=false",
    )
    with Up("up", "planar", *arguments) as nodes, Probe(watched=[topics.cmd_vel(stamped=False)]) as probe:
        assert stops(probe, lambda: None, "no odometry yet")
        assert stops(probe, odometry(probe), "waiting for a goal")
        assert len(nodes.process.children()) == 3  # Neither a simulator nor a viewer.
        yield probe


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (None, "no new odometry"),
        ({"x": np.nan}, "NaN"),
        ({"frame": "odom"}, "odom is in the frame 'odom', with no transform to 'map'"),
        ({"age": 5.0}, "stamp is over 0.3 s old"),
    ],
)
def test_bad_odometry_stops_the_robot_until_it_is_good(probe, fault, reason):
    probe.set_goal(7, 1.2)
    assert drives(probe)
    assert stops(probe, odometry(probe, **fault) if fault else lambda: None, reason)
    assert drives(probe)


def test_a_goal_that_cannot_be_used_cancels_the_last(probe):
    for goal, frame, reason in (
        ((4, 2.5), "map", "inside a wall"),
        ((7, 1.2), "", "frame ''"),
        ((np.nan, 1), "map", "NaN"),
    ):
        probe.set_goal(7, 1.2)
        assert drives(probe)
        probe.set_goal(*goal, frame=frame)
        probe.wait(0.5, odometry(probe))
        assert stops(probe, odometry(probe), reason)


def test_an_unusable_map_cost_or_track_stops_the_robot(probe):
    header, occupancy = Header(frame_id="map"), room(8, 5)
    bad_map = OccupancyGrid(header=header)
    good_map = convert.to_grid(header, occupancy.cells, occupancy.resolution, occupancy.origin)
    good_cost = convert.to_learned_cost(convert.CostMap(np.ones((1, 3, 3)), 1.0))
    tracks = [markers.to_tracks(Header(frame_id=frame), [Agent(1, 7, 4)]) for frame in ("camera", "map")]
    probe.set_goal(7, 1.2)
    for topic, bad, good, reason in (
        (topics.MAP, bad_map, good_map, "cannot use map"),
        (topics.LEARNED_COST, UInt8MultiArray(data=[1, 2, 3]), good_cost, "not a saved cost map"),
        (topics.TRACKS, *tracks, "frame 'camera'"),
    ):
        assert drives(probe)
        probe.send(topic, bad)
        assert stops(probe, odometry(probe), reason)
        probe.send(topic, good)
    probe.until(lambda: probe.command().speed > 0, meanwhile=odometry(probe))
