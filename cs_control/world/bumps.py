"""A smooth learned cost over a few coordinates."""

from dataclasses import dataclass

import numpy as np

from cs_control.errors import InputError

MAX_BUMPS = 48
PATH_STEPS = 40


@dataclass(frozen=True, eq=False)
class Bumps:
    """The sum of weight · exp(-|(point - centre) / widths|² / 2). It is zero far from every centre."""

    centres: np.ndarray  # (bumps, axes)
    widths: np.ndarray  # (axes,)
    weights: np.ndarray  # (bumps,)

    def __post_init__(self) -> None:
        if self.centres.shape != (*self.weights.shape, *self.widths.shape) or self.centres.ndim != 2:
            raise InputError("a learned cost needs one weight for each centre, and one width for each axis")
        if not (all(np.isfinite(a).all() for a in (self.centres, self.widths, self.weights)) and self.widths.min() > 0):
            raise InputError("a learned cost needs finite numbers and positive widths")

    def at(self, points: np.ndarray) -> np.ndarray:
        scaled = (points[..., None, :] - self.centres) / self.widths
        return np.asarray(np.exp(-np.sum(scaled**2, axis=-1) / 2) @ self.weights)


@dataclass(frozen=True, eq=False)
class PathCost:
    """A path of `PATH_STEPS` steps costs |step|² / 2 plus `bumps` at each point, in m².

    The cost has many local minima, so planning starts from the demonstrated `paths` too.
    """

    bumps: Bumps
    paths: np.ndarray  # (demonstrations, PATH_STEPS + 1, axes)

    def __post_init__(self) -> None:
        if self.paths.shape[1:] != (PATH_STEPS + 1, len(self.bumps.widths)) or not np.isfinite(self.paths).all():
            raise InputError(f"a learned cost needs finite paths of {PATH_STEPS + 1} points")
        if len(self.bumps.weights) > MAX_BUMPS:
            raise InputError(f"a learned cost may have at most {MAX_BUMPS} centres")
