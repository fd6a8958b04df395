import functools

import mujoco
import numpy as np
import pytest
from arms import PUBLIC, reaching_tasks, urdf_package, without_meshes

from cs_control.errors import InputError
from cs_control.irl.path_costs import learn_path_cost
from cs_control.irl.strokes import stroke
from cs_control.planning.controller import Plan
from cs_control.planning.status import Mode
from cs_control.scenarios.arm.episode import drive, make_simulator, run_arm_episode
from cs_control.scenarios.arm.piloting import make_controller, make_pilot
from cs_control.scenarios.arm.staging import load_arm
from cs_control.scenarios.config import configure
from cs_control.world.pose import wrap
from cs_control.world.solids import hand_goal, obstacle

HOME_HAND, ACROSS = np.array([0.38366, -0.32315, 0.35037]), np.array([0.38, 0.32, 0.35])


@functools.cache
def built_in():
    settings = configure("arm", {})
    arm = load_arm(settings)
    return arm, make_controller(settings, arm)


def running(**given):
    settings, (arm, mpc) = configure("arm", {"goal": None} | given), built_in()
    return settings, make_pilot(settings, arm, clock=lambda: 0.0, mpc=mpc), make_simulator(settings, arm)


def advance(pilot, simulator, steps, measure=lambda positions: positions):
    for _ in range(steps):
        if reference := pilot.command(simulator.time, measure(simulator.positions)):
            simulator.send(reference)
        simulator.step()


def assert_reached(episode):
    """Judged by MuJoCo's own kinematics of the true joint positions."""
    arm, goal, (positions, speeds, torques) = episode.arm, episode.settings.goal, episode.motion
    assert episode.success, episode.outcome
    data = mujoco.MjData(arm.model)
    data.qpos[arm.qpos] = positions[-1]
    mujoco.mj_kinematics(arm.model, data)
    turn, place = arm.hand_pose(data)
    assert np.linalg.norm(place - goal[:3]) < 0.002
    assert len(goal) == 3 or abs(turn @ np.roll(goal[3:], 1)) > np.cos(np.radians(0.5))
    assert ((arm.ranges[:, 0] <= positions) & (positions <= arm.ranges[:, 1])).all()
    assert (np.abs(speeds) <= arm.max_speed).all()
    assert (np.abs(torques) < arm.max_torque).all()


@pytest.mark.parametrize("name", [*PUBLIC, "urdf"])
def test_users_arms_reach_random_poses(request, tmp_path, name):
    files = (
        urdf_package(tmp_path) if name == "urdf" else without_meshes(request.getfixturevalue("data"), name, tmp_path)
    )
    given = dict(zip(("model", "end_effector"), files, strict=True))
    arm = load_arm(configure("arm", given))
    mpc = make_controller(configure("arm", given), arm)
    for task in reaching_tasks(arm, 3, 0) + reaching_tasks(arm, 3, 1, blocked=True):
        assert_reached(run_arm_episode(configure("arm", given | task), arm, mpc))


@pytest.mark.parametrize("solver", ["ddp", "cem", "mppi"])
def test_every_solver_clears_the_wall(solver):
    assert_reached(run_arm_episode(configure("arm", {"solver": solver}), built_in()[0]))


@pytest.mark.parametrize("given", [{"delay": 0.1}, {"command": "joint_commands"}])
def test_delayed_and_streamed_commands_work(given):
    assert_reached(run_arm_episode(configure("arm", given), *built_in()))


@pytest.mark.parametrize(
    ("goal", "reason"), [((2, 0, 0.5), "out of the arm's reach"), ((0.5, 0, -0.1), "only be reached by touching")]
)
def test_an_unreachable_goal_is_reported_and_the_next_works(goal, reason):
    settings, pilot, simulator = running(goal=ACROSS.tolist())
    pilot.task.set_goal(hand_goal(goal))
    refused = drive(settings, pilot, simulator)
    assert reason in refused.outcome
    np.testing.assert_allclose(simulator.positions, pilot.arm.home, atol=1e-9)
    pilot.task.set_goal(hand_goal(settings.goal))
    assert_reached(drive(settings, pilot, simulator))


def test_an_obstacle_that_appears_is_gone_round():
    settings, pilot, simulator = running(goal=ACROSS.tolist())
    advance(pilot, simulator, 12)
    for world in (pilot, simulator):
        world.set_obstacles([obstacle([0.5, 0.1, 0.35, 0.09])])
    assert_reached(drive(settings, pilot, simulator))


def test_an_unlimited_joint_crosses_pi_the_short_way():
    arm, start = built_in()[0], [-0.7, 0.45, 0, 1.55, 0, 1.14, 2.9]
    turn, place = arm.hand_pose(arm.pose(arm.new_data(), np.array([*start[:6], 3.5])))
    _, pilot, simulator = running(start=start, goal=[*place, *np.roll(turn, -1)])
    advance(pilot, simulator, 100, wrap)  # As drivers report such a joint.
    assert pilot.status.mode is Mode.ARRIVED
    assert 3.2 < simulator.positions[6] < 3.6


def test_an_arm_that_hears_no_more_stops_by_itself_and_resumes():
    settings, pilot, simulator = running(goal=ACROSS.tolist())
    advance(pilot, simulator, 25)
    assert np.abs(simulator.speeds).max() > 1
    for _ in range(25):
        simulator.step()
    assert np.abs(simulator.speeds).max() < 1e-3
    assert_reached(drive(settings, pilot, simulator))


def test_a_blocked_arm_is_not_pushed_on():
    _, pilot, _ = running(goal=ACROSS.tolist())
    sent = [pilot.command(0.02 * step, pilot.arm.home) for step in range(250)]
    assert "does not follow its commands" in pilot.status.reason
    assert max(np.abs(one.at(one.times[0])[0] - pilot.arm.home).max() for one in sent if one) < 0.3
    assert sent[-1] is None


def test_no_controller_can_drive_the_arm_into_the_floor_or_past_a_limit():
    class Reckless:
        def reset(self):
            pass

        def act(self, observation, time):
            return Plan(np.zeros(1), np.zeros((1, 14)), np.tile([0, 99.0, 0, 0, 99, 0, 0], (20, 1)), {})

    _, pilot, simulator = running(goal=ACROSS.tolist())
    pilot.controller, modes = Reckless(), set()
    for _ in range(150):
        advance(pilot, simulator, 1)
        modes.add(pilot.status.reason)
        assert (np.abs(simulator.speeds) <= pilot.arm.max_speed).all()
    assert "braking for an obstacle" in modes
    assert simulator.contacts.count == 0
    assert simulator.positions[4] < pilot.arm.ranges[4, 1]


def test_a_goal_too_heavy_to_hold_is_refused(tmp_path):
    path = urdf_package(tmp_path)[0]
    path.write_text(path.read_text().replace('effort="70"', 'effort="25"'))
    episode = run_arm_episode(configure("arm", {"model": path, "goal": [0.84, 0, 0.25]}))
    assert "needs more torque" in episode.outcome


def test_a_lesson_bends_the_reach_but_opens_no_obstacle():
    share = np.linspace(0, 1, 60)[:, None]
    arch = HOME_HAND + share * (ACROSS - HOME_HAND) + np.sin(np.pi * share) * (0.05, 0, 0.3)
    cost = learn_path_cost([stroke(arch + np.random.default_rng(0).normal(0, 0.002, arch.shape))])[0]

    def furthest_from_the_lesson(taught, **given):
        settings, pilot, simulator = running(goal=ACROSS.tolist(), **given)
        pilot.task.set_cost(cost if taught else None)
        assert_reached(episode := drive(settings, pilot, simulator))
        return np.linalg.norm(pilot.arm.hand_path(episode.motion[0])[:, None] - arch, axis=-1).min(axis=1).max()

    assert furthest_from_the_lesson(True) < 0.04 < 0.2 < furthest_from_the_lesson(False)
    assert furthest_from_the_lesson(True, obstacles=[[*arch[30], 0.05]]) > 0.05


def test_cem_pushes_the_puck_in_the_engine():
    episode = run_arm_episode(configure("arm", {"push": "puck", "goal": [0.48, 0.0, 0.035]}))
    assert episode.success, episode.outcome
    assert np.linalg.norm(episode.pushed[-1] - (0.48, 0, 0.035)) < 0.02


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"goal": [1, 2]}, r"\[x,y,z\]"),
        ({"obstacles": "[[0,0,0,-1]]"}, "positive sizes"),
        ({"goal": [0.5, 0.09, 0.39], "obstacles": [0.5, 0, 0.3, 0.2, 0.2, 0.2]}, "inside an obstacle"),
        ({"start": [0]}, "a position for each of base_turn"),
        ({"start": [9, 0, 0, 0, 0, 0, 0]}, "base_turn at 9.0, outside"),
        ({"obstacles": [0.38, -0.32, 0.4, 0.1]}, "at its start the arm touches"),
        ({"push": "pcuk"}, "did you mean 'puck'"),
    ],
)
def test_bad_settings_are_named(given, message):
    with pytest.raises(InputError, match=message):
        run_arm_episode(configure("arm", given))
