import numpy as np
import stories
from probe import Probe, Up
from std_msgs.msg import Header
from support import room

from cs_control.irl.map_lessons import MapLessons
from cs_control.ros import convert, topics


def test_named_lessons_become_a_live_mask_and_nothing_is_commanded(tmp_path):
    def mask():
        return convert.from_grid(probe.seen["cost_map"][-1]).cells

    def send_map(occupancy):
        grid = convert.to_grid(Header(frame_id="map"), occupancy.cells, occupancy.resolution, occupancy.origin)
        probe.send(topics.MAP, grid, readers=4)

    first, edited = room(8, 5, [(3, 2, 5, 3)]), room(8, 5, [(3, 2, 5, 3), (6.2, 3.2, 8, 3.3), (4, 3, 4.1, 5)])
    first.cells[45:55, 70:90] = -1
    arguments = "sim:=false", "controller:=false", f"state_dir:={tmp_path}", "lesson:=north"
    with Up("up", "planar", *arguments) as nodes, Probe(watched=[topics.COST_MAP]) as probe:
        probe.until(lambda: "forecaster" in probe.reports and "learner" in probe.reports)
        send_map(first)
        probe.demonstrate(stories.DETOUR)
        probe.until_said("learner", lessons='["north"]')
        probe.until(lambda: probe.seen["cost_map"] and mask()[76, 80] != 49)
        taught = mask()
        assert 0 <= taught[76, 80] < 49 < taught[24, 80] <= 98
        np.testing.assert_array_equal(taught < 0, first.cells < 0)
        for name in ("cmd_vel", "plan", "route", "goal_pose"):
            assert not probe.node.count_publishers(f"/{name}")

        assert "one line" in probe.set_parameters("learner", lesson="a\nb").reason
        assert probe.set_parameters("learner", lesson="keep right", style=True).successful
        probe.demonstrate(np.array([(1.2, 1.2), (1.8, 0.6), (7.4, 0.6), (7.4, 4)]))
        probe.until(lambda: "Nav2 will not keep to one side" in nodes.output())
        assert probe.call("remove").message == "removed 'keep right', with its 1 demonstration"

        send_map(edited)
        probe.until_said("learner", misfits="1", message="no longer fit")
        assert "north: a place, 1 demonstration" in probe.call("list").message
        probe.until(lambda: (mask() == 49).all())
        MapLessons(first, tmp_path).remove("north")
        probe.until_said("learner", lessons="[]", misfits="0")
