"""An arm's model with a servo on each of its joints, in place of whatever actuators it had."""

import mujoco
import numpy as np

from cs_control.models import chain
from cs_control.models.arm import Arm

_BANDWIDTH = 60.0  # rad/s, of a servo that the model gives no gains for


def servo_gains(arm: Arm, joint: int) -> tuple[float, float]:
    """The model's own position servo if it is damped, or else a stiff, critically damped one."""
    model = arm.model
    for k in chain.actuators_of(model, joint):
        _, spring, damper = -model.actuator_biasprm[k, :3] * model.actuator_gear[k, 0] ** 2
        if model.actuator_biastype[k] == mujoco.mjtBias.mjBIAS_AFFINE and spring > 0 and damper > 0:
            return float(spring), float(damper)
    return _critical_gains(model, joint)


def with_servos(arm: Arm, timestep: float) -> mujoco.MjSpec:
    """One position servo for each of the arm's joints, and no other actuator. Give the result to `hold_others`."""
    spec, model = arm.spec.copy(), arm.model
    spec.option.integrator, spec.option.timestep = mujoco.mjtIntegrator.mjINT_IMPLICITFAST, timestep
    for element in (*spec.keys, *spec.sensors, *spec.actuators):
        spec.delete(element)
    for joint, name, limit in zip(arm.joints, arm.names, arm.max_torque, strict=True):
        spec.joints[joint].name = name
        # A feather-light link would make a saturated servo chatter; a real drive has inertia of its own.
        spec.joints[joint].armature = max(model.dof_armature[model.jnt_dofadr[joint]], 0.005)
        stiffness, damping = servo_gains(arm, joint)
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, gear=np.eye(6)[0])
        servo.set_to_position(kp=stiffness, kv=damping)
        servo.ctrllimited, servo.forcelimited = False, bool(np.isfinite(limit))
        servo.forcerange = (-limit, limit) if np.isfinite(limit) else (0, 0)
    return spec


def hold_others(arm: Arm, model: mujoco.MjModel) -> None:
    """Keep every other hinge and slide at home with a stiff spring, as a gripper's own controller would."""
    for joint in set(np.flatnonzero(model.jnt_type >= mujoco.mjtJoint.mjJNT_SLIDE.value).tolist()) - set(arm.joints):
        place, dof = model.jnt_qposadr[joint], model.jnt_dofadr[joint]
        model.jnt_stiffness[joint], model.dof_damping[dof] = _critical_gains(model, joint)
        model.qpos_spring[place] = arm.held[place]


def _critical_gains(model: mujoco.MjModel, joint: int) -> tuple[float, float]:
    slides = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE
    inertia = max(float(model.dof_M0[model.jnt_dofadr[joint]]), 2.0 if slides else 0.02)
    return inertia * _BANDWIDTH**2, 2 * inertia * _BANDWIDTH
