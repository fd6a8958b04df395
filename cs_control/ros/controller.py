"""A wheeled robot's controller node: a command for each odometry message, and a stop when there is none."""

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration

from cs_control.errors import InputError
from cs_control.ros import clouds, convert, topics
from cs_control.ros.controlling import WATCHDOG_PERIOD, Controlling
from cs_control.ros.pilot_displays import PilotDisplays
from cs_control.scenarios.config import Wheeled
from cs_control.scenarios.piloting import make_pilot, read_checked_map
from cs_control.world.motion import Command


class ControllerNode(Controlling[Wheeled]):
    def __init__(self) -> None:
        super().__init__(Wheeled)
        settings = self.settings
        self._cmd_vel = self.writer(topics.cmd_vel(stamped=settings.stamped_cmd_vel))
        if settings.map and not settings.sim:
            occupancy = read_checked_map(settings)
            self._map = self.writer(topics.MAP)
            self._map.publish(convert.to_grid(self.header(), occupancy.cells, occupancy.resolution, occupancy.origin))
        self._pilot = pilot = make_pilot(settings, self.submit)
        self._displays = PilotDisplays(self, pilot)

        self.rely_on(topics.MAP, lambda message: pilot.navigator.set_map(convert.from_grid(message)))
        self.rely_on(topics.LEARNED_COST, lambda message: pilot.navigator.set_cost(convert.from_learned_cost(message)))
        if settings.forecaster != "none":
            self.rely_on(topics.FORECASTS, lambda message: pilot.set_forecasts(clouds.from_cloud(message)))
        self.listen(topics.TELEOP, lambda message: pilot.set_teleop(convert.from_twist(message)))
        self.listen(topics.GOAL, self._on_goal)
        self.listen(topics.ODOM, self._on_odometry)
        self._watchdog = self.every(WATCHDOG_PERIOD, lambda: self._send(pilot.watch()))

    def close(self) -> None:
        self._send(self._pilot.stop("shutting down"))
        self._cmd_vel.wait_for_all_acked(Duration(seconds=0.3))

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
            self.check_inputs("odometry", odometry.time)
        except InputError as error:
            self._send(self._pilot.refuse(str(error)))
            return
        with self.answering:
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
        self.report_status(self._pilot.status, self._pilot.plan, self._pilot.solve_seconds)
