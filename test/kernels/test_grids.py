import casadi as ca
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from cs_control.kernels.grids import GridTable, bilinear
from cs_control.kernels.kernel import Kernel

point = ca.SX.sym("point", 3)
value = bilinear(1, *ca.vertsplit(point))


@pytest.mark.parametrize(("lanes", "dtype"), [(1, np.float64), (16, np.float32)])
def test_lookup_matches_scipy_as_grids_are_swapped(lanes, dtype):
    rng = np.random.default_rng(0)
    kernel, grids = Kernel([point], [value], lanes=lanes, dtype=dtype), GridTable(2)
    for _ in range(30):
        grid = rng.normal(size=rng.integers((1, 2, 2), 9)).astype(np.float32)
        grids[1] = grid
        points = rng.uniform(-2, 10, (3, lanes))
        points[0] = np.floor(points[0])
        expected = map_coordinates(grid.astype(float), points, order=1, mode="nearest")
        np.testing.assert_allclose(kernel(points, grids=grids)[0][0], expected, atol=1e-5)


def test_gradient_matches_finite_differences():
    grids = GridTable(2)
    grids[1] = np.random.default_rng(1).normal(size=(6, 7))
    kernel = Kernel([point], [value**2, ca.gradient(value**2, point)])
    at = np.array([0, 2.3, 4.6])
    for axis in (1, 2):
        step = 1e-6 * np.eye(3)[axis]
        slope = (kernel(at + step, grids=grids)[0] - kernel(at - step, grids=grids)[0]) / 2e-6
        assert kernel(at, grids=grids)[1][axis].item() == pytest.approx(slope.item(), rel=1e-6)


def test_wild_layer_indices_stay_inside_the_array():
    grids = GridTable(2)
    grids[1] = np.arange(3.0)[:, None, None] * np.ones((2, 2))
    points = np.zeros((3, 4))
    points[0] = np.nan, np.inf, -np.inf, 1e30
    (found,) = Kernel([point], [value], lanes=4, dtype=np.float32)(points, grids=grids)
    assert found[0].tolist() == [0, 2, 0, 2]
