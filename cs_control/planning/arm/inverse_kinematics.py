"""Joint positions that put the hand at a goal."""

import math

import mujoco
import numpy as np

from cs_control.models.arm import Arm
from cs_control.models.chain import hand_body
from cs_control.models.joint_motion import usable_ranges
from cs_control.world.solids import HandGoal

_RADIAN = 0.2  # m that an error of one radian counts as
_EXACT, _NEAR_ENOUGH = 1e-6, 4e-4  # m


class InverseKinematics:
    """Levenberg-Marquardt within the joints' ranges. For one thread."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._data = arm, arm.new_data()
        self._body, self._ranges = hand_body(arm.model, arm.hand_name), usable_ranges(arm).T
        self._jacobian = np.zeros((6, arm.model.nv))

    def error(self, positions: np.ndarray, goal: HandGoal) -> np.ndarray:
        """From the hand to the goal: three metres, and three radians if it has an orientation."""
        quaternion, position = self._arm.hand_pose(self._arm.pose(self._data, positions))
        if goal.orientation is None:
            return np.asarray(goal.position - position)
        turn = np.zeros(3)
        mujoco.mju_subQuat(turn, np.array(goal.orientation), quaternion)
        mujoco.mju_rotVecQuat(turn, turn.copy(), quaternion)
        return np.append(goal.position - position, turn)

    def descend(self, seed: np.ndarray, goal: HandGoal, steps: int = 200) -> tuple[np.ndarray, float]:
        """The posture that `seed` leads to, and how far its hand is from the goal."""
        model, data, (lowest, highest) = self._data.model, self._data, self._ranges
        positions, earlier = np.clip(seed, lowest, highest), math.inf
        for step in range(steps + 1):
            error = self.error(positions, goal)
            hand = goal.position - error[:3]
            error[3:] *= _RADIAN
            miss = math.hypot(*error)
            if miss < _EXACT or step == steps or (step % 8 == 0 and miss > 0.9 * earlier):
                break
            earlier = earlier if step % 8 else miss
            mujoco.mj_comPos(model, data)
            mujoco.mj_jac(model, data, self._jacobian[:3], self._jacobian[3:], hand, self._body)
            jacobian = self._jacobian[: len(error), self._arm.dofs]
            jacobian[3:] *= _RADIAN
            for _ in range(2):  # Again without the joints that a limit stops.
                move = (
                    np.linalg.solve(jacobian @ jacobian.T + (miss**2 / 2 + 1e-9) * np.eye(len(error)), error) @ jacobian
                )
                stopped = np.where(move > 0, positions >= highest, positions <= lowest)
                if not stopped.any():
                    break
                jacobian[:, stopped] = 0
            positions = np.clip(positions + move, lowest, highest)
        return positions, miss

    def solve(self, seed: np.ndarray, goal: HandGoal, near: np.ndarray) -> np.ndarray | None:
        """A solution, with each joint on the turn nearest `near` that its range allows."""
        positions, miss = self.descend(seed, goal)
        if miss > _NEAR_ENOUGH:
            return None
        fewest, most = (self._ranges - positions) / math.tau
        turns = np.clip(np.rint((near - positions) / math.tau), np.ceil(fewest), np.floor(most))
        return np.asarray(positions + math.tau * turns * self._arm.periodic)

    def weight(self, positions: np.ndarray) -> np.ndarray:
        """The torques that holding a posture takes."""
        model, data = self._data.model, self._arm.pose(self._data, positions)
        for stage in (mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_passive):
            stage(model, data)
        mujoco.mj_rne(model, data, 0, data.qfrc_bias)
        return np.asarray((data.qfrc_bias - data.qfrc_passive)[self._arm.dofs])
