import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.forecast.evaluation import evaluate, mixture_fit, moments, pooled
from cs_control.world.tracks import Track

SCENES = {
    "eth": ["biwi_eth"],
    "hotel": ["biwi_hotel"],
    "univ": ["students001", "students003"],
    "zara1": ["crowds_zara01"],
    "zara2": ["crowds_zara02"],
}


def wanderers(rng, count=4):
    """Each on its own uneven clock."""
    clocks = [rng.uniform(0, 3) + rng.uniform(0.02, 0.3, 90).cumsum() for _ in range(count)]
    return [Track(str(k), times, rng.normal(0, 0.1, (90, 2)).cumsum(axis=0)) for k, times in enumerate(clocks)]


@pytest.mark.parametrize("scene", SCENES)
def test_reproduces_the_reference_for_constant_velocity(data, scene):
    parts = []
    for name in SCENES[scene]:
        rows = np.loadtxt(data / f"eth_ucy/raw/{name}.txt")
        people = [rows[rows[:, 1] == number] for number in np.unique(rows[:, 1])]
        parts.append(evaluate(ConstantVelocity(0.4), [Track("", own[:, 0] / 25, own[:, 2:]) for own in people]))
    scores, reference = pooled(parts), json.loads((data / "eth_ucy/cv_reference.json").read_text())[scene]["all"]
    assert scores.windows == reference["n"]
    assert [scores.ade, scores.fde] == pytest.approx(reference["cv"], abs=1e-3)


class Spy:
    def __init__(self):
        self.seen = {}

    def forecast(self, scene, context):
        for track in scene.tracks:
            assert track.times[-1] <= scene.time
            assert track.times.base is None and track.points.base is None
        self.seen[scene.time] = (scene.agents, [(t.times.tolist(), t.points.tolist()) for t in scene.tracks])
        return ConstantVelocity().forecast(scene)


def test_the_future_cannot_leak():
    tracks, cut = wanderers(np.random.default_rng(0)), 7.0
    altered = [Track(t.id, t.times, t.points + 50 * (t.times > cut)[:, None]) for t in tracks]
    altered[1] = Track("1", tracks[1].times[tracks[1].times <= cut], tracks[1].points[tracks[1].times <= cut])
    first, second = Spy(), Spy()
    evaluate(first, tracks)
    evaluate(second, altered)
    before = [time for time in first.seen if time <= cut and time in second.seen]
    assert len(before) > 5
    assert all(first.seen[time] == second.seen[time] for time in before)


@pytest.mark.parametrize("rate", [2, 9, 50])
def test_errors_match_a_closed_form_at_any_rate(rate):
    times = 1.8e9 + np.arange(12 * rate).repeat(2) / rate
    scores = evaluate(ConstantVelocity(moving=False), [Track("a", times, np.outer(times - times[0], [0.6, 0.8]))])
    assert (scores.ade, scores.fde) == pytest.approx((2.6, 4.8), abs=1e-4)


def test_best_of_20_ignores_later_modes_and_single_is_mode_0():
    class Fan:
        def forecast(self, scene, context):
            one, modes = ConstantVelocity().forecast(scene), np.arange(21)[::-1]
            many = {name: getattr(one, name).repeat(21, axis=0) for name in ("spread", "radius", "agent")}
            positions = one.positions + np.outer(20 - modes, [0, 1])[:, None]
            return replace(one, positions=positions, mode=modes, probability=np.full(21, 1 / 21), **many)

    scores = evaluate(Fan(), [Track("a", 0.4 * np.arange(20), np.zeros((20, 2)))])
    assert (scores.windows, scores.min_ade, scores.min_fde, scores.ade) == pytest.approx((1, 1, 1, 20))


def test_no_window_spans_a_long_gap():
    times = 0.4 * np.r_[0:21, 30:50]
    found = [moment.scene.time for moment in moments([Track("a", times, np.zeros((41, 2)))])]
    assert found == pytest.approx([2.8, 3.2, 14.8])


@pytest.mark.parametrize("tracks", [[], [Track("a", np.arange(5.0), np.zeros((5, 2)))]])
def test_too_short_to_score(tracks):
    with pytest.raises(InputError, match=r"7\.6 s"):
        evaluate(ConstantVelocity(), tracks)


@pytest.mark.parametrize("modes", [1, 3, 20])
def test_a_true_mixture_has_scipys_likelihood_and_covers_90_percent(modes):
    rng = np.random.default_rng(modes)
    centres, spread, weights = rng.normal(0, 1, (modes, 2)), rng.uniform(0.1, 0.6, modes), rng.dirichlet([1] * modes)
    drawn = rng.choice(modes, 4000, p=weights)
    truth = rng.normal(centres[drawn], spread[drawn, None])
    nll, coverage = mixture_fit(centres[:, None] - truth, spread[:, None].repeat(4000, axis=1), weights)
    density = sum(w * multivariate_normal(c, s**2).pdf(truth) for c, s, w in zip(centres, spread, weights, strict=True))
    assert nll == pytest.approx(-np.log(density).mean())
    assert coverage == pytest.approx(0.9, abs=0.02)
