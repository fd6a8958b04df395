import math
from functools import cache

import casadi as ca
import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.stats import norm

from cs_control.costs.cost import Term
from cs_control.costs.norms import linear
from cs_control.errors import InputError
from cs_control.models.model import Model, Variable
from cs_control.planning.problem import Problem
from cs_control.planning.tree_search import TreeSearch

STATES, ACTIONS = 4, 3
CHOICES = np.arange(ACTIONS)[:, None]
A, B, R = 1.1, 0.5, 0.3


@cache
def table_problem(horizon, noisy):
    """Each state and action has a cost and two successors, of which noise below a threshold picks the first."""

    def entry(s, name):
        index = s["state"] * ACTIONS + s["action"]
        return ca.dot(index == ca.DM(range(STATES * ACTIONS)), s.parameter(name, STATES * ACTIONS))

    def step(s):
        first = s.parameter("noise") < entry(s, "threshold") if noisy else 1
        return ca.if_else(first, entry(s, "first"), entry(s, "second"))

    cost = [
        Term("step", lambda s: entry(s, "cost"), norm=linear, when="running"),
        Term("end", lambda s: s["state"] == 0, norm=linear, when="final"),
    ]
    return Problem(Model([Variable("state")], [Variable("action")], 1.0, step), cost, horizon)


def random_mdp(seed, horizon, noisy):
    """The problem, and each first action's expected cost by exhaustive expectimax."""
    rng, problem = np.random.default_rng(seed), table_problem(horizon, noisy)
    cost, chance = rng.random((2, STATES, ACTIONS))
    first, second = rng.integers(STATES, size=(2, STATES, ACTIONS))
    for name, table in {"cost": cost, "first": first, "second": second, "threshold": norm.ppf(chance)}.items():
        if name in problem:
            problem[name] = table.ravel()

    def value(state, left):
        return min(expected(state, a, left) for a in range(ACTIONS)) if left else float(state == 0)

    def expected(state, a, left):
        p = chance[state, a] if noisy else 1
        return cost[state, a] + p * value(first[state, a], left - 1) + (1 - p) * value(second[state, a], left - 1)

    return problem, np.array([expected(1, a, horizon) for a in range(ACTIONS)])


@cache
def regulator(noise=0.0, horizon=2):
    """With Riccati's final cost, the best first control is -Kx whatever the horizon and the noise."""
    p = solve_discrete_are(A, B, 1, R).item()

    def step(s):
        return A * s.x + B * s.u + (noise * s.parameter("noise") if noise else 0)

    cost = [
        Term("state", lambda s: s.x, when="running"),
        Term("control", lambda s: s.u, R, when="running"),
        Term("final", lambda s: s.x, p, when="final"),
    ]
    return Problem(Model([Variable("x")], [Variable("u", "", -3, 3)], 1.0, step), cost, horizon), A * B * p / (
        R + B * B * p
    )


@pytest.mark.parametrize("seed", range(6))
def test_finds_the_exhaustive_optimum(seed):
    problem, costs = random_mdp(seed, 4, noisy=False)
    assert TreeSearch(problem, 3000, actions=CHOICES).solve([1]).cost == pytest.approx(costs.min())


@pytest.mark.parametrize("seed", range(6))
def test_chooses_as_expectimax_does(seed):
    problem, costs = random_mdp(seed, 3, noisy=True)
    assert TreeSearch(problem, 40_000, actions=CHOICES, seed=seed).solve([1]).controls[0, 0] == costs.argmin()


def test_depth_one_is_ucb1_pull_for_pull():
    problem, chances = table_problem(1, noisy=True), np.array([0.55, 0.3, 0.45])
    problem["cost"], problem["first"], problem["second"] = 0, 0, 1
    problem["threshold"] = np.tile(norm.ppf(chances), STATES)
    pulls, rewards = np.zeros((2, ACTIONS))
    for n, luck in enumerate(np.random.default_rng(1).standard_normal(150)):
        arm = n if n < ACTIONS else np.argmax(rewards / pulls + np.sqrt(2 * math.log(n) / pulls))
        pulls[arm] += 1
        rewards[arm] += norm.cdf(luck) >= chances[arm]
        tree = TreeSearch(problem, n + 1, actions=CHOICES, seed=1).search([1])
        arms = tree.nodes[tree.children()]
        assert arms["visits"].tolist() == pulls[: n + 1].tolist()
    assert arms["average"] == pytest.approx(1 - rewards / pulls)


@pytest.mark.parametrize(("widening", "exponent"), [(1, 0.5), (2, 0.25), (0.5, 0.7)])
def test_actions_and_outcomes_widen_as_far_as_the_limit(widening, exponent):
    search = TreeSearch(regulator(0.1)[0], 2000, widening=widening, exponent=exponent, outcome_exponent=exponent / 2)
    tree = search.search([1])
    is_action = np.zeros(len(tree.nodes), bool)
    for node, parent in enumerate(tree.nodes["parent"][1:], start=1):
        is_action[node] = not is_action[parent]
    limit = np.ceil(widening * tree.nodes["visits"] ** (exponent / (1 + is_action)))
    children = np.bincount(tree.nodes["parent"][1:])
    assert (children <= limit[: len(children)]).all()
    arm = tree.most_visited()
    assert (children[[0, arm]] == limit[[0, arm]]).all()
    assert tree.nodes["visits"][tree.children()].sum() == 2000
    assert len(tree.children(tree.most_visited(arm))) > 1, "noise must not keep the tree at depth one"


@pytest.mark.parametrize(("noise", "exploration", "tolerance"), [(0.0, 0.3, 0.04), (0.1, 0.1, 0.25)])
def test_the_action_approaches_the_regulators(noise, exploration, tolerance):
    """With noise it is slow: the averages that choose the action include the exploring below it."""
    problem, gain = regulator(noise)

    def error(simulations):
        searches = [TreeSearch(problem, simulations, exploration=exploration, seed=seed) for seed in range(6)]
        return np.mean([abs(search.solve([x]).controls[0, 0] + gain * x) for search in searches for x in (-1, 0.5)])

    few, many = error(30), error(20_000)
    assert many < min(tolerance, few / 2)


def test_holds_each_action_and_never_loses_a_better_guess():
    problem, gain = regulator(horizon=3)
    held = TreeSearch(problem, 200, hold=2).solve([1]).controls[:, 0]
    assert held[0] == held[1] != held[2]
    best = -gain * (A - B * gain) ** np.arange(3)[:, None]
    assert TreeSearch(problem, 200, hold=2).solve([1], best).controls == pytest.approx(best)


def test_refuses_what_it_cannot_search():
    problem = table_problem(1, noisy=True)
    with pytest.raises(InputError, match="bounds on every control"):
        TreeSearch(problem)
    with pytest.raises(InputError, match="actions need shape"):
        TreeSearch(problem, actions=[0, 1])
    with pytest.raises(InputError, match="hold"):
        TreeSearch(problem, actions=CHOICES, hold=0)
