"""The wheeled robots' dimensions and limits.

Both have the state (x, y, yaw, speed, turn) and control the rates of the last two. `turn` is
the yaw rate of the differential drive, and the steering angle of the car.
"""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from cs_control.settings import Rows, Settings
from cs_control.world.footprint import Footprint

_CREEP, _ROOM_PER_SPEED = 0.3, 0.06  # m/s, and s

POSE, VELOCITY = slice(0, 3), slice(3, 5)
YAW, SPEED, TURN = range(2, 5)


def _polygon(corners: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if any(len(corner) != 2 for corner in corners):
        raise ValueError("write it as corners such as [[0.3,0.2],[-0.3,0.2],[-0.3,-0.2],[0.3,-0.2]]")
    Footprint.polygon(corners)
    return corners


class WheeledRobot(Settings):
    """Methods that take `maths` work on numbers with numpy, and on expressions with casadi."""

    turn_name: ClassVar[str]
    turn_unit: ClassVar[str]
    spins: ClassVar[bool]
    limits: ClassVar[tuple[str, ...]] = ("max_speed", "max_reverse_speed", "max_accel")
    """The fields that expressions read at run time."""

    length: float = Field(gt=0.05, le=10)
    width: float = Field(gt=0.05, le=10)
    max_speed: float = Field(gt=0, le=50)
    max_accel: float = Field(gt=0, le=50)
    goal_tolerance: float = Field(gt=0)
    max_reverse_speed: float = Field(0.8, gt=0, le=50)
    """Backward speed limit, m/s. `max_speed` applies too."""
    footprint: Annotated[Rows, AfterValidator(_polygon)] | None = None
    """The body's corners about its pose, `[[x,y],...]` in metres, in place of `length` and `width`."""
    robot_radius: float | None = Field(None, gt=0.025, le=5)
    """A round body's radius, m, in place of `length` and `width`."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.footprint and self.robot_radius:
            raise ValueError("give footprint or robot_radius, not both")
        return self

    @cached_property
    def body(self) -> Footprint:
        if self.footprint:
            return Footprint.polygon(self.footprint)
        return Footprint.circle(self.robot_radius) if self.robot_radius else self._rectangle()

    @property
    def reverse_speed(self) -> float:
        return min(self.max_speed, self.max_reverse_speed)

    @abstractmethod
    def _rectangle(self) -> Footprint: ...

    @property
    @abstractmethod
    def max_turn_change(self) -> float:
        """The limit on the rate of `turn`."""

    @property
    @abstractmethod
    def route_curvature(self) -> float:
        """The tightest bend, in 1/m, that a route may ask for."""

    @property
    @abstractmethod
    def tightest_curvature(self) -> float:
        """The tightest bend, in 1/m, that can be followed without stopping."""

    @abstractmethod
    def max_turn(self, speed: Any, maths: Any = np) -> Any: ...

    @abstractmethod
    def yaw_rate(self, speed: Any, turn: Any, maths: Any = np) -> Any: ...

    @abstractmethod
    def turn_for(self, speed: Any, yaw_rate: Any) -> Any:
        """The inverse of `yaw_rate`; NaN where any turn gives the same."""

    @abstractmethod
    def cornering_speed(self, curvature: np.ndarray) -> np.ndarray:
        """The fastest that a bend can be taken."""

    def curvature_at(self, speed: float) -> float:
        """The tightest bend that can be taken at this speed."""
        return float(self.yaw_rate(speed, self.max_turn(speed)) / speed)

    def room_for(self, speed: float) -> float:
        """The clearance, beyond the least, that a route needs to be followed at this speed."""
        return (speed - _CREEP) * _ROOM_PER_SPEED

    def speed_within(self, room: np.ndarray) -> np.ndarray:
        """The inverse of `room_for`."""
        return _CREEP + np.maximum(room, 0) / _ROOM_PER_SPEED

    def braking_time(self, velocity: np.ndarray) -> float:
        """Seconds to stop from (speed, turn) without leaving the present arc."""
        return float(max(abs(velocity[0]) / self.max_accel, self.spins * abs(velocity[1]) / self.max_turn_change))

    def brake(self, velocity: np.ndarray, seconds: float) -> np.ndarray:
        share = 1 - seconds / max(self.braking_time(velocity), seconds)
        return velocity * (share, share if self.spins else 1)

    def stopping_arc(self, velocity: np.ndarray, reaction: float) -> tuple[float, float]:
        """The distance and angle covered by holding `velocity` for `reaction` seconds, then braking."""
        seconds = reaction + self.braking_time(velocity) / 2
        return float(velocity[0] * seconds), float(self.yaw_rate(*velocity) * seconds)

    def approach(self, velocity: np.ndarray, target: np.ndarray, seconds: float) -> np.ndarray:
        """The (speed, turn) nearest `target` that the limits allow `seconds` from now."""

        def within(wanted: float, lowest: float, highest: float, now: float, change: float) -> float:
            return min(max(min(max(wanted, lowest), highest), now - change), now + change)

        speed = within(target[0], -self.reverse_speed, self.max_speed, velocity[0], self.max_accel * seconds)
        limit = self.max_turn(speed)
        return np.array([speed, within(target[1], -limit, limit, velocity[1], self.max_turn_change * seconds)])


class Planar(WheeledRobot):
    """A differential drive, posed at the middle of its axle."""

    turn_name = "yaw_rate"
    turn_unit = "rad/s"
    spins = True
    limits = (*WheeledRobot.limits, "max_yaw_rate", "max_yaw_accel")

    length: float = Field(0.42, gt=0.05, le=10)
    """Body length, m."""
    width: float = Field(0.33, gt=0.05, le=10)
    """Body width, m."""
    max_speed: float = Field(1.0, gt=0, le=50)
    """Speed limit, m/s. With `sim:=false` the default is 0.5."""
    max_accel: float = Field(2.0, gt=0, le=50)
    """Limit on speeding up and on braking, m/s²."""
    goal_tolerance: float = Field(0.1, gt=0)
    """How near the goal the robot must come to rest, m."""
    max_yaw_rate: float = Field(2.0, gt=0, le=50)
    """Turning limit, rad/s. With `sim:=false` the default is 1."""
    max_yaw_accel: float = Field(5.0, gt=0, le=500)
    """Limit on the change of yaw rate, rad/s²."""

    def _rectangle(self) -> Footprint:
        return Footprint.rectangle(self.length, self.width, self.length / 2)

    @property
    def max_turn_change(self) -> float:
        return self.max_yaw_accel

    @property
    def route_curvature(self) -> float:
        return 1 / self.body.length

    @property
    def tightest_curvature(self) -> float:
        return 8.0

    def max_turn(self, speed: Any, maths: Any = np) -> Any:
        return self.max_yaw_rate

    def yaw_rate(self, speed: Any, turn: Any, maths: Any = np) -> Any:
        return turn

    def turn_for(self, speed: Any, yaw_rate: Any) -> Any:
        return yaw_rate

    def cornering_speed(self, curvature: np.ndarray) -> np.ndarray:
        return self.max_yaw_rate / curvature


class Car(WheeledRobot):
    """An Ackermann car, posed at the middle of its rear axle."""

    turn_name = "steering"
    turn_unit = "rad"
    spins = False
    limits = (*WheeledRobot.limits, "max_steering", "max_steering_rate", "max_lateral_accel")

    length: float = Field(0.58, gt=0.05, le=10)
    """Body length, m."""
    width: float = Field(0.31, gt=0.05, le=10)
    """Body width, m."""
    max_speed: float = Field(2.0, gt=0, le=50)
    """Speed limit, m/s. With `sim:=false` the default is 0.5."""
    max_accel: float = Field(4.0, gt=0, le=50)
    """Limit on speeding up and on braking, m/s²."""
    goal_tolerance: float = Field(0.2, gt=0)
    """How near the goal the robot must come to rest, m."""
    wheelbase: float = Field(0.33, gt=0)
    """Distance between the axles, m."""
    tail: float = Field(0.125, gt=0)
    """Distance from the rear axle to the back of the body, m."""
    max_steering: float = Field(0.42, gt=0, le=1.2)
    """Steering limit, rad."""
    max_steering_rate: float = Field(3.2, gt=0, le=500)
    """Limit on the change of steering, rad/s."""
    max_lateral_accel: float = Field(7.0, gt=0, le=50)
    """Sideways limit, m/s²."""

    @model_validator(mode="after")
    def _axles_under_body(self) -> Self:
        if self.tail + self.wheelbase > self.length and not (self.footprint or self.robot_radius):
            raise ValueError(f"tail ({self.tail}) and wheelbase ({self.wheelbase}) exceed length ({self.length})")
        return self

    def _rectangle(self) -> Footprint:
        return Footprint.rectangle(self.length, self.width, self.tail)

    @property
    def max_turn_change(self) -> float:
        return self.max_steering_rate

    @property
    def route_curvature(self) -> float:
        return 0.8 * math.tan(self.max_steering) / self.wheelbase  # The rest is left for corrections.

    @property
    def tightest_curvature(self) -> float:
        return 0.95 * math.tan(self.max_steering) / self.wheelbase

    def max_turn(self, speed: Any, maths: Any = np) -> Any:
        gripping = maths.arctan(self.max_lateral_accel * self.wheelbase / (speed * speed + 1e-3))
        return maths.fmin(self.max_steering, gripping)

    def yaw_rate(self, speed: Any, turn: Any, maths: Any = np) -> Any:
        return speed * maths.tan(turn) / self.wheelbase

    def turn_for(self, speed: Any, yaw_rate: Any) -> Any:
        return np.arctan(yaw_rate * self.wheelbase / np.where(speed == 0, np.nan, speed))

    def cornering_speed(self, curvature: np.ndarray) -> np.ndarray:
        return np.sqrt(self.max_lateral_accel / curvature)
