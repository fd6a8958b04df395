"""What the learner shows: the demonstrations, and the one under way."""

import time
from collections.abc import Mapping

import numpy as np
from visualization_msgs.msg import MarkerArray

from cs_control.irl.demonstrations import Demonstration
from cs_control.ros import markers, topics
from cs_control.ros.node import ScenarioNode
from cs_control.world.polyline import thinned

_MOST_POINTS = 1000
_REFRESH = 3.0  # s after which an unchanged picture is sent again, for a display that has been reset


class LessonDisplays:
    def __init__(self, node: ScenarioNode, width: float) -> None:
        self._node, self._markers, self._width = node, node.writer(topics.MARKERS), width
        self._shown: tuple = ()
        self._shown_at = 0.0

    def draw(self, demonstrations: Mapping[str, Demonstration], draft: np.ndarray) -> None:
        watchers = self._markers.get_subscription_count()
        picture = list(demonstrations), len(draft), watchers
        if not watchers or (picture == self._shown and time.monotonic() - self._shown_at < _REFRESH):
            return
        self._shown, self._shown_at = picture, time.monotonic()
        each = max(8, min(150, _MOST_POINTS // max(1, len(demonstrations))))
        taught = [thinned(demonstration.points, each) for demonstration in demonstrations.values()]
        under_way = (
            draft + np.outer([-1.5, 1.5], np.eye(draft.shape[1])[0]) * self._width
            if len(draft) == 1
            else thinned(draft, 300)
        )
        header = self._node.header()
        drawn = [
            markers.lines(header, "demonstrations", taught, self._width, markers.DEMONSTRATION),
            markers.lines(header, "draft", [under_way], 2 * self._width, markers.DRAFT),
        ]
        self._markers.publish(MarkerArray(markers=drawn))
