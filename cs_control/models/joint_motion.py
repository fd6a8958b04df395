"""What an arm's controller plans on: joint accelerations, which its servos then follow.

Planning on the servos' own dynamics chatters at these step lengths, and has no gradient where one saturates.
"""

import casadi as ca
import numpy as np

from cs_control.kernels.algebra import clip
from cs_control.models.arm import Arm
from cs_control.models.model import Model, Symbols, Variable

SPEED_SHARE = 0.97  # of the limit; the rest is for the servos' overshoot
LIMIT_MARGIN = 0.002  # rad or m kept from a joint's end


def usable_ranges(arm: Arm) -> np.ndarray:
    return np.asarray(arm.ranges + [LIMIT_MARGIN, -LIMIT_MARGIN])


def accelerations(arm: Arm) -> list[Variable]:
    limits = zip(arm.names, arm.max_accel.tolist(), strict=True)
    return [Variable(f"{name}.acceleration", "", -limit, limit) for name, limit in limits]


def joint_model(arm: Arm, dt: float) -> Model:
    """The state is (positions, speeds). The bounds on acceleration keep every speed and position within its limits."""
    n, most, fastest = len(arm.joints), ca.DM(arm.max_accel), ca.DM(SPEED_SHARE * arm.max_speed)

    def step(s: Symbols) -> ca.SX:
        return ca.vertcat(s.x[:n] + s.dt * s.x[n:] + s.dt**2 / 2 * s.u, s.x[n:] + s.dt * s.u)

    def limits(s: Symbols) -> tuple[ca.SX, ca.SX]:
        bounds = []
        for side, ends in zip((-1, 1), usable_ranges(arm).T, strict=True):
            allowed = ca.SX(fastest)
            for k in np.flatnonzero(np.isfinite(ends)).tolist():
                # The next speed from which braking a little below the limit, in whole steps, ends at the joint's end.
                room, braking = side * (float(ends[k]) - s.x[k] - dt / 2 * s.x[n + k]), 0.9 * most[k]
                stoppable = ca.sqrt((braking * dt) ** 2 + 2 * braking * ca.fmax(room, 0)) - braking * dt
                allowed[k] = ca.fmin(allowed[k], stoppable)
            bounds.append(clip((side * allowed - s.x[n:]) / dt, -most, most))
        return bounds[0], bounds[1]

    positions = [Variable(name, "", *ends) for name, ends in zip(arm.names, arm.ranges.tolist(), strict=True)]
    speeds = [Variable(f"{name}.speed", "", -v, v) for name, v in zip(arm.names, arm.max_speed.tolist(), strict=True)]
    return Model([*positions, *speeds], accelerations(arm), dt, step, limits)
