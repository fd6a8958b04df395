import numpy as np
import pytest
from remaking import edited, explored, random_pose, remade, worst_error
from support import room

from cs_control.storage.maps import read_map
from cs_control.world.alignment import align
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose

BOXES = [(1, 1, 2.5, 2), (4, 2.5, 4.6, 4), (5.5, 0, 5.8, 1.5), (1.5, 3.4, 2, 3.9)]
SITE = room(7, 5, BOXES, Pose(5e5, 4e6, 0.4))


def test_a_frame_that_has_not_moved_gives_exactly_the_identity():
    rng = np.random.default_rng(0)
    part = explored(SITE, rng, 0.4)
    for new in (edited(SITE, rng), room(7, 5, BOXES, SITE.origin, 0.1), remade(SITE, rng, Pose()), part):
        assert align(SITE, new) == Pose()
    assert align(part, SITE) == Pose()
    assert align(room(7, 5), room(7, 5, BOXES)) == Pose()
    assert align(room(7, 5), room(7, 5, resolution=0.1)) == Pose()


@pytest.mark.parametrize("seed", range(3))
def test_a_site_is_found_in_a_noisy_map_with_another_frame(seed):
    rng = np.random.default_rng(seed)
    true = random_pose(rng) if seed else Pose(0.2, -0.1)
    assert worst_error(align(SITE, remade(edited(SITE, rng, 1), rng, true, 0.04, True)), true, SITE) < 0.1


def test_other_sites_and_symmetric_ones_give_nothing():
    rng, other = np.random.default_rng(0), [(2.9, 1, 3.6, 3), (5, 3, 6.3, 3.6)]
    assert align(SITE, room(7, 5, other, SITE.origin)) is None
    assert align(room(6, 4), room(7, 4)) is None
    assert align(room(6, 4), remade(room(6, 4), rng, random_pose(rng))) is None
    for value in (-1, 0, 100):
        assert align(SITE, OccupancyMap(np.full((9, 9), value, np.int8), 0.5)) is None


def test_half_of_a_public_map_is_found_in_the_whole(data):
    rng, depot = np.random.default_rng(0), read_map(data / "maps/depot.yaml")
    true, half = random_pose(rng), explored(depot, rng, 0.5)
    assert worst_error(align(depot, remade(half, rng, true, 0.1, True)), true, half) < 0.1
