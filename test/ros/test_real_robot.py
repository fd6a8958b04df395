"""`sim:=false`, with the test standing in for the robot's drivers."""

import itertools

import numpy as np
import pytest
import stories
from nav_msgs.msg import OccupancyGrid
from probe import CMD_VEL, Probe, Up
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header, UInt8MultiArray
from support import room

from cs_control.ros import clouds, convert, markers, topics
from cs_control.world.motion import STOP, Command, Odometry
from cs_control.world.pose import Pose
from cs_control.world.scans import Scan
from cs_control.world.tracks import Agent

MAP = Header(frame_id="map")
# Drivers often publish best-effort, which a reliable reader would never hear.
ODOM, SCAN = (topic._replace(writing=topic.reading) for topic in (topics.ODOM, topics.SCAN))


def sensors(probe, frame="map", age=0.0, x=1.2, lidar="base_link", ahead=np.inf, clock=None, odom=ODOM):
    def publish():
        now = (clock() if clock else probe.node.get_clock().now().nanoseconds * 1e-9) - age
        probe.send(odom, convert.to_odometry(Odometry(now, Pose(x, 1.2), 0, 0), frame))
        if lidar:
            probe.send(SCAN, convert.to_scan(Scan(now, -0.5, 0.01, np.full(101, ahead), 0.05, 10), lidar))

    return publish


def set_new_goal(probe, nudges=itertools.count()):  # noqa: B008
    """The robot never moves, so under one goal it would soon count as stuck."""
    probe.set_goal(7 + 0.002 * next(nudges), 1.2)


def stops(probe, meanwhile, reason):
    probe.until_said("controller", meanwhile, message=reason)
    probe.until(lambda: probe.command() == STOP, 5, meanwhile)
    probe.wait(0.2, meanwhile)
    return probe.command() == STOP


def drives(probe, meanwhile=None):
    probe.until(lambda: (probe.command() or STOP).speed > 0.4, meanwhile=meanwhile or sensors(probe))
    return max(convert.from_twist(message).speed for message in probe.seen["cmd_vel"]) <= 0.5


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    (folder / "own.py").write_text(
        "from cs_control.costs.cost import Term\n"
        "def cost(robot, terms): return [*terms, Term('slow', lambda s: s['speed'], 0.0)]"
    )
    arguments = f"map:={stories.arguments(folder)['map']}", f"plugin:={folder / 'own.py'}", "stamped_cmd_vel:=false"
    with (
        Up("up", "planar", "sim:=false", "namespace:=real", "patience:=1000", *arguments) as nodes,
        Probe("real", watched=[topics.cmd_vel(stamped=False), topics.SEEN, topics.ROUTE]) as probe,
    ):
        assert stops(probe, lambda: None, "no odometry yet")
        assert stops(probe, sensors(probe, lidar=None), "no scan yet")
        assert stops(probe, sensors(probe), "waiting for a goal")
        assert len(nodes.process.children()) == 3  # Neither a simulator nor a viewer.
        yield probe


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (None, "no new odometry"),
        ({"x": np.nan}, "NaN"),
        ({"frame": "odom"}, "odom is in the frame 'odom', with no transform to 'map'"),
        ({"age": 5.0}, "stamp is over 0.3 s old"),
        ({"lidar": None}, "the scan has stopped"),
        ({"lidar": "laser"}, "cannot use scan: it is in the frame 'laser', with no transform to 'base_link'"),
    ],
)
def test_a_bad_sensor_stops_the_robot_until_it_is_good(probe, fault, reason):
    set_new_goal(probe)
    assert drives(probe)
    assert stops(probe, sensors(probe, **fault) if fault else lambda: None, reason)
    assert drives(probe)


def test_a_goal_that_cannot_be_used_cancels_the_last(probe):
    for goal, frame, reason in (
        ((4, 2.5), "map", "inside a wall"),
        ((7, 1.2), "", "frame ''"),
        ((np.nan, 1), "map", "NaN"),
    ):
        set_new_goal(probe)
        assert drives(probe)
        probe.set_goal(*goal, frame=frame)
        assert stops(probe, sensors(probe), reason)


def test_a_path_is_driven_round_what_the_lidar_shows_and_an_empty_one_cancels(probe):
    probe.send(topics.PATH, convert.to_path(MAP, np.array([(1.2, 1.2), (7, 1.2), (7, 4)])))
    assert drives(probe)
    probe.until(lambda: probe.route()[-1:].round(2).tolist() == [[7, 4]], meanwhile=sensors(probe))
    assert np.abs(probe.route()[:10, 1] - 1.2).max() < 0.02
    probe.until(lambda: np.abs(probe.route()[:10, 1] - 1.2).max() > 0.4, meanwhile=sensors(probe, ahead=1.0))
    probe.until(lambda: probe.seen["seen"][-1].width, meanwhile=sensors(probe, ahead=1.0))
    seen = clouds.points_from_cloud(probe.seen["seen"][-1])
    np.testing.assert_allclose(np.linalg.norm(seen[:, :2] - 1.2, axis=1), 1, atol=1e-3)
    probe.send(topics.PATH, convert.to_path(MAP, np.zeros((0, 2))))
    assert stops(probe, sensors(probe), "waiting for a goal")


def test_weights_and_limits_change_while_it_drives(probe):
    def settles(slowest, fastest):
        set_new_goal(probe)
        probe.until(
            lambda: all(slowest < m.linear.x <= fastest for m in probe.seen["cmd_vel"][-6:]), meanwhile=sensors(probe)
        )

    assert probe.set_parameters(max_speed=0.2).successful
    settles(0.19, 0.2)
    assert probe.set_parameters(max_speed=0.5, slow_weight=200).successful
    settles(0, 0.1)
    assert {"solve_ms", "cost.slow", "cost.route", "cost.obstacles"} <= probe.reports["controller"].keys()
    for bad, reason in (
        ({"max_speed": 0}, "greater than 0"),
        ({"max_accel": "fast"}, "a number"),
        ({"width": 1.0}, "read-only"),
    ):
        assert reason in probe.set_parameters(slow_weight=7, **bad).reason
    assert probe.set_parameters(slow_weight=0).successful
    settles(0.45, 0.5)


def test_an_unusable_map_cost_or_track_stops_the_robot(probe):
    occupancy = room(8, 5)
    good_map = convert.to_grid(MAP, occupancy.cells, occupancy.resolution, occupancy.origin)
    good_cost = convert.to_learned_cost(convert.CostMap(np.ones((1, 3, 3)), 1.0))
    tracks = [markers.to_tracks(Header(frame_id=frame), [Agent(1, 7, 4)]) for frame in ("camera", "map")]
    set_new_goal(probe)
    for topic, bad, good, reason in (
        (topics.MAP, OccupancyGrid(header=MAP), good_map, "cannot use map"),
        (topics.LEARNED_COST, UInt8MultiArray(data=[1, 2, 3]), good_cost, "not a saved cost map"),
        (topics.TRACKS, *tracks, "frame 'camera'"),
    ):
        assert drives(probe)
        probe.send(topic, bad)
        assert stops(probe, sensors(probe), reason)
        probe.send(topic, good)
    probe.until(lambda: probe.command().speed > 0, meanwhile=sensors(probe))


def test_another_simulators_robot_with_its_own_names_types_clock_and_a_late_volatile_map():
    clock, odom = {"now": 500.0, "step": 0.05}, ODOM._replace(name="/base/odom")

    def tick():
        clock["now"] += clock["step"]
        probe.send(topics.CLOCK._replace(name="/clock"), Clock(clock=convert.to_stamp(clock["now"])))
        return clock["now"]

    arguments = "sim:=false", "use_sim_time:=true", "namespace:=other", "remap:=odom=/base/odom", "patience:=1000"
    with Up("up", "car", *arguments) as nodes, Probe("other", watched=[]) as probe:
        running, wrong = sensors(probe, clock=tick, odom=odom), topics.cmd_vel(stamped=False)
        reader = probe.node.create_subscription(wrong.type, wrong.name, lambda _: None, 1)
        writer = probe.node.create_publisher(Clock, topics.GOAL.name, 1)
        for problem in (
            "/base/odom has no publisher",
            "/other/scan has no publisher",
            "/other/map has no publisher",
            "/other/goal_pose is published as rosgraph_msgs/msg/Clock, and must be geometry_msgs/msg/PoseStamped",
            "/other/cmd_vel is read as geometry_msgs/msg/Twist, but sent as geometry_msgs/msg/TwistStamped",
            "; set stamped_cmd_vel:=false",
        ):
            probe.until(lambda: problem in probe.reports["controller: topics"].get("message", ""))  # noqa: B023
            probe.until(lambda: problem in nodes.output())  # noqa: B023
        probe.node.destroy_subscription(reader)
        probe.node.destroy_publisher(writer)
        probe.watch(CMD_VEL)

        assert stops(probe, running, "no map yet")
        set_new_goal(probe)
        occupancy = room(8, 5)
        volatile = topics.MAP._replace(writing=topics.GOAL.writing)
        probe.send(volatile, convert.to_grid(MAP, occupancy.cells, occupancy.resolution, occupancy.origin), readers=2)
        assert drives(probe, running)
        clock["step"] = 0.0
        assert stops(probe, running, "no new odometry")
        for clock["now"], clock["step"] in ((600.0, 0.2), (1.0, 0.05)):  # Four times as fast, and then reset.
            probe.seen["cmd_vel"].clear()
            probe.until(
                lambda: (
                    probe.seen["cmd_vel"]
                    and abs(convert.from_stamp(probe.seen["cmd_vel"][-1].header.stamp) - clock["now"]) < 1
                ),
                meanwhile=running,
            )
            assert drives(probe, running)

        def joystick():
            running()
            probe.send(
                topics.TELEOP._replace(type=CMD_VEL.type), convert.to_twist(Command(-0.3, 0), convert.to_stamp(1)), 0
            )

        probe.until(lambda: probe.command() == (-0.3, 0), meanwhile=joystick)
        probe.until(lambda: probe.reports["controller: topics"]["message"] == "connected", meanwhile=running)
