from dataclasses import replace

import casadi as ca
import mujoco
import numpy as np
import pytest
from transcribed import pushed, swing_error

from cs_control.costs.cost import Term
from cs_control.errors import InputError, TaskError
from cs_control.models.dynamics import engine_model
from cs_control.models.planar_arm import planar_arm_mjcf
from cs_control.planning.collocation import Collocation
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.problem import Problem


def test_the_double_integrator_costs_twelve_in_silence(capfd):
    result = Collocation(pushed(10)).solve([0, 0], end=[1, 0])
    assert result.cost == pytest.approx(12, abs=1e-10)
    np.testing.assert_allclose(result.knot_controls[:, 0], 6 - 12 * result.times, atol=1e-10)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("method", "order"), [("hermite-simpson", 4), ("trapezoid", 2)])
def test_the_error_has_the_methods_order_and_is_reported(method, order):
    (_, coarse), (result, fine) = (swing_error(steps, method) for steps in (20, 40))
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)
    assert 0.99 * fine < result.drift < 2 * fine


@pytest.mark.parametrize("as_bound", [True, False])
def test_a_state_constraint_gives_bryson_and_denhams_cost(as_bound):
    """Turning a unit speed round within a distance l of at most 1/6 costs 8 / 9l; unconstrained, it costs 4."""
    problem = pushed(30, farthest=1 / 9 if as_bound else np.inf)
    result = Collocation(problem, [] if as_bound else [lambda s: 1 / 9 - s["x"]]).solve([0, 1], end=[0, -1])
    assert result.cost == pytest.approx(8, rel=1e-4)
    assert result.states[:, 0].max() <= 1 / 9 + 1e-7


def test_a_discrete_step_and_a_grid_give_ilqrs_optimum():
    model = replace(pushed(10).model, step=lambda s: s.x + 0.1 * ca.vertcat(s["v"], s["u"] - ca.sin(s["x"])))
    problem = Problem(model, [Term("effort", lambda s: s.u), Term("slope", lambda s: s.grid("g", s["x"], s["v"]))], 10)
    rows, columns = np.indices((40, 40))
    problem.set_grid("g", columns + 0.5 * rows - 40, 0.25)
    collocation = Collocation(problem)
    result, expected = collocation.solve([4, 2]), Ilqr(problem, tolerance=1e-14).solve([4, 2])
    assert collocation.method == "shooting"
    assert result.cost == pytest.approx(expected.cost, rel=1e-7)
    np.testing.assert_allclose(result.states, expected.states, atol=1e-4)
    with pytest.raises(InputError, match=r"s\.dt"):
        Collocation(problem, method="hermite-simpson")
    with pytest.raises(InputError, match="only the cost may read a grid"):
        Collocation(problem, [lambda s: s.grid("g", s["x"], s["v"])])


def test_no_result_is_made_of_a_failed_solve(capfd):
    problem = pushed(10, farthest=2)
    with pytest.raises(TaskError, match="did not converge: infeasible"):
        Collocation(problem, [lambda s: 1 - s["u"] ** 2]).solve([0, 0], end=[1, 0])
    with pytest.raises(TaskError, match="did not converge: invalid number"):
        Collocation(problem, [lambda s: ca.sqrt(s["x"] - 1)]).solve([0, 0])
    with pytest.raises(InputError, match="outside the states' bounds"):
        Collocation(problem).solve([0, 0], end=[3, np.nan])
    assert capfd.readouterr() == ("", "")


def test_an_engine_is_refused():
    model = engine_model(mujoco.MjModel.from_xml_string(planar_arm_mjcf(1)))
    with pytest.raises(InputError, match="collocation needs a model with equations"):
        Collocation(Problem(model, [Term("effort", lambda s: s.u)], 5))
