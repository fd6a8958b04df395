"""Where the robot was a moment ago, and where it will be when a new command takes hold."""

import math
from collections import deque

import numpy as np

from cs_control.planning.arcs import along_arc, followed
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

    def predicted(self, frame: Pose, delay: float, lag: float) -> np.ndarray:
        """The pose in `frame`, speed and yaw rate, once the commands that are on their way have been followed."""
        state = self._states[-1]
        end, commands = state.time, []
        for sent_at, command in reversed(self._sent):
            if end <= state.time - delay:
                break
            commands.append((*command, end - max(sent_at, state.time - delay)))
            end = sent_at
        speeds, yaw_rates, spans = np.array(commands[::-1]).reshape(-1, 3).T.copy()
        now = np.array([*frame.to_local(state.pose), state.speed, state.yaw_rate])
        return followed(now, speeds, yaw_rates, spans, float(lag))[-1]


def unlagged(motion: np.ndarray, lag: float) -> np.ndarray:
    """The pose `lag` seconds of the present velocity further on. It answers commands at once, and the base trails it."""
    x, y, yaw, speed, yaw_rate = motion
    return np.array([x + lag * speed * math.cos(yaw), y + lag * speed * math.sin(yaw), yaw + lag * yaw_rate])
