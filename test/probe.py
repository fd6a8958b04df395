"""A user's view of running nodes: real DDS on this machine only, in a domain of its own."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
import rclpy
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from cs_control.ros import convert, topics

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)

CMD_VEL = topics.cmd_vel(stamped=True)
PATIENCE = 90  # s; a first start compiles the solvers.


class Probe:
    def __init__(self, namespace="", watched=(topics.ODOM, CMD_VEL, topics.ROUTE, topics.COST_MAP)):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", namespace=namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.seen, self.reports, self._writers = defaultdict(list), defaultdict(dict), {}
        self.watch(*watched)
        self.node.create_subscription(topics.DIAGNOSTICS.type, topics.DIAGNOSTICS.name, self._on_diagnostics, 100)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.node.destroy_node()
        self.context.shutdown()

    def watch(self, *watched):
        for topic in watched:
            self.node.create_subscription(topic.type, topic.name, self.seen[topic.name].append, topic.writing)

    def until(self, condition, seconds=PATIENCE, meanwhile=lambda: None):
        """Spin until `condition()`, calling `meanwhile` twenty times a second."""
        deadline, due = time.monotonic() + seconds, 0.0
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting; diagnostics: {dict(self.reports)}"
            if time.monotonic() >= due:
                due = time.monotonic() + 0.05
                meanwhile()
            self.executor.spin_once(timeout_sec=max(0.0, due - time.monotonic()))

    def wait(self, seconds, meanwhile=lambda: None):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 5, meanwhile)

    def catch_up(self):
        """Take what has queued up: one topic's news can overtake another's backlog."""
        counts = []
        while len(counts) < 20 or counts[-1] - counts[-20] > 2:
            self.executor.spin_once(timeout_sec=0)
            counts.append(sum(map(len, self.seen.values())))

    def until_said(self, node, meanwhile=lambda: None, **parts):
        """Wait for a fresh diagnostic whose values contain these texts."""
        self.reports.pop(node, None)
        self.until(lambda: all(text in self.reports[node].get(k, "") for k, text in parts.items()), meanwhile=meanwhile)

    def send(self, topic, message, readers=1):
        if topic.name not in self._writers:
            self._writers[topic.name] = writer = self.node.create_publisher(topic.type, topic.name, topic.writing)
            self.until(lambda: writer.get_subscription_count() >= readers)
            self.wait(0.3)  # The reader may learn of the match a little later than the writer.
        self._writers[topic.name].publish(message)

    def joints(self):
        return np.array([message.position for message in self.seen["joint_states"]])

    def set_goal(self, *goal, frame="map"):
        self.send(topics.GOAL, convert.to_pose_stamped(Header(frame_id=frame), (*goal, np.nan)[:3]))

    def demonstrate(self, points):
        self.send(topics.DEMONSTRATION, convert.to_path(Header(frame_id="map"), points))

    def call(self, action):
        client = self.node.create_client(Trigger, topics.TEACHING_SERVICES[action])
        self.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done)
        return answer.result()

    def set_parameters(self, node="controller", **values):
        client = self.node.create_client(SetParametersAtomically, f"{node}/set_parameters_atomically")
        self.until(client.service_is_ready)
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        answer = client.call_async(SetParametersAtomically.Request(parameters=parameters))
        self.until(answer.done)
        return answer.result().result

    def positions(self):
        return np.array([convert.from_odometry(message).pose[:2] for message in self.seen["odom"]]).reshape(-1, 2)

    def route(self):
        return convert.from_path(self.seen["route"][-1]) if self.seen["route"] else np.zeros((0, 2))

    def command(self):
        return convert.from_twist(self.seen["cmd_vel"][-1]) if self.seen["cmd_vel"] else None

    def _on_diagnostics(self, message):
        for status in (s for s in message.status if s.name.startswith(self.node.get_namespace().lstrip("/"))):
            values = {pair.key: pair.value for pair in status.values}
            self.reports[status.name.rpartition("/")[2]] = values | {"message": status.message}


class Up:
    """`cs-control` in a process group of its own, as a shell would start it, with fresh lessons."""

    def __init__(self, *arguments):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        environment = os.environ | {"XDG_STATE_HOME": self._folder.name, "DISPLAY": "", "WAYLAND_DISPLAY": ""}
        command = [sys.executable, "-m", "cs_control.cli.main", *map(str, arguments)]
        with self._log.open("w") as log:
            self.process = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT, process_group=0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.interrupt()
        print(self.output(), file=sys.stderr)
        self._folder.cleanup()

    def output(self):
        return self._log.read_text()

    def node(self, name):
        (found,) = (child for child in self.process.children() if name in child.cmdline())
        return found

    def interrupt(self):
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(30)
