"""What a wheeled robot's controller is shown each cycle."""

import numpy as np

from cs_control.costs.surroundings import PEOPLE_SLOTS, people_stages
from cs_control.kernels.jit import jit
from cs_control.models.robots import VELOCITY, WheeledRobot
from cs_control.planning.controller import Observation
from cs_control.planning.follower import Reference
from cs_control.planning.terrain import CELL, Terrain
from cs_control.world.forecasts import Forecasts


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
        "speed_limit": np.array(speed_limit),
    }
    grids = {"distance": (terrain.field.values, terrain.field.resolution), "learned": (terrain.learned, CELL)}

    turn = robot.turn_for(reference.speed, reference.yaw_rate)
    on_route = np.column_stack([reference.speed, np.where(np.isnan(turn), 0, turn)])
    targets = [on_route[1:], np.zeros_like(on_route[1:])]
    rates = np.array([robot.max_accel, robot.max_turn_change])
    return Observation(state, values, grids, [_chase(state[VELOCITY], t, rates, times[1] - times[0]) for t in targets])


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
