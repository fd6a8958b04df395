from dataclasses import replace

import numpy as np
import pytest

from cs_control.errors import InputError
from cs_control.forecast.forecaster import OFFSETS, Context, Scene
from cs_control.forecast.graph.reaction import KIND, Reaction, nearest_initiator, train
from cs_control.forecast.graph.windows import windows
from cs_control.forecast.turn_rate import as_points
from cs_control.storage.results import result_from_bytes
from cs_control.world.tracks import Agent, Track

UTM, NOW = 5e5 + 4.4e6j, 1.8e9
TIMES = np.linspace(-1, 4.8, 30)


def track(places, times=TIMES):
    return Track("0", NOW + times, as_points(UTM + places))


def crossing(rng, *, in_the_way):
    """Someone walks towards a road, and slows to a crawl only if a car will be crossing their way."""
    speed, turn = rng.uniform(1.1, 1.4), np.exp(1j * rng.uniform(-np.pi, np.pi))
    walked = speed * (TIMES - 0.7 * in_the_way * np.clip(TIMES - 0.6, 0, 3))
    driven = (4 if in_the_way else rng.choice([-8, 16])) + rng.choice([-3j, 3j]) * (TIMES - rng.uniform(2.7, 3.3))
    return track(turn * walked), track(turn * driven)


def crossings(seed, count):
    rng = np.random.default_rng(seed)
    return [crossing(rng, in_the_way=k % 2) for k in range(count)]


def forecast(model, past, plan):
    return model.forecast(Scene(NOW, [Agent(3, *past.points[-1])], [past]), Context(plan=plan))


@pytest.fixture(scope="module")
def model():
    result = train([([person], [car]) for person, car in crossings(0, 30)])
    return Reaction(result_from_bytes(result.to_bytes(), KIND, "a test"))


def test_yielding_is_foreseen_from_the_plan_and_cannot_be_without_it(model):
    blind = Reaction(train([([person], [car]) for person, car in crossings(0, 30)], blind=True))
    errors, gains = [], []
    for person, car in crossings(1, 10):
        (window,) = windows(person, 1.0)
        ends = [forecast(each, window.past, car).positions[0, -1] @ [1, 1j] for each in (model, blind)]
        errors.append(np.abs(ends - window.future[-1]))
        gains.append(blind.surprise(window, car) - model.surprise(window, car))
    assert np.max(errors, axis=0)[0] < 0.6 and np.mean(errors, axis=0)[1] > 1
    assert np.mean(gains) > 0.5  # Knowing a fair coin is worth log 2.


def test_a_short_plan_is_continued_and_a_far_old_or_empty_one_is_ignored(model):
    past, car = track(1.2 * TIMES[:6], TIMES[:6]), track(4 + 3j * (TIMES - 3))
    alone, met = (forecast(model, past, plan).positions for plan in (None, car))
    assert np.abs(alone - met).max() > 1
    short, empty = (Track("0", car.times[part], car.points[part]) for part in (slice(5, 9), slice(0)))
    np.testing.assert_allclose(forecast(model, past, short).positions, met, rtol=0, atol=0.02)
    for plan in (replace(car, points=car.points + 500), replace(car, times=car.times - 10), empty):
        np.testing.assert_allclose(forecast(model, past, plan).positions, alone, rtol=0, atol=1e-6)


def test_turning_the_scene_turns_the_forecast(model):
    def ends(turn):
        past, car = track(turn * 1.2 * TIMES[:6], TIMES[:6]), track(turn * (4 + 3j * (TIMES - 3)))
        return (forecast(model, past, car).positions @ [1, 1j] - UTM) / turn

    np.testing.assert_allclose(ends(np.exp(2j)), ends(1), atol=0.02)


def test_one_sighting_a_standing_plan_and_nobody(model):
    seen_once = track(np.zeros(1), np.zeros(1))
    for plan in (seen_once, track(np.ones(30))):
        forecasts = forecast(model, seen_once, plan)
        assert forecasts.probability.sum() == pytest.approx(1) and forecasts.probability.argmax() == 0
        assert np.isfinite(forecasts.positions).all() and (forecasts.spread > 0).all() and len(forecasts) <= 20
    assert model.forecast(Scene(NOW, [], []), Context(plan=seen_once)).positions.shape == (0, len(OFFSETS), 2)


def test_the_initiator_is_the_one_that_will_pass_closest():
    near_now, near_later = track(np.full(30, -2.0)), track(4 + 3j * (TIMES - 3))
    assert nearest_initiator(track(1.2 * TIMES[:6], TIMES[:6]), [near_now, near_later]) is near_later


def test_too_little_data_and_separate_clocks_are_refused():
    with pytest.raises(InputError, match="too little"):
        train([([person], [car]) for person, car in crossings(0, 3)])
    with pytest.raises(InputError, match="one clock"):
        train([([person], [replace(car, times=TIMES)]) for person, car in crossings(0, 12)])
