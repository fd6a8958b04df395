"""A mass in an arm's hand, and the torques that moving the arm takes."""

from collections.abc import Mapping
from typing import NamedTuple

import casadi as ca
import mujoco
import numpy as np

from cs_control.models import chain
from cs_control.models.dynamics import passive_forces
from cs_control.models.rigid_body import Posture
from cs_control.models.tree import Tree
from cs_control.world.solids import rotation_of

CENTRE = ("centre.x", "centre.y", "centre.z")


class Payload(NamedTuple):
    """A point mass with no shape."""

    mass: float = 0.0
    centre: tuple[float, ...] = (0.0, 0.0, 0.0)  # in the hand's frame


def payload_of(values: Mapping[str, float]) -> Payload:
    """From fitted parameters."""
    return Payload(values.get("payload", 0.0), tuple(values.get(name, 0.0) for name in CENTRE))


def add_payload(spec: mujoco.MjSpec, model: mujoco.MjModel, hand: str, payload: Payload) -> None:
    """`model` has the same bodies as `spec`. The payload is a body of its own, which no `gravcomp` lifts."""
    if payload.mass:
        centre = np.array(payload.centre)
        if (site := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, hand)) >= 0:
            centre = model.site_pos[site] + rotation_of(model.site_quat[site].tolist()) @ centre
        inertial = {"explicitinertial": True, "mass": payload.mass, "ipos": centre, "inertia": (1e-9,) * 3}
        spec.bodies[chain.hand_body(model, hand)].add_body(**inertial)


def joint_torques(tree: Tree, positions: ca.SX, speeds: ca.SX, accelerations: ca.SX) -> ca.SX:
    """What the motors must give for this motion."""
    posture = Posture(tree, positions)
    helped = passive_forces(tree, positions, speeds) + posture.gravity_compensation()
    return posture.inverse_dynamics(speeds, accelerations) - helped
