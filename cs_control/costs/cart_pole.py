"""The cost of swinging a cart-pole up and holding it over the middle of its rail."""

import casadi as ca

from cs_control.costs.cost import Term


def swing_up_cost() -> list[Term]:
    return [
        # The tip's way from the top of a unit circle, which is the same after any number of turns.
        Term("upright", lambda s: ca.vertcat(ca.sin(s["angle"]), 1 - ca.cos(s["angle"])), 1.0),
        Term("centred", lambda s: s["x"], 0.5),
        Term("calm", lambda s: ca.vertcat(s["speed"], s["spin"]), 0.02),
        Term("effort", lambda s: s.u, 0.002, when="running"),
    ]
