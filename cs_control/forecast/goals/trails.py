"""The way that each person has come since appearing or last stopping, which a scene is too short to hold."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.forecaster import Scene
from cs_control.world.tracks import Track

SPACING = 0.5  # m between a trail's points
STOP = 3.0  # s without getting that far, after which someone has stopped
MOST_POINTS = 256


class Episode(NamedTuple):
    points: np.ndarray
    label: str
    exits: bool
    """It ended out of sight, and not in a stop."""


class Trail:
    def __init__(self, time: float, place: tuple[float, float], label: str) -> None:
        self.label = label
        """As it was on the way: what is put down on arrival still belongs to the walk that brought it."""
        self._marks, self._place = deque([place], MOST_POINTS), place
        self._seen_at = self._moved_at = time

    @property
    def points(self) -> np.ndarray:
        return np.array([*self._marks, self._place])

    def extend(self, track: Track, label: str) -> list[Episode]:
        """Take in the part of `track` that is new, and return the walks that ended in a stop."""
        ended, first = [], np.searchsorted(track.times, self._seen_at, "right")
        for time, (x, y) in zip(track.times[first:].tolist(), track.points[first:].tolist(), strict=True):
            self._seen_at, self._place = time, (x, y)
            if math.dist(self._place, self._marks[-1]) >= SPACING:
                self._marks.append(self._place)
                self._moved_at, self.label = time, label
            elif time - self._moved_at >= STOP and len(self._marks) > 1:
                ended.append(Episode(self.points, self.label, exits=False))
                self._marks = deque([self._place], MOST_POINTS)
        return ended


class Trails:
    """Only those who are present are kept."""

    def __init__(self) -> None:
        self._known: dict[str, Trail] = {}

    def update(self, scene: Scene) -> tuple[list[np.ndarray], list[Episode]]:
        """Each agent's trail, ending where it was last seen, and the episodes that have just ended."""
        for agent, track in zip(scene.agents, scene.tracks, strict=True):
            if not (len(track.times) and np.isfinite(track.points).all() and np.isfinite(track.times).all()):
                raise InputError(f"the track of {agent.kind} {agent.id} is empty, or holds a NaN or infinite value")
        present, ended = {}, []
        for agent, track in zip(scene.agents, scene.tracks, strict=True):
            trail = self._known.pop(track.id, None) or Trail(track.times[0], tuple(track.points[0]), agent.label)
            ended += trail.extend(track, agent.label)
            present[track.id] = trail
        ended += [Episode(trail.points, trail.label, exits=True) for trail in self._known.values()]
        self._known = present
        return [present[track.id].points for track in scene.tracks], ended
