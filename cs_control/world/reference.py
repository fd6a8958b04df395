"""What an arm is told: a joint trajectory that ends at rest."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class JointReference:
    times: np.ndarray  # (points,), rising
    positions: np.ndarray  # (points, joints)
    speeds: np.ndarray

    def at(self, time: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions, speeds and accelerations on the cubic spline, as ros2_control interpolates; held at the end."""
        k = max(int(np.searchsorted(self.times, time, "right")) - 1, 0)
        if k == len(self.times) - 1:
            return self.positions[k], 0 * self.speeds[k], 0 * self.speeds[k]
        span, t = self.times[k + 1] - self.times[k], max(time - self.times[k], 0.0)
        first, last, mean = self.speeds[k], self.speeds[k + 1], (self.positions[k + 1] - self.positions[k]) / span
        square, cube = (3 * mean - 2 * first - last) / span, (first + last - 2 * mean) / span**2
        position = self.positions[k] + t * (first + t * (square + t * cube))
        return position, first + t * (2 * square + 3 * t * cube), 2 * square + 6 * t * cube


def holding(time: float, positions: np.ndarray) -> JointReference:
    return JointReference(np.array([time]), positions[None].copy(), np.zeros((1, len(positions))))
