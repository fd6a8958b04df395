"""An arm read from MJCF or URDF: its joints, limits, hand and shapes."""

import copy
import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property

import mujoco
import numpy as np

from cs_control.errors import InputError
from cs_control.models import arm_scene, chain
from cs_control.models.arm_settings import ArmSettings
from cs_control.models.capsules import Capsule, fitted, geom_kind, link_capsules
from cs_control.models.payload import add_payload, payload_of
from cs_control.models.tree import WORLD, Tree
from cs_control.storage.arms import Description, compiled
from cs_control.world.solids import Solid


class Arm:
    """The arm is the chain of joints that move the hand. Every other joint, such as a gripper's, is held at home.

    `model` and `spec` are the user's, with the shapes of `arm_scene` added. Takes over `description`.
    """

    def __init__(self, description: Description, settings: ArmSettings) -> None:
        self.settings, self.spec = settings, description.spec
        arm_scene.add_surroundings(self.spec, settings.floor)
        model = compiled(description)
        self.hand_name = settings.end_effector or chain.default_hand(model)
        self.joints = joints = chain.joints_to(model, chain.hand_body(model, self.hand_name))
        chain.check_chain(model, joints, self.hand_name, description.mimics)
        self.names = [chain.joint_name(model, joint) for joint in joints]
        self.ranges = chain.joint_ranges(model)[joints]
        self.qpos, self.dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        """Where the arm's joints are in MuJoCo's arrays."""
        keyed = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home") >= 0
        self.held = (model.key("home").qpos if keyed else model.qpos0).copy()
        """The whole model's qpos at home."""
        scalar = model.jnt_type >= mujoco.mjtJoint.mjJNT_SLIDE.value
        places = model.jnt_qposadr[scalar]
        self.held[places] = np.clip(self.held[places], *chain.joint_ranges(model)[scalar].T)

        self.model, self.tree = model, Tree(model, joints, self.held)
        self.hand = self.tree.frame(self.hand_name)
        data = self.new_data()
        arm_scene.add_missing_capsules(self.spec, data, joints, self.hand_pose(data)[1])
        self.model = compiled(description)
        arm_scene.exclude_neighbours(self.spec, self.new_data(), joints, trusted=keyed)
        self.model = model = compiled(description)
        self.tree = Tree(model, joints, self.held)
        if not keyed:
            self._find_clear_home()
        self.home = self.held[self.qpos]

        slides = np.array([link.slides for link in self.tree.links])
        self.periodic = ~slides
        """Whether a whole turn brings each joint back."""
        scale = np.where(slides, 1 / 3, 1)
        own_speeds = [description.speed_limits.get(name, np.inf) for name in self.names]
        self.max_speed = settings.speed_scale * np.minimum(scale * settings.max_joint_speed, own_speeds)
        self.max_torque = np.array([chain.torque_limit(model, joint) for joint in joints])
        self.max_accel = self._affordable()
        self.described = self
        """As its file has it, without anything fitted. Its servos know only this."""

    def fitted(self, values: Mapping[str, float]) -> "Arm":
        """With the parameters that `identify` names, which the torque limits and accelerations then allow for."""
        described = self.described
        arm = copy.copy(described)
        arm.spec = described.spec.copy()
        add_payload(arm.spec, described.model, arm.hand_name, payload_of(values))
        for joint, damping in zip(arm.joints, described.dampings(values), strict=True):
            arm.spec.joints[joint].damping[0] = damping
        arm.model = arm.spec.compile()
        arm.tree = Tree(arm.model, arm.joints, arm.held)
        arm.max_accel = arm._affordable()
        return arm

    def dampings(self, values: Mapping[str, float]) -> np.ndarray:
        """Each joint's: the fitted one, or else the model's."""
        own = zip(self.names, self.model.dof_damping[self.dofs], strict=True)
        return np.array([values.get(f"damping.{name}", damping) for name, damping in own])

    def new_data(self) -> mujoco.MjData:
        """At home, with a model of its own, so that it can be changed and used on any thread."""
        data = mujoco.MjData(copy.copy(self.model))
        data.qpos = self.held
        mujoco.mj_kinematics(data.model, data)
        return data

    def pose(self, data: mujoco.MjData, positions: np.ndarray) -> mujoco.MjData:
        data.qpos[self.qpos] = positions
        mujoco.mj_kinematics(data.model, data)
        return data

    def hand_pose(self, data: mujoco.MjData) -> tuple[np.ndarray, np.ndarray]:
        """Its quaternion and position in a posed `data`."""
        is_site = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_SITE, self.hand_name) >= 0
        hand, quaternion = (data.site if is_site else data.body)(self.hand_name), np.zeros(4)
        mujoco.mju_mat2Quat(quaternion, hand.xmat)
        return quaternion, hand.xpos.copy()

    def hand_path(self, positions: Iterable[np.ndarray], data: mujoco.MjData | None = None) -> np.ndarray:
        """The hand's position in each posture. `data` saves making one."""
        data = data or self.new_data()
        return np.array([self.hand_pose(self.pose(data, row))[1] for row in positions]).reshape(-1, 3)

    @cached_property
    def geoms(self) -> list[int]:
        """The solid ones, without obstacles."""
        return np.flatnonzero(self.model.geom_contype).tolist()

    @cached_property
    def moving(self) -> np.ndarray:
        """For each geom, whether the arm's joints move it."""
        return np.array([self.tree.geom(geom).link != WORLD for geom in range(self.model.ngeom)])

    @cached_property
    def capsules(self) -> list[Capsule]:
        return link_capsules(self.tree, self.geoms)

    @cached_property
    def floor(self) -> float | None:
        planes = [geom for geom in self.geoms if geom_kind(self.model, geom) == "plane"]
        level = [place for place in map(self.tree.geom, planes) if place.rotation[2, 2] > 0.999]
        return max((float(place.position[2]) for place in level), default=None)

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same joints and geometry, wherever the file is."""
        places = np.round([link.placement.position for link in self.tree.links], 4) + 0.0
        return hashlib.sha256(repr((self.names, self.hand_name)).encode() + places.tobytes()).hexdigest()[:16]

    def solids(self, data: mujoco.MjData, geoms: list[int] | None = None) -> list[Solid]:
        """The shapes in a posed `data`, without planes. A mesh is given as its capsule."""
        model, solids, turn = self.model, [], np.zeros(4)
        for geom in self.geoms if geoms is None else geoms:
            kind, axes, position = geom_kind(model, geom), data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]
            size = model.geom_aabb[geom, 3:]
            mujoco.mju_mat2Quat(turn, axes.ravel())
            if kind not in ("sphere", "box", "cylinder"):
                (start, end), radius = fitted(model, geom)
                mujoco.mju_quatZ2Vec(turn, axes @ (end - start))
                position, size = position + axes @ (start + end) / 2, [radius, radius, np.linalg.norm(end - start) / 2]
            if kind != "plane":
                parts = (tuple(map(float, part)) for part in (position, size, turn, model.geom_rgba[geom]))
                solids.append(Solid(kind if kind in ("sphere", "box", "cylinder") else "capsule", *parts))
        return solids

    def _find_clear_home(self) -> None:
        """All zeros, as a URDF starts, folds some arms into themselves."""
        data, random = self.new_data(), np.random.default_rng(0)
        middle = np.where(np.isfinite(self.ranges), self.ranges, 0).mean(axis=1)
        for positions in (self.held[self.qpos], middle, *chain.random_positions(self.ranges, 1000, random)):
            mujoco.mj_collision(data.model, self.pose(data, positions))
            if not self.moving[data.contact.geom].any():
                self.held[self.qpos] = positions
                return
        raise InputError("the arm touches itself or the floor in every posture; is floor:= at the right height?")

    def _affordable(self) -> np.ndarray:
        """Accelerations for which the torque left after gravity suffices in nine of ten postures."""
        wanted = np.where(self.periodic, 1, 1 / 3) * self.settings.max_joint_accel
        data, shares = self.new_data(), []
        mass = np.zeros((self.model.nv, self.model.nv))
        for positions in chain.random_positions(self.ranges, 100, np.random.default_rng(0)):
            data.qpos[self.qpos] = positions
            mujoco.mj_forward(data.model, data)
            mujoco.mj_fullM(data.model, data, mass)
            spare = self.max_torque - np.abs(data.qfrc_bias - data.qfrc_passive)[self.dofs]
            shares.append(min(1, np.min(spare / (np.abs(mass[np.ix_(self.dofs, self.dofs)]) @ wanted))))
        return np.asarray(self.settings.speed_scale * (wanted * max(0.1, np.quantile(shares, 0.1))))
