"""Cars' position and speed, by MaxEnt IRL on an interval-consistent graph (after Shimosaka et al., 2017).

The graph runs along the route that the turn-rate model expects. The learned cost says how drivers change speed, and
where on the recorded site they go slowly. Each speed profile is then laid along that route and one to either side.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cs_control.forecast.forecaster import NO_CONTEXT, OFFSETS, Context, Scene
from cs_control.forecast.graph.learning import Choice, Demonstration, fit_weights
from cs_control.forecast.graph.modes import PACES, SIDES, Modes, bands, fit_spread, gathered, saved_array
from cs_control.forecast.graph.passes import backward, sample
from cs_control.forecast.graph.speeds import SpeedGraph, interval_graph
from cs_control.forecast.graph.windows import training_share, windows
from cs_control.forecast.turn_rate import ACCEL_FADE, Motion, as_points, car_motion, continued, route
from cs_control.storage.results import Result
from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Track

KIND = "car graph"
Grow = Callable[[float], SpeedGraph]

_SPEED_BANDS = np.array([0.0, 1.5, 4.0, 10.0, 25.0])  # m/s
_HABITS = 7 + len(_SPEED_BANDS)  # features that do not depend on the place
_STRIDE, _MOST_WINDOWS = 0.4, 400
_PLACE_WIDTHS = 2.0, 10.0  # m, least and most


class _Places(NamedTuple):
    """Normal bumps, each of which can make speed dearer or cheaper."""

    centres: np.ndarray
    width: float

    @classmethod
    def covering(cls, visited: np.ndarray, most: int) -> "_Places":
        centres: list[complex] = []
        apart = np.full(len(visited), np.inf)
        while len(centres) < most and apart.max() > _PLACE_WIDTHS[0]:
            centres.append(visited[apart.argmax()])
            apart = np.minimum(apart, np.abs(visited - centres[-1]))
        return cls(np.array(centres, complex), float(np.clip(1.5 * apart.max(), *_PLACE_WIDTHS)))

    def haste(self, motion: Motion, edges: SpeedGraph) -> np.ndarray:
        """Each bump times speed squared, integrated over each edge, so that a fast car cannot jump a bump."""
        ends = edges.distance + edges.travel
        along = np.linspace(0, ends.max(), 128)
        bumps = np.exp(-0.5 * (np.abs(route(motion, along) - self.centres[:, None]) / self.width) ** 2)
        sums = (np.cumsum(bumps, axis=1) - bumps / 2) * along[1] / self.width
        crossed = np.zeros((len(sums), len(ends)))
        for k in np.flatnonzero(sums[:, -1] > 1e-4):
            crossed[k] = np.interp(ends, along, sums[k]) - np.interp(edges.distance, along, sums[k])
        return crossed * edges.travel / edges.duration


class CarGraph:
    """`grow` makes the graph from a speed; it must be the one that the result was trained with."""

    def __init__(self, result: Result, grow: Grow = interval_graph) -> None:
        count = len(result.arrays.get("places", ()))
        centres = saved_array(result, "places", count, 2) @ [1, 1j]
        self._places, self._grow = _Places(centres, saved_array(result, "place_width", 1)[0]), grow
        self._weights = saved_array(result, "weights", _HABITS + count)
        self._bend, self._spread = saved_array(result, "bend", 1)[0], saved_array(result, "spread", len(OFFSETS))

    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        return gathered(scene, [self._modes(track, scene.time - track.times[-1] + OFFSETS) for track in scene.tracks])

    def _modes(self, track: Track, times: np.ndarray) -> Modes:
        motion = car_motion(track)
        if not motion.direction:  # Parked or just seen: there is no route to lay a graph along.
            places, spread = continued(motion, times)
            return Modes(places[None], spread, np.ones(1))
        edges = self._grow(motion.speed)
        distances = _paces(edges, _choice(motion, edges, self._places), self._weights, times)
        spread = np.hypot(_size(motion) * np.interp(times, OFFSETS, self._spread), min(motion.speed_error, 2) * times)
        return Modes(_fan(motion, distances, self._bend), spread)


def train(
    recordings: Sequence[Sequence[Track]], *, places: int = 16, shrinkage: float = 3.0, grow: Grow = interval_graph
) -> Result:
    """Learn from cars' tracks. Up to `places` bumps say where they slow down; use 0 unless all share one map frame."""
    cut = (window for tracks in recordings for track in tracks for window in windows(track, _STRIDE))
    moving = [(motion, window.future) for window in cut if (motion := car_motion(window.past)).direction]
    examples = training_share(moving, _MOST_WINDOWS, "a moving car")
    bumps = _Places.covering(np.concatenate([future for _, future in examples]), places)
    graphs = [grow(motion.speed) for motion, _ in examples]
    shown = [
        Demonstration(_choice(motion, edges, bumps), _mismatch(edges, future))
        for (motion, future), edges in zip(examples, graphs, strict=True)
    ]
    weights = fit_weights(shown, shrinkage)
    bend = _usual_bend(examples)
    errors = [
        (_fan(motion, _paces(edges, demonstration.choice, weights, OFFSETS), bend) - future) / _size(motion)
        for (motion, future), edges, demonstration in zip(examples, graphs, shown, strict=True)
    ]
    arrays = {"weights": weights, "places": as_points(bumps.centres), "spread": fit_spread(np.array(errors))}
    arrays |= {"place_width": np.array([bumps.width]), "bend": np.array([bend])}
    return Result(KIND, {"windows": len(examples)}, arrays)


def _choice(motion: Motion, edges: SpeedGraph, places: _Places) -> Choice:
    accel = (edges.end_speed - edges.speed) / edges.duration
    middle, speed = edges.time + edges.duration / 2, (edges.speed + edges.end_speed) / 2
    # With no weights the likeliest path is the turn-rate model's, so few demonstrations do little harm.
    effort = np.abs(accel - motion.accel * np.exp(-middle / ACCEL_FADE))
    habits = [
        effort**2,
        effort,
        effort / (1 + speed),
        effort * np.exp(-middle),
        speed == 0,
        # The state holds no acceleration, so these let the present one linger.
        accel * motion.accel * np.exp(-middle),
        accel * motion.accel * np.exp(-middle / 4),
        # The wish to speed up or slow down, by speed. Bands that were never shown stay neutral.
        *(accel * np.interp(speed, _SPEED_BANDS, band) for band in np.eye(len(_SPEED_BANDS))),
    ]
    features = np.vstack([np.array(habits) * edges.duration, places.haste(motion, edges)])
    base_cost = 2 * effort * edges.duration - np.log(edges.volume)
    return Choice(edges.graph, base_cost, features, np.zeros((0, len(edges.graph.first_edge) - 1)))


def _travelled(future: np.ndarray) -> np.ndarray:
    return np.cumsum(np.abs(np.diff(future, prepend=future[0])))


def _mismatch(edges: SpeedGraph, future: np.ndarray) -> np.ndarray:
    """In speed alone, because merging blurs distance."""
    speeds = np.interp(edges.time + edges.duration, OFFSETS, np.gradient(_travelled(future), OFFSETS))
    return (speeds - edges.end_speed) ** 2 * edges.duration


def _paces(edges: SpeedGraph, choice: Choice, weights: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Distances (paces, times): the mean of each band of sampled paths."""
    distances = edges.distances(sample(edges.graph, backward(edges.graph, choice.costs(weights))[1]), times)
    return np.array([band.mean(axis=0) for band in bands(distances, distances.sum(axis=1), PACES)])


def _size(motion: Motion) -> float:
    """Errors grow with speed, so spread is learned in this unit."""
    return np.sqrt(1 + motion.speed / 4)


def _bend_unit(motion: Motion) -> float:
    """Curvature in 1/m: a sideways acceleration at speed, and a steering angle when slow."""
    return 1 / (25 + motion.speed**2)


def _fan(motion: Motion, distances: np.ndarray, bend: float) -> np.ndarray:
    bends = bend * _bend_unit(motion) * np.array([[0], [-1], [1]])
    return route(motion, distances[:, None], bends).reshape(-1, distances.shape[1])


def _usual_bend(examples: Sequence[tuple[Motion, np.ndarray]]) -> float:
    """How far the side routes bend: the middle of the share of cars that they stand for."""
    bends = []
    for motion, future in examples:
        if (gone := _travelled(future))[-1] > 1:
            turned = np.angle((future[-1] - motion.place) * np.conj(route(motion, gone)[-1] - motion.place))
            bends.append(2 * abs(turned) / gone[-1] / _bend_unit(motion))
    return float(np.quantile(bends or [0.0], SIDES[0, 1]))
