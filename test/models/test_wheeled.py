import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from cs_control.costs.cost import Term
from cs_control.models.robots import Car, Planar
from cs_control.models.wheeled import wheeled_model
from cs_control.planning.problem import Problem

ROBOTS = {"car": Car(max_speed=5), "planar": Planar()}
PROBLEMS = {name: Problem(wheeled_model(robot, 0.05), [Term("u", lambda s: s.u)], 60) for name, robot in ROBOTS.items()}


@pytest.mark.parametrize(("name", "yaw_rate"), [("car", 0.9 * np.tan(0.3) / 0.33), ("planar", 0.3)])
def test_steady_motion_matches_the_differential_equation(name, yaw_rate):
    exact = solve_ivp(lambda _, q: [0.9 * np.cos(q[2]), 0.9 * np.sin(q[2]), yaw_rate], (0, 3), [1, 2, 3], rtol=1e-10)
    np.testing.assert_allclose(PROBLEMS[name].rollout([1, 2, 3, 0.9, 0.3]).states[-1, :3], exact.y[:, -1], atol=5e-4)


@given(st.sampled_from(list(ROBOTS)), st.integers(0, 10**6))
def test_no_controls_can_break_a_limit(name, seed):
    robot = ROBOTS[name]
    wild = np.repeat(np.random.default_rng(seed).normal(2, 15, (4, 2)), 15, axis=0)
    speed, turn = PROBLEMS[name].rollout(np.zeros(5), wild).states[:, 3:].T
    assert -0.8 - 1e-9 <= speed.min() <= speed.max() <= robot.max_speed + 1e-9
    assert np.abs(np.diff(speed)).max() <= 0.05 * robot.max_accel + 1e-9
    assert np.abs(np.diff(turn)).max() <= 0.05 * {"car": 3.2, "planar": 5}[name] + 1e-9
    assert np.abs(turn).max() <= {"car": 0.42, "planar": 2}[name] + 1e-9
    if name == "car":
        assert np.max(speed[:-1] ** 2 * np.abs(np.tan(turn[1:])) / 0.33) <= 7 + 1e-6
