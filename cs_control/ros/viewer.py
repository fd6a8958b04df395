"""The viewer node: RViz's displays and tools in a browser, on this machine only."""

import contextlib
import html
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import viser
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from cs_control.errors import InputError
from cs_control.ros import clouds, convert, topics
from cs_control.ros.node import OK, ScenarioNode
from cs_control.ros.scene import Scene
from cs_control.ros.topics import Topic

_TOOLS = {
    topics.GOAL.name: ("Clicks set the goal", "Click on the map to send the robot there."),
    topics.CLICKED_POINT.name: ("Clicks teach a route", "Click out a route from its start to its end, then finish."),
}
_BUTTONS = {"stop": "Finish demonstration", "start": "Record driving", "undo": "Undo", "clear": "Clear all lessons"}


class ViewerNode(ScenarioNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        with contextlib.redirect_stdout(None):  # The address is logged below instead of in a banner.
            self._server = viser.ViserServer("127.0.0.1", self.settings.viewer_port, "cs_control", verbose=False)
        self._scene = scene = Scene(self._server)
        self._goal, self._clicks = self.writer(topics.GOAL), self.writer(topics.CLICKED_POINT)
        self._news: dict[str, str] = {}
        self._build_panel()

        self._displays: list[tuple[Topic, Callable[[Any], None]]] = [
            (topics.COST_MAP, lambda m: scene.show_costs(convert.from_grid(m))),
            (topics.ROUTE, lambda m: scene.show_path("route", convert.from_path(m), (20, 90, 200), 0.06, 0.02)),
            (topics.PLAN, lambda m: scene.show_path("plan", convert.from_path(m), (230, 30, 30), 0.07, 0.08)),
            (topics.FORECASTS, lambda m: scene.show_forecasts(clouds.from_cloud(m))),
            (topics.TRACKS, lambda m: scene.show_markers("tracks", m)),
            (topics.MARKERS, lambda m: scene.show_markers("markers", m)),
        ]
        self._watching: list[Subscription] = []
        self.every(0.25, self._follow_clients)
        self.listen(topics.MAP, partial(_draw, lambda m: scene.show_map(convert.from_grid(m))))
        self.listen(topics.DIAGNOSTICS, self._on_diagnostics)

        url = f"http://127.0.0.1:{self._server.get_port()}"
        self.get_logger().info(f"open {url}")
        self.every(0.5, lambda: self.report(OK, f"serving {url}", url=url))

    def _follow_clients(self) -> None:
        """Subscribe only while a browser is open: unpacking the messages takes a good part of a core."""
        if self._server.get_clients() and not self._watching:
            self._watching = [self.listen(topic, partial(_draw, show)) for topic, show in self._displays]
        while self._watching and not self._server.get_clients():
            self.destroy_subscription(self._watching.pop())

    def _build_panel(self) -> None:
        gui = self._server.gui
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        self._tool_buttons = {tool: gui.add_button(label) for tool, (label, _) in _TOOLS.items()}
        for tool, button in self._tool_buttons.items():
            button.on_click(lambda _, tool=tool: self._choose(tool))  # type: ignore[misc]
        self._hint = gui.add_markdown("")
        self._choose(topics.GOAL.name)
        for action, label in _BUTTONS.items():
            client = self.create_client(Trigger, topics.TEACHING_SERVICES[action])
            call = lambda _, client=client: client.call_async(Trigger.Request())  # noqa: E731
            button = gui.add_button(label, color="red" if action == "clear" else None)
            button.on_click(self._confirming(call) if action == "clear" else call)
        self._status = gui.add_html("")
        self._server.scene.on_click()(self._on_click)

    def _choose(self, tool: str) -> None:
        self._tool, self._hint.content = tool, _TOOLS[tool][1]
        for name, button in self._tool_buttons.items():
            button.color = "green" if name == tool else "gray"

    def _confirming(self, call: Callable[[Any], Any]) -> Callable[[viser.GuiEvent], None]:
        def ask(event: viser.GuiEvent) -> None:
            gui = event.client.gui if event.client else self._server.gui
            with gui.add_modal("Delete every demonstration for this map?") as modal:
                delete, keep = gui.add_button("Delete them", color="red"), gui.add_button("Keep them")
            delete.on_click(call)
            for button in (delete, keep):
                button.on_click(lambda _: modal.close())

        return ask

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        point = self._scene.ground_point(event)
        if point is None:
            return
        if self._tool == topics.CLICKED_POINT.name:
            self._clicks.publish(PointStamped(header=self.header(), point=convert.to_point(point)))
        else:
            self._goal.publish(convert.to_pose_stamped(self.header(), (*point, math.nan)))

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


def _draw(show: Callable[[Any], None], message: Any) -> None:
    with contextlib.suppress(InputError):  # The node that relies on the message reports it.
        show(message)
