"""The learner node: demonstrations in, a cost out. Training runs on a thread of its own."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
import platformdirs
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from cs_control.errors import InputError
from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.draft import Draft
from cs_control.irl.lessons import Lessons
from cs_control.planning.timeouts import TELEOP_TIMEOUT
from cs_control.ros import convert, topics
from cs_control.ros.lesson_displays import LessonDisplays
from cs_control.ros.node import ERROR, OK, ScenarioNode
from cs_control.storage.costs import load_cost
from cs_control.storage.lessons import LessonStore
from cs_control.world.distance import DistanceField


class LearnerNode(ScenarioNode):
    def __init__(self) -> None:
        super().__init__("learner")
        self._base = load_cost(self.settings.cost) if self.settings.cost else None
        self._lessons: Lessons | None = None
        self._early: list[np.ndarray] = []
        self._draft, self._teleop_at = Draft(), -np.inf
        self._odometry: Subscription | None = None
        self._worker = ThreadPoolExecutor(1, initializer=_lower_priority)
        self._jobs: list[Future] = []
        self._news = OK, "no map yet"

        self._cost, self._cost_map = self.writer(topics.LEARNED_COST), self.writer(topics.COST_MAP)
        self._displays = LessonDisplays(self)
        self.listen(topics.MAP, lambda message: self._attempt(partial(self._on_map, message)))
        self.listen(topics.DEMONSTRATION, lambda message: self._attempt(partial(self._on_demonstration, message)))
        self.listen(topics.CLICKED_POINT, lambda message: self._attempt(partial(self._on_click, message)))
        self.listen(topics.TELEOP, lambda _: setattr(self, "_teleop_at", time.monotonic()))
        actions = {"start": self._start, "stop": self._stop, "undo": self._undo, "clear": self._clear}
        for name, action in actions.items():
            self.create_service(Trigger, topics.TEACHING_SERVICES[name], partial(self._serve, action))
        self.every(0.5, self._show)

    def _serve(
        self, action: Callable[[], str], _request: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        self._attempt(action)
        response.success, response.message = self._news[0] == OK, self._news[1]
        return response

    def _attempt(self, action: Callable[[], str]) -> None:
        """Do what a user asked, and tell them how it went."""
        try:
            self._news = OK, action()
            self.get_logger().info(self._news[1])
        except (InputError, OSError) as error:
            self._news = ERROR, str(error)
            self.get_logger().error(self._news[1])
        # Odometry is heard only while recording; otherwise it would wake this node just as the controller needs a core.
        if self._draft.recording and not self._odometry:
            self._odometry = self.listen(topics.ODOM, self._on_odometry)
        elif self._odometry and not self._draft.recording:
            self.destroy_subscription(self._odometry)
            self._odometry = None
        self._show()

    def _on_map(self, message: OccupancyGrid) -> str:
        self.check_frame(topics.MAP, message.header)
        occupancy, first = convert.from_grid(message), self._lessons is None
        root = self.settings.state_dir or platformdirs.user_state_path("cs_control")
        store = LessonStore(root / self.get_namespace().lstrip("/") / f"map-{occupancy.fingerprint}")
        if not self._lessons or self._lessons.store.folder != store.folder:
            self._lessons = Lessons(LearningGrid(DistanceField(occupancy)), store, self._base, self.settings.seed)
            self._relearn()
        if first:
            self._jobs.append(self._worker.submit(_warm_up))
        while self._early:
            self._attempt(partial(self._add, self._early.pop(0)))
        return f"{len(self._lessons.demonstrations)} demonstrations for this map, kept in {store.folder}"

    def _on_demonstration(self, message: Path) -> str:
        for header in (message.header, *(pose.header for pose in message.poses if pose.header.frame_id)):
            self.check_frame(topics.DEMONSTRATION, header)
        return self._add(convert.from_path(message))

    def _on_click(self, message: PointStamped) -> str:
        self.check_frame(topics.CLICKED_POINT, message.header)
        if not np.isfinite([message.point.x, message.point.y]).all():
            raise InputError("the clicked point holds a NaN or infinite value")
        if self._draft.click((message.point.x, message.point.y)):
            return self._stop()
        return f"{len(self._draft.points)} points clicked; click the last again to finish"

    def _on_odometry(self, message: Odometry) -> None:
        if message.header.frame_id.lstrip("/") == self.settings.map_frame:
            position = message.pose.pose.position
            self._draft.observe(
                (position.x, position.y), teleoperated=time.monotonic() - self._teleop_at < TELEOP_TIMEOUT
            )

    def _start(self) -> str:
        if self._draft:
            raise InputError("a demonstration is already under way; stop or undo it first")
        self._draft.start_recording()
        return "recording; drive on teleop/cmd_vel, then call teach/stop"

    def _stop(self) -> str:
        if not self._draft:
            raise InputError("no demonstration is under way")
        news = self._add(self._draft.points)
        self._draft.clear()
        return news

    def _undo(self) -> str:
        if self._draft:
            self._draft.undo()
            return "undid the last step of the demonstration under way"
        self._taught().undo()
        self._relearn()
        return f"undid a demonstration; {len(self._taught().demonstrations)} left"

    def _clear(self) -> str:
        self._draft.clear()
        self._taught().clear()
        self._relearn()
        return "cleared all demonstrations"

    def _add(self, points: np.ndarray) -> str:
        if not self._lessons:
            self._early.append(points)
            return "holding a demonstration until the map arrives"
        unusable = self._lessons.add(points).unusable
        self._relearn()
        note = f"; {unusable} of its points are off the map or on obstacles" if unusable else ""
        return f"added demonstration {len(self._lessons.demonstrations)}{note}"

    def _taught(self) -> Lessons:
        if not self._lessons:
            raise InputError("there is no map yet")
        return self._lessons

    def _relearn(self) -> None:
        lessons = self._taught()
        taught = lessons.demonstrations

        def learn() -> None:
            if lessons.demonstrations is taught and (cost := lessons.learn()):
                self._cost.publish(convert.to_learned_cost(cost))
                self._cost_map.publish(convert.to_grid(self.header(), cost.levels(), cost.resolution, cost.origin))

        self._jobs.append(self._worker.submit(learn))

    def _show(self) -> None:
        while self._jobs and self._jobs[0].done():
            self._jobs.pop(0).result()  # A bug in training must not pass unseen.
        while self._lessons and self._lessons.problems:
            self._news = ERROR, self._lessons.problems.pop(0)
            self.get_logger().error(self._news[1])
        count = len(self._lessons.demonstrations) if self._lessons else 0
        self.report(*self._news, demonstrations=count, learning=bool(self._jobs) or not self._lessons)
        self._displays.draw(self._lessons.demonstrations if self._lessons else {}, self._draft.points)


def _lower_priority() -> None:
    """Train only on idle time. A merely nice thread still holds the controller up for a scheduler tick now and then."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _warm_up() -> None:
    from cs_control.irl.deep import warm_up

    warm_up()
