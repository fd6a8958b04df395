"""Residuals for what is around a wheeled robot: obstacles, and the learned cost of the ground."""

import math

import casadi as ca

from cs_control.costs.tracking import reference
from cs_control.models.model import Symbols
from cs_control.world.footprint import Footprint


def map_position(s: Symbols) -> tuple[ca.SX, ca.SX]:
    """The robot's x and y in the map frame. In float32 rollouts they are coarse beyond a few kilometres."""
    x, y, cos, sin = ca.vertsplit(s.parameter("grid_frame", 4))
    return x + cos * s["x"] - sin * s["y"], y + sin * s["x"] + cos * s["y"]


def on_body(s: Symbols, ahead: float, left: float) -> tuple[ca.SX, ca.SX]:
    cos, sin = ca.cos(s["yaw"]), ca.sin(s["yaw"])
    return s["x"] + cos * ahead - sin * left, s["y"] + sin * ahead + cos * left


def obstacle_intrusion(s: Symbols, footprint: Footprint) -> ca.SX:
    """How far each of the body's discs is inside the stage's `margin` of the `distance` grid.

    The inner half of the margin counts again, steeply, so that nothing else in the cost can pay for a contact.
    """
    gaps = ca.vertcat(*(s.grid("distance", *on_body(s, x, y)) - radius for x, y, radius in footprint.discs))
    margin = s.stage("margin")
    return ca.vertcat(ca.fmax(0, margin - gaps), 10 * ca.fmax(0, 0.015 + margin / 2 - gaps))


def learned_cost(s: Symbols) -> ca.SX:
    """The `learned` grid per second at the reference's speed; the robot's own would reward stopping."""
    speed, directions = reference(s)[3], s.parameter("directions")
    turns = s["yaw"] / math.tau + (speed < 0) / 2 + 0.5 / directions
    layer = ca.floor((turns - ca.floor(turns)) * directions)
    return ca.fabs(speed) * s.grid("learned", s["x"], s["y"], layer)
