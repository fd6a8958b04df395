from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cs_control.world.polyline import interpolate
from cs_control.world.tracks import Track
from cs_control.world.trips import trips

# Each place, and the seconds spent there: a pause, a slow turn on the spot, a stop on the way, and one to turn back.
TOUR = [((0, 0), 9), ((4, 0), 2), ((8, 0), 5), ((8, 6), 12), ((8, 12), 8), ((8, 7), 20)]
TRIPS = [[(0, 0), (8, 6)], [(8, 6), (8, 12)], [(8, 12), (8, 7)]]


def driven(tour, speed, rate, noise=0.0, seed=0):
    places, rng = np.repeat([place for place, _ in tour], 2, axis=0).astype(float), np.random.default_rng(seed)
    seconds = np.linalg.norm(np.diff(places, axis=0), axis=1) / speed
    seconds[::2] = [wait for _, wait in tour]
    knots = np.append(0, np.cumsum(seconds))
    times = np.arange(0, knots[-1], 1 / rate)
    times += rng.uniform(0, 0.5 / rate, len(times))
    return Track("a", 1.7e9 + times, interpolate(times, knots, places) + rng.normal(0, noise, (len(times), 2)))


def ends(found):
    return [trip.points[[0, -1]] for trip in found]


@pytest.mark.parametrize("speed", [0.1, 0.5, 1.5])
@pytest.mark.parametrize(("rate", "noise"), [(1, 0), (2.5, 0.02), (10, 0.1), (200, 0), (200, 0.1)])
def test_stops_cut_and_pauses_and_turns_do_not(speed, rate, noise):
    counts, track = Counter(), driven(TOUR, speed, rate, noise)
    found = trips(track, counts=counts)
    assert [trip.id for trip in found] == ["a.1", "a.2", "a.3"]
    np.testing.assert_allclose(ends(found), TRIPS, atol=0.05 + 5 * noise)
    assert counts["standing still"] / rate == pytest.approx(56, abs=14 + noise * 12 / speed)
    assert sum(len(trip.times) for trip in found) + counts.total() == len(track.times)


def test_lost_messages_and_jumps_cut_unless_brief_or_small():
    track, counts = driven([((0, 0), 0), ((40, 0), 0)], 1, 10), Counter()
    track.points[50:53, 1] += 7
    track.points[100:, 1] += 0.4
    track.points[300:, 1] += 3
    track.points[20] = np.nan
    rows = np.r_[:30, 29:140, 155:200, 240:400]
    found = trips(Track("a", track.times[rows], track.points[rows]), counts=counts)
    np.testing.assert_allclose(
        ends(found), [[(0, 0), (20, 0.4)], [(24, 0.4), (30, 0.4)], [(30, 3.4), (40, 3.4)]], atol=0.11
    )
    assert +counts == {"not finite": 1, "with repeated stamps": 1, "astray": 3, "gaps": 2}


@given(st.integers(0, 10**6), st.integers(2, 40), st.sampled_from([None, 0.1, 0.5, 1.5]))
def test_sparse_waypoints_are_one_trip(seed, count, speed):
    """Timed at a steady speed, or only numbered."""
    rng = np.random.default_rng(seed)
    steps = rng.uniform(1.5, 12, count) * np.exp(1j * np.cumsum(rng.choice([0, 1.57, -1.57], count)))
    times, places = np.cumsum(np.abs(steps) / speed) if speed else np.arange(count), np.cumsum(steps)
    (trip,) = trips(Track("a", times, np.column_stack([places.real, places.imag])))
    np.testing.assert_array_equal(trip.points @ (1, 1j), places)


def test_a_source_that_is_silent_at_rest_still_shows_its_stops():
    track = driven(TOUR, 0.5, 2)
    moved = np.append(True, np.diff(track.points, axis=0).any(axis=1))
    np.testing.assert_allclose(ends(trips(Track("a", track.times[moved], track.points[moved]))), TRIPS, atol=0.4)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_standing_is_no_trip(noise):
    assert trips(driven([((3, 3), 600)], 1, 20, noise)) == []
    assert trips(Track("a", np.zeros(1), np.full((1, 2), noise or np.nan))) == []
