"""What every forecaster is given, and offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cs_control.world.distance import DistanceField
from cs_control.world.forecasts import Forecasts
from cs_control.world.map_style import GroundCost
from cs_control.world.tracks import Agent, Track

STEP, STEPS = 0.4, 12  # s between a forecast's times, and how many follow the present
OFFSETS = STEP * np.arange(STEPS + 1)


@dataclass(frozen=True, eq=False)
class Scene:
    """Everyone who is present at `time`, in the map frame. Nothing in it is later than that."""

    time: float
    agents: Sequence[Agent]
    """Each one as last seen."""
    tracks: Sequence[Track]
    """Each one's past, of one point or many, at strictly rising but otherwise any times. It may end before `time`."""

    def only(self, wanted: Sequence[int]) -> "Scene":
        return Scene(self.time, [self.agents[k] for k in wanted], [self.tracks[k] for k in wanted])


@dataclass(frozen=True, eq=False)
class Context:
    """What else is known. The map and cost stay the same objects until they change, so work on them can be kept."""

    field: DistanceField | None = None
    cost: GroundCost | None = None
    plan: Track | None = None
    """Where the robot means to be, in the map frame."""


NO_CONTEXT = Context()


class Forecaster(Protocol):
    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        """Modes for every agent, grouped in the scene's order, at `scene.time + OFFSETS` or for longer at that step.

        One that learns online does so here, after forecasting.
        """
