"""The costs that an arm reaches and pushes by."""

from collections.abc import Callable

import casadi as ca
import numpy as np

from cs_control.costs import proximity
from cs_control.costs.bumps import bumps_at
from cs_control.costs.cost import Term
from cs_control.costs.norms import linear, smooth_abs
from cs_control.costs.weights import ArmWeights
from cs_control.models.arm import Arm
from cs_control.models.model import Symbols
from cs_control.models.payload import joint_torques
from cs_control.models.pushing import Pushing
from cs_control.models.rigid_body import Posture

Motion = Callable[[Symbols], tuple[ca.SX, ca.SX]]


def reaching_cost(arm: Arm, weights: ArmWeights) -> list[Term]:
    """For `joint_model`. The stage values `positions`, `speeds` and `pace` are the route's schedule."""
    n = len(arm.joints)

    def learned(s: Symbols) -> ca.SX:
        """It fades as the route comes to rest, and so cannot pull the hand off its goal."""
        return s.stage("pace") * bumps_at(s, Posture(arm.tree, s.x[:n]).frame(arm.hand)[1], rough=True)

    return [
        Term("route", lambda s: s.x[:n] - s.stage("positions", n), weights.route_weight),
        Term("speed", lambda s: s.x[n:] - s.stage("speeds", n), weights.speed_weight),
        Term("learned", learned, weights.learned_weight, linear, "running"),
        *_limits(arm, weights, lambda s: (s.x[:n], s.x[n:])),
    ]


def pushing_cost(pushing: Pushing, weights: ArmWeights) -> list[Term]:
    """For `pushing.model`. The parameter `goal` is where the body should go, on its level."""
    arm = pushing.arm

    def motion(s: Symbols) -> tuple[ca.SX, ca.SX]:
        return s.x[arm.qpos.tolist()], s.x[(arm.model.nq + arm.dofs).tolist()]

    def body(s: Symbols) -> ca.SX:
        return s.x[pushing.place][:3]

    def to_goal(s: Symbols) -> ca.SX:
        return s.parameter("goal", 2) - body(s)[:2]

    def approach(s: Symbols) -> ca.SX:
        hand = Posture(arm.tree, motion(s)[0]).frame(arm.hand)[1]
        point, bearing = pushing_point(hand, body(s), s.parameter("goal", 2), pushing.radius)
        return ca.vertcat(hand - point, 2 * pushing.radius * bearing)

    def tilt(s: Symbols) -> ca.SX:
        return Posture(arm.tree, motion(s)[0]).frame(arm.hand)[0][2, :].T - ca.DM(pushing.upward)

    return [
        Term("goal", to_goal, 60, smooth_abs(0.01)),
        Term("approach", approach, 40, smooth_abs(0.01)),
        Term("tilt", tilt, 100),
        Term("upset", lambda s: (s.x[pushing.place] - ca.DM(arm.held[pushing.place]))[2], 1e5),
        Term("speed", lambda s: motion(s)[1], weights.speed_weight / 4),
        *_limits(arm, weights, motion),
    ]


def pushing_point(hand: ca.SX, body: ca.SX, goal: ca.SX, radius: float) -> tuple[ca.SX, ca.SX]:
    """Where the hand should head, and its angle from behind the body. Few samples touch the body without this.

    The point leads round the body until the hand is behind it, and then into it.
    """
    offset, away = hand[:2] - body[:2], body[:2] - goal
    bearing = ca.atan2(away[0] * offset[1] - away[1] * offset[0], ca.dot(away, offset))
    astray = ca.fmin(1, ca.fmax(0, 3 * (ca.fabs(bearing) - 0.4)) + ca.fmax(0, 30 * (hand[2] - body[2])))
    angle = ca.atan2(offset[1], offset[0]) - ca.fmax(-0.7, ca.fmin(0.7, bearing))
    distance = radius - 0.02 + 0.075 * astray
    return body + ca.vertcat(distance * ca.cos(angle), distance * ca.sin(angle), -0.012), bearing


def torque_excess(arm: Arm, positions: ca.SX, speeds: ca.SX, accelerations: ca.SX, share: float) -> ca.SX:
    """How far each joint's torque is beyond `share` of its limit, as a share of that limit."""
    torques = joint_torques(arm.tree, positions, speeds, accelerations)
    return ca.fmax(0, ca.fabs(torques * ca.DM(1 / arm.max_torque)) - share)


def _limits(arm: Arm, weights: ArmWeights, motion: Motion) -> list[Term]:
    def intrusion(s: Symbols) -> ca.SX:
        """Into the stage's `margins`, one for each kind of gap."""
        obstacles = s.parameter("obstacles", proximity.OBSTACLE_SLOTS * proximity.SLOT_SIZE)
        groups = zip(proximity.gaps(arm, motion(s)[0], obstacles), ca.vertsplit(s.stage("margins", 3)), strict=True)
        return _length(ca.vertcat(*(ca.fmax(0, margin - gaps) for gaps, margin in groups)))

    return [
        Term("effort", lambda s: s.u / ca.DM(arm.max_accel), weights.effort_weight, when="running"),
        Term("obstacles", intrusion, weights.obstacles_weight, when="running"),
        Term(
            "torque", lambda s: _length(torque_excess(arm, *motion(s), s.u, 0.9)), weights.torque_weight, when="running"
        ),
    ]


def _length(hinges: ca.SX) -> ca.SX:
    """One residual with the same cost as many. Few are active at once, and one row of Jacobian is far cheaper."""
    return ca.sqrt(ca.sumsqr(hinges) + np.finfo(np.float32).tiny.item() ** 0.5)
