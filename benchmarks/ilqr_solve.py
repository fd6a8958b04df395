"""iLQR beside Crocoddyl, from the same guess to the same cost.

Crocoddyl has no native Ackermann car, and one written in Python would time the interpreter, so
both solve its C++ unicycle.
"""

import casadi as ca
import crocoddyl
import numpy as np
from common import fewest_iterations, median_seconds

from cs_control.costs.cost import Term
from cs_control.models.model import Model, Variable
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.problem import Problem

unicycle = crocoddyl.ActionModelUnicycle()
state_weight, control_weight = unicycle.costWeights
model = Model(
    [Variable("x"), Variable("y"), Variable("yaw")],
    [Variable("speed"), Variable("yaw_rate")],
    unicycle.dt,
    lambda s: s.x + s.dt * ca.vertcat(s["speed"] * ca.cos(s["yaw"]), s["speed"] * ca.sin(s["yaw"]), s["yaw_rate"]),
)
cost = [Term("state", lambda s: s.x, state_weight**2), Term("control", lambda s: s.u, control_weight**2)]

for horizon in (56, 100, 1000):
    solver, totals, skipped = Ilqr(Problem(model, cost, horizon), tolerance=0), np.zeros(3), 0
    for start in np.random.default_rng(0).uniform(-1, 1, (20, 3)) * (2, 2, 1.5):

        def ours(iterations, start=start, solver=solver):
            solver.iterations = iterations
            return solver.solve(start).cost

        def theirs(kind, start=start, horizon=horizon):
            peer = kind(crocoddyl.ShootingProblem(start, [unicycle] * horizon, unicycle))
            peer.th_stop = 1e-16
            states, controls = crocoddyl.StdVec_VectorXs(), crocoddyl.StdVec_VectorXs()
            states.extend([start] * (horizon + 1))
            controls.extend([np.zeros(2)] * horizon)
            return lambda iterations: (peer.solve(states, controls, iterations, True), peer.cost)[1]

        solves = [ours, theirs(crocoddyl.SolverDDP), theirs(crocoddyl.SolverFDDP)]
        if not (counts := fewest_iterations(solves, same=1e-6, most=300)):
            skipped += 1
            continue
        totals += median_seconds([lambda s=s, n=n: s(n) for s, n in zip(solves, counts, strict=True)], rounds=15)
    mine, peer = 1e3 * totals[0] / (20 - skipped), 1e3 * totals[1:].min() / (20 - skipped)
    print(
        f"iLQR, {horizon} knots: {mine:.3f} ms; Crocoddyl's faster of DDP and FDDP: {peer:.3f} ms, {peer / mine:.1f}x "
        f"({skipped} of 20 starts left out for ending in different minima)"
    )
