"""A wheeled robot among walls and people, in MuJoCo."""

import math
from collections import deque
from typing import NamedTuple

import mujoco
import numpy as np

from cs_control.models.robots import WheeledRobot
from cs_control.simulation import lidar
from cs_control.simulation.chassis import FLOOR, SOLID, body_mjcf, chassis_for
from cs_control.simulation.contacts import ContactCounter
from cs_control.simulation.crowds import Crowd
from cs_control.simulation.walls import rectangles
from cs_control.world.motion import STOP, Command, Odometry
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose, yaw_of
from cs_control.world.scans import Scan
from cs_control.world.tracks import Agent

PERIOD = 0.05  # s between observations
COMMAND_TIMEOUT = 0.3  # s after which the base brakes, as real ones do
_TIMESTEP = 0.005
_SERVO_STEPS = 2
_OFFSTAGE = (0.0, 0.0, 50.0)


class Flaws(NamedTuple):
    delay: float = 0.0  # s
    lag: float = 0.0  # s, the time constant of following a command
    noise: float = 0.0  # the standard deviation of measured metres and radians; twice this for speeds
    seed: int = 0
    friction: float = 1.1  # between the tyres and the floor


FLAWLESS = Flaws()


class Simulator:
    """Everything that goes in or comes out is in the map frame; the physics runs in the grid frame."""

    def __init__(
        self,
        robot: WheeledRobot,
        occupancy: OccupancyMap,
        start: Pose,
        crowd: Crowd | None = None,
        flaws: Flaws = FLAWLESS,
    ) -> None:
        self._occupancy, self._crowd, self._flaws = occupancy, crowd, flaws
        self._random = np.random.default_rng([flaws.seed, 1])
        self._chassis = chassis_for(robot)
        people = f'<body mocap="true"><geom {crowd.shape} {SOLID}/></body>' * crowd.size if crowd else ""
        self.model = mujoco.MjModel.from_xml_string(f"""
            <mujoco>
              <compiler angle="radian"/>
              <option timestep="{_TIMESTEP}" integrator="implicitfast" cone="elliptic" impratio="10"/>
              <worldbody>
                <geom type="plane" size="0 0 1" friction="{flaws.friction}" {FLOOR}/>
                {_walls_mjcf(occupancy)}
                {body_mjcf(robot, self._chassis, *occupancy.origin.to_local(start))}
                {people}
              </worldbody>
              <actuator>{self._chassis.actuators}</actuator>
            </mujoco>""")
        self.data = mujoco.MjData(self.model)
        self._body = {k for k in range(self.model.ngeom) if self.model.geom(k).name.startswith("body")}
        self._steps = 0
        self._in_flight: deque[tuple[float, Command]] = deque()
        self._command, self._command_at = STOP, 0.0
        self._followed = STOP
        self._contacts = ContactCounter()
        self._people: list[Agent] = []
        self._move_people()

    @property
    def time(self) -> float:
        return self._steps * _TIMESTEP

    @property
    def collisions(self) -> int:
        """Contact events between the robot's body and a wall or person."""
        return self._contacts.count

    @property
    def contact_times(self) -> list[float]:
        return self._contacts.times

    def send(self, command: Command) -> None:
        self._in_flight.append((self.time + self._flaws.delay, command if np.isfinite(command).all() else STOP))

    def step(self) -> None:
        """Advance by `PERIOD`."""
        seconds = _TIMESTEP * _SERVO_STEPS
        kept = math.exp(-seconds / self._flaws.lag) if self._flaws.lag else 0.0
        for _ in range(round(PERIOD / seconds)):
            while self._in_flight and self._in_flight[0][0] <= self.time + 1e-9:
                self._command_at, self._command = self._in_flight.popleft()
            if self.time - self._command_at >= COMMAND_TIMEOUT - 1e-9:
                self._command = STOP
            self._followed = Command(
                *(new + kept * (old - new) for old, new in zip(self._followed, self._command, strict=True))
            )
            self.data.ctrl[:] = self._chassis.servo_targets(self._followed, seconds)
            for _ in range(_SERVO_STEPS):
                mujoco.mj_step(self.model, self.data)
                self._steps += 1
                self._count_contacts()
        self._move_people()

    def odometry(self) -> Odometry:
        """The true state."""
        pose, velocity = self._pose(), self.data.qvel
        speed = velocity[0] * math.cos(pose.yaw) + velocity[1] * math.sin(pose.yaw)
        return Odometry(
            self.time, Pose(*self._occupancy.origin.to_parent(pose).tolist()), float(speed), float(velocity[5])
        )

    def measured(self) -> Odometry:
        """The state as the robot reports it."""
        true = self.odometry()
        x, y, yaw, speed, yaw_rate = (self._random.normal(0, self._flaws.noise, 5) * (1, 1, 1, 2, 2)).tolist()
        pose = Pose(true.pose.x + x, true.pose.y + y, true.pose.yaw + yaw)
        return Odometry(true.time, pose, true.speed + speed, true.yaw_rate + yaw_rate)

    def agents(self) -> list[Agent]:
        places = self._occupancy.origin.to_parent(self._discs()[:, :2]).tolist()
        return [person._replace(x=x, y=y) for person, (x, y) in zip(self._people, places, strict=True)]

    def scan(self) -> Scan:
        """From the robot's origin."""
        ranges = lidar.scan(self._occupancy, np.array(self._pose()), self._discs())
        return Scan(self.time, float(lidar.ANGLES[0]), math.tau / len(lidar.ANGLES), ranges, 0.0, lidar.MAX_RANGE)

    def _pose(self) -> Pose:
        x, y, _, w, *axis = self.data.qpos[:7].tolist()
        return Pose(x, y, yaw_of(axis[0], axis[1], axis[2], w))

    def _discs(self) -> np.ndarray:
        return np.array([(person.x, person.y, person.radius) for person in self._people]).reshape(-1, 3)

    def _move_people(self) -> None:
        if self._crowd:
            self._people = self._crowd.advance(self.time, self._pose())
            self.data.mocap_pos[:] = _OFFSTAGE
            self.data.mocap_pos[: len(self._people)] = self._discs() * (1, 1, 0) + (0, 0, 0.6)

    def _count_contacts(self) -> None:
        for pair in self.data.contact.geom.tolist():
            if len(others := set(pair) - self._body) == 1:
                person = self.model.body_mocapid[self.model.geom_bodyid[others.pop()]]
                touched = self._people[person].id if person >= 0 else -1  # All walls count as one thing.
                self._contacts.touch(touched, self.time)


def _walls_mjcf(occupancy: OccupancyMap) -> str:
    boxes = rectangles(occupancy.occupied) * occupancy.resolution
    return "".join(
        f'<geom type="box" pos="{(x0 + x1) / 2} {(y0 + y1) / 2} 0.25" '
        f'size="{(x1 - x0) / 2} {(y1 - y0) / 2} 0.5" {SOLID}/>'
        for x0, y0, x1, y1 in boxes.tolist()
    )
