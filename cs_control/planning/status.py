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
