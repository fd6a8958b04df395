"""What the viewer node does for any robot: the server, the teaching buttons and the status, on this machine only."""

import contextlib
import html
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import viser
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from cs_control.errors import InputError
from cs_control.ros import topics
from cs_control.ros.node import OK, ScenarioNode
from cs_control.ros.scene import Scene
from cs_control.ros.topics import Topic
from cs_control.scenarios.config import Kind


class Viewing(ScenarioNode[Kind]):
    """`tools` maps each tool's label to its hint. The first sets goals, and the second teaches."""

    def __init__(self, kind: type[Kind], tools: Mapping[str, str], record_label: str) -> None:
        super().__init__("viewer", kind)
        with contextlib.redirect_stdout(None):  # The address is logged below instead of in a banner.
            self.server = viser.ViserServer("127.0.0.1", self.settings.viewer_port, "cs_control", verbose=False)
        self.scene, self._tools, self.teaching = Scene(self.server), tools, False
        self.displays: list[tuple[Topic, Callable[[Any], None]]] = []
        self._watching: list[Subscription] = []
        self._news: dict[str, str] = {}
        self._teach = {action: self.create_client(Trigger, name) for action, name in topics.TEACHING_SERVICES.items()}
        self._build_panel(record_label)
        self.every(0.25, self._follow_clients)
        self.listen(topics.DIAGNOSTICS, self._on_diagnostics)

        url = f"http://127.0.0.1:{self.server.get_port()}"
        self.get_logger().info(f"open {url}")
        self.every(0.5, lambda: self.report(OK, f"serving {url}", url=url))

    def press(self, action: str) -> None:
        self._teach[action].call_async(Trigger.Request())

    def _follow_clients(self) -> None:
        """Subscribe only while a browser is open: unpacking the messages takes a good part of a core."""
        if self.server.get_clients() and not self._watching:
            self._watching = [self.listen(topic, partial(draw, show)) for topic, show in self.displays]
        while self._watching and not self.server.get_clients():
            self.destroy_subscription(self._watching.pop())

    def _build_panel(self, record_label: str) -> None:
        gui = self.server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._tool_buttons = [gui.add_button(label) for label in self._tools]
        for button in self._tool_buttons:
            button.on_click(lambda event: self._choose(event.target.label))
        self._hint = gui.add_markdown("")
        self._choose(next(iter(self._tools)))
        for action, label in (("stop", "Finish demonstration"), ("start", record_label), ("undo", "Undo")):
            gui.add_button(label).on_click(lambda _, action=action: self.press(action))  # type: ignore[misc]
        gui.add_button("Clear all lessons", color="red").on_click(self._confirm_clearing)
        self._status = gui.add_html("")

    def _choose(self, tool: str) -> None:
        self.teaching, self._hint.content = tool != next(iter(self._tools)), self._tools[tool]
        for button in self._tool_buttons:
            button.color = "green" if button.label == tool else "gray"

    def _confirm_clearing(self, event: viser.GuiEvent) -> None:
        gui = event.client.gui if event.client else self.server.gui
        with gui.add_modal("Delete every demonstration?") as modal:
            delete, keep = gui.add_button("Delete them", color="red"), gui.add_button("Keep them")
        delete.on_click(lambda _: self.press("clear"))
        for button in (delete, keep):
            button.on_click(lambda _: modal.close())

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self._news |= {name: status.message for status in message.status if (name := self.sibling(status))}
        lines = (
            f"<p><b>{name}</b>: {html.escape(self._news[name])}</p>"
            for name in ("controller", "learner")
            if name in self._news
        )
        self._status.content = (
            f'<div style="padding: 0 0.8em; font-size: 0.85em; overflow-wrap: anywhere">{"".join(lines)}</div>'
        )


def draw(show: Callable[[Any], None], message: Any) -> None:
    with contextlib.suppress(InputError):  # The node that relies on the message reports it.
        show(message)
