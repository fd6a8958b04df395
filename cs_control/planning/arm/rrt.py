"""Paths through joint space: RRT-Connect (Kuffner and LaValle), then shortcuts and rounding."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cs_control.planning.arm.clearance import between

IsFree = Callable[[np.ndarray], bool]
_STRIDE = 0.6  # rad or m


def is_clear(is_free: IsFree, start: np.ndarray, end: np.ndarray) -> bool:
    return _all_free(is_free, between(start, end))


def _all_free(is_free: IsFree, postures: np.ndarray) -> bool:
    return all(map(is_free, postures[3::8])) and all(map(is_free, postures))  # The coarse pass finds most hits sooner.


class _Tree:
    def __init__(self, roots: Sequence[np.ndarray]) -> None:
        self.nodes, self._parents = np.array(roots), [-1] * len(roots)

    def grow(self, is_free: IsFree, target: np.ndarray, strides: int) -> bool:
        """Step toward `target` from the nearest node. True if every step was free, or it got there."""
        node = int(np.argmin(np.sum((self.nodes - target) ** 2, axis=1)))
        for _ in range(strides):
            here = self.nodes[node]
            distance = math.dist(here, target)
            there = target if distance <= _STRIDE else here + (target - here) * _STRIDE / distance
            if not is_clear(is_free, here, there):
                return False
            self.nodes, self._parents, node = np.vstack([self.nodes, there]), [*self._parents, node], len(self.nodes)
            if there is target:
                break
        return True

    def newest_branch(self) -> list[np.ndarray]:
        """From the newest node to its root."""
        nodes = [len(self.nodes) - 1]
        while self._parents[nodes[-1]] >= 0:
            nodes.append(self._parents[nodes[-1]])
        return list(self.nodes[nodes])


def connect(is_free: IsFree, start: np.ndarray, goals: Sequence[np.ndarray], targets: np.ndarray) -> np.ndarray | None:
    """Corners of a free path to any of `goals`, with one attempt for each row of `targets`."""
    for goal in goals:
        if is_clear(is_free, start, goal):
            return np.array([start, goal])
    trees = _Tree([start]), _Tree(goals)
    for k, target in enumerate(targets):
        first, second = trees[k % 2], trees[1 - k % 2]
        if first.grow(is_free, target, 1) and second.grow(is_free, first.nodes[-1], 1000):
            return np.array([*trees[0].newest_branch()[::-1], *trees[1].newest_branch()[1:]])
    return None


def filled(corners: np.ndarray) -> np.ndarray:
    return np.vstack([corners[:1], *map(between, corners[:-1], corners[1:])])


def shortened(is_free: IsFree, corners: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Closely spaced postures along a shorter path. Half the shortcuts straighten one joint only."""
    path = filled(corners)
    for attempt in range(60 if len(corners) > 2 else 0):
        first, last = np.sort(random.choice(len(path), 2, replace=False))
        stretch = np.linspace(path[first], path[last], last - first + 1)
        if attempt % 2:
            stretch = np.where(
                np.arange(path.shape[1]) == attempt // 2 % path.shape[1], stretch, path[first : last + 1]
            )
        else:
            stretch = filled(stretch[[0, -1]])
        if _all_free(is_free, stretch):
            path = np.vstack([path[:first], stretch, path[last + 1 :]])
    return path


def rounded(is_free: IsFree, path: np.ndarray, passes: int) -> np.ndarray:
    """With its corners averaged away wherever there is room, so that they can be taken at speed."""
    path = path.copy()
    for _ in range(passes):
        smooth = (path[:-2] + 2 * path[1:-1] + path[2:]) / 4
        for k in np.flatnonzero(np.abs(smooth - path[1:-1]).max(axis=1, initial=0) > 2e-5):
            if is_free(smooth[k]):
                path[k + 1] = smooth[k]
    return path
