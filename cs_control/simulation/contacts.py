"""Counting contacts as events."""

import math
from collections.abc import Hashable

_GAP = 0.5  # s apart after which touching the same thing is a new contact


class ContactCounter:
    def __init__(self) -> None:
        self.count = 0
        self._touched_at: dict[Hashable, float] = {}

    def touch(self, thing: Hashable, time: float) -> None:
        self.count += time - self._touched_at.get(thing, -math.inf) > _GAP
        self._touched_at[thing] = time
