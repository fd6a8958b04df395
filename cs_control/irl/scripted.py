"""Scripted stand-ins for a person's demonstrations."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from cs_control.world.polyline import resample


def scripted_demonstration(waypoints: np.ndarray, random: np.random.Generator, wander: float = 0.15) -> np.ndarray:
    """Points 0.1 m apart through `waypoints`, with a slow drift of deviation `wander` metres and 3 cm of jitter."""
    line = resample(np.asarray(waypoints, float), 0.1)
    drift = gaussian_filter1d(random.normal(size=line.shape), 10, axis=0)
    return line + wander * drift / drift.std() + random.normal(0, 0.03, line.shape)
