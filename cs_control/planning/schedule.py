"""When to be where along a path, given a speed limit at each place and one limit on acceleration."""

import math

import numpy as np

from cs_control.kernels.jit import jit


def braking_limits(along: np.ndarray, limit: np.ndarray, accel: float) -> np.ndarray:
    """The square of the fastest speed from which every later limit can still be met, ending at rest."""
    braking = 2 * accel * along
    return np.asarray(np.minimum.accumulate((np.append(limit[:-1], 0) ** 2 + braking)[::-1])[::-1] - braking)


@jit
def schedule(
    along: np.ndarray,
    squared_limit: np.ndarray,
    progress: float,
    end: float,
    speed: float,
    accel: float,
    speed_limit: float,
    dt: float,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The place and speed at each step, coming to rest at `end`."""
    places, speeds = np.empty(steps + 1), np.empty(steps + 1)
    i = 0
    for k in range(steps + 1):
        places[k], speeds[k] = progress, speed
        ahead = min(progress + speed * dt, end)
        while along[i + 1] < ahead:
            i += 1
        # Within a segment, the limit is what braking to its far end allows.
        allowed = math.sqrt(max(0.0, squared_limit[i + 1]) + 2 * accel * (along[i + 1] - ahead))
        allowed = min(allowed, math.sqrt(max(squared_limit[i], squared_limit[i + 1], 1e-2 * accel)))
        allowed = min(allowed, math.sqrt(2 * accel * (end - ahead)), max(end - progress, 0.0) / dt)
        speed = min(speed + accel * dt, allowed, speed_limit)
        progress += speed * dt
    return places, speeds
