import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from cs_control.irl.maxent import likelihood
from cs_control.planning.dijkstra import MOVES_8, cheapest_paths


def every_path(cost, cell, goal, budget):
    """Each path's cost and steps (layer, row, column, length), revisits included, up to a total cost."""
    if cell == goal:
        yield 0.0, ()
        return
    for m, (i, j) in enumerate(MOVES_8.tolist()):
        step, after = (m % len(cost), *cell, np.hypot(i, j)), (cell[0] + i, cell[1] + j)
        price = cost[step[:3]] * step[3]
        if price <= budget and 0 <= after[0] < cost.shape[1] and 0 <= after[1] < cost.shape[2]:
            for rest, steps in every_path(cost, after, goal, budget - price):
                yield price + rest, (step, *steps)


@pytest.mark.parametrize("directions", [1, 8])
def test_likelihood_and_gradient_match_path_enumeration(directions):
    cost = np.random.default_rng(directions).uniform(4, 6, (directions, 3, 3))
    cost[:, 1, 1] = np.inf
    path = np.array([(0, 0), (0, 1), (1, 2), (2, 2)])
    prices, walks = zip(*every_path(cost, (0, 0), (2, 2), 42), strict=True)
    expected = np.zeros_like(cost)
    for probability, steps in zip(np.exp(-np.array(prices) - logsumexp(-np.array(prices))), walks, strict=True):
        for *place, length in steps:
            expected[tuple(place)] -= probability * length
    demonstrated = [(0, 0, 0, 1), (1 % directions, 0, 1, np.sqrt(2)), (2 % directions, 1, 2, 1)]
    for *place, length in demonstrated:
        expected[tuple(place)] += length

    loss, gradient = likelihood(cost, [path], tolerance=1e-12)

    price = sum(cost[tuple(place)] * length for *place, length in demonstrated)
    assert loss == pytest.approx(price + logsumexp(-np.array(prices)), abs=1e-6)
    np.testing.assert_allclose(gradient, expected, atol=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([1.85, 6, 60]))
def test_the_gradient_matches_finite_differences(seed, least):
    rng = np.random.default_rng(seed)
    cost = least * rng.uniform(1, 1.5, (1, 9, 12))
    cost[:, 2:7, 5] = np.inf
    ends = [((0, 0), (8, 11)), ((4, 2), (8, 11)), ((7, 9), (1, 1))]
    paths = [cheapest_paths(cost * rng.uniform(1, 3, cost.shape), goal).path_from(start) for start, goal in ends]
    nudge = 1e-5 * rng.normal(size=cost.shape)
    above, below = (likelihood(cost + sign * nudge, paths, 1e-13)[0] for sign in (1, -1))
    assert np.sum(likelihood(cost, paths, 1e-13)[1] * nudge) == pytest.approx((above - below) / 2, rel=1e-4, abs=1e-10)


@pytest.mark.parametrize("cost", [1.8, 6.0, 150.0])
def test_a_very_long_corridor_matches_the_closed_form(cost):
    """In one row, Z(n) = r^n with r = w + w r², up to a term from the far wall."""
    cells, weight = 3000, np.exp(-cost)
    path = np.column_stack([np.zeros(cells, int), np.arange(cells)[::-1]])
    loss, gradient = likelihood(np.full((1, 1, cells + 40), cost), [path], 1e-12)
    root = np.sqrt(1 - 4 * weight**2)
    assert loss == pytest.approx((cells - 1) * np.log(2 / (1 + root)), abs=1e-6)
    assert gradient.sum() == pytest.approx((cells - 1) * (1 - 1 / root), abs=1e-6)


def test_mantissas_are_rescaled_on_long_cheap_ground():
    cost = np.full((1, 7, 2500), 1.9)
    path = np.column_stack([np.full(2500, 3), np.arange(2500)])
    loss, gradient = likelihood(cost, [path], 1e-9)
    assert gradient.sum() == pytest.approx((likelihood(cost + 1e-5, [path], 1e-9)[0] - loss) / 1e-5, rel=1e-3)


@pytest.mark.parametrize("bad", [1.7, np.nan, 1e6])
def test_costs_that_would_give_garbage_are_refused(bad):
    with pytest.raises(ValueError, match=r"from 1\.8"):
        likelihood(np.full((1, 3, 3), bad), [np.array([(0, 0), (0, 1)])])
