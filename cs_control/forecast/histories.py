"""A tracker's messages, gathered into each agent's recent past."""

import math
from collections.abc import Sequence

import numpy as np

from cs_control.forecast.forecaster import Scene
from cs_control.world.tracks import Agent, Track

MEMORY = 4.0  # s of each past that is kept
UNSEEN = 0.5  # s that an agent is still forecast for after its last sighting
_MOST_POINTS = 256
_WALKING, _DRIVING = 8.0, 70.0  # m/s; a faster jump means that the id has been reused


class _History:
    """Rows are only ever appended or copied to a new array, so tracks that were handed out stay true."""

    def __init__(self, agent: Agent, number: int) -> None:
        self.agent, self.name = agent, str(number)
        self._rows, self._first, self._end = np.empty((32, 3)), 0, 0

    @property
    def seen_at(self) -> float:
        return float(self._rows[self._end - 1, 0])

    @property
    def track(self) -> Track:
        rows = self._rows[self._first : self._end]
        return Track(self.name, rows[:, 0], rows[:, 1:])

    def add(self, time: float, agent: Agent) -> None:
        if self._end == len(self._rows):
            kept = self._rows[self._first : self._end]
            self._rows, self._first, self._end = np.vstack([kept, np.empty((len(kept) + 32, 3))]), 0, len(kept)
        self._rows[self._end], self.agent = (time, agent.x, agent.y), agent
        self._end += 1
        self._first = max(self._first, self._end - _MOST_POINTS)
        while self._end - self._first > 2 and time - self._rows[self._first, 0] > MEMORY:
            self._first += 1


class Histories:
    """A track's `id` is never used again, even when the tracker's is."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int], _History] = {}
        self._count, self._time = 0, math.nan

    def update(self, time: float, agents: Sequence[Agent]) -> Scene:
        """Take in what is seen at `time`. Someone who is missing is kept for a moment."""
        # A slow tracker's own gap does not end a track.
        patience, self._time = max(UNSEEN, min(1.5 * (time - self._time), MEMORY)), time
        known = {key: past for key, past in self._known.items() if 0 <= time - past.seen_at <= patience}
        for agent in agents:
            past = known.get(key := (agent.kind, agent.id))
            if past and time - past.seen_at < 1e-4:
                continue
            reach = 0.5 + (_DRIVING if agent.is_vehicle else _WALKING) * (time - past.seen_at) if past else 0.0
            if not past or math.hypot(agent.x - past.agent.x, agent.y - past.agent.y) > reach:
                past = known[key] = _History(agent, self._count)
                self._count += 1
            past.add(time, agent)
        self._known = known = {key: past for key, past in known.items() if time - past.seen_at <= UNSEEN}
        return Scene(time, [past.agent for past in known.values()], [past.track for past in known.values()])
