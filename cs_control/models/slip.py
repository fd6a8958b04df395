"""A wheeled robot that may not go where its wheels say: what its learned residual sees, and what it corrects."""

import math
from dataclasses import replace

import casadi as ca

from cs_control.models.learned import UNMEASURED, Residual
from cs_control.models.model import Symbols, Variable
from cs_control.models.robots import SPEED, TURN, VELOCITY, WheeledRobot
from cs_control.models.wheeled import wheeled_model

SLIP = slice(5, 8)
_SMOOTHING = 0.04  # s


def slip_share(seconds: float) -> float:
    """How far the smoothed slip moves toward the slip of one step this long."""
    return 1 - math.exp(-seconds / _SMOOTHING)


def slip_residual(robot: WheeledRobot, dt: float) -> Residual:
    """The residual is the step's velocity beyond the commanded one, in the robot's frame.

    A slide has momentum, so three more states remember it. Without a residual they die away and move nothing.
    """
    wheeled, share = wheeled_model(robot, dt), slip_share(dt)
    rolling = wheeled.step
    assert callable(rolling)

    def step(s: Symbols) -> ca.SX:
        s.parameter(UNMEASURED, 3)
        return ca.vertcat(rolling(s), (1 - share) * s.x[SLIP])

    def inputs(s: Symbols) -> ca.SX:
        speed, turn = ca.vertsplit(s.x[VELOCITY] + dt * s.u)
        yaw_rate = robot.yaw_rate(speed, turn, ca)
        before = robot.yaw_rate(s.x[SPEED], s.x[TURN], ca)
        return ca.vertcat(speed, yaw_rate, s.u[0], yaw_rate - before, s.x[SLIP])

    def effect(s: Symbols) -> ca.SX:
        cos, sin = ca.cos(s["yaw"]), ca.sin(s["yaw"])
        turned = ca.diagcat(ca.blockcat([[cos, -sin], [sin, cos]]), 1)
        return ca.vertcat(dt * turned, ca.SX(2, 3), share * ca.SX.eye(3))

    slips = [Variable("slip_ahead", "m/s"), Variable("slip_left", "m/s"), Variable("slip_round", "rad/s")]
    return Residual(replace(wheeled, states=[*wheeled.states, *slips], step=step), inputs, effect)
