import casadi as ca
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_discrete_are
from scipy.optimize import lsq_linear, minimize

from cs_control.costs.cost import Term
from cs_control.costs.norms import smooth_abs
from cs_control.errors import InputError
from cs_control.models.model import Model, Variable
from cs_control.planning.box_qp import box_qp
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.problem import Problem
from cs_control.planning.samplers import Cem, Cma, Mppi, RandomShooting
from cs_control.planning.sampling import SamplingSolver

SAMPLERS = [Cem, Cma, Mppi, RandomShooting]


def linear_problem(a, b, horizon, bound=np.inf, final=None):
    states = [Variable(f"x{i}") for i in range(3)]
    controls = [Variable(f"u{i}", "", -bound, bound) for i in range(2)]
    model = Model(
        states,
        controls,
        0.1,
        lambda s: s.parameter("a", 9).reshape((3, 3)).T @ s.x + s.parameter("b", 6).reshape((2, 3)).T @ s.u,
    )
    cost = [
        Term("state", lambda s: s.x, when="running"),
        Term("control", lambda s: s.u, weight=0.5),
        Term("final", lambda s: s.parameter("root", 9).reshape((3, 3)).T @ s.x, when="final"),
    ]
    problem = Problem(model, cost, horizon)
    problem["a"], problem["b"], problem["root"] = a.ravel(), b.ravel(), (np.eye(3) if final is None else final).ravel()
    return problem


def random_system(seed):
    rng = np.random.default_rng(seed)
    return np.eye(3) + 0.15 * rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), 2 * rng.normal(size=3)


def least_squares_optimum(a, b, start, horizon, bound):
    """The same problem condensed to bounded least squares over all controls."""
    drift = np.concatenate([np.linalg.matrix_power(a, t) @ start for t in range(horizon + 1)])
    response = np.block(
        [
            [np.linalg.matrix_power(a, t - 1 - k) @ b if k < t else np.zeros((3, 2)) for k in range(horizon)]
            for t in range(horizon + 1)
        ]
    )
    matrix = np.vstack([response, np.sqrt(0.5) * np.eye(2 * horizon)])
    return lsq_linear(matrix, np.r_[-drift, np.zeros(2 * horizon)], (-bound, bound), method="bvls", tol=1e-14)


def pendulum_problem():
    def step(s):
        rate = s["rate"] + s.dt * (s["torque"] - 9.81 * ca.sin(s["angle"]))
        return ca.vertcat(s["angle"] + s.dt * rate, rate)

    model = Model([Variable("angle"), Variable("rate")], [Variable("torque", "N m", -6, 6)], 0.05, step)
    cost = [
        Term("upright", lambda s: s["angle"] - np.pi, norm=smooth_abs(0.5)),
        Term("effort", lambda s: s.u, 0.02),
        Term("rest", lambda s: s["rate"], 3, when="final"),
    ]
    return Problem(model, cost, 40)


@given(st.integers(0, 10**6), st.integers(1, 7))
def test_box_qp_matches_bounded_least_squares(seed, n):
    rng = np.random.default_rng(seed)
    root, target = rng.normal(size=(n + 1, n)), 3 * rng.normal(size=n + 1)
    lower = rng.normal(size=n) - 0.5
    upper = lower + np.where(rng.random(n) < 0.2, np.inf, rng.random(n) * 2)
    x, side = np.empty(n), np.empty(n)
    assert box_qp(root.T @ root, -root.T @ target, lower, upper, x, side, np.empty((n + 1, n)))
    expected = lsq_linear(root, target, (lower, upper), method="bvls", tol=1e-14)
    np.testing.assert_allclose(x, expected.x, atol=1e-8)
    np.testing.assert_array_equal(side, expected.active_mask)


def test_box_qp_refuses_an_indefinite_hessian():
    hessian = np.array([[1.0, 2.0], [2.0, 1.0]])
    assert not box_qp(hessian, np.ones(2), -np.ones(2), np.ones(2), np.empty(2), np.empty(2), np.empty((3, 2)))


@given(st.integers(0, 10**6))
def test_ilqr_gives_the_riccati_solution_in_one_step(seed):
    a, b, start = random_system(seed)
    p = solve_discrete_are(a, b, np.eye(3), 0.5 * np.eye(2))
    solver = Ilqr(linear_problem(a, b, 20, final=np.linalg.cholesky(p).T))
    result = solver.solve(start)
    assert solver.iterations_used == 1
    assert result.cost == pytest.approx(start @ p @ start / 2, rel=1e-8)
    gain = -np.linalg.solve(0.5 * np.eye(2) + b.T @ p @ b, b.T @ p @ a)
    np.testing.assert_allclose(solver.feedback_gain, np.broadcast_to(gain, (20, 2, 3)), atol=1e-7)


@given(st.integers(0, 10**6))
def test_ilqr_with_limits_matches_an_independent_qp(seed):
    a, b, start = random_system(seed)
    result = Ilqr(linear_problem(a, b, 10, bound=0.3), tolerance=1e-13).solve(start)
    expected = least_squares_optimum(a, b, start, 10, 0.3)
    assert result.cost == pytest.approx(expected.cost, rel=1e-7)
    np.testing.assert_allclose(result.controls.ravel(), expected.x, atol=1e-3)


def test_ilqr_ends_where_finite_differences_find_no_descent():
    problem = pendulum_problem()
    result = Ilqr(problem, iterations=500, tolerance=1e-13).solve([2.2, 0])
    polished = minimize(
        lambda u: problem.rollout([2.2, 0], u[:, None]).cost, result.controls.ravel(), bounds=[(-6, 6)] * 40
    )
    assert np.abs(result.controls).max() == 6
    assert result.cost < 0.8 * problem.rollout([2.2, 0]).cost
    assert result.cost == pytest.approx(polished.fun, rel=1e-6)


def test_ilqr_regularises_a_cost_with_no_control_curvature():
    model = Model([Variable("x")], [Variable("push"), Variable("idle")], 1.0, lambda s: s.x + s["push"])
    result = Ilqr(Problem(model, [Term("end", lambda s: s.x - 3, when="final")], 5)).solve([0])
    assert result.states[-1, 0] == pytest.approx(3, abs=1e-4)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_samplers_approach_the_qp_optimum(sampler):
    a, b, start = random_system(3)
    result = SamplingSolver(linear_problem(a, b, 8, bound=0.5), sampler(), 512, 80).solve(start)
    optimum = least_squares_optimum(a, b, start, 8, 0.5).cost
    assert optimum <= result.cost * (1 + 1e-9) < 1.01 * optimum
    assert np.abs(result.controls).max() <= 0.5


def test_sampled_costs_match_a_numpy_rollout():
    solver = SamplingSolver(pendulum_problem(), Mppi(), noise=2.0)
    rng = np.random.default_rng(0)
    mean, perturbations = rng.uniform(-5, 5, (40, 1)), rng.normal(size=(8, 1, 37))
    costs = solver.evaluate(solver.problem.rollout([0.3, 0], mean), perturbations)
    for cost, knots in zip(costs, perturbations[:, 0].T, strict=True):
        angle, rate, expected = 0.3, 0.0, 0.0
        for torque in np.clip(mean[:, 0] + 2 * np.interp(np.linspace(0, 7, 40), np.arange(8), knots), -6, 6):
            expected += np.hypot(angle - np.pi, 0.5) - 0.5 + 0.01 * torque**2
            rate += 0.05 * (torque - 9.81 * np.sin(angle))
            angle += 0.05 * rate
        assert cost == pytest.approx(expected + np.hypot(angle - np.pi, 0.5) - 0.5 + 1.5 * rate**2, rel=1e-4)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_rollouts_that_turn_nan_are_never_chosen(sampler):
    model = Model([Variable("x")], [Variable("u", "", -1, 1)], 1.0, lambda s: s.x + ca.sqrt(s.u))
    problem = Problem(model, [Term("hinge", lambda s: ca.fmax(0, 4 - s.x))], 8)
    result = SamplingSolver(problem, sampler(), 256, 10).solve([0], 0.1)
    assert np.isfinite(result.states).all()
    assert result.cost < problem.rollout([0], 0.1).cost


def test_a_seed_fixes_the_result():
    first, second, other = (SamplingSolver(pendulum_problem(), Mppi(), seed=s).solve([0, 0]) for s in (1, 1, 2))
    assert first.cost == second.cost != other.cost


def test_weights_change_at_run_time_and_bad_names_are_explained():
    problem = pendulum_problem()
    before = problem.rollout([0, 0], 1.0).shares
    problem["effort_weight"] = 0.04
    np.testing.assert_allclose(problem.rollout([0, 0], 1.0).shares, before * [1, 2, 1])
    with pytest.raises(InputError, match="did you mean 'effort_weight'"):
        problem["efort_weight"] = 1
