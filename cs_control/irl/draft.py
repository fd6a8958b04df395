"""A demonstration in the making, clicked out or driven."""

import math

import numpy as np

_SAME_CLICK = 0.3  # m

Point = tuple[float, ...]


class Draft:
    def __init__(self, axes: int = 2, spacing: float = 0.05) -> None:
        self._axes, self._spacing = axes, spacing  # m between recorded positions
        self.clear()

    def clear(self) -> None:
        self.recording = False
        self._clicks: list[Point] = []
        self._trail: list[Point] = []
        self._driven: slice | None = None

    def __bool__(self) -> bool:
        return self.recording or bool(self._clicks)

    @property
    def points(self) -> np.ndarray:
        """The clicks if there are any. Else the robot's trail, without what it drove by itself before and after."""
        return np.array(self._clicks or self._trail[self._driven or slice(None)]).reshape(-1, self._axes)

    def start_recording(self) -> None:
        self.clear()
        self.recording = True

    def click(self, point: Point) -> bool:
        """Add a point. True if it repeats the last one, which ends the demonstration."""
        if self._clicks and math.dist(point, self._clicks[-1]) < _SAME_CLICK:
            return len(self._clicks) > 1
        self._clicks.append(point)
        return False

    def observe(self, position: Point, *, teleoperated: bool) -> None:
        if not self.recording or not np.isfinite(position).all():
            return
        if not self._trail or math.dist(position, self._trail[-1]) >= self._spacing:
            self._trail.append(position)
        if teleoperated:
            self._driven = slice(self._driven.start if self._driven else len(self._trail) - 1, len(self._trail))

    def undo(self) -> None:
        """Take back the last click, or the whole recording."""
        if self._clicks:
            self._clicks.pop()
        else:
            self.clear()
