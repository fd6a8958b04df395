from dataclasses import replace

import numpy as np
import pytest
from support import room

from cs_control.costs.navigation import navigation_cost
from cs_control.costs.people import people_stages
from cs_control.costs.weights import NavigationWeights
from cs_control.kernels.kernel import Kernel
from cs_control.models.robots import Car
from cs_control.models.wheeled import wheeled_model
from cs_control.planning.problem import Problem
from cs_control.world.distance import DistanceField
from cs_control.world.forecasts import Forecasts

CAR, TIMES = Car(), 0.05 * np.arange(41)
ROUTE = np.column_stack([1 + TIMES, np.full(41, 3.0), np.zeros(41), np.ones(41)])


def walkers(starts, velocity):
    count = len(starts)
    positions = np.array(starts)[:, None] + TIMES[:, None] * velocity
    ones, numbers = np.ones(count), np.arange(count)
    return Forecasts(TIMES, positions, np.full((count, 41), 0.05), ones, ones / 4, numbers, 0 * numbers)


@pytest.fixture
def problem():
    problem = Problem(wheeled_model(CAR, 0.05), navigation_cost(CAR, NavigationWeights()), 40)
    problem["reference"], problem["margin"], problem["directions"] = ROUTE, 0.15, 1
    problem.set_grid("distance", DistanceField(room(boxes=[(2, 3.4, 3, 4)])).values, 0.05)
    problem.set_grid("learned", np.random.default_rng(0).uniform(0.5, 2, (12, 20)), 0.5)
    return problem


def share(problem, name, state):
    return problem.rollout(state).shares[problem.term_names.index(name)]


def test_the_gradient_matches_finite_differences(problem):
    problem["people"] = people_stages(walkers([(2.4, 2.8)], (0, 0)), TIMES, ROUTE[:, :2], CAR.body, 16, 0.15)
    running = problem.running
    kernel = Kernel([*problem.data_symbols, problem.symbols.x, problem.symbols.u], [running.shares, running.gradient])

    def evaluate(z):
        return kernel(problem.parameters, problem.stages[20], z[:5], z[5:], grids=problem.grids)

    at = np.array([2.13, 3.171, 0.11, 0.8, 0.1, 1.0, -0.5])
    shares, gradient = evaluate(at)
    assert (shares > 0).all()
    slopes = [(evaluate(at + step)[0].sum() - evaluate(at - step)[0].sum()) / 2e-6 for step in 1e-6 * np.eye(7)]
    np.testing.assert_allclose(gradient.ravel(), slopes, rtol=1e-5, atol=1e-6)


def test_a_person_costs_only_at_the_time_that_they_are_there(problem):
    costs = []
    for start in ((3.1, 3.0), (3.1, 0.0)):  # The first is on the route now, and the second when the car gets there.
        problem["people"] = people_stages(walkers([start], (0, 1.5)), TIMES, ROUTE[:, :2], CAR.body, 16, 0.15)
        costs.append(share(problem, "people", [1, 3, 0, 1, 0]))
    assert costs[0] == 0
    assert costs[1] > 100


def test_in_a_crowd_the_nearest_get_the_slots():
    starts = [(20.0 + k, 9.0) for k in range(200)] + [(2.5, 3.2)]
    stages = people_stages(walkers(starts, (0, 0)), TIMES, ROUTE[:, :2], CAR.body, 16, 0.15)
    assert 2.5 in stages[0, :16]


def test_modes_count_by_their_probability_however_many_there_are(problem):
    def cost(forecasts):
        problem["people"] = people_stages(forecasts, TIMES, ROUTE[:, :2], CAR.body, 16, 0.15)
        return share(problem, "people", [1, 3, 0, 1, 0])

    def one_person(starts):
        count = len(starts)
        return replace(walkers(starts, (0, 0)), probability=np.full(count, 1 / count), agent=np.zeros(count, int))

    certain = cost(one_person([(2.5, 3.2)]))
    assert cost(one_person([(2.5, 3.2)] * 40)) == pytest.approx(certain)
    assert cost(one_person([(2.5, 3.2)] * 10 + [(2.5, 5.0)] * 30)) == pytest.approx(certain / 4)


@pytest.mark.parametrize(
    ("yaw", "speed", "layer"), [(0, 1, 0), (np.pi / 2, 1, 2), (-0.3, 1, 0), (-0.5, 1, 7), (0, -1, 4)]
)
def test_the_learned_cost_reads_the_direction_of_travel(problem, yaw, speed, layer):
    problem.set_grid("learned", np.arange(8.0)[:, None, None] * np.ones((2, 2)), 10.0)
    problem["directions"], problem["reference"], problem["learned_weight"] = 8, [0, 0, 0, speed], 1
    assert share(problem, "learned", [1, 1, yaw, 0, 0]) == pytest.approx(41 * layer)
