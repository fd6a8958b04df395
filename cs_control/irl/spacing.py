"""How far apart demonstrated points are, and where to put bumps among them."""

import numpy as np
from scipy.spatial import KDTree


def mean_step(paths: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(paths, axis=1), axis=-1).mean())


def covering(points: np.ndarray, most: int, near_enough: float = 0.5) -> tuple[np.ndarray, float]:
    """Centres spread evenly over `points`, and the furthest that any point is from one."""
    chosen, nearest = [0], np.linalg.norm(points - points[0], axis=1)
    while len(chosen) < most and nearest.max() > near_enough:
        chosen.append(int(np.argmax(nearest)))
        nearest = np.minimum(nearest, np.linalg.norm(points - points[chosen[-1]], axis=1))
    cells = KDTree(points[chosen]).query(points)[1]
    return np.array([points[cells == k].mean(axis=0) for k in range(len(chosen))]), float(nearest.max())
