"""One seeded reach or push, in one process and as fast as it will go."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.models.arm import Arm
from cs_control.models.payload import Payload
from cs_control.planning.arm.clearance import Clearance
from cs_control.planning.arm.inverse_kinematics import InverseKinematics
from cs_control.planning.arm.pilot import ArmPilot
from cs_control.planning.arm.pushing import PushingTask
from cs_control.planning.mpc import Mpc
from cs_control.planning.status import Mode
from cs_control.scenarios.arm.piloting import make_pilot
from cs_control.scenarios.arm.staging import feed_forward, fixed_obstacles, load_arm, start_positions
from cs_control.scenarios.config import ArmScenario
from cs_control.scenarios.outcome import Outcome
from cs_control.simulation.arm import PERIOD, ArmSimulator
from cs_control.world.solids import hand_goal


@dataclass
class ArmEpisode(Outcome):
    settings: ArmScenario
    arm: Arm
    rows: list[np.ndarray] = field(default_factory=list)
    commanded: list[np.ndarray] = field(default_factory=list)
    """The positions that the servos were following at each row."""
    pushed: list[np.ndarray] = field(default_factory=list)
    """The pushed body's position at each row."""

    @property
    def trajectory(self) -> np.ndarray:
        """The time, then the joints' true positions, speeds and torques."""
        return np.array(self.rows)

    @property
    def motion(self) -> list[np.ndarray]:
        """Positions, speeds and torques."""
        return np.split(self.trajectory[:, 1:], 3, axis=1)

    @property
    def tracking_error(self) -> float:
        """The root-mean-square distance of the hand from where it was told to be, m."""
        apart = self.arm.hand_path(self.motion[0]) - self.arm.hand_path(self.commanded)
        return float(np.sqrt(np.mean(np.sum(apart**2, axis=1))))

    def summary(self) -> dict[str, Any]:
        assert self.settings.goal
        goal, (positions, speeds, torques), arm = hand_goal(self.settings.goal), self.motion, self.arm
        error = InverseKinematics(arm).error(positions[-1], goal)
        if self.pushed:
            error = np.append((goal.position - self.pushed[-1])[:2], 0)
        return self._summary(
            self.settings,
            self.rows[-1][0],
            goal_error_m=round(math.hypot(*error[:3]), 6),
            goal_error_deg=round(math.degrees(math.hypot(*error[3:])), 4),
            tracking_error_m=round(self.tracking_error, 6),
            peak_speed_share=round(float(np.max(np.abs(speeds) / arm.max_speed)), 4),
            peak_torque_share=round(float(np.max(np.abs(torques) / arm.max_torque)), 4),
            within_joint_ranges=bool(((arm.ranges[:, 0] <= positions) & (positions <= arm.ranges[:, 1])).all()),
        )


def run_arm_episode(settings: ArmScenario, arm: Arm | None = None, mpc: Mpc | None = None) -> ArmEpisode:
    """Many episodes start sooner if they share one `arm` and `mpc`."""
    if not (settings.sim and settings.controller):
        raise InputError("an episode needs the simulator and the controller; use `cs-control up` for a real robot")
    arm = arm or load_arm(settings)
    if not settings.goal:
        raise InputError("give a goal for the hand, such as goal:=[0.4,0.2,0.3]")
    simulator = make_simulator(settings, arm)
    # Nothing can go stale when every call is made in turn.
    return drive(settings, make_pilot(settings, arm, clock=lambda: 0.0, mpc=mpc), simulator)


def make_simulator(settings: ArmScenario, arm: Arm) -> ArmSimulator:
    start, clearance = start_positions(settings, arm), Clearance(arm)
    clearance.set_obstacles(fixed_obstacles(settings))
    if clearance.room(start) < 0:
        raise InputError("at its start the arm touches an obstacle, the floor or itself; see start:= and floor:=")
    simulator = ArmSimulator(arm.described, start, settings.delay, settings.push, Payload(settings.payload))
    simulator.set_obstacles(fixed_obstacles(settings))
    return simulator


def drive(settings: ArmScenario, pilot: ArmPilot, simulator: ArmSimulator) -> ArmEpisode:
    """Run until the pilot's goal is reached or given up."""
    episode, task, before = ArmEpisode(settings, pilot.arm), pilot.task, simulator.contacts.count
    end = simulator.time + 30 + 40 / pilot.arm.max_speed.min()
    efforts = feed_forward(settings, pilot.arm)
    while simulator.time < end:
        episode.rows.append(
            np.concatenate([[simulator.time], simulator.positions, simulator.speeds, simulator.torques])
        )
        episode.commanded.append(simulator.commanded)
        if isinstance(task, PushingTask):
            task.pose = simulator.body_pose(task.pushing.body)
            episode.pushed.append(task.pose[:3])
        reference = pilot.command(simulator.time, simulator.positions)
        if reference and pilot.plan:
            episode.solve_seconds.append(pilot.solve_seconds)
        if settings.command == "joint_commands" and (positions := pilot.streamed(PERIOD)) is not None:
            simulator.send_positions(positions)
        elif reference:
            simulator.send(reference, efforts(reference) if efforts else None)
        simulator.step()
        if pilot.status.mode in (Mode.ARRIVED, Mode.FAILED, Mode.FAULT):
            episode.outcome, episode.arrived = pilot.status.reason, task.arrived
            break
    episode.count_contacts(simulator.contacts.count - before)
    return episode
