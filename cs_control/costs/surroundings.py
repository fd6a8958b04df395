"""Residuals for what is around a wheeled robot: obstacles, people, and the learned cost of the ground."""

import math

import casadi as ca
import numpy as np

from cs_control.costs.tracking import reference
from cs_control.models.model import Symbols
from cs_control.world.footprint import Footprint
from cs_control.world.forecasts import Forecasts

PEOPLE_SLOTS = 16
"""How many forecast modes a plan weighs by default."""
_PERSONAL_SPACE = 0.15  # m


def map_position(s: Symbols) -> tuple[ca.SX, ca.SX]:
    """The robot's x and y in the map frame. In float32 rollouts they are coarse beyond a few kilometres."""
    x, y, cos, sin = ca.vertsplit(s.parameter("grid_frame", 4))
    return x + cos * s["x"] - sin * s["y"], y + sin * s["x"] + cos * s["y"]


def _on_body(s: Symbols, ahead: float, left: float) -> tuple[ca.SX, ca.SX]:
    cos, sin = ca.cos(s["yaw"]), ca.sin(s["yaw"])
    return s["x"] + cos * ahead - sin * left, s["y"] + sin * ahead + cos * left


def obstacle_intrusion(s: Symbols, footprint: Footprint) -> ca.SX:
    """How far each of the body's discs is inside the stage's `margin` of the `distance` grid.

    The inner half of the margin counts again, steeply, so that nothing else in the cost can pay for a contact.
    """
    gaps = ca.vertcat(*(s.grid("distance", *_on_body(s, x, y)) - radius for x, y, radius in footprint.discs))
    margin = s.stage("margin")
    return ca.vertcat(ca.fmax(0, margin - gaps), 10 * ca.fmax(0, 0.015 + margin / 2 - gaps))


def learned_cost(s: Symbols) -> ca.SX:
    """The `learned` grid per second at the reference's speed; the robot's own would reward stopping."""
    speed, directions = reference(s)[3], s.parameter("directions")
    turns = s["yaw"] / math.tau + (speed < 0) / 2 + 0.5 / directions
    layer = ca.floor((turns - ca.floor(turns)) * directions)
    return ca.fabs(speed) * s.grid("learned", s["x"], s["y"], layer)


def people_intrusion(s: Symbols, footprint: Footprint, slots: int) -> ca.SX:
    """How far the body is inside each forecast mode's disc at the same step; see `people_stages`."""
    x, y = _on_body(s, *footprint.middle)
    their_x, their_y, reach, strength = ca.vertsplit(s.stage("people", 4 * slots), slots)
    return strength * ca.fmax(0, reach - ca.sqrt((x - their_x) ** 2 + (y - their_y) ** 2 + 1e-6))


def people_stages(
    forecasts: Forecasts, times: np.ndarray, route: np.ndarray, footprint: Footprint, slots: int
) -> np.ndarray:
    """The `people` stage value, from the modes that come nearest the robot's place or `route` (steps, 2)."""
    positions, spread = forecasts.at(times)
    core = (footprint.radius + forecasts.radius)[:, None]
    reach = core + _PERSONAL_SPACE + spread
    # A vague forecast is wide but weak, so the distant future does not freeze the robot.
    strength = np.sqrt(forecasts.probability)[:, None] * (core / (core + spread)) ** 2
    values = np.stack([positions[..., 0], positions[..., 1], reach, strength])
    if len(forecasts) > slots:
        apart = np.minimum(*(np.linalg.norm(positions - place, axis=-1) for place in (route, route[0])))
        threat = (strength * np.exp(reach - apart)).max(axis=1)
        values = values[:, np.argpartition(-threat, slots)[:slots]]
    stages = np.zeros((len(times), 4, slots))
    stages[..., : values.shape[1]] = values.transpose(2, 0, 1)
    return stages.reshape(len(times), -1)
