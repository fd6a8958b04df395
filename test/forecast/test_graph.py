from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from cs_control.errors import InputError
from cs_control.forecast.forecaster import OFFSETS, Scene
from cs_control.forecast.graph.cars import KIND, CarGraph, train
from cs_control.forecast.graph.learning import Choice, Demonstration, fit_weights
from cs_control.forecast.graph.modes import PROBABILITY, fit_spread
from cs_control.forecast.graph.passes import Graph, backward, forward, sample
from cs_control.forecast.graph.speeds import ACCELERATION, BRAKING, INTERVAL, LAYERS, interval_graph
from cs_control.forecast.graph.windows import windows
from cs_control.storage.results import result_from_bytes
from cs_control.world.tracks import Agent, Track

UTM, NOW = np.array([5e5, 4.4e6]), 1.8e9
SOURCE, TARGET = np.array([(0, 1), (0, 2), (0, 3), (1, 3), (1, 4), (2, 3), (2, 5), (3, 5), (3, 6)]).T.copy()
SMALL = Graph.of(SOURCE, TARGET, 3)


def paths_from(node):
    return [[edge, *rest] for edge in np.flatnonzero(node == SOURCE) for rest in paths_from(TARGET[edge])] or [[]]


USES = np.array([np.isin(np.arange(len(SOURCE)), path) for path in paths_from(0)], float)


def small_choice():
    rng = np.random.default_rng(0)
    return Choice(SMALL, rng.normal(size=9), rng.normal(size=(2, 9)), rng.normal(size=(1, 7)))


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_passes_and_samples_agree_with_listing_every_path(scale):
    costs = scale * np.random.default_rng(1).normal(size=len(SOURCE))
    log_z = np.logaddexp.reduce(-USES @ costs)
    visitation = np.exp(-USES @ costs - log_z) @ USES
    cost_to_go, policy = backward(SMALL, costs)
    assert cost_to_go == pytest.approx(-log_z)
    np.testing.assert_allclose(forward(SMALL, policy)[0], visitation, atol=1e-9)
    paths = sample(SMALL, policy)
    np.testing.assert_allclose(np.bincount(paths[paths >= 0], minlength=9) / len(paths), visitation, atol=0.04)


def test_the_loss_is_the_paths_surprise_and_its_gradient_matches_finite_differences():
    choice, weights = small_choice(), np.array([0.3, -0.7, 0.5])
    shown, totals = Demonstration(choice, 1 - USES[3]), USES @ choice.costs(weights)
    loss, gradient = shown.loss(weights)
    assert loss == pytest.approx(totals[3] + np.logaddexp.reduce(-totals))
    np.testing.assert_allclose(gradient, approx_fprime(weights, lambda w: shown.loss(w)[0]), atol=1e-5)


def test_known_weights_are_recovered():
    choice, weights = small_choice(), np.array([0.3, -0.7, 0.5])
    chances = np.exp(-USES @ choice.costs(weights))
    counts = np.rint(1000 * chances / chances.sum()).astype(int)
    shown = np.repeat([Demonstration(choice, 1 - uses) for uses in USES], counts)
    np.testing.assert_allclose(fit_weights(shown, 1e-3), weights, atol=0.03)


def test_a_mixtures_spread_is_recovered():
    rng = np.random.default_rng(0)
    modes = rng.normal(size=(15, 2)) @ [1, 1j]
    truth = rng.choice(modes, 2000, p=PROBABILITY) + rng.normal(0, 0.5, (2000, 2)) @ [1, 1j]
    assert fit_spread((modes - truth[:, None])[..., None]) == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize("speed", [0.0, 0.1, 3.0, 35.0])
def test_every_path_lasts_the_horizon_within_the_cars_limits(speed):
    edges = interval_graph(speed)
    paths = sample(edges.graph, backward(edges.graph, np.zeros(len(edges.speed)))[1])
    assert (paths >= 0).all() and (edges.speed[paths[:, 0]] == speed).all()
    np.testing.assert_allclose(edges.time[paths] - INTERVAL * np.arange(LAYERS), 0, atol=1e-12)
    np.testing.assert_array_equal(edges.end_speed[paths[:, :-1]], edges.speed[paths[:, 1:]])
    accel = (edges.end_speed - edges.speed) / INTERVAL
    assert accel.min() >= -BRAKING and accel.max() <= ACCELERATION and edges.end_speed.min() >= 0
    fine = np.linspace(0, 6, 6001)
    speeds = np.interp(fine, INTERVAL * np.arange(LAYERS + 1), [speed, *edges.end_speed[paths[0]]])
    np.testing.assert_allclose(edges.distances(paths, fine)[0], np.cumsum(speeds) * 1e-3, atol=0.05)


def drive(cruise, start):
    """East along y = 0, wanting 60% less speed at x = 0."""
    x = [start]
    while x[-1] < 45:
        x.append(x[-1] + 0.1 * cruise * (1 - 0.6 * np.exp(-0.5 * (x[-1] / 6) ** 2)))
    return Track("car", NOW + 0.1 * np.arange(len(x)), UTM + np.outer(x, [1, 0]))


def scene_of(*tracks):
    time = max(track.times[-1] for track in tracks)
    return Scene(time, [Agent(k, *track.points[-1], 1.0, "car") for k, track in enumerate(tracks)], tracks)


@pytest.fixture(scope="module")
def result():
    learned = train([[drive(cruise, -50 - cruise)] for cruise in (6.0, 6.5, 7.5, 8.0)])
    return result_from_bytes(learned.to_bytes(), KIND, "a test")


def test_a_slow_place_is_learned_and_only_cars_that_reach_it_slow_down(result):
    window = next(w for w in windows(drive(7.0, -50.0), 0.4) if w.past.points[-1, 0] > UTM[0] - 24)
    elsewhere = replace(window.past, points=window.past.points + [0, 200])
    forecasts = CarGraph(result).forecast(scene_of(window.past, elsewhere))
    here, there = forecasts.positions[forecasts.mode == 0] @ [1, 1j]
    unslowed = window.future[0] + 7 * OFFSETS
    assert np.abs(here - window.future).max() < np.abs(unslowed - window.future).max() / 3
    assert abs(here[-1] - here[-2]) / 0.4 < 4.5 and abs(there[-1] - there[-2]) / 0.4 > 6


def test_recorded_pasts_hold_nothing_of_the_future_and_skip_gaps():
    track = drive(7.0, -50.0)
    altered = replace(track, points=track.points + 9 * (track.times > NOW + 1.05)[:, None])
    first, second = (next(windows(each, 1.0)) for each in (track, altered))
    np.testing.assert_array_equal(first.past.points, second.past.points)
    assert np.abs(first.future - second.future)[1:].min() > 9
    assert not list(windows(Track("gap", np.array([0, 1, 2, 7, 8.0]), np.zeros((5, 2))), 1.0))


def test_any_track_gets_weighted_modes_and_a_late_one_is_brought_up_to_date(result):
    def track(times, speed):
        return Track("car", NOW + np.array(times), UTM + [0, 500] + np.outer(times, [speed, 0]))

    tracks = track([0.0], 0), track([-0.1, 0], 35), track([-2, -1, 0], 0), track([-1.5, -1, -0.5], 10)
    forecasts = CarGraph(result).forecast(scene_of(*tracks))
    np.testing.assert_allclose(np.bincount(forecasts.agent, forecasts.probability), 1)
    assert forecasts.mode.max() < 20 and (forecasts.spread > 0).all() and np.isfinite(forecasts.positions).all()
    best = forecasts.positions[forecasts.mode == 0] - UTM - [0, 500]
    np.testing.assert_allclose(best[:, :3, 0], np.outer([0, 35, 0, 10], OFFSETS[:3]), atol=0.5)
    assert CarGraph(result).forecast(Scene(NOW, [], [])).positions.shape == (0, len(OFFSETS), 2)


def test_too_little_data_and_an_incomplete_result_are_refused(result):
    parked = Track("car", np.arange(60.0), np.zeros((60, 2)))
    for recordings in ([], [[parked, drive(7.0, 30.0)]]):
        with pytest.raises(InputError, match="too little"):
            train(recordings)
    with pytest.raises(InputError, match="weights"):
        CarGraph(replace(result, arrays=result.arrays | {"weights": np.zeros(2)}))
