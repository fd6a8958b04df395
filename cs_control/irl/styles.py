"""A driving style, learned from drives among other cars by continuous inverse optimal control."""

from collections.abc import Iterator, Sequence

import casadi as ca
import numpy as np
from scipy.ndimage import gaussian_filter1d

from cs_control.costs.style import car_stages, features
from cs_control.errors import InputError
from cs_control.irl.cioc import Fit, Weight, fit
from cs_control.irl.expansions import Example, Examples
from cs_control.models.model import Model, Symbols, Variable
from cs_control.world.polyline import interpolate
from cs_control.world.style import FEATURES, OTHERS, SQUARES, Style
from cs_control.world.tracks import Track

_DT, _STEPS = 0.2, 20
_SETTING_OFF, _STOPPING = 0.6, 5.0  # s left out at a drive's ends, where limits and the goal matter more than style
_SLOPPINESS = 2.0  # how far a driver is taken to miss the optimum, in units of their usual acceleration
_LARGEST = {"accel": 1.0, "speed": 2.0}  # weights, which keep a style small beside the terms that keep the car safe


def learn_style(drives: Sequence[tuple[Track, Sequence[Track]]]) -> tuple[Style, Fit]:
    """Each drive comes with the other cars' tracks on the same clock."""
    windows = [window for drive, cars in drives for window in _windows(drive, cars)]
    if not windows:
        raise InputError(
            f"learning a style needs a drive of at least {_SETTING_OFF + _STOPPING + _DT * (_STEPS + 2):.0f} s"
        )
    states = [Variable(name) for name in ("x", "y", "speed_x", "speed_y")]

    def step(s: Symbols) -> ca.SX:
        return ca.vertcat(s.x[:2] + _DT * (s.x[2:] + _DT * s.u), s.x[2:] + _DT * s.u)

    def costs(s: Symbols) -> ca.SX:
        """A window's end is pinned, since what follows is not in the sum."""
        (squared, others), last = features(s, s.x[:2], s.x[2:], s.u), s.stage("last")
        column = (1 - last) * ca.vertcat(squared**2 / 2, others)
        column[0] += 1e4 * last * ca.sumsqr(s.x - s.stage("end", 4))
        return column

    examples = Examples(Model(states, [Variable("accel_x"), Variable("accel_y")], _DT, step), windows)
    # Smoothing leaves drives too perfect, which would let the weight of acceleration swamp the rest, so it is held.
    sharpness = (_SLOPPINESS * np.sqrt(np.mean([window.controls**2 for window in windows])) + 0.05) ** -2
    squares = [Weight(sharpness, 1e-3, True), *[Weight(3 * sharpness, 1.0, True)] * (len(SQUARES) - 1)]
    result = fit(examples, examples.expand(costs), [*squares, *[Weight(0.0, 5 * sharpness)] * len(OTHERS)])
    weights = result.weights * min(most / result.weights[FEATURES.index(name)] for name, most in _LARGEST.items())
    weights[FEATURES.index("progress")] = weights[FEATURES.index("speed")] * _pace(windows)
    return Style(weights), result


def _pace(windows: Sequence[Example]) -> float:
    """The speed that the driver wants. Between pinned ends every pace is as likely, so it is read off the open road."""
    states = np.vstack([window.states for window in windows])
    ahead, aside = np.split(np.vstack([(window.stages or {})["cars"] for window in windows]), 2, axis=1)
    held_up = ((np.abs(ahead - states[:, :1] - 1.5) < 2) & (np.abs(aside - states[:, 1:2]) < 0.6)).any(axis=1)
    return float(np.median(states[~held_up, 2]) if held_up.mean() < 0.95 else np.quantile(states[:, 2], 0.95))


def _windows(drive: Track, cars: Sequence[Track]) -> Iterator[Example]:
    fine = np.arange(drive.times[0], drive.times[-1], _DT / 4)
    if len(fine) < 2:
        return
    smooth = gaussian_filter1d(interpolate(fine, drive.times, drive.points), 3, axis=0, mode="nearest")
    kept = np.flatnonzero((fine > fine[0] + _SETTING_OFF) & (fine < fine[-1] - _STOPPING))[::4]
    times, points = fine[kept], smooth[kept]
    others = np.full((len(cars), len(times), 2), np.nan)
    for row, car in zip(others, cars, strict=True):
        present = (car.times[0] <= times) & (times <= car.times[-1])
        row[present] = interpolate(times[present], car.times, car.points)
    last = np.eye(_STEPS + 1)[:, -1:]
    for first in range(1, len(times) - _STEPS, _STEPS // 2):
        span = slice(first, first + _STEPS + 1)
        velocities = np.diff(points[first - 1 : span.stop], axis=0) / _DT
        states = np.hstack([points[span], velocities])
        stages = {"cars": car_stages(others[:, span], points[span]), "last": last, "end": states}
        yield Example(states, np.diff(velocities, axis=0) / _DT, stages)
