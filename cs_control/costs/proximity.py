"""Gaps between an arm's capsules and obstacles, the floor and each other."""

from collections.abc import Sequence
from itertools import combinations

import casadi as ca
import mujoco
import numpy as np

from cs_control.models.arm import Arm
from cs_control.models.chain import random_positions
from cs_control.models.rigid_body import Posture
from cs_control.world.solids import Solid, rotation_of

OBSTACLE_SLOTS, SLOT_SIZE = 3, 16
"""How many obstacles a plan weighs, and the numbers for each: a box's axes, centre and half sizes, and a rounding."""
_MOST_PAIRS = 6
_FAR = 100.0


def gaps(arm: Arm, positions: ca.SX, obstacles: ca.SX) -> list[ca.SX]:
    """Three columns: to the nearest obstacle, to the floor, and between links."""
    posture = Posture(arm.tree, positions)
    ends = [[posture.point(capsule.link, end) for end in capsule.ends] for capsule in arm.capsules]
    radii = [capsule.radius for capsule in arm.capsules]
    slots = ca.vertsplit(obstacles, SLOT_SIZE)
    to_obstacles = [
        ca.mmin(ca.vertcat(*(_to_box(a, b, slot) for slot in slots))) - r for (a, b), r in zip(ends, radii, strict=True)
    ]
    to_floor = (
        []
        if arm.floor is None
        else [
            ca.fmin(start[2], end[2]) - radius - arm.floor
            for (start, end), radius in list(zip(ends, radii, strict=True))[2:]
        ]
    )
    to_links = [_between(*ends[i], *ends[j]) - radii[i] - radii[j] for i, j in _colliding_pairs(arm)]
    return [ca.SX(ca.vertcat(_FAR, *group)) for group in (to_obstacles, to_floor, to_links)]


def obstacle_slots(obstacles: Sequence[Solid], points: np.ndarray) -> np.ndarray:
    """The `obstacles` parameter, from those nearest `points`."""
    rows = [np.concatenate([np.eye(3).ravel(), [_FAR] * 3, np.zeros(4)])] * OBSTACLE_SLOTS
    for solid in obstacles:
        axes, size = rotation_of(solid.orientation), np.array(solid.size)
        rounding = 0.0 if solid.kind == "box" else size[0] if solid.kind == "capsule" else size.min()
        core = size * (0, 0, 1) if solid.kind == "capsule" else size - rounding
        rows.append(np.concatenate([axes.ravel(), solid.position @ axes, core, [rounding]]))

    def distance(row: np.ndarray) -> float:
        beyond = np.abs(points @ row[:9].reshape(3, 3) - row[9:12]) - row[12:15]
        return float(np.linalg.norm(np.maximum(beyond, 0), axis=1).min() - row[15])

    return np.concatenate(sorted(rows, key=distance)[:OBSTACLE_SLOTS])


def _to_box(start: ca.SX, end: ca.SX, slot: ca.SX) -> ca.SX:
    """From a segment to a rounded box, by projecting onto each in turn; exact for a sphere."""
    turn, centre, half = slot[:9].reshape((3, 3)), slot[9:12], slot[12:15]
    origin, along = turn @ start - centre, turn @ (end - start)
    inverse = 1 / (ca.sumsqr(end - start) + 1e-9)
    point = origin + along * _share(-ca.dot(origin, along) * inverse)
    point = origin + along * _share(ca.dot(ca.fmax(-half, ca.fmin(half, point)) - origin, along) * inverse)
    beyond = ca.fabs(point) - half
    return ca.sqrt(ca.sumsqr(ca.fmax(beyond, 0)) + 1e-10) + ca.fmin(ca.mmax(beyond), 0) - slot[15]


def _between(a: ca.SX, b: ca.SX, c: ca.SX, d: ca.SX) -> ca.SX:
    """From the segment ab to the segment cd."""
    first, second, apart = b - a, d - c, a - c
    aa, ab, bb = ca.sumsqr(first) + 1e-8, ca.dot(first, second), ca.sumsqr(second) + 1e-8
    along_first, along_second = ca.dot(first, apart), ca.dot(second, apart)
    s = _share((ab * along_second - bb * along_first) / (aa * bb * 1.0001 - ab**2))
    t = _share((ab * s + along_second) / bb)
    s = _share((ab * t - along_first) / aa)
    return ca.sqrt(ca.sumsqr(apart + s * first - t * second) + 1e-10)


def _share(value: ca.SX) -> ca.SX:
    return ca.fmax(0, ca.fmin(1, value))


def _colliding_pairs(arm: Arm) -> list[tuple[int, int]]:
    """The pairs of capsules whose links meet most often in random postures."""
    data, links = arm.new_data(), np.array([arm.tree.geom(geom).link for geom in range(arm.model.ngeom)])
    data.model.geom_margin[:] = 0.02
    meetings = np.zeros((len(arm.joints) + 1,) * 2, int)
    for positions in random_positions(arm.ranges, 1000, np.random.default_rng(0)):
        mujoco.mj_collision(data.model, arm.pose(data, positions))
        meetings[*np.sort(links[data.contact.geom]).T] += 1
    counts = {(i, j): meetings[a.link, b.link] for (i, a), (j, b) in combinations(enumerate(arm.capsules), 2)}
    return sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)[-_MOST_PAIRS:]
