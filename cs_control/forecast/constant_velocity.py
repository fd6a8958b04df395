"""Straight-line forecasts whose spread grows with time."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Agent

OFFSETS = 0.4 * np.arange(13)  # s
_WINDOW = 0.5  # s of history that a velocity is fitted to
_MEMORY = 0.5  # s that an unseen agent is still forecast for
_TOP_SPEED = {"person": 8.0}  # m/s; a faster jump means that the id has been reused


class ConstantVelocity:
    def __init__(self) -> None:
        self._histories: dict[tuple[str, int], deque[tuple[float, Agent]]] = {}

    def forecast(self, time: float, agents: Sequence[Agent]) -> Forecasts:
        """Take in what is seen at `time`, and forecast everyone from then."""
        for agent in agents:
            self._remember(time, agent)
        self._histories = {key: h for key, h in self._histories.items() if 0 <= time - h[-1][0] <= _MEMORY}

        count = len(self._histories)
        starts, velocities, radii = np.zeros((count, 2)), np.zeros((count, 2)), np.zeros(count)
        for k, history in enumerate(self._histories.values()):
            seen = np.array([(seen_at - time, agent.x, agent.y) for seen_at, agent in history])
            mean = seen.mean(axis=0)
            centred = seen - mean
            velocities[k] = centred[:, 0] @ centred[:, 1:] / max(centred[:, 0] @ centred[:, 0], 1e-12)
            starts[k], radii[k] = seen[-1, 1:] - velocities[k] * seen[-1, 0], history[-1][1].radius
        growth = 0.05 + 0.1 * np.linalg.norm(velocities, axis=1)
        return Forecasts(
            times=time + OFFSETS,
            positions=starts[:, None] + OFFSETS[:, None] * velocities[:, None],
            spread=0.03 + growth[:, None] * OFFSETS,
            probability=np.ones(count),
            radius=radii,
            agent=np.array([number for _, number in self._histories], int),
            mode=np.zeros(count, int),
        )

    def _remember(self, time: float, agent: Agent) -> None:
        history = self._histories.setdefault((agent.kind, agent.id), deque(maxlen=200))
        if history:
            seen_at, last = history[-1]
            reach = 0.5 + _TOP_SPEED.get(agent.kind, 70.0) * (time - seen_at)
            if time < seen_at or np.hypot(agent.x - last.x, agent.y - last.y) > reach:
                history.clear()
        history.append((time, agent))
        while len(history) > 2 and time - history[0][0] > _WINDOW + 1e-6:
            history.popleft()
