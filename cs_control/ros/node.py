"""What all nodes share: parameters, topics and diagnostics."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from std_msgs.msg import Header

from cs_control.errors import InputError
from cs_control.ros import topics
from cs_control.ros.topics import Topic
from cs_control.ros.wiring import Wiring
from cs_control.scenarios.config import Kind, Scenario, configure
from cs_control.storage.lessons import state_root

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
LESSON_SETTINGS = ("lesson", "style")
_REPORT_PERIOD = 0.5  # s
_ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")

Change = TypeVar("Change")


class ScenarioNode(Node, Generic[Kind]):
    """A node whose parameters are one scenario's settings, chosen by the `scenario` parameter."""

    def __init__(self, name: str, kind: type[Kind]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        settings = self._declare_settings(name)
        if not isinstance(settings, kind):
            raise InputError(f"the {settings.name} scenario has no {name}")
        self.settings: Kind = settings
        self.finished = False
        self._diagnostics = self.writer(topics.DIAGNOSTICS)
        self._reported: tuple[bytes, str] | None = None
        self._reported_at = 0.0
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.wiring, self._miswired = Wiring(self), list[str]()
        self.every(1.0, self._check_wiring)

    def close(self) -> None:
        """Called once before the process ends, while messages can still be sent."""

    def writer(self, topic: Topic) -> Publisher:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(topic.type, topic.name, topic.writing, event_callbacks=quiet)

    def listen(self, topic: Topic, callback: Callable[[Any], None], *, needed: bool = False) -> Subscription:
        """On a real robot, a `needed` topic with no publisher is warned of."""
        if topic.maybe_volatile:
            callback = _without_repeats(callback)
            self._subscribe(topic._replace(reading=QoSProfile(depth=1)), callback)
        subscription = self._subscribe(topic, callback)

        def subscribe_as(other: Topic) -> None:
            self.destroy_subscription(subscription)
            self.listen(other, callback)

        self.wiring.add_input(topic, subscribe_as)
        if needed and not self.settings.sim:
            self.wiring.needed.add(topic.name)
        return subscription

    def _subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> Subscription:
        # Every QoS warning's handler slows every wake-up, so they are kept only where a mismatch is possible.
        warns = topic.reading.reliability == ReliabilityPolicy.RELIABLE and not topic.maybe_volatile
        events = SubscriptionEventCallbacks(use_default_callbacks=warns)
        return self.create_subscription(topic.type, topic.name, callback, topic.reading, event_callbacks=events)

    def every(self, seconds: float, callback: Callable[[], None]) -> Timer:
        """A timer on the steady clock, which runs even when `/clock` stops."""
        return self.create_timer(seconds, callback, clock=self._steady)

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self.settings.map_frame)

    def state_folder(self, name: str = "") -> Path:
        return state_root(self.settings.state_dir, self.get_namespace()) / name

    def check_frame(self, topic: Topic, header: Header) -> None:
        frame = self.settings.map_frame
        if header.frame_id.lstrip("/") != frame.lstrip("/"):
            raise InputError(f"{topic.name} is in the frame {header.frame_id!r}, with no transform to {frame!r}")

    def allow_changes(self, read: Callable[[Sequence[Parameter]], Change], apply: Callable[[Change], None]) -> None:
        """Parameters that are set while it runs are refused if `read` raises `InputError`."""

        def check(parameters: Sequence[Parameter]) -> SetParametersResult:
            try:
                read(parameters)
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(check)
        self.add_post_set_parameters_callback(lambda parameters: apply(read(parameters)))

    def report(self, level: bytes, message: str, /, **values: object) -> None:
        """Publish this node's diagnostic: at once if it has changed, else twice a second."""
        if (level, message) == self._reported and time.monotonic() - self._reported_at < _REPORT_PERIOD:
            return
        self._reported, self._reported_at = (level, message), time.monotonic()
        self._publish_status("", level, message, values)

    def _check_wiring(self) -> None:
        before, self._miswired = self._miswired, self.wiring.problems()
        for problem in (problem for problem in self._miswired if problem not in before):
            self.get_logger().warning(problem)
        if self._miswired or before:
            self._publish_status(
                ": topics", WARN if self._miswired else OK, "; ".join(self._miswired) or "connected", {}
            )

    def _publish_status(self, suffix: str, level: bytes, message: str, values: dict[str, object]) -> None:
        status = DiagnosticStatus(
            level=level,
            name=self.get_fully_qualified_name().lstrip("/") + suffix,
            message=message,
            hardware_id=self.settings.name,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self._diagnostics.publish(DiagnosticArray(header=self.header(), status=[status]))

    def sibling(self, status: DiagnosticStatus) -> str | None:
        """The name of the node that sent a diagnostic, if it is in this namespace."""
        namespace, _, name = status.name.rpartition("/")
        return str(name) if namespace == self.get_namespace().lstrip("/") else None

    def _declare_settings(self, node: str) -> Scenario:
        given = {name: parameter.value for name, parameter in self.get_parameters_by_prefix("").items()}
        own = [name for name in given if name.split(".")[0] not in _ROS_OWN_PARAMETERS]
        settings = configure(given.get("scenario", "car"), {name: given[name] for name in own if name != "scenario"})
        for name in own:
            self.undeclare_parameter(name)
        descriptions = {name: field.description or "" for name, field in type(settings).model_fields.items()}
        settable = {"controller": settings.tunable(), "learner": LESSON_SETTINGS}.get(node, ())
        for name, value in (
            {"scenario": settings.name} | settings.model_dump(mode="json", exclude={"use_sim_time"})
        ).items():
            descriptor = ParameterDescriptor(
                description=descriptions.get(name, ""), read_only=name not in settable, dynamic_typing=True
            )
            self.declare_parameter(name, value, descriptor, ignore_override=True)
        return settings


def _without_repeats(callback: Callable[[Any], None]) -> Callable[[Any], None]:
    last = None

    def on_message(message: Any) -> None:
        nonlocal last
        if message != last:
            last = message
            callback(message)

    return on_message
