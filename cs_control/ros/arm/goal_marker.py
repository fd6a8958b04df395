"""The goal as an interactive marker, which RViz lets a user drag and turn."""

from collections.abc import Callable

from geometry_msgs.msg import PoseStamped, Quaternion
from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    InteractiveMarkerUpdate,
)
from visualization_msgs.srv import GetInteractiveMarkers

from cs_control.ros import topics
from cs_control.ros.arm.messages import to_pose
from cs_control.ros.convert import Numbers
from cs_control.ros.node import ScenarioNode


class GoalMarker:
    """The arm is sent off when the marker is let go."""

    def __init__(self, node: ScenarioNode, on_goal: Callable[[PoseStamped], None]) -> None:
        self._name, self._on_goal, self._sequence = node.get_fully_qualified_name(), on_goal, 0
        controls = [
            InteractiveMarkerControl(name=f"{verb}_{axis}", interaction_mode=mode, orientation=_turn(axis))
            for verb, mode in (
                ("move", InteractiveMarkerControl.MOVE_AXIS),
                ("turn", InteractiveMarkerControl.ROTATE_AXIS),
            )
            for axis in "xyz"
        ]
        header = Header(frame_id=node.settings.map_frame)
        self._marker = InteractiveMarker(header=header, name="goal", scale=0.18, controls=controls)
        self._updates = node.writer(topics.GOAL_MARKER_UPDATE)
        node.listen(topics.GOAL_MARKER_FEEDBACK, self._on_feedback)
        node.create_service(GetInteractiveMarkers, topics.GOAL_MARKER_SERVICE, self._serve)

    def move_to(self, position: Numbers, orientation: Numbers) -> None:
        self._marker.pose, self._sequence = to_pose(position, orientation), self._sequence + 1
        update = InteractiveMarkerUpdate(server_id=self._name, seq_num=self._sequence, markers=[self._marker])
        update.type = InteractiveMarkerUpdate.UPDATE
        self._updates.publish(update)

    def _serve(
        self, _request: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        response.sequence_number, response.markers = self._sequence, [self._marker] * bool(self._sequence)
        return response

    def _on_feedback(self, message: InteractiveMarkerFeedback) -> None:
        if message.event_type == InteractiveMarkerFeedback.MOUSE_UP:
            self._on_goal(PoseStamped(header=message.header, pose=message.pose))


def _turn(axis: str) -> Quaternion:
    """A control acts along its own x axis, which these three quarter turns point along each of the marker's."""
    return Quaternion(w=0.5**0.5, **{axis: 0.5**0.5})
