"""Straight-line forecasts whose spread grows with time."""

import numpy as np

from cs_control.forecast.forecaster import NO_CONTEXT, OFFSETS, Context, Scene
from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Track


def fitted_motion(track: Track, time: float, window: float) -> tuple[np.ndarray, np.ndarray]:
    """The place at `time`, and the velocity that best fits the last `window` seconds, or at least two points."""
    first = max(0, min(int(np.searchsorted(track.times, track.times[-1] - window - 1e-6)), len(track.times) - 2))
    times, points = track.times[first:] - track.times[first:].mean(), track.points[first:] - track.points[-1]
    velocity = times @ points / max(times @ times, 1e-12)
    return track.points[-1] + velocity * (time - track.times[-1]), velocity


def single_modes(scene: Scene, positions: np.ndarray, spread: np.ndarray) -> Forecasts:
    """From one path (agents, steps, 2) and spread (agents, steps) for each agent, at `OFFSETS`."""
    count = len(scene.agents)
    radii, numbers = np.array([a.radius for a in scene.agents], float), np.array([a.id for a in scene.agents], int)
    return Forecasts(scene.time + OFFSETS, positions, spread, np.ones(count), radii, numbers, np.zeros(count, int))


class ConstantVelocity:
    """With `moving` false, everyone is taken to stay where they are, as a static obstacle would."""

    def __init__(self, window: float = 0.5, *, moving: bool = True) -> None:
        self._window, self._moving = window, moving

    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        motions = np.array([fitted_motion(track, scene.time, self._window) for track in scene.tracks]).reshape(-1, 2, 2)
        starts, velocities = motions[:, 0], motions[:, 1] * self._moving
        growth = 0.05 + 0.1 * np.linalg.norm(velocities, axis=1)
        positions = starts[:, None] + OFFSETS[:, None] * velocities[:, None]
        return single_modes(scene, positions, 0.03 + growth[:, None] * OFFSETS)
