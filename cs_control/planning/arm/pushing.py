"""Pushing a free body to a goal on its level."""

import math

import numpy as np

from cs_control.costs.proximity import obstacle_slots
from cs_control.errors import InputError, TaskError
from cs_control.models.pushing import Pushing
from cs_control.planning.arm.task import Task
from cs_control.planning.controller import Observation
from cs_control.world.solids import HandGoal

TOLERANCE = 0.02  # m
_PATIENCE = 15.0  # s without progress
_MARGINS = np.array([0.02, 0.012, 0.01])  # m to obstacles, the floor and the arm itself


class PushingTask(Task):
    shortest_period = 0.075

    def __init__(self, pushing: Pushing) -> None:
        self.pushing, self.touchable = pushing, pushing.geoms
        super().__init__(pushing.arm)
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
        braking = np.zeros((len(times) - 1, n))
        braking[:4] = -state[n:] / (times[4] - times[0])
        return Observation(self.pushing.state(state[:n], state[n:], self.pose), values, guesses=[braking])
