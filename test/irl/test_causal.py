from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.special import entr, softmax
from worlds import binaryworld, dense, objectworld

from cs_control.errors import InputError
from cs_control.irl.causal import CausalLikelihood, Mdp, slippery_grid, soft_policy, visitation

SEEDS = st.integers(0, 10**6)


def random_mdp(rng, horizon, discount=0.8, states=5, actions=3):
    chances = rng.dirichlet(np.ones(2), (actions, states)).transpose(0, 2, 1)
    return Mdp(rng.integers(states, size=(2, states)), chances, discount, horizon)


def futures(mdp, policy, starts):
    """The chance and states of every way that an episode can go, one at a time."""
    moves, (stages, actions, states) = dense(mdp), mdp.shape
    for path, chosen in product(product(range(states), repeat=stages), product(range(actions), repeat=stages)):
        luck = moves[path[:-1], chosen[:-1], path[1:]].prod()
        yield starts[path[0]] * policy[range(stages), chosen, path].prod() * luck, path


def test_visitation_is_the_sum_over_every_future():
    rng = np.random.default_rng(0)
    mdp, starts = random_mdp(rng, 3, states=4, actions=2), rng.random(4)
    policy = soft_policy(mdp, rng.normal(size=4))
    expected = sum(chance * np.bincount(path, 0.8 ** np.arange(3), 4) for chance, path in futures(mdp, policy, starts))
    np.testing.assert_allclose(visitation(mdp, policy, starts), expected)


@pytest.mark.parametrize("horizon", [3, None])
def test_a_search_over_all_policies_finds_the_same_one(horizon):
    rng = np.random.default_rng(1)
    mdp, cost = random_mdp(rng, horizon, states=3, actions=2), 2 * rng.normal(size=3)
    moves = dense(mdp)

    def cost_less_entropy(logits):
        policy = softmax(logits.reshape(mdp.shape), axis=1)
        paid, onward = cost - entr(policy).sum(axis=1), 0.8 * np.einsum("tas,san->tsn", policy, moves)
        if horizon:
            return np.sum(paid[0] + onward[0] @ (paid[1] + onward[1] @ paid[2]))
        return np.linalg.solve(np.eye(3) - onward[0], paid[0]).sum()

    best = minimize(cost_less_entropy, np.zeros(np.prod(mdp.shape)), tol=1e-7).x
    np.testing.assert_allclose(soft_policy(mdp, cost), softmax(best.reshape(mdp.shape), axis=1), atol=1e-4)


@given(SEEDS)
def test_no_horizon_is_the_limit_of_long_ones(seed):
    rng = np.random.default_rng(seed)
    endless, cost, starts = random_mdp(rng, None, 0.6), 3 * rng.normal(size=5), rng.random(5)
    long = replace(endless, horizon=50)
    policy, staged = soft_policy(endless, cost), soft_policy(long, cost)
    np.testing.assert_allclose(policy[0], staged[0], atol=1e-8)
    np.testing.assert_allclose(visitation(endless, policy, starts), visitation(long, staged, starts), atol=1e-7)


@given(SEEDS, st.sampled_from([None, 4, 6]))
def test_the_loss_is_that_of_the_actions_and_its_gradient_matches_finite_differences(seed, horizon):
    rng = np.random.default_rng(seed)
    mdp, cost = random_mdp(rng, horizon), 2 * rng.normal(size=5)
    states, actions = rng.integers(5, size=(7, 4)), rng.integers(3, size=(7, 4))

    def direct(cost):
        return -np.log(soft_policy(mdp, cost, 1e-13)[np.arange(4) if horizon else 0, actions, states]).sum()

    likelihood = CausalLikelihood(mdp, states, actions)
    likelihood(-cost)  # What an earlier call leaves behind must not matter.
    loss, gradient = likelihood(cost)
    assert loss == pytest.approx(direct(cost))
    np.testing.assert_allclose(gradient, approx_fprime(cost, direct, 1e-6), atol=1e-4)


def test_a_gamble_is_judged_by_its_mean_and_not_by_its_luck():
    # From state 0, action 0 gives state 1 for sure, and action 1 gives 2 or 3.
    chances = np.repeat(np.array([[1, 0, 0], [0, 0.5, 0.5]])[..., None], 4, axis=2)
    mdp = Mdp(np.repeat([[1], [2], [3]], 4, axis=1), chances, 1.0, 2)
    np.testing.assert_allclose(soft_policy(mdp, np.array([0, 0, -20.0, 20]))[0, :, 0], 0.5)


def test_huge_costs_over_a_long_horizon_stay_finite():
    mdp = slippery_grid(3, 4, 0.3, 1.0, horizon=1000)
    policy = soft_policy(mdp, np.random.default_rng(0).normal(0, 1e4, 12))
    assert visitation(mdp, policy, np.eye(12)[0]).sum() == pytest.approx(1000)


def test_a_grid_slips_evenly_and_stops_at_its_edges():
    down_from_the_corner = dense(slippery_grid(2, 3, 0.2, 0.9))[0, 1].reshape(2, 3)
    np.testing.assert_allclose(down_from_the_corner, [[0.15, 0.05, 0], [0.8, 0, 0]])


@pytest.mark.parametrize("make", [objectworld, binaryworld])
def test_value_difference_agrees_with_plain_value_iteration(make):
    rng = np.random.default_rng(2)
    world = make(rng, size=12)
    moves, guess = dense(world.mdp), world.cost + 3 * rng.normal(size=144)

    def true_cost_of_the_best_policy(cost):
        values = np.zeros(144)
        for _ in range(150):
            values = cost + 0.9 * (moves @ values).min(axis=1)
        return np.linalg.solve(
            np.eye(144) - 0.9 * moves[range(144), (moves @ values).argmin(axis=1)], world.cost
        ).mean()

    expected = true_cost_of_the_best_policy(guess) - true_cost_of_the_best_policy(world.cost)
    assert expected > 0.5
    assert world.value_difference(guess) == pytest.approx(expected, abs=0.01)


GRID = slippery_grid(2, 2, 0.1, 0.9, horizon=2)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: replace(GRID, successors=GRID.successors + 1), "index of a state"),
        (lambda: replace(GRID, successors=GRID.successors[1:]), "a chance for each"),
        (lambda: slippery_grid(2, 2, 1.5, 0.9), "chances"),
        (lambda: slippery_grid(2, 2, 0.1, 1.0), "discount"),
        (lambda: replace(GRID, horizon=0), "horizon"),
        (lambda: soft_policy(GRID, np.zeros(3)), "cost"),
        (lambda: soft_policy(GRID, np.full(4, np.inf)), "cost"),
        (lambda: visitation(GRID, np.ones((1, 5, 4)), np.ones(4)), "policy"),
        (lambda: CausalLikelihood(GRID, np.zeros((1, 3)), np.zeros((1, 3))), "horizon"),
        (lambda: CausalLikelihood(GRID, np.array([[-1]]), np.array([[0]])), "a state or an action"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()
