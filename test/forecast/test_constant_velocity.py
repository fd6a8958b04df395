import numpy as np

from cs_control.scenarios.forecasting import make_stream
from cs_control.world.tracks import Agent


def test_a_straight_walk_seen_at_uneven_times_is_continued_with_growing_spread():
    forecaster = make_stream("constant_velocity")
    for t in (0.0, 0.03, 0.2, 0.2, 0.45):
        forecasts = forecaster(1.8e9 + t, [Agent(7, 1 + 1.2 * t, 2 - 0.5 * t)])
    positions, spread = forecasts.at(1.8e9 + np.array([1.0, 3.0]))
    np.testing.assert_allclose(positions[0], [[2.2, 1.5], [4.6, 0.5]], atol=1e-4)
    assert 0 < spread[0, 0] < spread[0, 1]


def test_a_reused_id_is_not_read_as_speed():
    forecaster = make_stream("constant_velocity")
    forecaster(0.0, [Agent(1, 0, 0)])
    np.testing.assert_allclose(forecaster(0.1, [Agent(1, 9, 9)]).positions, 9)


def test_someone_unseen_is_remembered_briefly():
    forecaster = make_stream("constant_velocity")
    forecaster(0.0, [Agent(1, 0, 0)])
    assert [len(forecaster(t, [])) for t in (0.2, 1.0)] == [1, 0]


def test_a_slow_tracker_still_gives_speeds():
    forecaster = make_stream("constant_velocity")
    forecasts = [forecaster(t, [Agent(1, t, 0)]) for t in (0.0, 1.0, 2.0)][-1]
    np.testing.assert_allclose(forecasts.positions[0, 5], (4, 0), atol=1e-9)


def test_a_person_and_a_car_with_one_id_get_their_own_forecasts():
    forecasts = make_stream("neural")(0.0, [Agent(1, 0, 0), Agent(1, 9, 9, kind="car")])
    assert sorted(np.unique(forecasts.agent, return_counts=True)[1]) == [1, 20]
