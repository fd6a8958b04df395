"""What the pilot is doing, and why."""

from enum import StrEnum
from typing import NamedTuple


class Mode(StrEnum):
    IDLE = "idle"
    DRIVING = "driving"
    ARRIVED = "arrived"
    TELEOP = "teleop"
    CAUTIOUS = "cautious"  # Slowed or braking, and will carry on by itself.
    FAILED = "failed"  # The goal cannot be reached.
    FAULT = "fault"  # Stopped at once.


class Status(NamedTuple):
    mode: Mode
    reason: str

    @classmethod
    def of_task(cls, failure: Exception | None, *, has_goal: bool, arrived: bool) -> "Status | None":
        """None while it is under way."""
        if failure:
            return cls(Mode.FAILED, str(failure))
        if not has_goal:
            return cls(Mode.IDLE, "waiting for a goal")
        return cls(Mode.ARRIVED, "at the goal") if arrived else None
