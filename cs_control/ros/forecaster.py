"""The forecaster node: `tracks` in, `forecasts` out, in the map frame."""

from functools import partial

from visualization_msgs.msg import Marker, MarkerArray

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import ConstantVelocity
from cs_control.ros import clouds, convert, markers, topics
from cs_control.ros.frames import Frames
from cs_control.ros.node import OK, ScenarioNode
from cs_control.scenarios.config import Wheeled


class ForecasterNode(ScenarioNode[Wheeled]):
    def __init__(self) -> None:
        super().__init__("forecaster", Wheeled)
        self._forecaster, self._frames = ConstantVelocity(), Frames(self)
        self._forecasts = self.writer(topics.FORECASTS)
        self._message = "no tracks yet"
        self.listen(topics.TRACKS, self._on_tracks, needed=True)
        self.every(0.5, lambda: self.report(OK, self._message))

    def _on_tracks(self, message: MarkerArray) -> None:
        stamp = max((convert.from_stamp(marker.header.stamp) for marker in message.markers), default=0.0)
        frame = self.settings.map_frame
        try:
            agents = markers.from_tracks(message, partial(self._frames.points, topics.TRACKS.name))
        except InputError:
            # The foreign frame is passed on, for the controller to stop on: it must not drive as if nobody were there.
            agents, frames = (
                [],
                {marker.header.frame_id.lstrip("/") for marker in message.markers if marker.action == Marker.ADD},
            )
            frame = min(frames - {frame})
        forecasts = self._forecaster.forecast(stamp or self.now(), agents)
        self._forecasts.publish(clouds.to_cloud(forecasts, frame))
        self._message = f"forecasting {len(forecasts)} agents"
