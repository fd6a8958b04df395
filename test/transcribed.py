"""Problems for collocation, and its independent judges, for the tests and the benchmark."""

import casadi as ca
import mujoco
import numpy as np
from scipy.integrate import solve_ivp

from cs_control.costs.cost import Term
from cs_control.models.arm_scene import place_obstacles
from cs_control.models.model import Model, Variable
from cs_control.planning.collocation import Collocation
from cs_control.planning.problem import Problem


def pushed(steps, gravity=0.0, seconds=1.0, farthest=np.inf):
    """x'' = u - gravity sin x, at the cost of the integral of u²: a double integrator, or a pendulum."""
    model = Model(
        [Variable("x", upper=farthest), Variable("v")],
        [Variable("u")],
        seconds / steps,
        lambda s: s.x + s.dt * ca.vertcat(s["v"], s["u"] - s.parameter("gravity") * ca.sin(s["x"])),
        parameters={"gravity": gravity},
    )
    return Problem(model, [Term("effort", lambda s: s.u, 2 * model.dt)], steps)


def swing_error(steps, method):
    """A pendulum is swung up. Returns the result, and how far from upright SciPy finds that its controls leave it."""
    result = Collocation(pushed(steps, 4.0, 2.0), method=method, tolerance=1e-11).solve([0, 0], end=[np.pi, 0])

    def rates(t, x):
        return x[1], np.interp(t, result.times, result.knot_controls[:, 0]) - 4 * np.sin(x[0])

    state = np.zeros(2)
    for span in zip(result.times, result.times[1:], strict=False):
        state = solve_ivp(rates, span, state, "DOP853", rtol=1e-12, atol=1e-13).y[:, -1]
    return result, np.abs(state - [np.pi, 0]).max()


def gaps_to(arm, obstacles, postures):
    """The distance from the arm's true shapes to the nearest obstacle in each posture, by MuJoCo."""
    data, gaps = arm.new_data(), []
    place_obstacles(data, obstacles)
    mujoco.mj_kinematics(data.model, data)
    places = np.array([solid.position for solid in obstacles])
    solids = np.flatnonzero(np.linalg.norm(data.geom_xpos[:, None] - places, axis=-1).min(axis=1) < 1e-9)
    assert len(solids) == len(obstacles)
    pairs = [(link, solid) for link in arm.geoms if arm.moving[link] for solid in solids]
    for positions in postures:
        arm.pose(data, positions)
        gaps.append(min(mujoco.mj_geomDistance(data.model, data, *pair, 1.0, None) for pair in pairs))
    return np.array(gaps)
