"""What the learner node does for any robot: the teaching services, and training on a thread of its own."""

import os
from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from std_srvs.srv import Trigger

from cs_control.errors import InputError
from cs_control.irl.draft import Draft
from cs_control.irl.lessons import Lessons
from cs_control.ros import topics
from cs_control.ros.lesson_displays import LessonDisplays
from cs_control.ros.node import ERROR, OK, ScenarioNode
from cs_control.scenarios.config import Kind


class Teaching(ScenarioNode[Kind]):
    def __init__(self, kind: type[Kind], draft: Draft, line_width: float) -> None:
        super().__init__("learner", kind)
        self.lessons: Lessons | None = None
        self.draft, self.news = draft, (OK, "no map yet")
        self._worker = ThreadPoolExecutor(1, initializer=_lower_priority)
        self._jobs: list[Future] = []
        self.learned_cost, self._displays = self.writer(topics.LEARNED_COST), LessonDisplays(self, line_width)

    def offer_teaching(self) -> None:
        """Call this once the node is ready."""
        self.listen(topics.DEMONSTRATION, lambda message: self.attempt(lambda: self.add(self.points_of(message))))
        actions = {"start": self._start, "stop": self.finish, "undo": self._undo, "clear": self._clear}
        for name, action in actions.items():
            self.create_service(Trigger, topics.TEACHING_SERVICES[name], partial(self._serve, action))
        self.every(0.5, self._show)

    @abstractmethod
    def points_of(self, path: Any) -> np.ndarray: ...

    @abstractmethod
    def publish_cost(self, cost: Any) -> None: ...

    @abstractmethod
    def follow_recording(self) -> str:
        """Start or stop watching the robot, as the draft asks. Returns what the user should do while it records."""

    def attempt(self, action: Callable[[], str]) -> None:
        """Do what a user asked, and tell them how it went."""
        try:
            self.news = OK, action()
            self.get_logger().info(self.news[1])
        except (InputError, OSError) as error:
            self.news = ERROR, str(error)
            self.get_logger().error(self.news[1])
        self.follow_recording()
        self._show()

    def add(self, points: np.ndarray) -> str:
        unusable = self._taught().add(points).unusable
        self.relearn()
        note = f"; {unusable} of its points are off the map or on obstacles" if unusable else ""
        return f"added demonstration {len(self._taught().demonstrations)}{note}"

    def finish(self) -> str:
        if not self.draft:
            raise InputError("no demonstration is under way")
        news = self.add(self.draft.points)
        self.draft.clear()
        return news

    def relearn(self, afterwards: Callable[[], None] | None = None) -> None:
        lessons = self._taught()
        taught = lessons.demonstrations

        def learn() -> None:
            cost = lessons.learn() if lessons.demonstrations is taught else None
            if lessons.demonstrations is taught:
                self.publish_cost(cost)

        self._jobs += [self._worker.submit(job) for job in (learn, afterwards) if job]

    def _serve(
        self, action: Callable[[], str], _request: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        self.attempt(action)
        response.success, response.message = self.news[0] == OK, self.news[1]
        return response

    def _start(self) -> str:
        if self.draft:
            raise InputError("a demonstration is already under way; stop or undo it first")
        self.draft.start_recording()
        return f"recording; {self.follow_recording()}, then call teach/stop"

    def _undo(self) -> str:
        if self.draft:
            self.draft.undo()
            return "undid the last step of the demonstration under way"
        self._taught().undo()
        self.relearn()
        return f"undid a demonstration; {len(self._taught().demonstrations)} left"

    def _clear(self) -> str:
        self.draft.clear()
        self._taught().clear()
        self.relearn()
        return "cleared all demonstrations"

    def _taught(self) -> Lessons:
        if not self.lessons:
            raise InputError("there is no map yet")
        return self.lessons

    def _show(self) -> None:
        while self._jobs and self._jobs[0].done():
            self._jobs.pop(0).result()  # A bug in training must not pass unseen.
        while self.lessons and self.lessons.problems:
            self.news = ERROR, self.lessons.problems.pop(0)
            self.get_logger().error(self.news[1])
        count = len(self.lessons.demonstrations) if self.lessons else 0
        self.report(*self.news, demonstrations=count, learning=bool(self._jobs) or not self.lessons)
        self._displays.draw(self.lessons.demonstrations if self.lessons else {}, self.draft.points)


def _lower_priority() -> None:
    """Train only on idle time. A merely nice thread still holds the controller up for a scheduler tick now and then."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
