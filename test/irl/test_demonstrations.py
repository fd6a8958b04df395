import numpy as np
from scipy.spatial import KDTree
from support import NORTH, SHELVED, room

from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.draft import Draft
from cs_control.world.distance import DistanceField
from cs_control.world.polyline import resample

GRID = LearningGrid(DistanceField(SHELVED))


def test_noise_and_pauses_do_not_lengthen_a_path():
    line = np.repeat(resample(np.array([(1.0, 1.1), (11.0, 1.1)]), 0.05), 3, axis=0)
    (path,) = GRID.match(line + np.random.default_rng(0).normal(0, 0.12, line.shape)).paths
    assert 48 <= len(path) <= 54


def test_clicks_across_a_wall_give_a_path_round_it():
    demonstration = GRID.match(np.array([(9.0, 6.6), (11.0, 6.6)]))
    cells = np.vstack(demonstration.paths)
    assert GRID.passable[tuple(cells.T)].all()
    assert GRID.centres[tuple(cells.T)][:, 1].min() < 6


def test_a_way_round_is_found_however_far_it_is():
    grid = LearningGrid(DistanceField(room(12, 8, [(6, 0, 6.2, 7)])))
    assert grid.centres[tuple(np.vstack(grid.match(np.array([(5, 1), (7, 1)])).paths).T)][:, 1].max() > 7


def test_both_sides_of_a_door_that_is_shut_on_the_map_are_kept():
    grid = LearningGrid(DistanceField(room(12, 8, [(6, 0, 6.2, 8)])))
    assert [len(path) > 20 for path in grid.match(np.array([(1, 1), (11, 1)])).paths] == [True, True]


def test_a_closed_loop_is_kept_whole():
    loop = np.vstack([NORTH, NORTH[0]])
    cells = np.vstack(GRID.match(loop).paths)
    assert KDTree(GRID.centres[tuple(cells.T)]).query(resample(loop, 0.1))[0].max() <= 1


def test_a_recording_keeps_only_what_was_driven_by_hand():
    draft = Draft()
    draft.start_recording()
    for x in range(10):
        draft.observe((x, 0), teleoperated=x in (3, 4, 6))
    assert draft.points[:, 0].tolist() == [3, 4, 5, 6]
