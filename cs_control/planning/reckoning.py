"""Where the robot was a moment ago, and where it will be when a new command takes hold."""

from collections import deque

from cs_control.planning.arcs import along_arc
from cs_control.world.motion import Command, Odometry
from cs_control.world.pose import Pose

MEMORY = 1.0  # s


class Reckoning:
    def __init__(self) -> None:
        self._states: deque[Odometry] = deque(maxlen=200)
        self._sent: deque[tuple[float, Command]] = deque(maxlen=200)

    def observe(self, odometry: Odometry) -> None:
        if self._states and odometry.time < self._states[-1].time:
            self._states.clear()
            self._sent.clear()
        self._states.append(odometry)

    def send(self, command: Command) -> None:
        """Note the answer to the last state."""
        if self._states:
            self._sent.append((self._states[-1].time, command))

    def pose_at(self, time: float) -> Pose:
        """In the odometry's own frame, from the state nearest in time."""
        state = min(self._states, key=lambda state: abs(state.time - time))
        seconds = time - state.time
        x, y, yaw = state.frame.to_local(state.pose)
        return Pose(*along_arc(x, y, yaw, state.speed * seconds, state.yaw_rate * seconds))

    def predicted(self, frame: Pose, delay: float, lag: float) -> tuple[float, float, float]:
        """The pose in `frame` that the commands already sent lead to.

        A base that lags ends up `lag` times its present velocity further on, and that point obeys commands at once.
        """
        state = self._states[-1]
        x, y, yaw = frame.to_local(state.pose)
        pose, end = along_arc(x, y, yaw, state.speed * lag, state.yaw_rate * lag), state.time
        arcs = []
        for sent_at, command in reversed(self._sent):
            if (seconds := end - max(sent_at, state.time - delay)) > 0:
                arcs.append((command.speed * seconds, command.yaw_rate * seconds))
            if (end := sent_at) <= state.time - delay:
                break
        for distance, angle in reversed(arcs):
            pose = along_arc(*pose, distance, angle)
        return pose
