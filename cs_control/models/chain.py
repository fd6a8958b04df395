"""Which of a model's joints make the arm, and what they can do."""

import mujoco
import numpy as np
from mujoco import mjtEq, mjtJoint, mjtTrn

from cs_control.errors import InputError
from cs_control.settings import unknown_name

MAX_JOINTS = 16


def joint_name(model: mujoco.MjModel, joint: int) -> str:
    return str(model.joint(joint).name or f"joint{joint}")


def ancestors(model: mujoco.MjModel, body: int) -> list[int]:
    """From the body up to, but without, the world."""
    return [body, *ancestors(model, int(model.body_parentid[body]))] if body else []


def joints_to(model: mujoco.MjModel, body: int) -> list[int]:
    return [int(joint) for joint in np.flatnonzero(np.isin(model.jnt_bodyid, ancestors(model, body)))]


def hand_body(model: mujoco.MjModel, name: str) -> int:
    if (site := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, name)) >= 0:
        return int(model.site_bodyid[site])
    if (body := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name)) >= 0:
        return int(body)
    names = [model.site(k).name for k in range(model.nsite)] + [model.body(k).name for k in range(model.nbody)]
    raise unknown_name("end_effector", name, filter(None, names))


def free_body(model: mujoco.MjModel, name: str) -> int:
    """Where its pose starts in qpos."""
    free = np.flatnonzero(model.jnt_type == mjtJoint.mjJNT_FREE)
    places = {model.body(model.jnt_bodyid[joint]).name: int(model.jnt_qposadr[joint]) for joint in free}
    if name not in places:
        raise unknown_name("free body", name, places) if places else InputError("the model has no free body to push")
    return places[name]


def default_hand(model: mujoco.MjModel) -> str:
    """The last site, or else the last body, on the final link that all the longest chains share: before any fingers."""
    chains = [joints_to(model, body) for body in range(model.nbody)]
    longest = [set(chain) for chain in chains if len(chain) == max(map(len, chains))]
    bodies = [body for body, chain in enumerate(chains) if chain and set(chain) == set.intersection(*longest)]
    names = [model.body(body).name for body in bodies]
    names += [model.site(site).name for site in range(model.nsite) if model.site_bodyid[site] in bodies]
    if not any(names):
        raise InputError("give end_effector: the model has no single chain of joints that ends in a named site or body")
    return str([name for name in names if name][-1])


def check_chain(model: mujoco.MjModel, joints: list[int], hand: str, mimics: set[str]) -> None:
    """Raise unless each joint can be commanded on its own, by one number."""
    if not 0 < len(joints) <= MAX_JOINTS:
        raise InputError(f"{len(joints)} joints move the end_effector {hand!r}; an arm needs from 1 to {MAX_JOINTS}")
    coupled = model.eq_type == mjtEq.mjEQ_JOINT
    tied = {*model.eq_obj1id[coupled], *model.eq_obj2id[coupled]}
    tied |= set(model.wrap_objid[model.wrap_type == mujoco.mjtWrap.mjWRAP_JOINT])
    for k in np.flatnonzero(np.isin(model.eq_type, [mjtEq.mjEQ_CONNECT, mjtEq.mjEQ_WELD])):
        ends = np.array([model.eq_obj1id[k], model.eq_obj2id[k]])
        first, second = model.site_bodyid[ends] if model.eq_objtype[k] == mujoco.mjtObj.mjOBJ_SITE else ends
        tied |= set(joints_to(model, first)) ^ set(joints_to(model, second))
    for joint in joints:
        name, kind = joint_name(model, joint), mjtJoint(model.jnt_type[joint]).name[6:].lower()
        if kind in ("free", "ball"):
            raise InputError(
                f"the {kind} joint {name!r} moves the hand, and a JointTrajectory cannot command one; "
                "plan for such a model with the Python API's MuJoCo engine"
            )
        if joint in tied or name in mimics:
            raise InputError(
                f"the joint {name!r} is tied to others by a mimic, tendon or equality constraint, which is "
                "supported only beyond the end_effector"
            )


def actuators_of(model: mujoco.MjModel, joint: int) -> np.ndarray:
    return np.flatnonzero((model.actuator_trntype == mjtTrn.mjTRN_JOINT) & (model.actuator_trnid[:, 0] == joint))


def torque_limit(model: mujoco.MjModel, joint: int) -> float:
    """The most that the joint can be given in both directions; infinite if the model does not say."""
    total = 0.0
    for k in actuators_of(model, joint):
        most = np.abs(model.actuator_forcerange[k]).min() if model.actuator_forcelimited[k] else np.inf
        if model.actuator_biastype[k] == mujoco.mjtBias.mjBIAS_NONE and model.actuator_ctrllimited[k]:
            most = min(most, np.abs(model.actuator_ctrlrange[k] * model.actuator_gainprm[k, 0]).min())
        total += most * abs(model.actuator_gear[k, 0])
    own = np.abs(model.jnt_actfrcrange[joint]).min() if model.jnt_actfrclimited[joint] else np.inf
    return float(min(total or np.inf, own))


def joint_ranges(model: mujoco.MjModel) -> np.ndarray:
    return np.where(model.jnt_limited[:, None], model.jnt_range, (-np.inf, np.inf))


def random_positions(ranges: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    lowest, highest = np.where(np.isfinite(ranges), ranges, (-np.pi, np.pi)).T
    return random.uniform(lowest, highest, (count, len(ranges)))
