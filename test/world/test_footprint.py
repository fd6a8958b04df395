import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial import KDTree
from support import FORK

from cs_control.errors import InputError
from cs_control.scenarios.config import configure
from cs_control.world.footprint import Footprint
from cs_control.world.polyline import resample


@given(st.integers(0, 10**6), st.integers(5, 12), st.booleans())
def test_distances_and_discs_match_brute_force(seed, count, clockwise):
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.9, count)) / count
    corners = rng.uniform(0.2, 0.7, (count, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    body, edge = (
        Footprint.polygon(corners[:: 1 - 2 * clockwise]),
        KDTree(resample(np.vstack([corners, corners[0]]), 5e-4)),
    )
    points = rng.uniform(-1, 1, (200, 2))
    expected = np.where(Path(corners).contains_points(points), 0, edge.query(points)[0])
    np.testing.assert_allclose(body.distance_to(points), expected, atol=5e-4)
    assert (edge.query(body.discs[:, :2])[0] >= body.discs[:, 2] - 1e-9).all()
    np.testing.assert_array_equal(body.corners, corners)


def test_a_footprint_is_written_as_in_nav2_and_survives_the_trip_to_a_node():
    settings = configure("planar", {"footprint": str([list(corner) for corner in [*FORK, FORK[0]]])})
    sent = configure("planar", settings.model_dump(mode="json", exclude_unset=True))
    assert sorted(map(tuple, sent.body.corners)) == sorted(FORK)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"footprint": "[[1,1],[-1,1]]"}, "3 to 64"),
        ({"footprint": "[[1,1],[-1,1],[1,-1],[-1,-1]]"}, "edges cross"),
        ({"footprint": "[[3,1],[2,1],[2,-1]]"}, "origin"),
        ({"footprint": "[[300,200],[-300,200],[0,-200]]"}, "10 m"),
        ({"footprint": "[1,1,-1,1,0,-1]"}, "corners such as"),
        ({"footprint": "[[1,1"}, "list of lists"),
        ({"footprint": FORK, "robot_radius": 0.2}, "not both"),
    ],
)
def test_a_bad_footprint_says_why(values, message):
    with pytest.raises(InputError, match=message):
        configure("planar", values)
