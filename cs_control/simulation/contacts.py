"""Counting contacts as events."""

import math
from collections.abc import Hashable

_GAP = 0.5  # s apart after which touching the same thing is a new contact


class ContactCounter:
    def __init__(self) -> None:
        self.times: list[float] = []
        """When each began."""
        self._touched_at: dict[Hashable, float] = {}

    @property
    def count(self) -> int:
        return len(self.times)

    def touch(self, thing: Hashable, time: float) -> None:
        if time - self._touched_at.get(thing, -math.inf) > _GAP:
            self.times.append(time)
        self._touched_at[thing] = time
