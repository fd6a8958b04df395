"""Kinematics and dynamics of a tree of links, as expressions (Featherstone's algorithms in link coordinates)."""

from functools import cached_property

import casadi as ca
import numpy as np

from cs_control.kernels.algebra import symmetric
from cs_control.models.tree import WORLD, Link, Placement, Tree

_Z = ca.DM([0, 0, 1])

Pair = tuple[ca.SX, ca.SX]


class Posture:
    """The tree at joint positions `q`. Spatial vectors are pairs of an angular and a linear part."""

    def __init__(self, tree: Tree, q: ca.SX) -> None:
        self._tree, self._links = tree, tree.links
        self._parents = [link.placement.link for link in tree.links]
        self._steps = [_on_parent(link, q[k]) for k, link in enumerate(tree.links)]

    @cached_property
    def _in_world(self) -> dict[int, Pair]:
        frames = {WORLD: (ca.SX(np.eye(3)), ca.SX.zeros(3))}
        for k, (rotation, position) in enumerate(self._steps):
            axes, origin = frames[self._parents[k]]
            frames[k] = axes @ rotation, origin + axes @ position
        return frames

    def point(self, link: int, position: np.ndarray) -> ca.SX:
        axes, origin = self._in_world[link]
        return origin + axes @ ca.DM(position)

    def frame(self, placement: Placement) -> Pair:
        """Its rotation and position in the world."""
        rotation = self._in_world[placement.link][0] @ ca.DM(placement.rotation)
        return rotation, self.point(placement.link, placement.position)

    def inverse_dynamics(self, speeds: ca.SX, accelerations: ca.SX) -> ca.SX:
        """The joint forces for this motion under gravity, armature included (recursive Newton-Euler)."""
        zero = ca.SX.zeros(3)
        velocity, acceleration = {WORLD: (zero, zero)}, {WORLD: (zero, ca.SX(-self._tree.gravity))}
        forces = []
        for k, link in enumerate(self._links):
            (spin, drift), (spin_rate, drift_rate) = (
                self._to_child(k, *motion[self._parents[k]]) for motion in (velocity, acceleration)
            )
            own = _Z * speeds[k]
            if link.slides:
                drift_rate += _Z * accelerations[k] + ca.cross(spin, own)
                drift += own
            else:
                spin_rate += _Z * accelerations[k] + ca.cross(spin, own)
                drift_rate += ca.cross(drift, own)
                spin += own
            velocity[k], acceleration[k] = (spin, drift), (spin_rate, drift_rate)
            # Newton and Euler about the origin, with the origin's ordinary acceleration.
            moment, inertia, linear = ca.SX(link.moment), ca.SX(link.inertia), drift_rate + ca.cross(spin, drift)
            force = link.mass * linear + ca.cross(spin_rate, moment) + ca.cross(spin, ca.cross(spin, moment))
            forces.append((inertia @ spin_rate + ca.cross(spin, inertia @ spin) + ca.cross(moment, linear), force))
        return self._joint_forces(forces) + ca.DM(self._tree.model.dof_armature[self._tree.dofs]) * accelerations

    def gravity_compensation(self) -> ca.SX:
        """The joint forces that MuJoCo's `gravcomp` adds."""
        forces = []
        for k, link in enumerate(self._links):
            up = self._in_world[k][0].T @ ca.DM(-self._tree.gravity)
            forces.append((ca.cross(ca.DM(link.buoyant[:3]), up), float(link.buoyant[3]) * up))
        return self._joint_forces(forces)

    def mass_matrix(self) -> ca.SX:
        """By composite rigid bodies, armature included."""
        composite = [[link.mass, ca.SX(link.moment), ca.SX(link.inertia)] for link in self._links]
        matrix = ca.SX(ca.diag(ca.DM(self._tree.model.dof_armature[self._tree.dofs])))
        for k in reversed(range(len(composite))):
            mass, moment, inertia = composite[k]
            force = (ca.cross(moment, _Z), mass * _Z) if self._links[k].slides else (inertia @ _Z, ca.cross(_Z, moment))
            ancestor = k
            while ancestor != WORLD:
                matrix[ancestor, k] += force[self._links[ancestor].slides][2]
                force, ancestor = self._to_parent(ancestor, *force), self._parents[ancestor]
            if self._parents[k] != WORLD:
                (rotation, position), parent = self._steps[k], composite[self._parents[k]]
                turned = rotation @ moment
                moved = turned + mass * position
                shift = ca.skew(position) @ ca.skew(turned) + ca.skew(moved) @ ca.skew(position)
                parent[0] += mass
                parent[1] += moved
                parent[2] = symmetric(parent[2] + rotation @ inertia @ rotation.T - shift)
        return symmetric(matrix)

    def _joint_forces(self, forces: list[Pair]) -> ca.SX:
        for k, parent in reversed(list(enumerate(self._parents))):
            if parent != WORLD:
                torque, force = self._to_parent(k, *forces[k])
                forces[parent] = forces[parent][0] + torque, forces[parent][1] + force
        return ca.vertcat(*(force[link.slides][2] for force, link in zip(forces, self._links, strict=True)))

    def _to_child(self, link: int, angular: ca.SX, linear: ca.SX) -> Pair:
        rotation, position = self._steps[link]
        return rotation.T @ angular, rotation.T @ (linear + ca.cross(angular, position))

    def _to_parent(self, link: int, torque: ca.SX, force: ca.SX) -> Pair:
        rotation, position = self._steps[link]
        force = rotation @ force
        return rotation @ torque + ca.cross(position, force), force


def _on_parent(link: Link, q: ca.SX) -> Pair:
    rotation, position = ca.SX(link.placement.rotation), ca.SX(link.placement.position)
    if link.slides:
        return rotation, position + rotation[:, 2] * q
    cos, sin = ca.cos(q), ca.sin(q)
    return rotation @ ca.blockcat([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), position
