"""A 7-joint arm's full forward dynamics: rollouts beside `mujoco.rollout`, and iLQR beside Crocoddyl."""

import sys
import tempfile
from pathlib import Path

import casadi as ca
import crocoddyl
import mujoco
import numpy as np
import pinocchio
from common import fewest_iterations, median_seconds, public_arm
from mujoco import rollout

from cs_control.costs.cost import Term
from cs_control.kernels.target import host
from cs_control.models.dynamics import rigid_body_model
from cs_control.models.rigid_body import Posture
from cs_control.models.tree import Tree
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.problem import Problem
from cs_control.planning.rollouts import Rollouts

SAMPLES, STEPS, KNOTS, DT = 1024, 40, 100, 0.01


def bare_rollouts(model):
    """MuJoCo at its fastest: one thread, no constraints or sensors, no checks, and arrays that it reuses."""
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT | mujoco.mjtDisableBit.mjDSBL_SENSOR
    controls = model.key_ctrl[0] + np.random.default_rng(0).normal(0, 0.002, (SAMPLES, STEPS, model.nu))
    start = np.concatenate([[0], model.key_qpos[0], np.zeros(model.nv)])
    starts, states = np.tile(start, (SAMPLES, 1)), np.empty((SAMPLES, STEPS, len(start)))
    pool, models, data = rollout.Rollout(nthread=0), [model] * SAMPLES, [mujoco.MjData(model)]

    def run():
        return pool.rollout(models, data, starts, controls, skip_checks=True, nstep=STEPS, state=states)[0]

    return run, start[1:], controls


def rollouts(name, path):
    model = mujoco.MjModel.from_xml_path(str(path))
    theirs, start, controls = bare_rollouts(model)
    ours = Rollouts(Problem(rigid_body_model(model), [], STEPS), SAMPLES)
    controls = np.ascontiguousarray(controls.transpose(1, 2, 0), np.float32)
    np.testing.assert_allclose(ours(start, controls), theirs()[..., 1:].transpose(1, 2, 0), atol=1e-4)
    mine, peer = 1e3 * median_seconds([lambda: ours(start, controls), theirs], rounds=15)
    lanes = host().lanes(np.float32)
    print(
        f"{name}, {SAMPLES} x {STEPS}, {lanes} lanes: {mine:.2f} ms; mujoco.rollout {peer:.1f} ms, {peer / mine:.0f}x"
    )


def torque_driven(path):
    """The same arm with motors, and with no damping, which Crocoddyl's model does not have."""
    spec = mujoco.MjSpec.from_file(str(path))
    spec.option.timestep = DT
    for joint, actuator in zip(spec.joints, spec.actuators, strict=True):
        joint.damping[0] = 0
        actuator.set_to_motor()
        actuator.ctrllimited = actuator.forcelimited = False
    return spec.compile()


def crocoddyl_problem(arm, hand, start, goal, weights):
    """Pinocchio has read the armature from the MJCF, so Crocoddyl keeps its fastest algorithm, ABA."""
    state = crocoddyl.StateMultibody(arm)
    actuation = crocoddyl.ActuationModelFull(state)
    residuals = {
        "hand": crocoddyl.ResidualModelFrameTranslation(state, arm.getFrameId(hand), goal),
        "posture": crocoddyl.ResidualModelState(state, start),
        "effort": crocoddyl.ResidualModelControl(state),
    }

    def knot(weights, dt):
        costs = crocoddyl.CostModelSum(state)
        for name, weight in weights.items():
            costs.addCost(name, crocoddyl.CostModelResidual(state, residuals[name]), weight)
        dynamics = crocoddyl.DifferentialActionModelFreeFwdDynamics(state, actuation, costs)
        return crocoddyl.IntegratedActionModelEuler(dynamics, dt)

    running = knot({name: weights[name] / DT for name in residuals}, DT)
    return crocoddyl.ShootingProblem(start, [running] * KNOTS, knot({"hand": weights["final"]}, 0.0))


def ilqr(name, path, hand):
    model, arm = torque_driven(path), pinocchio.buildModelFromMJCF(str(path))
    tree, n = Tree(model, range(model.njnt)), model.njnt
    start = np.append(model.key_qpos[0], np.zeros(n))
    weights = {"hand": 1.0, "posture": 1e-3, "effort": 1e-5, "final": 100.0}

    def hand_error(s):
        return Posture(tree, s.x[:n]).frame(tree.frame(hand))[1] - s.parameter("goal", 3)

    cost = [
        Term("hand", hand_error, weights["hand"], when="running"),
        Term("posture", lambda s: s.x - ca.DM(start), weights["posture"], when="running"),
        Term("effort", lambda s: s.u, weights["effort"], when="running"),
        Term("final", hand_error, weights["final"], when="final"),
    ]
    problem, data = Problem(rigid_body_model(model), cost, KNOTS), mujoco.MjData(model)
    data.qpos = start[:n]
    mujoco.mj_forward(model, data)
    holding = np.tile(data.qfrc_bias, (KNOTS, 1))
    solver, totals, counts = Ilqr(problem, tolerance=0), [], []
    for goal in data.site(hand).xpos + np.random.default_rng(0).uniform(-0.2, 0.2, (10, 3)):
        problem["goal"] = goal

        def ours(iterations):
            solver.iterations = iterations
            return solver.solve(start, holding).cost

        def theirs(kind, goal=goal):
            peer = kind(crocoddyl_problem(arm, hand, start, goal, weights))
            peer.th_stop = 1e-16
            states, controls = crocoddyl.StdVec_VectorXs(), crocoddyl.StdVec_VectorXs()
            states.extend([start] * (KNOTS + 1))
            controls.extend(list(holding))
            return lambda iterations: (peer.solve(states, controls, iterations, True), peer.cost)[1]

        solves = [ours, theirs(crocoddyl.SolverDDP), theirs(crocoddyl.SolverFDDP)]
        if needed := fewest_iterations(solves, same=1e-4, most=40):
            counts.append(needed)
            totals.append(median_seconds([lambda s=s, n=n: s(n) for s, n in zip(solves, needed, strict=True)], 5))
    (mine, *peers), iterations = 1e3 * np.mean(totals, axis=0), np.mean(counts, axis=0)
    print(
        f"{name}, iLQR on {KNOTS} knots: {mine:.2f} ms in {iterations[0]:.1f} iterations; "
        f"Crocoddyl's faster of DDP and FDDP {min(peers):.1f} ms in {iterations[1:].min():.1f}, "
        f"{min(peers) / mine:.1f}x ({10 - len(totals)} of 10 goals left out for ending in different minima)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in ("panda", "gen3"):
            rollouts(name, public_arm(name, Path(folder))[0])
        if "--rollouts" not in sys.argv:
            ilqr("panda", *public_arm("panda", Path(folder)))
