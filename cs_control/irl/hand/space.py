"""Demonstrations as both learners see them: states that put a hand somewhere, and bumps of cost over the hand.

Lengths are in the strokes' mean step, and each joint is scaled by how far it moves the hand.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import casadi as ca
import numpy as np
from scipy.spatial.distance import cdist

from cs_control.irl.spacing import covering, mean_step
from cs_control.irl.strokes import stroke
from cs_control.models.arm import Arm
from cs_control.models.rigid_body import Posture
from cs_control.world.bumps import MAX_BUMPS, PATH_STEPS, Bumps, PathCost
from cs_control.world.polyline import interpolate, thinned

_WIDTH = 1.8  # steps


@dataclass(frozen=True, eq=False)
class Postures:
    paths: np.ndarray
    """Joint positions at equal steps of the hand: (demonstrations, PATH_STEPS + 1, joints)."""
    hand: Callable[[np.ndarray], np.ndarray]
    """Forward kinematics, from n postures to n positions."""


def postures_of(arm: Arm, recordings: Sequence[np.ndarray]) -> Postures:
    """From each demonstration's rows of joint positions."""
    joints = ca.SX.sym("joints", len(arm.names))
    kinematics = ca.Function("hand", [joints], [ca.densify(Posture(arm.tree, joints).frame(arm.hand)[1])])

    def hand(postures: np.ndarray) -> np.ndarray:
        return np.asarray(kinematics(postures.T).full().T)

    paths, turn = [], 2 * np.pi * (arm.periodic & np.isinf(arm.ranges).all(axis=1))
    for rows in recordings:
        rows = np.where(turn > 0, np.unwrap(rows, axis=0), rows)
        smooth = stroke(rows - turn * np.rint((rows[0] - recordings[0][0]) / (2 * np.pi)))
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(hand(smooth), axis=0), axis=1)))
        paths.append(interpolate(np.linspace(0, along[-1], PATH_STEPS + 1), along, smooth))
    return Postures(np.array(paths), hand)


class Space:
    """States are the joints of `postures`, or without those the hand's own position."""

    def __init__(self, strokes: np.ndarray, postures: Postures | None = None) -> None:
        self.strokes, self._step, self.of_joints = strokes, mean_step(strokes), postures is not None
        shown = postures or Postures(strokes, lambda points: points)
        self._hand, rows = shown.hand, thinned(shown.paths, 20)[:, ::4].reshape(-1, shown.paths.shape[2])
        moved = [shown.hand(rows + nudge) - shown.hand(rows) for nudge in 1e-4 * np.eye(rows.shape[1])]
        levers = np.linalg.norm(moved, axis=2).mean(axis=1) / 1e-4
        self.scale = np.maximum(levers, 0.05 * levers.max()) / self._step
        """From joint positions to states."""
        self.paths = shown.paths * self.scale
        self.points = strokes.reshape(-1, 3) / self._step
        self.centres, reach = covering(self.points, MAX_BUMPS, _WIDTH / 2)
        self.width = max(_WIDTH, 1.2 * reach)

    def __str__(self) -> str:
        return f"{len(self.scale)} joints" if self.of_joints else "the hand's position"

    def hand(self, states: np.ndarray) -> np.ndarray:
        return self._hand(states / self.scale) / self._step

    def bumps(self, hands: np.ndarray) -> np.ndarray:
        """Each bump's height at each position."""
        return np.asarray(np.exp(cdist(hands, self.centres, "sqeuclidean") / (-2 * self.width**2)))

    def path_cost(self, weights: np.ndarray) -> PathCost:
        """The cost in metres, from `weights` beside which a mean step costs 1/2."""
        step = self._step
        return PathCost(Bumps(self.centres * step, np.full(3, self.width * step), weights * step**2), self.strokes)
