"""Pushing a free body to a goal on its level."""

import math

import casadi as ca
import numpy as np

from cs_control.costs.arm import pushing_point
from cs_control.costs.proximity import obstacle_slots
from cs_control.errors import InputError, TaskError
from cs_control.models.pushing import Pushing
from cs_control.planning.arm.follower import tracking_guess
from cs_control.planning.arm.inverse_kinematics import InverseKinematics
from cs_control.planning.arm.task import Task
from cs_control.planning.controller import Observation
from cs_control.world.solids import HandGoal

TOLERANCE = 0.02  # m
_PATIENCE = 15.0  # s without progress
_STRIDE, _STRIDE_TIME = 0.12, 0.4  # m, s
_MARGINS = np.array([0.02, 0.012, 0.01])  # m to obstacles, the floor and the arm itself


class PushingTask(Task):
    shortest_period = 0.075

    def __init__(self, pushing: Pushing) -> None:
        self.pushing, self.touchable = pushing, pushing.geoms
        super().__init__(pushing.arm)
        self._kinematics = InverseKinematics(pushing.arm)
        self.pose: np.ndarray | None = None
        """The body's position and quaternion; None while they are not known."""
        self._best: tuple[float, float] | None = None  # distance, and when

    def set_goal(self, goal: HandGoal | None, failure: InputError | None = None) -> None:
        super().set_goal(goal, failure)
        self.restart()

    def restart(self) -> None:
        self._best = None

    def observe(self, state: np.ndarray, measured: np.ndarray, times: np.ndarray) -> Observation | None:
        if self.goal is None or self.pose is None or self.arrived or self.failure:
            return None
        n, distance = len(measured), math.dist(self.goal.position[:2], self.pose[:2])
        if distance < 0.75 * TOLERANCE:
            self.arrived = not state[n:].any()
            return None
        if not self._best or distance < self._best[0] - 0.005:
            self._best = distance, times[0]
        elif times[0] - self._best[1] > _PATIENCE:
            self.failure = TaskError(f"{self.pushing.body} is stuck {distance:.2f} m from the goal {self.goal}")
            return None
        slots = obstacle_slots([*self.obstacles, *self._fixtures], self.pose[None, :3])
        values = {"goal": np.array(self.goal.position[:2]), "obstacles": slots, "margins": _MARGINS}
        guess = self._toward_pushing_point(state, self.pose[:3], values["goal"], times)
        return Observation(self.pushing.state(state[:n], state[n:], self.pose), values, guesses=[guess])

    def _toward_pushing_point(
        self, state: np.ndarray, body: np.ndarray, goal: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """A straight move that knows nothing of contact, for sampling to start from."""
        positions, dt = state[: len(state) // 2], times[1] - times[0]
        hand = -self._kinematics.error(positions, HandGoal((0, 0, 0)))
        target = pushing_point(ca.DM(hand), ca.DM(body), ca.DM(goal), self.pushing.radius)[0].full().ravel()
        reach = min(1, _STRIDE / (math.dist(hand, target) + 1e-9))
        move = self._kinematics.descend(positions, HandGoal(tuple(hand + reach * (target - hand))), 3)[0] - positions
        speeds = np.outer(times - times[0] < _STRIDE_TIME, move / _STRIDE_TIME)
        path = positions + np.minimum((times - times[0]) / _STRIDE_TIME, 1)[:, None] * move
        return tracking_guess(state, path, speeds, self.arm.max_accel, dt)
