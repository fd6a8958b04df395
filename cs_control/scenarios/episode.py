"""One seeded drive to a goal, in one process and as fast as it will go."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.planning.status import Mode
from cs_control.scenarios.config import Wheeled
from cs_control.scenarios.outcome import Outcome
from cs_control.scenarios.piloting import make_pilot
from cs_control.scenarios.staging import make_simulator
from cs_control.storage.maps import read_map
from cs_control.world.cost_map import CostMap
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.polyline import arc_length

TRAJECTORY_COLUMNS = ("t", "x", "y", "yaw", "speed", "yaw_rate", "command_speed", "command_yaw_rate")


@dataclass
class Episode(Outcome):
    """What happened, in the map frame."""

    settings: Wheeled
    occupancy: OccupancyMap
    cost: CostMap | None
    route: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    rows: list[tuple[float, ...]] = field(default_factory=list)
    agents: list[tuple[float, int, float, float]] = field(default_factory=list)

    @property
    def trajectory(self) -> np.ndarray:
        """The true state and the command that answered it, under `TRAJECTORY_COLUMNS`."""
        return np.array(self.rows)

    def summary(self) -> dict[str, Any]:
        trajectory = self.trajectory
        assert self.settings.goal
        return self._summary(
            self.settings,
            trajectory[-1, 0],
            distance_m=round(arc_length(trajectory[:, 1:3])[-1], 3),
            route_m=round(arc_length(self.route)[-1], 3),
            goal_error_m=round(float(np.linalg.norm(trajectory[-1, 1:3] - self.settings.goal[:2])), 4),
        )


def run_episode(settings: Wheeled) -> Episode:
    if not (settings.sim and settings.controller and settings.map):
        raise InputError("an episode needs the simulator and the controller; use `cs-control up` for a real robot")
    if not settings.goal:
        raise InputError("give a goal on your map, such as goal:=[1.5,2]")
    occupancy = read_map(settings.map)
    pilot = make_pilot(settings, clock=lambda: 0.0)  # Nothing can go stale when every call is made in turn.
    navigator = pilot.navigator
    navigator.set_map(occupancy)
    assert navigator.terrain
    simulator = make_simulator(settings, navigator.terrain)
    forecaster = ConstantVelocity() if settings.forecaster != "none" else None

    episode, time_limit = Episode(settings, occupancy, navigator.terrain.cost), 30.0
    while simulator.time < time_limit:
        odometry, agents = simulator.odometry(), simulator.agents()
        if forecaster and (agents or settings.tracks or settings.traffic):
            pilot.set_forecasts(forecaster.forecast(odometry.time, agents))
        command = pilot.command(odometry)
        assert command
        episode.rows.append((odometry.time, *odometry.pose, odometry.speed, odometry.yaw_rate, *command))
        episode.agents += [(odometry.time, agent.id, agent.x, agent.y) for agent in agents]
        if pilot.plan:
            episode.solve_seconds.append(pilot.solve_seconds)
        if navigator.follower and not len(episode.route):
            route = navigator.follower.route
            episode.route = occupancy.origin.to_parent(route.poses)
            time_limit += 3 * (
                route.length / settings.max_speed + len(route.legs) * settings.max_speed / settings.max_accel
            )
        if pilot.status.mode in (Mode.ARRIVED, Mode.FAILED, Mode.FAULT):
            episode.outcome, episode.arrived = pilot.status.reason, navigator.arrived
            break
        simulator.send(command)
        simulator.step()
    episode.count_contacts(simulator.collisions)
    return episode
