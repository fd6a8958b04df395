"""From a tracker's messages to forecasts, with one forecaster for people and another for cars."""

from collections.abc import Sequence

import numpy as np

from cs_control.forecast.forecaster import NO_CONTEXT, Context, Forecaster, Scene
from cs_control.forecast.histories import Histories
from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Agent

_RENUMBERED = 2**30


class Stream:
    def __init__(self, people: Forecaster, cars: Forecaster) -> None:
        self.people, self.cars, self._histories = people, cars, Histories()

    def __call__(self, time: float, agents: Sequence[Agent], context: Context = NO_CONTEXT) -> Forecasts:
        """Take in what is seen at `time`, and forecast everyone from then."""
        scene = _numbered_apart(self._histories.update(time, agents))
        is_car = np.array([agent.is_vehicle for agent in scene.agents], bool)
        people = self.people.forecast(scene.only(np.flatnonzero(~is_car).tolist()), context)
        if not is_car.any():
            return people
        return _merged(people, self.cars.forecast(scene.only(np.flatnonzero(is_car).tolist()), context))


def _numbered_apart(scene: Scene) -> Scene:
    """A person and a car may share an id, but their forecasts may not."""
    taken, agents = set(), []
    for agent, track in zip(scene.agents, scene.tracks, strict=True):
        agents.append(agent._replace(id=_RENUMBERED + int(track.id) % _RENUMBERED) if agent.id in taken else agent)
        taken.add(agent.id)
    return Scene(scene.time, agents, scene.tracks)


def _merged(people: Forecasts, cars: Forecasts) -> Forecasts:
    times = max(people.times, cars.times, key=len)
    paths = [np.concatenate(parts) for parts in zip(people.at(times), cars.at(times), strict=True)]
    names = ("probability", "radius", "agent", "mode", "goals")
    probability, radius, agent, mode, goals = (np.concatenate([getattr(people, n), getattr(cars, n)]) for n in names)
    return Forecasts(times, paths[0], paths[1], probability, radius, agent, mode, goals, people.occupancy)
