"""An arm and a free body that it pushes, in the MuJoCo engine."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from cs_control.models import chain
from cs_control.models.arm import Arm
from cs_control.models.arm_scene import OBSTACLE
from cs_control.models.dynamics import engine_model
from cs_control.models.joint_motion import SPEED_SHARE, accelerations
from cs_control.models.servos import hold_others, with_servos
from cs_control.world.solids import rotation_of

_LONGEST_STEP = 0.014  # s


class Pushing:
    """The controls are joint accelerations, as in `joint_model`: each drives a speed servo through an integrator."""

    def __init__(self, arm: Arm, body: str, dt: float) -> None:
        model = arm.model
        start = chain.free_body(model, body)
        self.arm, self.body, self.place = arm, body, slice(start, start + 7)
        self.geoms = [geom for geom in arm.geoms if model.body_rootid[model.geom_bodyid[geom]] == model.body(body).id]
        extent = (np.abs(model.geom_pos[self.geoms]) + model.geom_aabb[self.geoms, 3:]).max(axis=0, initial=0)
        self.radius = float(extent[:2].max())
        self.upward = rotation_of(arm.hand_pose(arm.new_data())[0].tolist())[2]
        """The world's z in the hand's frame at home, which pushing keeps."""

        substeps = math.ceil(dt / _LONGEST_STEP)
        spec = with_servos(arm, dt / substeps)
        for moved in chain.ancestors(model, chain.hand_body(model, arm.hand_name)):
            spec.bodies[moved].gravcomp = 1
        for slot in [one for one in spec.bodies if one.name.startswith(OBSTACLE)]:
            spec.delete(slot)  # The cost and the stop check see to obstacles.
        for servo, speed, accel in zip(spec.actuators, SPEED_SHARE * arm.max_speed, arm.max_accel, strict=True):
            servo.set_to_velocity(kv=-4 * servo.biasprm[2])
            servo.dyntype, servo.actearly = mujoco.mjtDyn.mjDYN_INTEGRATOR, True
            servo.actlimited, servo.actrange = True, (-speed, speed)
            servo.ctrllimited, servo.ctrlrange = True, (-accel, accel)
        physics = spec.compile()
        hold_others(arm, physics)
        self.model = replace(engine_model(physics, substeps), controls=accelerations(arm))

    def state(self, positions: np.ndarray, speeds: np.ndarray, pose: np.ndarray) -> np.ndarray:
        """The body is taken to be at rest, as friction keeps one that is pushed slowly."""
        qpos, qvel = self.arm.held.copy(), np.zeros(self.arm.model.nv)
        qpos[self.arm.qpos], qpos[self.place], qvel[self.arm.dofs] = positions, pose, speeds
        return np.concatenate([qpos, qvel, speeds])
