"""The features of a driving style, on a straight road along x. Learning and driving share them."""

import math

import casadi as ca
import numpy as np

from cs_control.costs.cost import Term
from cs_control.costs.norms import linear
from cs_control.costs.surroundings import map_position
from cs_control.models.model import Symbols
from cs_control.models.robots import WheeledRobot
from cs_control.world.road import LANE_WIDTH
from cs_control.world.style import SQUARES, Style

CAR_SLOTS = 8
_ZONES = ((0.0, 0.9, 0.5), (0.0, 2.2, 1.1), (-1.7, 0.9, 0.5), (1.5, 0.9, 0.5))  # m ahead of a car; length; width


def features(s: Symbols, position: ca.SX, velocity: ca.SX, acceleration: ca.SX) -> tuple[ca.SX, ca.SX]:
    """What is squared, and the other features. The stage value `cars` is from `car_stages`."""
    their_x, their_y = ca.vertsplit(s.stage("cars", 2 * CAR_SLOTS), CAR_SLOTS)
    zones = [
        ca.sum1(ca.exp(-(((position[0] - their_x - ahead) / length) ** 2 + ((position[1] - their_y) / width) ** 2) / 2))
        for ahead, length, width in _ZONES
    ]
    lanes = position[1] / LANE_WIDTH
    return ca.vertcat(acceleration, velocity), ca.vertcat(-velocity[0], -ca.cos(math.tau * lanes), lanes**4, *zones)


def car_stages(cars: np.ndarray, place: np.ndarray) -> np.ndarray:
    """From the positions (cars, steps, 2), NaN while absent, of those that come nearest the robot's `place`."""
    cars = np.concatenate([np.nan_to_num(cars, nan=1e3), np.full((CAR_SLOTS, *cars.shape[1:]), 1e3)])
    nearest = np.argsort(np.linalg.norm(cars - place, axis=-1).min(axis=1))[:CAR_SLOTS]
    return cars[nearest].transpose(1, 2, 0).reshape(cars.shape[1], -1)


def style_terms(robot: WheeledRobot, style: Style) -> list[Term]:
    """For `wheeled_model`. The middle lane is at y = 0 in the map frame."""
    squares, others = np.split(style.weights, [len(SQUARES)])

    def of_robot(s: Symbols) -> tuple[ca.SX, ca.SX]:
        cos, sin, speed = ca.cos(s["yaw"]), ca.sin(s["yaw"]), s["speed"]
        sideways = speed * robot.yaw_rate(speed, s[robot.turn_name], ca)
        acceleration = ca.vertcat(s["accel"] * cos - sideways * sin, s["accel"] * sin + sideways * cos)
        position = ca.vertcat(s["x"], map_position(s)[1])
        return features(s, position, speed * ca.vertcat(cos, sin), acceleration)

    return [
        Term("style_effort", lambda s: ca.DM(np.sqrt(squares)) * of_robot(s)[0], when="running"),
        Term("style", lambda s: ca.dot(ca.DM(others), of_robot(s)[1]), norm=linear, when="running"),
    ]
