"""Telling when a source that repeats at a rate of its own has missed a message."""

import math
import statistics
from collections import deque

_GRACE = 0.2  # s after a message was due; it is then noticed within 0.3 s
_LONGEST_PERIOD = 2.0  # s


class Heartbeat:
    """A moment is given on the steady clock and on the robot's, which may pause or race. Late on either is late."""

    def __init__(self) -> None:
        self._stamp = math.nan
        self._heard = (-math.inf, -math.inf)
        self._gaps: deque[tuple[float, float]] = deque(maxlen=5)
        self._periods = (1.0, 1.0)

    def beat(self, stamp: float, steady: float, time: float) -> None:
        """A message that only repeats the last stamp does not count."""
        if stamp == self._stamp:
            return
        if stamp > self._stamp:
            self._gaps.append((steady - self._heard[0], stamp - self._stamp))
            wall, stamps = (min(statistics.median_low(gaps), _LONGEST_PERIOD) for gaps in zip(*self._gaps, strict=True))
            self._periods = max(wall, stamps), stamps
        self._stamp, self._heard = stamp, (steady, time)

    def is_late(self, steady: float, time: float) -> bool:
        return max(steady - self._heard[0] - self._periods[0], time - self._heard[1] - self._periods[1]) > _GRACE
