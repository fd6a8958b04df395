"""LQR and collocation on the robots, through their pilots."""

import functools
from concurrent.futures import Future

import numpy as np
import pytest
from rig import Rig
from transcribed import gaps_to, pushed

from cs_control.costs.cost import Term
from cs_control.errors import InputError
from cs_control.planning import collocation
from cs_control.planning.arm import collocated
from cs_control.planning.jobs import inline
from cs_control.planning.problem import Problem
from cs_control.planning.status import Mode
from cs_control.scenarios.arm.episode import drive, make_simulator
from cs_control.scenarios.arm.piloting import make_controller, make_pilot
from cs_control.scenarios.arm.staging import fixed_obstacles, load_arm
from cs_control.scenarios.config import configure
from cs_control.scenarios.solvers import make_solver


@functools.cache
def built_in():
    settings = configure("arm", {"solver": "lqr"})
    return (arm := load_arm(settings)), make_controller(settings, arm)


def reach(solver="collocation", **given):
    settings, (arm, mpc) = configure("arm", {"solver": solver} | given), built_in()
    pilot = make_pilot(settings, arm, clock=lambda: 0.0, mpc=mpc)
    return drive(settings, pilot, make_simulator(settings, arm)), pilot.task


def test_lqr_drives_the_car_and_the_arm():
    rig = Rig(solver="lqr", goal=(5, 4))
    assert rig.arrives() and rig.obeys_the_limits()
    assert reach("lqr")[0].success


def test_the_arm_passes_the_wall_with_room_between_the_knots():
    episode, task = reach()
    arm, wall, motion = episode.arm, fixed_obstacles(episode.settings), collocated.joint_motion(task.solution)
    times = np.linspace(0, task.solution.times[-1], 500)
    assert episode.success and task.solution.drift < 1e-6
    assert gaps_to(arm, wall, np.linspace(*motion(times[[0, -1]]))).min() < 0
    assert min(gaps_to(arm, wall, path).min() for path in (motion(times), episode.motion[0])) > 0.02
    assert (np.abs(motion(times, 1)) < arm.max_speed).all() and (np.abs(motion(times, 2)) < arm.max_accel).all()
    assert np.linalg.norm(episode.motion[0][:, None] - motion(times), axis=-1).min(axis=1).max() < 0.02


def test_a_small_move_may_start_at_a_joints_limit():
    assert reach(start=(-2.96, 0.45, 0, 1.55, 0, 1.14, 0), goal=(-0.49337, -0.09059, 0.35537))[0].success


@pytest.mark.parametrize("flaw", ["did not converge", "between its knots"])
def test_the_arm_never_moves_on_a_flawed_solution(monkeypatch, flaw):
    if flaw == "did not converge":
        hurried = functools.partial(collocation.Collocation, iterations=1)
        monkeypatch.setattr(collocated, "Collocation", lambda *given, iterations, **more: hurried(*given, **more))
        monkeypatch.setattr(collocated, "reach_collocation", collocated.reach_collocation.__wrapped__)
    else:  # The constraints are blind to the wall, and nothing pulls toward the route.
        monkeypatch.setattr(collocated.CollocatedReaching, "_margins", lambda _, path, slots: -np.ones((len(path), 3)))
        monkeypatch.setattr(collocated, "_ATTEMPTS", [(0.0, 1.2)])
    episode, task = reach()
    assert flaw in episode.outcome and task.status.mode is Mode.FAILED
    assert task.follower is None and not episode.solve_seconds
    assert np.abs(episode.motion[0] - episode.arm.home).max() < 1e-3


def test_the_car_waits_for_a_slow_worker_and_then_tracks_what_it_finds():
    queue = []

    def submit(job):
        queue.append((job, future := Future()))
        return future

    def work():
        """Solves take up to 0.4 s."""
        while queue and len(rig.commands) % 8 == 0:
            job, future = queue.pop(0)
            if future.set_running_or_notify_cancel():
                future.set_result(inline(job).result())

    rig = Rig(submit=submit, solver="collocation", goal=(5, 4), horizon=30)
    rig.drive(0.7, work)
    assert not any(command.speed for command in rig.commands)
    assert rig.arrives(before_each=work) and rig.obeys_the_limits()


def test_the_car_never_moves_on_an_unconverged_solution(monkeypatch):
    transcribe = collocation.transcribe
    monkeypatch.setattr(collocation, "transcribe", lambda *given: transcribe(*given[:3], 2, 1e-6))
    rig = Rig(solver="collocation", horizon=30)
    assert "collocation did not converge" in rig.stopped_because(rig.drive(0.5))
    assert not any(command.speed for command in rig.commands)


@pytest.mark.parametrize("solver", ["lqr", "collocation"])
def test_pushing_is_refused(solver):
    with pytest.raises(InputError, match=f"solver:={solver} cannot plan the contacts"):
        make_controller(configure("arm", {"push": "puck", "solver": solver}), built_in()[0])


def test_a_cost_that_weighs_lanes_is_refused():
    styled = Problem(pushed(10).model, [Term("near", lambda s: s["x"] - s.stage("cars"))], 10)
    with pytest.raises(InputError, match="solver:=collocation is too slow to weigh lanes"):
        make_solver(configure("car", {"solver": "collocation"}), styled)
