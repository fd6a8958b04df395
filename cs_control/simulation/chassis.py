"""The wheeled robots as MJCF, driven only through their wheels' contact with the floor."""

import math
from typing import Protocol

import numpy as np

from cs_control.models.robots import Car, Planar, WheeledRobot
from cs_control.world.footprint import Footprint
from cs_control.world.motion import Command

# Wheels touch only the floor, and the body only obstacles, so the body is the exact footprint.
FLOOR, ROLLING, SOLID = (f'contype="{own}" conaffinity="{other}"' for own, other in ((0, 1), (1, 0), (2, 2)))
WHEEL_RADIUS = 0.05
_MASS = 4.0
_ROTORS = 3e-3  # kg m², all together; with less, the servos ring and the robot rolls back at each stop
_PLATE = 0.003  # m, half the thickness


class Chassis(Protocol):
    parts: str
    actuators: str

    def servo_targets(self, command: Command, seconds: float) -> np.ndarray: ...


def chassis_for(robot: WheeledRobot) -> Chassis:
    if isinstance(robot, Car):
        return _Ackermann(robot)
    assert isinstance(robot, Planar)
    return _Differential(robot)


def body_mjcf(robot: WheeledRobot, chassis: Chassis, x: float, y: float, yaw: float) -> str:
    body = robot.body
    box = 'type="box" pos="{} {} 0" size="{} {} 0.03"'.format(*body.middle, body.length / 2, body.width / 2)
    shaped = robot.footprint or robot.robot_radius
    role = 'contype="0" conaffinity="0"' if shaped else f'name="body" {SOLID}'
    return f"""
    <body name="robot" pos="{x} {y} {WHEEL_RADIUS}" euler="0 0 {yaw}">
      <freejoint/>
      <geom {box} mass="{_MASS}" {role}/>
      {_fence(body) if shaped else ""}
      {chassis.parts}
    </body>"""


def _fence(body: Footprint) -> str:
    """A thin plate just inside each edge; MuJoCo would fill in a concave mesh."""
    plates = ""
    for k, (start, end) in enumerate(zip(body.corners, np.roll(body.corners, -1, axis=0), strict=True)):
        (east, north), length = end - start, math.dist(start, end)
        x, y = (start + end) / 2 + _PLATE * np.array([-north, east]) / length
        place = f'pos="{x} {y} 0" euler="0 0 {math.atan2(north, east)}" size="{length / 2} {_PLATE} 0.03"'
        plates += f'<geom name="body{k}" type="box" {place} mass="0" {SOLID}/>'
    return plates


def _wheel(name: str, wheels: int, x: float, y: float, steering: str = "") -> str:
    """A contact takes the greater of its two geoms' frictions, so this leaves it to the floor."""
    return f"""
      <body pos="{x} {y} 0">{steering}
        <joint name="{name}" axis="0 1 0" armature="{_ROTORS / wheels}"/>
        <geom type="sphere" size="{WHEEL_RADIUS}" mass="0.1" friction="0" {ROLLING}/>
      </body>"""


def _motor(name: str, wheels: int) -> str:
    torque = 10 * _MASS * WHEEL_RADIUS / wheels  # About what the tyres can grip.
    return f'<velocity joint="{name}" kv="{0.6 / wheels}" forcerange="{-torque} {torque}"/>'


class _Differential:
    def __init__(self, robot: Planar) -> None:
        self._half_track = 0.45 * robot.body.width
        # A hair above the floor, so that the wheels carry the weight.
        place = f'size="0.02" pos="{{}} 0 {0.0203 - WHEEL_RADIUS}"'
        caster = f'<geom type="sphere" {place} mass="0" condim="1" priority="1" {ROLLING}/>'
        self.parts = _wheel("left", 2, 0, self._half_track) + _wheel("right", 2, 0, -self._half_track)
        self.parts += "".join(caster.format(0.9 * end(robot.body.corners[:, 0])) for end in (max, min))
        self.actuators = _motor("left", 2) + _motor("right", 2)

    def servo_targets(self, command: Command, seconds: float) -> np.ndarray:
        return (command.speed + np.array([-1, 1]) * self._half_track * command.yaw_rate) / WHEEL_RADIUS


class _Ackermann:
    def __init__(self, robot: Car) -> None:
        self._robot, self._steering = robot, 0.0
        self._sides = np.array([0.4, -0.4]) * robot.body.width
        self.parts, steering, motors = "", "", ["", ""]
        for side, y in zip(("left", "right"), self._sides, strict=True):
            kingpin = f'<joint name="{side}_steering" axis="0 0 1" armature="2e-3"/>'
            self.parts += _wheel(f"front_{side}", 4, robot.wheelbase, y, kingpin) + _wheel(f"rear_{side}", 4, 0, y)
            steering += f'<position joint="{side}_steering" kp="20" kv="0.35" forcerange="-5 5"/>'
            motors = [motors[0] + _motor(f"front_{side}", 4), motors[1] + _motor(f"rear_{side}", 4)]
        self.actuators = steering + "".join(motors)

    def servo_targets(self, command: Command, seconds: float) -> np.ndarray:
        """Steering angles, then wheel speeds, that make all four wheels circle one point."""
        robot = self._robot
        wanted = robot.turn_for(*command)
        if not math.isnan(wanted):
            change = min(max(wanted, -robot.max_steering), robot.max_steering) - self._steering
            self._steering += math.copysign(min(abs(change), robot.max_steering_rate * seconds), change)
        sideways = math.tan(self._steering)
        ahead = 1 - self._sides * sideways / robot.wheelbase
        spin = command.speed / WHEEL_RADIUS
        return np.concatenate([np.arctan2(sideways, ahead), spin * np.hypot(sideways, ahead), spin * ahead])
