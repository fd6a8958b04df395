from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.vq import kmeans, vq

from cs_control.errors import InputError
from cs_control.forecast.forecaster import Scene
from cs_control.forecast.goals import habits
from cs_control.forecast.goals.darko import KIND, Darko, train
from cs_control.forecast.goals.online_cost import MOST_CELLS, OnlineCost, loss_and_gradient
from cs_control.forecast.goals.replay import replay
from cs_control.forecast.goals.trails import Episode
from cs_control.forecast.histories import Histories
from cs_control.storage.results import load_result, save_result
from cs_control.storage.tracks import read_tracks
from cs_control.world.polyline import resample
from cs_control.world.tracks import Agent, Track

pytestmark = pytest.mark.xdist_group("goals")  # One worker compiles for both files.
UTM = np.array([500_000.0, 5_400_000.0])
LEFT, RIGHT = np.array([[(0.2, 0.2), (0.2, 5.2), (side, 5.2)] for side in (-3.8, 4.2)])


def walk(corners, start=0.0):
    """At about 1 m/s."""
    points = resample(np.array(corners, float), 0.4)
    return Track(str(start), start + 0.4 * np.arange(len(points)), points)


def trained(*routes):
    return train([[walk(route, 100.0 * k) for k, route in enumerate(routes)]])


def ask(darko, corners, label=""):
    track = walk(corners)
    return darko.forecast(Scene(track.times[-1], [Agent(3, *track.points[-1], label=label)], [track]))


def chance(forecasts, place):
    return forecasts.goals[np.linalg.norm(forecasts.goals[:, 1:3] - place, axis=1) < 1, 3].sum()


def test_the_gradient_matches_finite_differences():
    random, path = np.random.default_rng(0), np.array([(1, 1), (2, 2), (2, 3), (3, 3)])
    weights, change = random.uniform(3, 5, (8, 5, 6)), random.normal(0, 1e-2, (8, 5, 6))
    above, below = (loss_and_gradient(weights + sign * change, path)[0] for sign in (1, -1))
    assert np.sum(loss_and_gradient(weights, path)[1] * change) == pytest.approx((above - below) / 2, rel=0.02)


def test_a_wandering_walk_becomes_a_connected_path_that_meets_its_goal_once():
    for points in np.random.default_rng(0).normal(0, 0.6, (50, 20, 2)).cumsum(axis=1):
        cost = OnlineCost()
        assert cost.cover(points)
        path = cost.path(points)
        assert (np.abs(np.diff(path, axis=0)).max(axis=1) == 1).all() and (path == path[-1]).all(axis=1).sum() == 1
        np.testing.assert_array_equal(path[[0, -1]], cost.cells(points[[0, -1]]))


@pytest.mark.parametrize("shift", [np.zeros(2), UTM])
def test_exits_and_the_way_to_them_are_learned_and_survive_a_restart(shift, tmp_path):
    darko = Darko()
    for scene in replay([walk(route + shift, 20.0 * k) for k, route in enumerate([LEFT, RIGHT] * 8)]):
        darko.watch(scene)
    save_result(tmp_path, darko.to_result())
    restored = Darko(load_result(tmp_path, KIND))
    before, again = (ask(one, np.array([(0.2, 0.2), (0.2, 2.2)]) + shift) for one in (darko, restored))
    assert restored.episodes == darko.episodes == 16
    for name in ("positions", "goals", "probability"):
        np.testing.assert_array_equal(getattr(before, name), getattr(again, name))
    np.testing.assert_allclose(before.goals[:, 1:3] - shift, [LEFT[-1], RIGHT[-1]], atol=1e-6)
    np.testing.assert_allclose(before.goals[:, 3], 0.48, atol=0.1)
    np.testing.assert_allclose(before.goals[:, 4], 7, atol=1.5)
    assert np.linalg.norm(before.positions[0] - shift - LEFT[1], axis=1).min() < 1.3  # The chord passes at 2.4 m.

    turned = ask(Darko(darko.to_result()), np.array([*RIGHT[:2], (2.2, 5.2)]) + shift)
    assert chance(turned, RIGHT[-1] + shift) > 0.85
    leaving = ask(Darko(darko.to_result()), np.array([(0.2, 2.2), (3.2, -0.8)]) + shift)
    assert leaving.goals[:, 3].sum() < 0.2


def test_a_stop_is_a_goal_and_what_was_carried_there_foretells_it():
    darko, histories, time = Darko(), Histories(), 0.0
    for k in range(24):
        route, label = [(LEFT, "cup"), (RIGHT, "book")][k % 2]
        seen = [Agent(k, *point, label=label) for point in walk(route).points] + [Agent(k, *route[-1])] * 10
        for agent in seen:
            darko.watch(histories.update(time := time + 0.4, [agent]))
        assert darko.episodes == k + 1
    for label, least, most in [("cup", 0.7, 1), ("book", 0, 0.3), ("hat", 0.4, 0.6)]:
        assert least < chance(ask(Darko(darko.to_result()), [(0.2, 0.2), (0.2, 1.2)], label), LEFT[-1]) < most
    arrived = ask(darko, [*LEFT[:2], (-2, 5.2)], "cup").positions[0, -1]
    assert np.linalg.norm(arrived - LEFT[-1]) < 0.8


def test_a_walk_is_forecast_before_it_is_learned_from():
    darko = Darko(Darko().to_result())
    assert not any(len(darko.forecast(scene).goals) for scene in replay([walk(LEFT)]))
    assert darko.episodes == 1 and len(ask(darko, LEFT[:2]).goals) == 1


def test_a_replay_shows_nothing_from_the_future():
    random = np.random.default_rng(0)
    tracks = [Track(str(k), np.sort(random.uniform(0, 30, 20)).round(1), random.random((20, 2))) for k in range(3)]
    for scene in replay(tracks):
        assert all(past.times[-1] < scene.time + 1e-3 and (np.diff(past.times) > 0).all() for past in scene.tracks)
    assert not scene.agents


def test_memory_is_bounded_and_follows_a_move_to_another_site(monkeypatch):
    monkeypatch.setattr(habits, "REMEMBERED", 100)
    known = habits.Habits()
    for k, end in enumerate(np.random.default_rng(0).uniform(0, 60, (400, 2))):
        known.add(Episode(np.array([end, end * (k % 4 == 0)]), str(k), exits=True))
    assert len(known.goals) <= 100 and len(known.places) <= habits.MOST_GOALS
    assert (known.places == 0).all(axis=1).any()

    assert trained(LEFT, LEFT + UTM, LEFT).details["episodes"] == 2
    moved = trained(LEFT, *[RIGHT + UTM] * 12)
    np.testing.assert_allclose(moved.arrays["ends"], [RIGHT[-1] + UTM] * 2, rtol=0, atol=1e-6)
    assert max(trained([(0, 0), (300, 0)]).arrays["weights"].shape) <= MOST_CELLS


def test_bad_input_is_refused():
    result = trained(LEFT)
    for arrays in ({}, result.arrays | {"weights": np.zeros((8, 3, 3))}, result.arrays | {"ends": np.zeros(3)}):
        with pytest.raises(InputError, match=KIND):
            Darko(replace(result, arrays=arrays))
    with pytest.raises(InputError, match="nothing to learn"):
        train([[], [walk([(0, 0), (1, 0)])]])
    broken = Track("a", np.zeros(1), np.full((1, 2), np.nan))
    with pytest.raises(InputError, match="finite"):
        train([[broken]])
    with pytest.raises(InputError, match="NaN"):
        Darko().forecast(Scene(0.0, [Agent(1, 0, 0)], [broken]))


def test_real_peoples_exits_are_foreseen_at_half_way(data):
    tracks = sorted(read_tracks(data / "edinburgh/forum_01jul.csv"), key=lambda track: track.times[0])[:300]
    exits = kmeans(np.array([track.points[-1] for track in tracks]), 12, seed=0)[0]
    darko, chances = Darko(train([tracks[:200]])), []
    halves = [Track(t.id, t.times[: len(t.times) // 2], t.points[: len(t.times) // 2]) for t in tracks[200:]]
    scene = Scene(0.0, [Agent(k, *half.points[-1]) for k, half in enumerate(halves)], halves)
    goals = darko.forecast(replace(scene, tracks=[replace(t, times=t.times - t.times[-1]) for t in halves])).goals
    for k, track in enumerate(tracks[200:]):
        rows = goals[goals[:, 0] == k]
        chances.append(rows[vq(rows[:, 1:3], exits)[0] == vq(track.points[-1:], exits)[0], 3].sum())
    assert np.mean(chances) > 0.5
