"""Residuals against a timed reference, the stage value `reference`: x, y, yaw, speed."""

import casadi as ca

from cs_control.models.model import Symbols

REFERENCE_SIZE = 4


def reference(s: Symbols) -> list[ca.SX]:
    return list(ca.vertsplit(s.stage("reference", REFERENCE_SIZE)))


def cross_track(s: Symbols) -> ca.SX:
    x, y, yaw, _ = reference(s)
    return ca.cos(yaw) * (s["y"] - y) - ca.sin(yaw) * (s["x"] - x)


def along_track(s: Symbols) -> ca.SX:
    x, y, yaw, _ = reference(s)
    return ca.cos(yaw) * (s["x"] - x) + ca.sin(yaw) * (s["y"] - y)


def heading_error(s: Symbols) -> ca.SX:
    """Not wrapped: the reference's yaw is continuous, and starts within half a turn of the robot's."""
    return s["yaw"] - reference(s)[2]


def speed_error(s: Symbols) -> ca.SX:
    return s["speed"] - reference(s)[3]
