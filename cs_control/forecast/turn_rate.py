"""Cars that keep turning and changing speed as they are, less and less. Nothing is learned."""

import math
from typing import NamedTuple

import numpy as np

from cs_control.forecast.constant_velocity import single_modes
from cs_control.forecast.forecaster import NO_CONTEXT, OFFSETS, Context, Scene
from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Track

_WINDOW = 1.0  # s of the past that is fitted
_NOISE, _USUAL_ACCEL = 0.05, 0.5  # m and m/s², expected before a track shows otherwise
_HIDDEN_WOBBLE = 4.0  # slow noise that the fit absorbs, for each part that it leaves
_MOST_ACCEL, _MOST_CURVATURE = 6.0, 1.5  # m/s², and 1/m for a model car
_FADE_TIME, _FADE_LENGTH = 1.5, 12.0  # s and m; a turn fades over the shorter, since fast turns are lane changes
ACCEL_FADE = 1.0  # s


class Motion(NamedTuple):
    """A car at its last sighting. Places are complex numbers, so that turning is multiplying."""

    place: complex
    direction: complex
    """Of length 1, or 0 if it has not been seen to move."""
    speed: float = 0.0
    accel: float = 0.0
    curvature: float = 0.0
    speed_error: float = 0.0


def car_motion(track: Track) -> Motion:
    """Fit a parabola to the recent past, with its acceleration shrunk by as much as noise could explain."""
    places = track.points[:, 0] + 1j * track.points[:, 1]
    first = max(0, min(int(np.searchsorted(track.times, track.times[-1] - _WINDOW - 1e-6)), len(places) - 3))
    times, offsets = track.times[first:] - track.times[-1], places[first:] - places[-1]
    count = len(times)
    line, square = times - times.sum() / count, times**2 / 2
    span, centre = line @ line, offsets.sum() / count
    if span < 1e-12:
        return Motion(places[-1], 0j, speed_error=1.0)
    slope, square_slope, square_mean = line @ offsets / span, line @ square / span, square.sum() / count
    bow, rest = square - square_mean - square_slope * line, offsets - centre - slope * line
    residuals = rest - bow * (bow @ rest) / max(bow @ bow, 1e-18)
    misfit, roughness = (np.vdot(each, each).real for each in (residuals, np.diff(residuals)))
    freedom = 2 * max(count - 3, 0)
    variance = (misfit + _NOISE**2) / (freedom + 1)
    # A tracker that smooths turns its noise into slow wobbles, most of which the parabola takes for acceleration.
    alike = min(max(4 * misfit / max(roughness, 1e-18) - 1, 1.0), count)  # sightings that share one error
    wobble = _HIDDEN_WOBBLE * (alike - 1) * misfit / (freedom + 1)
    accel = bow @ rest / (bow @ bow + (variance + wobble) / _USUAL_ACCEL**2)
    velocity, speed_error = slope - accel * square_slope, math.sqrt(variance / span)
    place = places[-1] + centre + velocity * (line[0] - times[0]) - accel * square_mean
    jitter = 3.5 * math.sqrt(misfit / max(freedom, 1) / span)
    # A parabola through a stop turns back, which the car does not.
    if abs(slope) <= max(0.05, jitter) or (velocity * slope.conjugate()).real <= 0:
        travel = places[-1] - places[0]
        moved = abs(travel) > 0.3 + 6 * math.sqrt(variance)
        return Motion(places[-1] + centre * (not moved), travel / abs(travel) if moved else 0j, speed_error=speed_error)
    speed = abs(velocity)
    direction = velocity / speed
    felt = accel / direction / max(1.0, abs(accel) / _MOST_ACCEL)
    curvature = min(max(felt.imag / speed**2, -_MOST_CURVATURE), _MOST_CURVATURE)
    return Motion(place, direction, speed, felt.real, curvature, speed_error)


def route(motion: Motion, distances: np.ndarray, bend: float | np.ndarray = 0.0) -> np.ndarray:
    """Complex places at `distances` (..., n), which rise from 0 in short steps. `bend` is curvature that stays."""
    fade = min(max(_FADE_TIME * motion.speed, 1e-3), _FADE_LENGTH)
    steps = np.diff(distances, prepend=0.0)
    middles = distances - steps / 2
    turned = bend * middles - motion.curvature * fade * np.expm1(-middles / fade)
    return motion.place + motion.direction * np.cumsum(steps * np.exp(1j * turned), axis=-1)


def continued(motion: Motion, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Complex places and their spread at `times` since the last sighting."""
    gain = motion.accel * ACCEL_FADE
    moving = times
    if motion.speed + gain < 0:
        moving = np.minimum(times, -ACCEL_FADE * math.log1p(motion.speed / gain))
    distances = (motion.speed + gain) * moving + gain * ACCEL_FADE * np.expm1(-moving / ACCEL_FADE)
    wander = 0.1 + 0.3 * math.tanh(motion.speed / 4) if motion.direction else 0.02
    spread = 0.05 + (min(motion.speed_error, 2.0) + 0.02 * motion.speed) * times + wander * times**1.5
    return route(motion, distances), spread


def as_points(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], axis=-1)


class TurnRate:
    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        shape = len(scene.tracks), len(OFFSETS)
        places, spread = np.empty(shape, complex), np.empty(shape)
        for k, track in enumerate(scene.tracks):
            places[k], spread[k] = continued(car_motion(track), scene.time - track.times[-1] + OFFSETS)
        return single_modes(scene, as_points(places), spread)
