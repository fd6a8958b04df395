"""The cost that the wheeled robots drive by."""

import casadi as ca

from cs_control.costs import people, surroundings, tracking
from cs_control.costs.cost import Term
from cs_control.costs.norms import linear, smooth_abs
from cs_control.costs.weights import NavigationWeights
from cs_control.models.model import Symbols
from cs_control.models.robots import WheeledRobot
from cs_control.models.wheeled import with_run_time_limits


def navigation_cost(
    robot: WheeledRobot, weights: NavigationWeights, people_slots: int = people.PEOPLE_SLOTS
) -> list[Term]:
    body = robot.body

    def effort(s: Symbols) -> ca.SX:
        limited = with_run_time_limits(robot, s)
        return s.u / ca.vertcat(limited.max_accel, limited.max_turn_change)

    return [
        Term("route", tracking.cross_track, weights.route_weight, smooth_abs(0.1)),
        Term("progress", tracking.along_track, weights.progress_weight, smooth_abs(0.1)),
        Term("heading", tracking.heading_error, weights.heading_weight),
        Term("speed", tracking.speed_error, weights.speed_weight, smooth_abs(0.2)),
        Term("effort", effort, weights.effort_weight, when="running"),
        Term("obstacles", lambda s: surroundings.obstacle_intrusion(s, body), weights.obstacles_weight),
        Term("people", lambda s: people.people_intrusion(s, body, people_slots), weights.people_weight),
        Term("learned", surroundings.learned_cost, weights.learned_weight, linear),
    ]
