import numpy as np
import pytest

from cs_control.forecast.forecaster import OFFSETS, Scene
from cs_control.forecast.turn_rate import TurnRate, car_motion
from cs_control.world.tracks import Agent, Track

UTM, NOW = np.array([5e5, 4.4e6]), 1.8e9


def seen(times, x, y):
    return Track("car", NOW + times, UTM + np.column_stack([x, y]))


def forecast(track):
    forecasts = TurnRate().forecast(Scene(NOW, [Agent(1, *track.points[-1], 1.0, "car")], [track]))
    return forecasts.positions[0] - UTM, forecasts.spread[0]


@pytest.mark.parametrize("speed", [0.3, 35.0])
@pytest.mark.parametrize("times", [[-0.05, 0], [-3, -2, -1], [-0.9, -0.8, -0.33, -0.3, -0.2], np.linspace(-4, 0, 200)])
def test_straight_driving_is_continued_from_any_sightings(speed, times):
    times = np.array(times, float)
    path, spread = forecast(seen(times, 0.6 * speed * times, -0.8 * speed * times))
    np.testing.assert_allclose(path, speed * np.outer(OFFSETS, [0.6, -0.8]), atol=0.01)
    assert spread[0] > 0 and (np.diff(spread) > 0).all()


@pytest.mark.parametrize(("speed", "radius"), [(1.0, 2.0), (6.0, 20.0), (30.0, -400.0)])
def test_a_circle_is_measured_and_followed_at_first(speed, radius):
    def circle(times):
        return radius * np.sin(speed * times / radius), radius * (1 - np.cos(speed * times / radius))

    times = np.linspace(-2, 0, 41)
    track = seen(times, *circle(times))
    motion = car_motion(track)
    np.testing.assert_allclose([motion.speed, motion.curvature], [speed, 1 / radius], rtol=0.12)
    truth = np.ravel(circle(0.8))
    assert np.linalg.norm(forecast(track)[0][2] - truth) < 0.5 * np.linalg.norm([0.8 * speed, 0] - truth)


def test_a_lane_change_does_not_become_a_circle():
    times = np.linspace(-1, 0, 21)
    path, _ = forecast(seen(times, 25 * times, 1.75 * (1 - np.cos(np.pi * (times + 1) / 4))))
    assert 2.5 < path[-1, 1] < 8  # The new lane is at 3.5 m; the circle reaches 16 m.


def test_a_braking_car_stops_and_does_not_back_up():
    times = np.linspace(-1, 0, 21)
    path, _ = forecast(seen(times, times - 1.5 * times**2, 0 * times))
    assert (np.diff(path[:, 0]) >= 0).all() and path[-1, 0] == pytest.approx(1 / 6, abs=0.1)


@pytest.mark.parametrize(("speed", "allowed"), [(0.0, 0.1), (10.0, 2.5)])
def test_noise_is_not_read_as_motion(speed, allowed):
    rng, times = np.random.default_rng(0), np.linspace(-2, 0, 41)
    ends = [forecast(seen(times, *rng.normal([speed * times, 0 * times], 0.05)))[0][-1] for _ in range(50)]
    assert np.linalg.norm(np.array(ends) - [4.8 * speed, 0], axis=1).mean() < allowed


def test_a_smoothing_trackers_wobble_is_not_read_as_acceleration():
    times = np.linspace(-2, 0, 21)
    tracks = [seen(times, 10 * times + 0.3 * np.sin(5 * times + phase), 0 * times) for phase in range(6)]
    assert np.mean([abs(car_motion(track).accel) for track in tracks]) < 1  # The wobble's own peaks at 7.5 m/s².


def test_one_sighting_and_nobody():
    path, spread = forecast(seen(np.zeros(1), [2.0], [3.0]))
    assert (path == [2, 3]).all() and spread[-1] > 2
    assert TurnRate().forecast(Scene(NOW, [], [])).positions.shape == (0, len(OFFSETS), 2)
