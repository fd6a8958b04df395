"""What must hold however the nodes are started. The `up` tests and the launch_pytest tests both run these."""

import numpy as np
from geometry_msgs.msg import PoseStamped
from scipy.spatial import KDTree
from std_msgs.msg import Header
from support import room, saved
from visualization_msgs.msg import Marker

from cs_control.irl.scripted import scripted_demonstration
from cs_control.ros import convert, topics
from cs_control.ros.arm import messages
from cs_control.scenarios.arm.staging import load_arm
from cs_control.scenarios.config import configure

WORLD = Header(frame_id="world")
DETOUR = np.array([(1.2, 1.2), (2.0, 3.8), (6.0, 3.8), (6.8, 1.2)])


def arguments(folder, scenario="car"):
    quiet = {"state_dir": folder / "state", "viewer": "false", "rviz": "false"}
    if scenario == "arm":
        return quiet | {"goal": "null"}
    occupancy = saved(room(8, 5, [(3, 2, 5, 3)]), folder)
    return {"map": occupancy, "start": "[1.2,1.2,0]"} | quiet


def drive_to(probe, goal):
    probe.seen["odom"].clear()
    probe.set_goal(*goal)
    probe.until_said("controller", mode="driving")
    probe.until_said("controller", mode="arrived")
    probe.catch_up()
    assert np.linalg.norm(probe.positions()[-1] - goal) < 0.2
    assert probe.reports["simulator"]["collisions"] == "0"
    return probe.positions()


def it_drives_and_learns_a_route(probe):
    probe.watch(
        topics.MARKERS, topics.PLAN, topics.SCAN, topics.CLOCK, topics.MAP, topics.FORECASTS, topics.LEARNED_COST
    )
    probe.until_said("controller", mode="idle")
    assert probe.command() == (0, 0)
    assert drive_to(probe, DETOUR[-1])[:, 1].max() < 2

    rng = np.random.default_rng(0)
    taught = [scripted_demonstration(DETOUR[::-1], rng) for _ in range(3)]
    for points in taught:
        probe.demonstrate(points)
    probe.until_said("learner", demonstrations="3", learning="False")
    assert KDTree(np.vstack(taught)).query(drive_to(probe, DETOUR[0]))[0].max() < 1

    learned = convert.from_learned_cost(probe.seen["learned_cost"][-1])
    np.testing.assert_array_equal(convert.from_grid(probe.seen["cost_map"][-1]).cells[::4, ::4], learned.levels())
    drawn = {marker.ns for array in probe.seen["markers"] for marker in array.markers if marker.action == Marker.ADD}
    assert {"robot", "goal", "rollouts", "demonstrations"} <= drawn
    assert all(probe.seen[name] for name in ("plan", "scan", "clock", "map", "forecasts"))


def reach(probe, arm, goal):
    """Returns the hand's true path."""
    probe.seen["joint_states"].clear()
    probe.send(topics.GOAL, PoseStamped(header=WORLD, pose=messages.to_pose(goal, None)))
    probe.until_said("controller", mode="driving")
    probe.until_said("controller", mode="arrived")
    probe.catch_up()
    path = arm.hand_path(probe.joints())
    assert np.linalg.norm(path[-1] - goal) < 0.002
    assert probe.reports["simulator"]["collisions"] == "0"
    return path


def the_arm_reaches_and_learns_a_path(probe):
    probe.watch(topics.JOINT_STATES, topics.JOINT_TRAJECTORY, topics.MARKERS, topics.PLAN)
    probe.until_said("controller", mode="idle")
    arm, there = load_arm(configure("arm", {})), np.array([0.38, 0.32, 0.35])
    assert not probe.seen["joint_trajectory"]
    home = reach(probe, arm, there)[0]

    share = np.linspace(0, 1, 50)[:, None]
    arch = there + share * (home - there) + np.sin(np.pi * share) * (0, 0, 0.3)
    probe.send(topics.DEMONSTRATION, messages.to_hand_path(WORLD, arch))
    probe.until_said("learner", demonstrations="1", learning="False")
    probe.wait(0.2)
    assert KDTree(arch).query(reach(probe, arm, home))[0].max() < 0.05

    for trajectory in probe.seen["joint_trajectory"]:  # What joint_trajectory_controller insists on.
        assert trajectory.joint_names == arm.names
        assert (np.diff([convert.from_stamp(point.time_from_start) for point in trajectory.points]) > 0).all()
        assert not any(trajectory.points[-1].velocities)
    drawn = {marker.ns for array in probe.seen["markers"] for marker in array.markers if marker.action == Marker.ADD}
    assert {"robot", "goal", "demonstrations"} <= drawn
    for array in probe.seen["markers"]:  # What RViz refuses, or warns of.
        solids = [m for m in array.markers if m.action == Marker.ADD and m.type != Marker.LINE_LIST]
        assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
        assert all(min(m.scale.x, m.scale.y, m.scale.z, m.color.a) > 0 for m in solids)
        assert all(abs(np.linalg.norm(messages.from_pose(m.pose)[3:]) - 1) < 1e-6 for m in solids)
    assert any(plan.poses for plan in probe.seen["plan"])
