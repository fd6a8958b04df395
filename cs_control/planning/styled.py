"""Driving in a learned style while the route runs along the road, and plainly elsewhere."""

from dataclasses import replace

import numpy as np

from cs_control.costs.style import car_stages
from cs_control.planning.controller import Controller, Observation, Plan
from cs_control.planning.mpc import Mpc

_ALONG_THE_ROAD = 0.6  # rad


class Styled:
    """The style chooses the speed and the lane. The plain controller turns, and stops at the goal."""

    def __init__(self, plain: Controller, styled: Mpc) -> None:
        self._plain, self._styled = plain, styled

    def reset(self) -> None:
        self._plain.reset()
        self._styled.reset()

    def act(self, observation: Observation, time: float) -> Plan:
        _, _, yaw, speed = np.transpose(observation.values["reference"])
        cruising = speed[-1] > 0 and speed[-1] >= 0.5 * speed.max() and np.cos(yaw).min() > np.cos(_ALONG_THE_ROAD)
        if not cruising:
            self._styled.reset()
            return self._plain.act(observation, time)
        self._plain.reset()
        values, forecasts = dict(observation.values), observation.forecasts
        road = np.array([0, values["road_y"]])
        cars = forecasts.at(time + self._styled.offsets)[0][forecasts.mode == 0]
        values["cars"] = car_stages(cars - road, observation.state[:2] - road)
        return self._styled.act(replace(observation, values=values), time)
