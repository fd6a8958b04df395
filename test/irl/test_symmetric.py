import lattices
import numpy as np
import pytest

from cs_control.irl.symmetric import SymmetricLattice, principal_axes


def arch(dimensions, seed):
    rng, share = np.random.default_rng(seed), np.linspace(0, 1, 30)
    turn = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
    flat = np.column_stack([8 * share, 3 * np.sin(np.pi * share), 1.3 * (1 - share)])
    return flat @ turn[:, :3].T + rng.normal(size=dimensions), turn[:, :2]


def test_it_is_exact_on_a_cube_when_only_a_reflection_is_used():
    assert max(lattices.symmetric_errors(kept=2, base=2.2, side=13)) < 1e-6


def test_it_is_near_on_a_cube_when_rotations_are_used():
    median, worst, gradient = lattices.symmetric_errors(kept=1, base=2.2, side=15)
    assert median < 0.04
    assert worst < 0.25
    assert gradient < 0.04


@pytest.mark.parametrize("dimensions", [3, 4, 30])
def test_the_gradient_matches_finite_differences(dimensions):
    path, axes = arch(dimensions, seed=dimensions)
    paths, rng = [path, path[5:], path[::-1]], np.random.default_rng(0)
    lattice = SymmetricLattice.around(paths, axes, 1.0, 2)
    cost, nudge = lattice.least_cost + rng.uniform(0.2, 2, lattice.shape), 1e-4 * rng.normal(size=lattice.shape)
    (total, gradient), (above, _), (below, _) = (lattice.likelihood(cost + k * nudge, paths, 1e-10) for k in (0, 1, -1))
    assert total > 0
    assert np.sum(gradient * nudge) == pytest.approx((above - below) / 2, rel=1e-4)


def test_it_learns_in_thirty_dimensions_on_the_grid_of_three():
    (small, *_), (large, before, after, on_it, direct) = (lattices.learned_in(n, steps=12) for n in (3, 30))
    assert large == small
    assert after < before / 2
    assert on_it < direct


def test_the_principal_axes_span_a_planar_path():
    path, axes = arch(30, seed=0)
    found = principal_axes(path @ axes @ axes.T, 2)
    np.testing.assert_allclose(found @ found.T, axes @ axes.T, atol=1e-9)


def test_what_cannot_be_solved_is_refused():
    path, axes = arch(7, seed=0)
    lattice = SymmetricLattice.around([path], axes, 1.0, 2)
    with pytest.raises(ValueError, match=r"above 2\.639"):
        lattice.likelihood(np.full(lattice.shape, 2.6), [path])
    with pytest.raises(ValueError, match="leaves the lattice"):
        lattice.likelihood(np.full(lattice.shape, 3.0), [path + 20 * axes[:, 0]])
    with pytest.raises(ValueError, match="orthonormal"):
        SymmetricLattice.around([path], 2 * axes, 1.0, 2)
    with pytest.raises(ValueError, match="the limit is"):
        SymmetricLattice.around([path], axes, 0.001, 2)
