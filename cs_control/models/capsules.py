"""Any geom as a capsule: the smooth stand-in that costs use. Safety checks use the true shapes."""

from typing import NamedTuple

import mujoco
import numpy as np

from cs_control.models.tree import Tree


class Capsule(NamedTuple):
    link: int
    ends: np.ndarray  # (2, 3), in the link's frame
    radius: float


def geom_kind(model: mujoco.MjModel, geom: int) -> str:
    return str(mujoco.mjtGeom(model.geom_type[geom]).name[7:].lower())


def fitted(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, float]:
    """Ends in the geom's frame, and a radius. MuJoCo has already put a mesh on its principal axes."""
    kind, size = geom_kind(model, geom), model.geom_size[geom]
    if kind in ("sphere", "capsule"):
        return np.outer([-1, 1], [0, 0, size[1] * (kind == "capsule")]), float(size[0])
    centre, half = np.split(model.geom_aabb[geom], 2)
    _, middle, longest = np.sort(half)
    return centre + np.outer([-1, 1], np.eye(3)[np.argmax(half)] * (longest - middle)), float(middle)


def link_capsules(tree: Tree, geoms: list[int]) -> list[Capsule]:
    """One for each link that has any of `geoms`: between their furthest ends, as thick as the thickest."""
    capsules = []
    for link in range(len(tree.links)):
        parts = []
        for geom in geoms:
            if (placement := tree.geom(geom)).link == link:
                ends, radius = fitted(tree.model, geom)
                parts.append(Capsule(link, ends @ placement.rotation.T + placement.position, radius))
        if parts:
            points = np.vstack([part.ends for part in parts])
            apart = np.linalg.norm(points[:, None] - points, axis=-1)
            furthest = list(np.unravel_index(np.argmax(apart), apart.shape))
            capsules.append(Capsule(link, points[furthest], max(part.radius for part in parts)))
    return capsules
