"""Joint positions gathered by name, from messages that may be shuffled, split, or hold other joints."""

import math
from collections.abc import Sequence

import numpy as np


class JointStates:
    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._fresh = list(names), dict[str, float]()
        self._failures = dict.fromkeys(names, 0)

    @property
    def missing(self) -> list[str]:
        """The joints that the next whole state still waits for."""
        return [name for name in self._names if name not in self._fresh]

    @property
    def broken(self) -> list[str]:
        """The joints that were NaN twice running. Once may only mean that another publisher owns the joint."""
        return [name for name, count in self._failures.items() if count > 1]

    def update(self, names: Sequence[str], positions: Sequence[float]) -> np.ndarray | None:
        """All the positions, once each has been heard anew. A message with no position for each name says nothing."""
        for name, position in zip(names, positions, strict=True) if len(names) == len(positions) else ():
            if name in self._failures:
                self._failures[name] = 0 if math.isfinite(position) else self._failures[name] + 1
                if math.isfinite(position):
                    self._fresh[name] = position
        if len(self._fresh) < len(self._names):
            return None
        fresh, self._fresh = self._fresh, {}
        return np.array([fresh[name] for name in self._names])
