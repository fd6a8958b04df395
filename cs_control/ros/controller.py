"""The controller node: a command for each odometry message, and a stop when there is none."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration

from cs_control.errors import InputError
from cs_control.planning.status import Mode, Status
from cs_control.ros import clouds, convert, topics
from cs_control.ros.node import ERROR, OK, WARN, ScenarioNode
from cs_control.ros.pilot_displays import PilotDisplays
from cs_control.ros.topics import Topic
from cs_control.scenarios.piloting import make_pilot, read_checked_map
from cs_control.world.motion import Command

_WATCHDOG_PERIOD = 0.065  # s; restarted by each command, so it sleeps while all is well and first bites at 0.26 s
_OLDEST_STATE = 0.3  # s
_LEVELS = {Mode.FAULT: ERROR, Mode.FAILED: ERROR, Mode.CAUTIOUS: WARN}


class ControllerNode(ScenarioNode):
    def __init__(self) -> None:
        super().__init__("controller")
        settings = self.settings
        self._cmd_vel = self.writer(topics.cmd_vel(stamped=settings.stamped_cmd_vel))
        if settings.map and not settings.sim:
            occupancy = read_checked_map(settings)
            self._map = self.writer(topics.MAP)
            self._map.publish(convert.to_grid(self.header(), occupancy.cells, occupancy.resolution, occupancy.origin))
        self._worker, self._answering = ThreadPoolExecutor(1, initializer=lambda: os.nice(10)), threading.Lock()
        self._pilot = pilot = make_pilot(settings, self._submit)
        self._displays = PilotDisplays(self, pilot)
        self._unusable: dict[str, str] = {}
        self._logged: Status | None = None
        self._was_ready = False

        self._rely_on(topics.MAP, lambda message: pilot.navigator.set_map(convert.from_grid(message)))
        self._rely_on(topics.LEARNED_COST, lambda message: pilot.navigator.set_cost(convert.from_learned_cost(message)))
        if settings.forecaster != "none":
            self._rely_on(topics.FORECASTS, lambda message: pilot.set_forecasts(clouds.from_cloud(message)))
        self.listen(topics.TELEOP, lambda message: pilot.set_teleop(convert.from_twist(message)))
        self.listen(topics.GOAL, self._on_goal)
        self.listen(topics.ODOM, self._on_odometry)
        self._watchdog = self.every(_WATCHDOG_PERIOD, lambda: self._send(pilot.watch()))

    def close(self) -> None:
        self._send(self._pilot.stop("shutting down"))
        self._cmd_vel.wait_for_all_acked(Duration(seconds=0.3))

    def _submit(self, job: Callable[[], Any]) -> Future:
        def between_commands() -> Any:
            with self._answering:  # Started any sooner, the job would take turns at the GIL with this command.
                pass
            return job()

        return self._worker.submit(between_commands)

    def _rely_on(self, topic: Topic, use: Callable[[Any], None]) -> None:
        """Subscribe to an input that the robot must not drive without: a bad message stops it until a good one."""

        def on_message(message: Any) -> None:
            try:
                if hasattr(message, "header"):
                    self.check_frame(topic, message.header)
                use(message)
                self._unusable.pop(topic.name, None)
            except InputError as error:
                self._unusable[topic.name] = f"cannot use {topic.name}: {error}"

        self.listen(topic, on_message)

    def _on_goal(self, message: PoseStamped) -> None:
        try:
            self.check_frame(topics.GOAL, message.header)
            self._pilot.navigator.set_goal(convert.from_goal(message))
        except InputError as error:
            self._pilot.navigator.refuse_goal(error)

    def _on_odometry(self, message: Odometry) -> None:
        odometry = convert.from_odometry(message)
        try:
            self.check_frame(topics.ODOM, message.header)
            if self.now() - odometry.time > _OLDEST_STATE:
                raise InputError(
                    f"the odometry's stamp is over {_OLDEST_STATE} s old; is it frozen, or on another clock?"
                )
            for reason in self._unusable.values():
                raise InputError(reason)
        except InputError as error:
            self._send(self._pilot.refuse(str(error)))
            return
        with self._answering:
            command = self._pilot.command(odometry)
            self._send(command, message.header.stamp)
        if command:
            self._watchdog.reset()
            self._displays.draw(odometry)  # After the command, which must not wait for it.

    def _send(self, command: Command | None, stamp: Time | None = None) -> None:
        """A command carries the stamp of the odometry that it answers, or else the present time."""
        if command is None:
            return
        stamp = stamp or self.get_clock().now().to_msg()
        self._cmd_vel.publish(convert.to_twist(command, stamp if self.settings.stamped_cmd_vel else None))

        status, plan = self._pilot.status, self._pilot.plan
        values = {f"cost.{name}": round(share, 3) for name, share in plan.shares.items()} if plan else {}
        solve_ms = round(1e3 * self._pilot.solve_seconds, 3)
        self.report(_LEVELS.get(status.mode, OK), status.reason, mode=status.mode, solve_ms=solve_ms, **values)
        self._was_ready |= status.mode is not Mode.FAULT  # Until then, a missing input is only start-up.
        if status != self._logged and status.mode not in (Mode.CAUTIOUS, Mode.DRIVING):
            if _LEVELS.get(status.mode) == ERROR and self._was_ready and not self.finished:
                self.get_logger().error(status.reason)
            else:
                self.get_logger().info(status.reason)
        self._logged = status
