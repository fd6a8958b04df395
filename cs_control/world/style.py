"""A way of driving among other cars."""

from dataclasses import dataclass

import numpy as np

from cs_control.errors import InputError

SQUARES = ("accel", "sideways_accel", "speed", "sideways_speed")
OTHERS = ("progress", "between_lanes", "off_centre", "near_a_car", "around_a_car", "behind_a_car", "ahead_of_a_car")
FEATURES = (*SQUARES, *OTHERS)


@dataclass(frozen=True, eq=False)
class Style:
    weights: np.ndarray  # one for each of `FEATURES`

    def __post_init__(self) -> None:
        sound = self.weights.shape == (len(FEATURES),) and np.isfinite(self.weights).all()
        if not (sound and self.weights[: len(SQUARES)].min() > 0):
            raise InputError(f"a driving style needs {len(FEATURES)} finite weights, the first {len(SQUARES)} positive")
