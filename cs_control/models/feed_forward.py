"""The torque that an arm's servos lack, because its fitted model differs from the one they were set up for."""

import casadi as ca
import numpy as np

from cs_control.models.arm import Arm
from cs_control.models.payload import joint_torques
from cs_control.world.reference import JointReference


class FeedForward:
    """It is sent beside the true reference, and depends on nothing measured, so it cannot make a servo unstable."""

    def __init__(self, arm: Arm) -> None:
        motion = [ca.SX.sym(name, len(arm.joints)) for name in "qva"]
        lacking = joint_torques(arm.tree, *motion) - joint_torques(arm.described.tree, *motion)
        self._torques, self._most = ca.Function("lacking", motion, [lacking], {"cse": True}), arm.max_torque

    def __call__(self, reference: JointReference) -> np.ndarray:
        """A row for each point. The last only holds the weight."""
        accelerations = np.zeros_like(reference.speeds)
        if len(reference.times) > 1:
            accelerations[:-1] = np.gradient(reference.speeds, reference.times, axis=0)[:-1]
        torques = self._torques(reference.positions.T, reference.speeds.T, accelerations.T).full().T
        return np.asarray(np.clip(torques, -self._most, self._most))
