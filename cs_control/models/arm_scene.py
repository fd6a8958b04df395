"""The shapes that an arm can touch with, added to its model once for the planner and the simulator alike."""

from collections import Counter
from collections.abc import Sequence

import mujoco
import numpy as np
from mujoco import mjtGeom

from cs_control.errors import InputError
from cs_control.models.chain import ancestors, joint_ranges, random_positions
from cs_control.world.solids import MAX_OBSTACLES, Solid

OBSTACLE, ADDED = "cs_control obstacle", "cs_control capsule"
_THICKNESS = 0.03  # an added capsule's radius, as a share of the arm's length
_NEAR = 0.01  # m
_KINDS = {"sphere": mjtGeom.mjGEOM_SPHERE, "box": mjtGeom.mjGEOM_BOX, "cylinder": mjtGeom.mjGEOM_CYLINDER}


def add_surroundings(spec: mujoco.MjSpec, floor: float | None) -> None:
    """Let every solid geom touch every other, and add the floor and room for obstacles."""
    spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE  # Its trees would go stale as obstacles change.
    spec.compiler.discardvisual = spec.compiler.fusestatic = False
    for geom in spec.geoms:
        if geom.contype or geom.conaffinity:
            geom.contype = geom.conaffinity = 1
    if floor is not None and not any(geom.type == mjtGeom.mjGEOM_PLANE and geom.contype for geom in spec.geoms):
        _add_geom(spec.worldbody, type=mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, floor), friction=(0.1, 0, 0))
    for k in range(MAX_OBSTACLES):
        body = spec.worldbody.add_body(name=f"{OBSTACLE} {k}", mocap=True)
        _add_geom(body, name=body.name, type=mjtGeom.mjGEOM_SPHERE, size=(0.1, 0, 0), contype=0, conaffinity=0)


def add_missing_capsules(spec: mujoco.MjSpec, data: mujoco.MjData, joints: list[int], hand: np.ndarray) -> None:
    """Give each bare link a capsule from its joint to the next, or to the hand. `data` holds any posture."""
    model = data.model
    ends = np.vstack([data.xanchor[joints], hand])
    radius = _THICKNESS * max(0.3, np.linalg.norm(np.diff(ends, axis=0), axis=1).sum())
    solid = model.body_weldid[model.geom_bodyid[model.geom_contype > 0]]
    root = model.body_parentid[model.jnt_bodyid[joints[0]]]
    links = [(root, data.xpos[root], ends[0])] if root else []
    links += [(model.jnt_bodyid[joint], ends[k], ends[k + 1]) for k, joint in enumerate(joints)]
    for k, (body, start, end) in enumerate(links):
        bare = model.body_weldid[body] not in solid if model.body_weldid[body] else not model.body_contype[body]
        length = float(np.linalg.norm(end - start))
        if k == len(links) - 1 and length:  # The hand itself stays on the surface, so that it can come up to things.
            end, length = end + (start - end) * min(1, radius / length), length - radius
        if bare and length > 1e-3:
            local = (np.array([start, end]) - data.xpos[body]) @ data.xmat[body].reshape(3, 3)
            shape = {"type": mjtGeom.mjGEOM_CAPSULE, "fromto": local.ravel(), "size": (radius, 0, 0)}
            _add_geom(spec.bodies[body], name=f"{ADDED} {k}", rgba=(0.8, 0.82, 0.86, 1), **shape)


def exclude_neighbours(spec: mujoco.MjSpec, data: mujoco.MjData, joints: list[int], *, trusted: bool) -> None:
    """Ignore pairs of bodies that are together by design: in nearly every posture, or in a `trusted` one in `data`."""
    model, random = data.model, np.random.default_rng(0)
    model.geom_margin[:] = _NEAR / 2
    base = ancestors(model, int(model.jnt_bodyid[joints[0]]))[-1]

    def touching(within: float) -> set[tuple[int, ...]]:
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return {
            tuple(sorted(pair)) for pair in model.geom_bodyid[data.contact.geom[data.contact.dist < within]].tolist()
        }

    always = {pair for pair in touching(0) if trusted and (model.body_rootid[list(pair)] == base).all()}
    counts: Counter[tuple[int, ...]] = Counter()
    for positions in random_positions(joint_ranges(model)[joints], 200, random):
        data.qpos[model.jnt_qposadr[joints]] = positions
        counts.update(touching(_NEAR))
    always |= {pair for pair, count in counts.items() if count >= 190 and base in model.body_rootid[list(pair)]}
    for pair in sorted(always):
        bodies = [spec.bodies[body] for body in pair]
        for body, number in zip(bodies, pair, strict=True):
            body.name = body.name or f"cs_control body {number}"
        spec.add_exclude(bodyname1=bodies[0].name, bodyname2=bodies[1].name)


def place_obstacles(data: mujoco.MjData, obstacles: Sequence[Solid]) -> None:
    """Fill the room that `add_surroundings` made, without compiling."""
    if len(obstacles) > MAX_OBSTACLES:
        raise InputError(f"there are {len(obstacles)} obstacles; the limit is {MAX_OBSTACLES}")
    model = data.model
    geoms = model.geom(f"{OBSTACLE} 0").id + np.arange(MAX_OBSTACLES)
    bodies, used = model.geom_bodyid[geoms], np.arange(MAX_OBSTACLES) < len(obstacles)
    model.geom_contype[geoms] = model.geom_conaffinity[geoms] = used
    model.body_contype[bodies] = model.body_conaffinity[bodies] = used
    for geom, slot, solid in zip(geoms, model.body_mocapid[bodies], obstacles, strict=False):
        model.geom_type[geom], model.geom_aabb[geom, 3:] = _KINDS[solid.kind], solid.size
        model.geom_size[geom] = (solid.size[0], solid.size[2], 0) if solid.kind == "cylinder" else solid.size
        model.geom_rbound[geom] = np.linalg.norm(solid.size)
        data.mocap_pos[slot], data.mocap_quat[slot] = solid.position, solid.orientation


def _add_geom(body: mujoco.MjsBody, **attributes: object) -> None:
    """Weightless, and unaffected by the model's defaults."""
    plain = {"mass": 0, "contype": 1, "conaffinity": 1, "pos": (0, 0, 0), "quat": (1, 0, 0, 0), "margin": 0, "gap": 0}
    body.add_geom(**plain | attributes)
