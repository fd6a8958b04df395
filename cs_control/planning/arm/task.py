"""What an arm's pilot asks of the job at hand."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from cs_control.errors import InputError, TaskError
from cs_control.models.arm import Arm
from cs_control.planning.controller import Observation
from cs_control.planning.status import Mode, Status
from cs_control.world.bumps import PathCost
from cs_control.world.solids import HandGoal, Solid

_MOST_LAPSES = 5


class Task(ABC):
    touchable: Sequence[int] = ()
    """Geoms that the arm may touch."""
    shortest_period = 0.015
    """Seconds between plans."""

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.goal: HandGoal | None = None
        self.cost: PathCost | None = None
        self.obstacles: Sequence[Solid] = ()
        self.arrived, self._lapses = False, 0
        self.failure: InputError | TaskError | None = None
        self.end_room = np.inf
        """The room that the arm has where it is going."""
        self.search_seconds = 0.0
        """What the last `observe` spent on slow work, which a node does on another thread."""
        data = arm.new_data()
        self._fixtures = arm.solids(data, [g for g in arm.geoms if not arm.moving[g] and g not in self.touchable])
        base = data.xanchor[arm.joints[0]]
        # The arm's own base is always next to it, and would hide every other obstacle.
        self._fixtures = [s for s in self._fixtures if np.linalg.norm(s.position - base) > 0.3 or max(s.size) > 0.2]

    @property
    def status(self) -> Status:
        over = Status.of_task(self.failure, has_goal=self.goal is not None, arrived=self.arrived)
        return over or Status(Mode.DRIVING, "moving to the goal")

    def set_goal(self, goal: HandGoal | None, failure: InputError | None = None) -> None:
        """A goal that cannot be used still replaces the last one: its sender no longer wants that."""
        self.goal, self.arrived, self.failure, self._lapses = goal, False, failure, 0

    def note_lapse(self) -> None:
        """The arm has fallen far behind a move. One that is blocked must not be pushed on for ever."""
        self._lapses += 1
        if self._lapses >= _MOST_LAPSES and self.goal and not self.arrived:
            self.failure = TaskError("the arm does not follow its commands; is it blocked, or is nothing listening?")

    def set_obstacles(self, obstacles: Sequence[Solid]) -> None:
        self.obstacles = obstacles

    def set_cost(self, cost: PathCost | None) -> None:
        self.cost = cost

    @abstractmethod
    def restart(self) -> None:
        """The arm is no longer where it was told to be."""

    @abstractmethod
    def observe(self, state: np.ndarray, measured: np.ndarray, times: np.ndarray) -> Observation | None:
        """What the controller should plan from; None to brake. `state` is the commanded positions and speeds."""
