"""The way from an arm's posture to a goal for its hand, round obstacles and by the learned cost."""

import math
from collections.abc import Sequence

import numpy as np

from cs_control.errors import TaskError
from cs_control.models.arm import Arm
from cs_control.models.chain import random_positions
from cs_control.planning.arm import rrt
from cs_control.planning.arm.clearance import LEAST_ROOM, Clearance
from cs_control.planning.arm.inverse_kinematics import InverseKinematics
from cs_control.planning.point_paths import PointPlanner
from cs_control.world.bumps import PathCost
from cs_control.world.solids import HandGoal

_SEEDS, _ENOUGH_SEEDS, _ENOUGH_POSTURES = 400, 24, 6
_OPENING = 0.04  # m of room that a route gains for each radian from a tight start or goal
_SAME = 0.3  # rad between postures that count as one


class RouteSearch:
    """For one thread."""

    def __init__(self, arm: Arm, seed: int = 0) -> None:
        self._arm, self._random = arm, np.random.default_rng(seed)
        self.clearance, self._kinematics, self._points = Clearance(arm), InverseKinematics(arm), PointPlanner(3)

    def find(self, start: np.ndarray, goal: HandGoal, cost: PathCost | None = None) -> np.ndarray:
        """Closely spaced postures. Raises `TaskError` with the reason if there is no way."""
        for thorough in (False, True):
            ends = self._goal_postures(start, goal, thorough)
            for wanted, attempts in ((self.clearance.comfort, 300), (2.5 * LEAST_ROOM, 2000))[: 1 + thorough]:
                is_free = self._rule(wanted, [start, *ends])
                if cost and (path := self._taught(is_free, start, ends[0], cost)) is not None:
                    return rrt.rounded(is_free, path, 6)
                if (path := self._connect(is_free, start, ends, attempts)) is not None:
                    return rrt.rounded(is_free, path, 30)
        raise TaskError(f"no way to the goal {goal} was found that is clear of obstacles")

    def is_passable(self, path: np.ndarray) -> bool:
        return all(map(self._rule(2 * LEAST_ROOM, []), path))

    def _connect(
        self, is_free: rrt.IsFree, start: np.ndarray, ends: list[np.ndarray], attempts: int
    ) -> np.ndarray | None:
        known = np.array([start, *ends])
        box = np.column_stack([known.min(axis=0) - 2.5, known.max(axis=0) + 2.5])
        targets = random_positions(np.clip(box, *self._arm.ranges.T[..., None]), attempts, self._random)
        corners = rrt.connect(is_free, start, ends, targets)
        return None if corners is None else rrt.shortened(is_free, corners, self._random)

    def _rule(self, wanted: float, anchors: Sequence[np.ndarray]) -> rrt.IsFree:
        """A posture is free with `wanted` room, or with less near an anchor that has less itself."""
        room = self.clearance.room
        tight = [(anchor, gap - 1e-4 - 0.1 * abs(gap)) for anchor in anchors if (gap := room(anchor)) < wanted]

        def is_free(positions: np.ndarray) -> bool:
            gap = room(positions)
            return gap >= wanted or any(
                gap >= least + _OPENING * max(0, math.dist(positions, anchor) - 0.1) for anchor, least in tight
            )

        return is_free

    def _goal_postures(self, start: np.ndarray, goal: HandGoal, thorough: bool) -> list[np.ndarray]:
        """Best first. Unless `thorough`, the posture next to the start does if it is roomy and near."""
        arm, found, reason = self._arm, list[tuple[float, np.ndarray]](), "is out of the arm's reach"
        seeds = random_positions(arm.ranges, _SEEDS, self._random)
        seeds[:8] = start + np.linspace(0, 0.7, 8)[:, None] * self._random.normal(size=(8, len(start)))
        for tried, seed in enumerate(seeds):
            if (len(found) >= _ENOUGH_POSTURES * (1 + 2 * thorough)) or (
                found and tried >= _ENOUGH_SEEDS and not thorough
            ):
                break
            if (end := self._kinematics.solve(seed, goal, start)) is None:
                continue
            if (room := self.clearance.room(end)) < 2e-4:
                reason = "can only be reached by touching an obstacle, the floor or the arm itself"
            elif (np.abs(self._kinematics.weight(end)) > 0.9 * arm.max_torque).any():
                reason = "needs more torque than the arm has"
            elif all(math.dist(end, other) > _SAME for _, other in found):
                seconds = float(np.max(np.abs(end - start) / arm.max_speed) * arm.max_speed.max())
                found.append((seconds + 3 * (1 - room / self.clearance.comfort) ** 2, end))
                if tried == 0 and found[0][0] < 1.5 and not thorough:
                    break
        if not found:
            raise TaskError(f"the goal {goal} {reason}")
        return [end for _, end in sorted(found, key=lambda pair: pair[0])]

    def _taught(self, is_free: rrt.IsFree, start: np.ndarray, end: np.ndarray, cost: PathCost) -> np.ndarray | None:
        """The straight line in joint space, bent until the hand is on its cheapest path; None if that is the line."""
        hand_path = self._points.plan(cost, *self._arm.hand_path([start, end], self.clearance.data))
        line = np.linspace(hand_path[0], hand_path[-1], len(hand_path))
        if np.abs(cost.bumps.at(np.array([hand_path, line]))).max() < 0.05 * np.abs(cost.bumps.at(cost.paths)).mean():
            return None
        corners = np.linspace(start, end, len(hand_path))
        for bent in np.linspace(self._arm.hand_path(corners, self.clearance.data), hand_path, 7)[1:]:
            corners[1:-1] = (corners[:-2] + 2 * corners[1:-1] + corners[2:]) / 4
            for k in range(1, len(corners) - 1):
                corners[k] = self._kinematics.descend(corners[k], HandGoal(tuple(bent[k])), 2)[0]
        # A lesson never opens an obstacle: the stretches that it blocks are gone round.
        pieces, free = [start[None]], [corner for corner in corners[1:-1] if is_free(corner)]
        for corner in (*free, end):
            if (piece := self._connect(is_free, pieces[-1][-1], [corner], 200)) is None:
                return None
            pieces.append(piece[1:])
        return np.vstack(pieces)
