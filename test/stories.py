"""What must hold however the nodes are started. The `up` tests and the launch_pytest tests both run these."""

import numpy as np
from scipy.spatial import KDTree
from support import room, saved
from visualization_msgs.msg import Marker

from cs_control.irl.scripted import scripted_demonstration
from cs_control.ros import convert, topics

DETOUR = np.array([(1.2, 1.2), (2.0, 3.8), (6.0, 3.8), (6.8, 1.2)])


def arguments(folder):
    occupancy = saved(room(8, 5, [(3, 2, 5, 3)]), folder)
    return {"map": occupancy, "start": "[1.2,1.2,0]", "state_dir": folder / "state", "viewer": "false", "rviz": "false"}


def drive_to(probe, goal):
    probe.seen["odom"].clear()
    probe.set_goal(*goal)
    probe.until_said("controller", mode="driving")
    probe.until_said("controller", mode="arrived")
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
    np.testing.assert_array_equal(convert.from_grid(probe.seen["cost_map"][-1]).cells, learned.levels())
    drawn = {marker.ns for array in probe.seen["markers"] for marker in array.markers if marker.action == Marker.ADD}
    assert {"robot", "goal", "rollouts", "demonstrations"} <= drawn
    assert all(probe.seen[name] for name in ("plan", "scan", "/clock", "map", "forecasts"))
