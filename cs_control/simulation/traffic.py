"""Scripted cars on the built-in road, in the map's grid frame."""

import math
from dataclasses import dataclass

import numpy as np

from cs_control.world import road
from cs_control.world.pose import Pose
from cs_control.world.tracks import Agent

_RADIUS = math.hypot(road.CAR_LENGTH, road.CAR_WIDTH) / 2
_ENTRY, _EXIT = 0.6, road.LENGTH - 6  # m along the road
_GAP, _HEADWAY = 1.2, 0.7  # m between centres at rest, and s more at speed
_SWAY = 0.4  # m/s sideways


@dataclass
class _Car:
    id: int
    x: float
    y: float
    lane: float
    pace: float
    speed: float


class Traffic:
    """Each car keeps its own pace and its distance, and now and then moves to a free lane. One that leaves returns."""

    shape = f'type="box" size="{road.CAR_LENGTH / 2} {road.CAR_WIDTH / 2} 0.7"'

    def __init__(self, count: int, frame: Pose, robot: Pose, seed: int) -> None:
        self.size, self._frame, self._random, self._time = count, frame, np.random.default_rng(seed), 0.0
        start = frame.to_parent(robot)[0]
        places = [(x, y) for x in np.arange(_ENTRY, _EXIT, 2.5) for y in road.LANES if abs(x - start) > 3]
        # The robot overtakes only those that start in the first half.
        order = np.argsort(self._random.random(len(places)) + [not start < x < road.LENGTH * 0.6 for x, _ in places])
        paces = self._random.uniform(0.6, 1.0, count)
        self._cars = [_Car(k, x, y, y, paces[k], paces[k]) for k, (x, y) in enumerate(np.array(places)[order[:count]])]
        self._next_id = count

    def advance(self, time: float, robot: Pose) -> list[Agent]:
        seconds, self._time = time - self._time, time
        everyone = np.array([*((car.x, car.y) for car in self._cars), self._frame.to_parent(robot[:2])])
        for k, car in enumerate(self._cars):
            self._drive(car, np.delete(everyone, k, axis=0), seconds)
        places = self._frame.to_local(np.array([(car.x, car.y) for car in self._cars]).reshape(-1, 2)).tolist()
        return [Agent(c.id, x, y, _RADIUS, "car") for c, (x, y) in zip(self._cars, places, strict=True) if c.x < _EXIT]

    def _drive(self, car: _Car, others: np.ndarray, seconds: float) -> None:
        def is_free(x: float, lane: float) -> bool:
            # Two lanes away counts too: a car there may be moving into the same lane.
            beside = np.abs(others[:, 1] - lane) < (1.2 if lane != car.lane else 0.6) * road.LANE_WIDTH
            return not (beside & (np.abs(others[:, 0] - x) < 4)).any()

        if car.x >= _EXIT:
            car.x = 2 * road.LENGTH  # Out of everyone's way until there is room to return.
            if is_free(_ENTRY, car.lane):
                car.x, car.id, self._next_id = _ENTRY, self._next_id, self._next_id + 1
            return
        ahead = (others[:, 0] > car.x) & (
            np.abs(others[:, 1] - (car.y + car.lane) / 2) < 0.6 + abs(car.y - car.lane) / 2
        )
        wanted = min(car.pace, max(0.0, (others[ahead, 0].min(initial=np.inf) - car.x - _GAP) / _HEADWAY))
        car.speed += float(np.clip(wanted - car.speed, -3 * seconds, 0.7 * seconds))
        if car.y == car.lane and self._random.random() < seconds / (4 if wanted < car.pace else 40):
            lane = float(self._random.choice([y for y in road.LANES if 0 < abs(y - car.lane) < 1.5 * road.LANE_WIDTH]))
            car.lane = lane if is_free(car.x, lane) else car.lane
        sway = _SWAY * min(1.0, car.speed) * seconds
        car.x, car.y = car.x + car.speed * seconds, min(max(car.lane, car.y - sway), car.y + sway)
