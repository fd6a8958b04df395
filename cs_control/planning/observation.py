"""What a wheeled robot's controller is shown each cycle."""

import numpy as np

from cs_control.costs.surroundings import PEOPLE_SLOTS, people_stages
from cs_control.kernels.jit import jit
from cs_control.models.robots import VELOCITY, WheeledRobot
from cs_control.planning.controller import Observation
from cs_control.planning.follower import Reference
from cs_control.planning.terrain import CELL, Terrain
from cs_control.world.forecasts import Forecasts

_SWERVE = 0.6  # m sideways, beyond the robot's width


def observe(
    robot: WheeledRobot,
    state: np.ndarray,
    times: np.ndarray,
    reference: Reference,
    terrain: Terrain,
    forecasts: Forecasts,
    speed_limit: float,
    people_slots: int = PEOPLE_SLOTS,
) -> Observation:
    """The values that `navigation_cost` and `wheeled_model` read, all in the terrain's frame."""
    values = {
        "reference": np.column_stack([reference.poses, reference.speed]),
        "margin": reference.margin[:, None],
        "people": people_stages(forecasts, times, reference.poses[:, :2], robot.footprint, people_slots),
        "directions": np.array(len(terrain.learned)),
        "road_y": np.array(-terrain.frame.y),
        "speed_limit": np.array(speed_limit),
    }
    grids = {"distance": (terrain.field.values, terrain.field.resolution), "learned": (terrain.learned, CELL)}
    guesses = _guesses(robot, state, times[1] - times[0], reference, len(forecasts) > 0)
    return Observation(state, values, grids, guesses, forecasts)


def _guesses(
    robot: WheeledRobot, state: np.ndarray, dt: float, reference: Reference, swerves: bool
) -> list[np.ndarray]:
    """Braking, and following the route. Among people also a swerve each way, which no gradient would suggest."""
    speed, yaw_rates = reference.speed[1:], [reference.yaw_rate[1:]]
    if swerves:
        curvature = min(robot.route_curvature, 1.0)
        phase = np.cumsum(np.abs(speed)) * dt / np.sqrt((robot.width + _SWERVE) / curvature)
        weave = curvature * speed * np.where(phase < 1, 1, -1 * (phase < 2))
        yaw_rates += [yaw_rates[0] + weave, yaw_rates[0] - weave]
    turns = robot.turn_for(speed, np.array(yaw_rates))
    targets = np.zeros((len(turns) + 1, len(speed), 2))
    targets[1:, :, 0], targets[1:, :, 1] = speed, np.where(np.isnan(turns), 0, turns)
    rates = np.array([robot.max_accel, robot.max_turn_change])
    return [_chase(state[VELOCITY], target, rates, dt) for target in targets]


@jit
def _chase(velocity: np.ndarray, targets: np.ndarray, rates: np.ndarray, dt: float) -> np.ndarray:
    """The controls that bring (speed, turn) to each step's target as fast as `rates` allow."""
    controls = np.empty_like(targets)
    for i in range(len(velocity)):
        value = velocity[i]
        for t in range(len(targets)):
            controls[t, i] = min(max((targets[t, i] - value) / dt, -rates[i]), rates[i])
            value += controls[t, i] * dt
    return controls
