import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FORK, room

from cs_control.models.robots import Car, Planar
from cs_control.simulation import lidar
from cs_control.simulation.crowds import Replay, Walkers
from cs_control.simulation.simulator import PERIOD, Flaws, Simulator
from cs_control.simulation.walls import rectangles
from cs_control.world.distance import DistanceField
from cs_control.world.motion import Command
from cs_control.world.pose import Pose
from cs_control.world.tracks import Track

both_robots = pytest.mark.parametrize("robot", [Car(), Planar()], ids=["car", "planar"])


def hold(simulator, command, seconds):
    for _ in range(round(seconds / PERIOD)):
        if command:
            simulator.send(Command(*command))
        simulator.step()
    return simulator.odometry()


def standing(x, y):
    return Replay([Track("a", np.array([0.0, 99.0]), np.array([[x, y]] * 2))], Pose())


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_boxes_cover_each_occupied_cell_once(seed, density):
    occupied = np.random.default_rng(seed).random((9, 7)) < density
    covered = np.zeros((9, 7), int)
    for x0, y0, x1, y1 in rectangles(occupied):
        covered[y0:y1, x0:x1] += 1
    np.testing.assert_array_equal(covered, occupied)


@pytest.mark.parametrize("robot", [Car(), Planar(), Car(length=0.16, width=0.14, wheelbase=0.1, tail=0.03)])
@pytest.mark.parametrize("command", [(1.0, 0.0), (1.0, 0.9), (-0.5, 0.4)])
def test_the_wheels_deliver_the_command(robot, command):
    odometry = hold(Simulator(robot, room(), Pose(5, 3)), command, 1.5)
    np.testing.assert_allclose((odometry.speed, odometry.yaw_rate), command, atol=0.03)


def test_the_car_moves_only_by_its_tyres_grip():
    simulator = Simulator(Car(), room(), Pose(5, 3))
    simulator.model.geom_friction[:, 0] = 0.01
    assert hold(simulator, (2, 0), 1).speed < 0.15


@both_robots
def test_commands_are_delayed_and_time_out(robot):
    simulator = Simulator(robot, room(), Pose(2, 3), flaws=Flaws(delay=0.2))
    assert abs(hold(simulator, (1, 0), 0.2).speed) < 1e-3
    assert hold(simulator, (1, 0), 0.5).speed == pytest.approx(1, abs=0.02)
    assert hold(simulator, None, 0.4).speed == pytest.approx(1, abs=0.02)
    assert abs(hold(simulator, None, 0.4).speed) < 0.02


@both_robots
@pytest.mark.parametrize(("crowd", "surface"), [(None, 9.9), (standing(9.5, 3), 9.25)])
def test_contacts_are_counted_as_events_at_the_exact_footprint(robot, crowd, surface):
    simulator = Simulator(robot, room(), Pose(8, 3), crowd)
    while not simulator.collisions:
        pose = hold(simulator, (0.2, 0), PERIOD).pose
    assert pose.x + robot.body.corners[0, 0] == pytest.approx(surface, abs=0.012)
    hold(simulator, (0.05, 0), 1)
    assert simulator.collisions == 1
    hold(simulator, (-0.2, 0), 1)
    hold(simulator, (0.2, 0), 1.2)
    assert simulator.collisions == 2


@both_robots
def test_lag_is_first_order_and_noise_is_only_in_what_is_reported(robot):
    simulator = Simulator(robot, room(), Pose(2, 3), flaws=Flaws(lag=0.4, noise=0.02))
    assert hold(simulator, (1, 0), 0.8).speed == pytest.approx(1 - np.exp(-2), abs=0.02)
    errors = [np.subtract(simulator.measured().pose, simulator.odometry().pose) for _ in range(500)]
    np.testing.assert_allclose(np.std(errors, axis=0), 0.02, rtol=0.15)


def test_a_fork_touches_only_with_its_own_edges():
    fork = Planar(footprint=FORK)
    for y, touches_at in ((3, 5 - 0.2), (3.15, 5 - 0.6)):
        simulator = Simulator(fork, room(boxes=[(5, 2.95, 5.05, 3.05)]), Pose(4, y))
        while not simulator.collisions:
            pose = hold(simulator, (0.2, 0), PERIOD).pose
        assert pose.x == pytest.approx(touches_at, abs=0.012)


def test_the_lidar_matches_mujocos_rays():
    simulator = Simulator(Car(), room(boxes=[(5, 1, 6, 2), (7, 4, 7.05, 5)]), Pose(3.01, 3.02, 0.4), standing(2, 4))
    mujoco.mj_forward(simulator.model, simulator.data)
    expected = [
        mujoco.mj_ray(simulator.model, simulator.data, (3.01, 3.02, 0.3), (np.cos(a), np.sin(a), 0), None, 1, -1, None)
        for a in lidar.ANGLES + 0.4
    ]
    np.testing.assert_allclose(simulator.scan().ranges, expected, atol=1e-6)


def test_a_rotated_far_away_map_gives_map_frame_odometry():
    origin = Pose(5e6, -4e6, np.pi / 2)
    simulator = Simulator(Planar(), room(origin=origin), Pose(5e6 - 3, -4e6 + 2, np.pi / 2))
    np.testing.assert_allclose(hold(simulator, (0.5, 0), 2).pose, (5e6 - 3, -4e6 + 3, np.pi / 2), atol=0.04, rtol=0)


def test_walkers_keep_walking_clear_of_walls_and_the_robot():
    occupancy = room(boxes=[(3, 2, 4, 4)])
    field, robot = DistanceField(occupancy), Car()
    simulator = Simulator(robot, occupancy, Pose(6, 3), Walkers(5, field, robot.body, Pose(6, 3), seed=0))
    places = np.array([(simulator.step(), [(a.x, a.y) for a in simulator.agents()])[1] for _ in range(800)])
    assert field.at(places).min() >= 0.25
    assert np.linalg.norm(np.diff(places, axis=0), axis=-1).sum(axis=0).min() > 15
    assert simulator.collisions == 0
