"""A MuJoCo model as a `Model`: compiled equations where they are exact, and MuJoCo's engine elsewhere."""

import logging

import casadi as ca
import mujoco
import numpy as np
from mujoco import mjtBias, mjtDisableBit, mjtDyn, mjtGain, mjtIntegrator, mjtJoint, mjtTrn

from cs_control.errors import InputError
from cs_control.kernels.algebra import clip
from cs_control.models.engine import MujocoEngine
from cs_control.models.model import Model, Symbols, Variable
from cs_control.models.rigid_body import Posture
from cs_control.models.tree import Tree

_QUATERNION, _SPIN = ("qw", "qx", "qy", "qz"), ("spin_x", "spin_y", "spin_z")
_COORDINATES = {
    int(mjtJoint.mjJNT_FREE): (("x", "y", "z", *_QUATERNION), ("speed_x", "speed_y", "speed_z", *_SPIN)),
    int(mjtJoint.mjJNT_BALL): (_QUATERNION, _SPIN),
}
_IGNORED_FLAGS = (
    mjtDisableBit.mjDSBL_ACTUATION,
    mjtDisableBit.mjDSBL_CLAMPCTRL,
    mjtDisableBit.mjDSBL_DAMPER,
    mjtDisableBit.mjDSBL_SPRING,
)


def mujoco_model(model: mujoco.MjModel, *, contacts: bool = False) -> Model:
    """The equations if they can describe `model`, else the engine. Logs which, and why."""
    reason = "contacts are wanted" if contacts else missing_equations(model)
    logging.getLogger(__name__).info(describe_choice(reason))
    return engine_model(model) if reason else rigid_body_model(model)


def describe_choice(engine_reason: str) -> str:
    if engine_reason:
        return f"planning with the MuJoCo engine, because {engine_reason}"
    return "planning with compiled rigid-body equations, because only hinges and slides move and nothing is touched"


def missing_equations(model: mujoco.MjModel) -> str:
    """The first feature of `model` that `rigid_body_model` does not describe; empty if there is none."""
    joints = {
        "is a free joint": model.jnt_type == mjtJoint.mjJNT_FREE,
        "is a ball joint": model.jnt_type == mjtJoint.mjJNT_BALL,
        "has a non-linear spring": model.jnt_stiffnesspoly.any(axis=1) | (model.jnt_plasticadr >= 0),
        "has non-linear damping": model.dof_dampingpoly[model.jnt_dofadr].any(axis=1),
    }
    actuators = {
        "does not drive a joint directly": model.actuator_trntype != mjtTrn.mjTRN_JOINT,
        "has a state or a delay": (model.actuator_dyntype != mjtDyn.mjDYN_NONE) | (model.actuator_delay > 0),
        "is not a motor or a servo": (model.actuator_gaintype != mjtGain.mjGAIN_FIXED)
        | ~np.isin(model.actuator_biastype, [mjtBias.mjBIAS_NONE, mjtBias.mjBIAS_AFFINE])
        | (model.actuator_plugin >= 0),
        "has its own armature or damping": (model.actuator_armature != 0)
        | (model.actuator_damping != 0)
        | model.actuator_dampingpoly.any(axis=1),
    }
    for kind, named, features in (("joint", model.joint, joints), ("actuator", model.actuator, actuators)):
        for feature, present in features.items():
            for k in np.flatnonzero(present):
                return f"the {kind} {named(k).name or int(k)!r} {feature}"
    integrator = mjtIntegrator(model.opt.integrator)
    others = {
        "tendons": model.ntendon,
        "equality constraints": model.neq,
        "flexible bodies": model.nflex,
        "plugins": model.nplugin,
        "fluid forces": model.opt.density or model.opt.viscosity,
        "forces switched off": model.opt.disableactuator or model.opt.disableflags & sum(map(int, _IGNORED_FLAGS)),
        f"the {integrator.name[6:]} integrator": integrator.name[6:] not in ("EULER", "IMPLICITFAST"),
    }
    return next((f"the model has {feature}" for feature, present in others.items() if present), "")


def engine_model(model: mujoco.MjModel, substeps: int = 1, threads: int | None = None) -> Model:
    """Each control is held for `substeps` of the model's steps. By default, rollouts use every core."""
    return Model(*_variables(model), substeps * model.opt.timestep, MujocoEngine(model, substeps, threads))


def rigid_body_model(model: mujoco.MjModel) -> Model:
    """One `mj_step`, leaving out contacts, joint limits and friction loss. The state is (qpos, qvel)."""
    if reason := missing_equations(model):
        raise InputError(f"there are no equations for this model, because {reason}; use the MuJoCo engine")
    tree, n, dt = Tree(model, range(model.njnt)), model.njnt, model.opt.timestep
    servos_implicit = model.opt.integrator == mjtIntegrator.mjINT_IMPLICITFAST
    damping_implicit = servos_implicit or not model.opt.disableflags & mjtDisableBit.mjDSBL_EULERDAMP

    def step(s: Symbols) -> ca.SX:
        q, v = s.x[:n], s.x[n:]
        posture = Posture(tree, q)
        lift, through_actuators = posture.gravity_compensation(), ca.DM(model.jnt_actgravcomp.astype(float))
        driven, servo_damping = _actuation(model, q, v, s.u)
        driven, unsaturated = _limited(
            driven + through_actuators * lift, model.jnt_actfrclimited, model.jnt_actfrcrange
        )
        applied = driven + (1 - through_actuators) * lift + passive_forces(tree, q, v)
        # Damping taken at the end of the step acts as extra inertia.
        extra = dt * (damping_implicit * ca.DM(model.dof_damping) + servos_implicit * unsaturated * servo_damping)
        acceleration = s.solution(
            lambda a: posture.inverse_dynamics(v, a) + extra * a - applied, posture.mass_matrix() + ca.diag(extra)
        )
        return ca.vertcat(q + dt * (v + dt * acceleration), v + dt * acceleration)

    return Model(*_variables(model), dt, step)


def passive_forces(tree: Tree, q: ca.SX, speeds: ca.SX) -> ca.SX:
    """Of the joints' springs and dampers."""
    model = tree.model
    stretch = q - model.qpos_spring[model.jnt_qposadr[tree.joints]]
    return -ca.DM(model.jnt_stiffness[tree.joints]) * stretch - ca.DM(model.dof_damping[tree.dofs]) * speeds


def _actuation(model: mujoco.MjModel, q: ca.SX, v: ca.SX, controls: ca.SX) -> tuple[ca.SX, ca.SX]:
    """Joint forces, and the damping in them. A saturated servo does not damp."""
    affine = model.actuator_biastype == mjtBias.mjBIAS_AFFINE
    offset, spring, damper = map(ca.DM, model.actuator_biasprm[:, :3].T * affine)
    gears = ca.sparsify(ca.DM(np.eye(model.njnt)[model.actuator_trnid[:, 0]] * model.actuator_gear[:, :1]))
    forces = ca.DM(model.actuator_gainprm[:, 0]) * controls + offset + spring * (gears @ q) + damper * (gears @ v)
    forces, unsaturated = _limited(forces, model.actuator_forcelimited, model.actuator_forcerange)
    return gears.T @ forces, -(gears**2).T @ (damper * unsaturated)


def _limited(forces: ca.SX, limited: np.ndarray, ranges: np.ndarray) -> tuple[ca.SX, ca.SX]:
    """The forces within their ranges, and 1 for each that is strictly inside."""
    within, inside = ca.SX(forces), ca.SX.ones(forces.shape)
    for k in np.flatnonzero(limited).tolist():
        lowest, highest = ranges[k].tolist()
        within[k], inside[k] = clip(forces[k], lowest, highest), ca.logic_and(forces[k] > lowest, forces[k] < highest)
    return within, inside


def _variables(model: mujoco.MjModel) -> tuple[list[Variable], list[Variable]]:
    """States are named `elbow` and `elbow.speed`, or `puck.x` and so on; controls `<actuator>.command`."""
    positions, speeds = [], []
    for k in range(model.njnt):
        name = model.joint(k).name or model.body(model.jnt_bodyid[k]).name or f"joint{k}"
        position_parts, speed_parts = _COORDINATES.get(int(model.jnt_type[k]), ((), ("speed",)))
        positions += [Variable(f"{name}.{part}") for part in position_parts] or [Variable(name)]
        speeds += [Variable(f"{name}.{part}") for part in speed_parts]
    if model.nu != model.nactuator:
        raise InputError("an actuator with several inputs is not supported")
    controls = [
        Variable(
            f"{model.actuator(k).name or f'actuator{k}'}.command",
            "",
            *(model.actuator_ctrlrange[k].tolist() if model.actuator_ctrllimited[k] else ()),
        )
        for k in range(model.nu)
    ]
    return [*positions, *speeds, *(Variable(f"activation{k}") for k in range(model.na))], controls
