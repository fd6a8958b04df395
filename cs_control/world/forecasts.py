"""Where others are expected to be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cs_control.world.occupancy import OccupancyMap


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Weighted modes on shared time steps. An agent's probabilities sum to 1; its mode 0 is the best single guess."""

    times: np.ndarray  # (steps,), rising seconds on the observations' clock
    positions: np.ndarray  # (modes, steps, 2)
    spread: np.ndarray  # (modes, steps), standard deviation along each axis in metres
    probability: np.ndarray  # (modes,)
    radius: np.ndarray  # (modes,), of the agent's body
    agent: np.ndarray  # (modes,)
    mode: np.ndarray  # (modes,)
    goals: np.ndarray = field(default_factory=lambda: np.zeros((0, 5)))
    """Rows of (agent, x, y, probability, expected metres still to go)."""
    occupancy: OccupancyMap | None = None
    """A picture of where people are likely to go, from 0 to 98."""

    def __len__(self) -> int:
        return len(self.probability)

    @cached_property
    def likeliest(self) -> "Forecasts":
        """Only each agent's mode 0."""
        by_mode = self.positions, self.spread, self.probability, self.radius, self.agent, self.mode
        positions, spread, probability, radius, agent, mode = (values[self.mode == 0] for values in by_mode)
        return Forecasts(self.times, positions, spread, probability, radius, agent, mode)

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions (modes, times, 2) and spread (modes, times), held constant beyond either end."""
        index = np.interp(times, self.times, np.arange(len(self.times)))
        shares = np.maximum(0, 1 - np.abs(index[:, None] - np.arange(len(self.times))))
        return shares @ self.positions, self.spread @ shares.T


NOBODY = Forecasts(np.zeros(1), np.zeros((0, 1, 2)), np.zeros((0, 1)), *np.zeros((2, 0)), *np.zeros((2, 0), int))
