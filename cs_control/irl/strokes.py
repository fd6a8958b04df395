"""Demonstrated paths of a hand or a vehicle, made ready for learning."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cs_control.errors import InputError
from cs_control.irl.demonstrations import check_points
from cs_control.world.bumps import PATH_STEPS
from cs_control.world.polyline import evenly

MAX_STROKES = 200
_LEAST_EXTENT = 0.01  # m
_FINE = 5  # points to a step while smoothing


def stroke(points: np.ndarray) -> np.ndarray:
    """`PATH_STEPS` equal steps along the smoothed path. Only its shape is kept, so pauses and hurry do not matter."""
    check_points(points)
    extent = float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) else 0.0
    if extent < _LEAST_EXTENT:
        raise InputError(f"the demonstration must cover at least {_LEAST_EXTENT} m")
    # Trembling in one place adds length but no distance, so it is dropped before the path is measured.
    cells = np.floor(points / (extent / 50))
    kept = [points[0]]
    for point in points[1:][(cells[1:] != cells[:-1]).any(axis=1)]:
        if np.linalg.norm(point - kept[-1]) > extent / 50:
            kept.append(point)
    fine = evenly(np.array([*kept[: max(1, len(kept) - 1)], points[-1]]), _FINE * PATH_STEPS)
    line = np.linspace(fine[0], fine[-1], len(fine))
    mirrored = np.pad(fine - line, ((len(fine) - 1,) * 2, (0, 0)), "reflect", reflect_type="odd")  # Keeps the ends.
    return evenly(line + gaussian_filter1d(mirrored, 1.2 * _FINE, axis=0)[len(fine) - 1 : 1 - len(fine)], PATH_STEPS)
