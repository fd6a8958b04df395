"""`Bumps` as a residual. They are run-time values, so a new lesson compiles nothing."""

import casadi as ca
import numpy as np

from cs_control.models.model import Symbols
from cs_control.world.bumps import MAX_BUMPS, Bumps


def bumps_at(s: Symbols, point: ca.SX, slots: int = MAX_BUMPS, *, rough: bool = False) -> ca.SX:
    """If `rough`, each bump is within 1% of its height, for half the work."""
    axes = point.numel()
    scaled = point * s.parameter("bumps.scale", axes)
    offsets = s.parameter("bumps.centres", axes * slots).reshape((axes, slots)) - scaled
    squares = ca.sum1(offsets**2)
    heights = ca.fmax(0, 1 - squares * (1 / 32)) if rough else ca.exp(-squares)
    for _ in range(5 * rough):
        heights *= heights
    return heights @ s.parameter("bumps.weights", slots)


def bump_values(bumps: Bumps, slots: int = MAX_BUMPS) -> dict[str, np.ndarray]:
    scale, spare = 1 / (np.sqrt(2) * bumps.widths), slots - len(bumps.weights)
    return {
        "bumps.scale": scale,
        "bumps.centres": np.pad(bumps.centres * scale, ((0, spare), (0, 0))).ravel(),
        "bumps.weights": np.pad(bumps.weights, (0, spare)),
    }
