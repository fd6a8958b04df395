"""A MuJoCo model's hinges and slides as a tree of links, in plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from cs_control.settings import unknown_name

WORLD = -1


class Placement(NamedTuple):
    """A frame fixed to a link, or to the `WORLD`."""

    link: int
    rotation: np.ndarray
    position: np.ndarray


@dataclass(frozen=True, eq=False)
class Link:
    """What one joint moves. Its frame is at the joint, with z along the axis."""

    placement: Placement  # on its parent, with the joint at zero
    slides: bool
    mass: float
    moment: np.ndarray  # mass times the centre of mass
    inertia: np.ndarray  # about the frame's origin
    buoyant: np.ndarray  # the (moment, mass) whose weight MuJoCo's `gravcomp` cancels


class Tree:
    """`joints` move, parents first. Every other joint is held at `held`, a full qpos, so its body joins its parent."""

    def __init__(self, model: mujoco.MjModel, joints: Sequence[int], held: np.ndarray | None = None) -> None:
        self.model, self.joints = model, list(joints)
        self.dofs = model.jnt_dofadr[self.joints]
        weightless = model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY
        self.gravity = np.zeros(3) if weightless else model.opt.gravity.copy()
        self._data = data = mujoco.MjData(model)
        data.qpos[:] = model.qpos0 if held is None else held
        data.qpos[model.jnt_qposadr[self.joints]] = 0
        mujoco.mj_kinematics(model, data)

        self._owner, parents = np.full(model.nbody, WORLD), {}
        for body in range(1, model.nbody):
            self._owner[body] = self._owner[model.body_parentid[body]]
            for link in np.flatnonzero(model.jnt_bodyid[self.joints] == body):
                parents[int(link)], self._owner[body] = self._owner[body], link
        self._frames = [(_along(data.xaxis[j], data.xmat[model.jnt_bodyid[j]]), data.xanchor[j]) for j in self.joints]
        self._frames.append((np.eye(3), np.zeros(3)))
        self.links = [self._link(link, int(parents[link])) for link in range(len(self.joints))]

    def frame(self, name: str) -> Placement:
        """A site, or else a body."""
        model, data = self.model, self._data
        sites, bodies = (
            [model.site(k).name for k in range(model.nsite)],
            [model.body(k).name for k in range(model.nbody)],
        )
        if name and name in sites:
            site = sites.index(name)
            return self._place(self._owner[model.site_bodyid[site]], data.site_xmat[site], data.site_xpos[site])
        if name and name in bodies:
            body = bodies.index(name)
            return self._place(self._owner[body], data.xmat[body], data.xpos[body])
        raise unknown_name("site or body", name, filter(None, sites + bodies))

    def geom(self, geom: int) -> Placement:
        owner = self._owner[self.model.geom_bodyid[geom]]
        return self._place(owner, self._data.geom_xmat[geom], self._data.geom_xpos[geom])

    def _place(self, link: int, rotation: np.ndarray, position: np.ndarray) -> Placement:
        axes, origin = self._frames[link]
        return Placement(int(link), _tidy(axes.T @ rotation.reshape(3, 3)), _tidy(axes.T @ (position - origin)))

    def _link(self, link: int, parent: int) -> Link:
        model, data = self.model, self._data
        weighted, buoyant, inertia = np.zeros(4), np.zeros(4), np.zeros((3, 3))
        for body in np.flatnonzero(self._owner == link):
            _, axes, centre = self._place(link, data.ximat[body], data.xipos[body])
            mass = model.body_mass[body]
            inertia += axes * model.body_inertia[body] @ axes.T
            inertia += mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))
            weighted += mass * np.append(centre, 1)
            buoyant += model.body_gravcomp[body] * mass * np.append(centre, 1)
        slides = model.jnt_type[self.joints[link]] == mujoco.mjtJoint.mjJNT_SLIDE
        placement = self._place(parent, *self._frames[link])
        return Link(placement, bool(slides), float(weighted[3]), _tidy(weighted[:3]), _tidy(inertia), buoyant)


def _along(axis: np.ndarray, body_axes: np.ndarray) -> np.ndarray:
    """Axes with z along `axis`, and x as near one of the body's as can be, which keeps rotations sparse."""
    candidates = body_axes.reshape(3, 3).T
    x = candidates[np.argmin(np.abs(candidates @ axis))]
    x = x - (x @ axis) * axis
    x /= np.linalg.norm(x)
    return np.column_stack([x, np.cross(axis, x), axis])


def _tidy(values: np.ndarray) -> np.ndarray:
    """Exact zeros and ones in place of rounding errors: multiplying by them then compiles to nothing."""
    whole = np.rint(values)
    return np.where(np.abs(values - whole) < 1e-14, whole + 0.0, values)
