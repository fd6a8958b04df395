"""The last check on every plan: the arm is only ever sent its first steps, followed by a stop that is clear."""

import math
from dataclasses import replace

import casadi as ca
import numpy as np

from cs_control.costs.arm import torque_excess
from cs_control.costs.cost import Term
from cs_control.costs.norms import linear
from cs_control.models.arm import Arm
from cs_control.models.joint_motion import joint_model
from cs_control.models.model import Symbols
from cs_control.planning.arm.clearance import LEAST_ROOM, Clearance
from cs_control.planning.problem import Problem
from cs_control.world.reference import JointReference

_LEAD = 0.1  # s of a plan that the arm follows if no other arrives
_SPACING = 0.06  # rad or m between the postures that are checked


class StopCheck:
    def __init__(self, arm: Arm, clearance: Clearance, dt: float, horizon: int) -> None:
        self._clearance, n, most = clearance, len(arm.joints), ca.DM(arm.max_accel)
        self._lead, model = min(math.ceil(_LEAD / dt), horizon), joint_model(arm, dt)

        def limits(s: Symbols) -> tuple[ca.SX, ca.SX]:
            """While braking, both bounds are the control that slows all joints in step, along a straight line."""
            lower, upper = model.control_bounds(s)
            slowing = -s.x[n:] / ca.fmax(dt, ca.mmax(ca.fabs(s.x[n:]) / most))
            slowing = ca.fmin(upper, ca.fmax(lower, slowing))
            return ca.if_else(s.stage("braking"), slowing, lower), ca.if_else(s.stage("braking"), slowing, upper)

        overload = Term(
            "torque", lambda s: torque_excess(arm, s.x[:n], s.x[n:], s.u, 0.98), norm=linear, when="running"
        )
        steps = self._lead + math.ceil(np.max(arm.max_speed / arm.max_accel) / dt) + 2
        self._problem = Problem(replace(model, limits=limits), [overload], steps)
        self._problem["braking"] = np.arange(steps + 1)[:, None] >= self._lead
        self._controls, self._offsets = np.zeros((steps, n)), dt * np.arange(steps + 1)

    def checked(
        self, state: np.ndarray, controls: np.ndarray, time: float, end_room: float
    ) -> tuple[JointReference, str]:
        """The command for a plan, and what stands in its way; empty for nothing.

        An arm that is already too near something may always move away from it.
        """
        reference, overloaded = self._follow(state, controls, time)
        if overloaded:
            return reference, "the torque limit"
        room, path = self._clearance.room, reference.positions
        least = min(LEAST_ROOM, end_room / 2)
        gaps = np.abs(path[1:] - path[:-1]).max(axis=1).tolist()
        for k, gap in enumerate(gaps):
            pieces = math.ceil(gap / _SPACING)
            for piece in range(pieces):
                positions = path[k + 1] + piece / pieces * (path[k] - path[k + 1]) if piece else path[k + 1]
                if (found := room(positions)) < least and found < room(path[0]) - 1e-5:
                    return reference, "an obstacle"
        return reference, ""

    def _follow(self, state: np.ndarray, controls: np.ndarray, time: float) -> tuple[JointReference, bool]:
        self._controls[: self._lead] = controls[: self._lead]
        result, n = self._problem.rollout(state, self._controls), self._controls.shape[1]
        moving = np.flatnonzero(np.abs(result.states[:, n:]).max(axis=1) > 1e-9)
        states = result.states[: moving[-1] + 2 if len(moving) else 2]
        states[-1, n:] = 0
        return JointReference(time + self._offsets[: len(states)], states[:, :n], states[:, n:]), result.cost > 0
