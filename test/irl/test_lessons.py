import numpy as np
import pytest
from scipy.spatial import KDTree
from support import room

from cs_control.errors import InputError
from cs_control.irl import deep
from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.draft import Draft
from cs_control.irl.lessons import MapLessons
from cs_control.irl.scripted import scripted_demonstration
from cs_control.models.robots import Planar
from cs_control.planning.route import find_route, goal_pose
from cs_control.planning.terrain import Terrain
from cs_control.storage.lessons import LessonStore
from cs_control.world.cost_map import CostMap
from cs_control.world.distance import DistanceField
from cs_control.world.polyline import resample

FIELD = DistanceField(room(12, 8, [(4, 3, 8, 5), (10, 6, 10.05, 8)]))
GRID = LearningGrid(FIELD)
NORTH = np.array([(1.5, 1.5), (2.5, 6.2), (8.8, 6.2), (10.5, 1.5)])


def route_points(cost):
    terrain = Terrain(FIELD, Planar().body, cost)
    return find_route(terrain, Planar(), np.array([1.5, 1.5, 0]), goal_pose(NORTH[-1])).poses[:, :2]


def test_noise_and_pauses_do_not_lengthen_a_path():
    line = np.repeat(resample(np.array([(1.0, 1.1), (11.0, 1.1)]), 0.05), 3, axis=0)
    (path,) = GRID.match(line + np.random.default_rng(0).normal(0, 0.12, line.shape)).paths
    assert 48 <= len(path) <= 54


def test_clicks_across_a_wall_give_a_path_round_it():
    demonstration = GRID.match(np.array([(9.0, 6.6), (11.0, 6.6)]))
    cells = np.vstack(demonstration.paths)
    assert GRID.passable[tuple(cells.T)].all()
    assert GRID.centres[tuple(cells.T)][:, 1].min() < 6


def test_a_closed_loop_is_kept_whole():
    loop = np.vstack([NORTH, NORTH[0]])
    cells = np.vstack(GRID.match(loop).paths)
    assert KDTree(GRID.centres[tuple(cells.T)]).query(resample(loop, 0.1))[0].max() <= 1


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([], "at least 0.6 m"),
        ([(1, 1), (1.1, 1)], "at least 0.6 m"),
        ([(1, 1), (np.nan, 3)], "NaN"),
        ([(5, 4), (7, 4)], "on obstacles"),
        ([(1e300, 4), (70, 4)], "off the map"),
    ],
)
def test_a_useless_demonstration_is_refused_and_not_kept(tmp_path, points, message):
    lessons = MapLessons(GRID, LessonStore(tmp_path))
    with pytest.raises(InputError, match=message):
        lessons.add(np.array(points, float))
    assert not lessons.store.names()


@pytest.mark.parametrize("count", [1, 3, 14])
def test_demonstrations_make_their_detour_the_route(tmp_path, count):
    lessons, rng = MapLessons(GRID, LessonStore(tmp_path)), np.random.default_rng(count)
    assert route_points(lessons.learn())[:, 1].max() < 2
    taught = np.vstack([lessons.add(scripted_demonstration(NORTH, rng)).points for _ in range(count)])
    assert KDTree(taught).query(route_points(lessons.learn()))[0].max() < 0.6


def test_undo_leaves_no_trace_and_clear_leaves_the_base(tmp_path):
    lessons = MapLessons(GRID, LessonStore(tmp_path), base=CostMap(np.full((1, 2, 2), 2.0), 10.0))
    lessons.add(NORTH)
    first = lessons.learn().values
    lessons.add(NORTH[::-1] + 0.5)
    assert not np.allclose(lessons.learn().values, first)
    lessons.undo()
    np.testing.assert_array_equal(lessons.learn().values, first)
    lessons.clear()
    assert (MapLessons(GRID, lessons.store).demonstrations, np.unique(lessons.learn().values).tolist()) == ({}, [2])


def test_a_restart_serves_the_saved_cost_and_skips_a_damaged_demonstration(tmp_path, monkeypatch):
    lessons = MapLessons(GRID, LessonStore(tmp_path))
    lessons.add(NORTH)
    learned = lessons.learn().values
    lessons.add(NORTH + 0.3)
    (damaged,) = (tmp_path / "demonstrations" / lessons.store.names()[1]).glob("*.safetensors")
    damaged.write_bytes(b"junk")
    monkeypatch.delattr(deep, "DeepMaxEnt")

    restarted = MapLessons(GRID, LessonStore(tmp_path))

    np.testing.assert_array_equal(restarted.learn().values, learned)
    assert "checksum" in restarted.problems[0]
    assert damaged.exists()


def test_both_the_network_and_the_table_learn():
    learner = deep.DeepMaxEnt(GRID, GRID.match(NORTH).paths)
    before = [parameter.detach().clone() for parameter in learner.model.parameters()]
    losses = list(learner.train())
    assert losses[-1] < losses[0] / 3
    assert all((old != new).any() for old, new in zip(before, learner.model.parameters(), strict=True))


def test_a_recording_keeps_only_what_was_driven_by_hand():
    draft = Draft()
    draft.start_recording()
    for x in range(10):
        draft.observe((x, 0), teleoperated=x in (3, 4, 6))
    assert draft.points[:, 0].tolist() == [3, 4, 5, 6]
