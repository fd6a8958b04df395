"""How people answer a robot's or car's plan (after Huang and Kitani's action-reaction forecasting, 2014).

A state is how far someone has strayed from walking straight on, as a complex number: ahead, and to the left. Its cost
depends on where the initiator will be at that time, so values are found backwards through time.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import fitted_motion
from cs_control.forecast.forecaster import NO_CONTEXT, OFFSETS, Context, Scene
from cs_control.forecast.graph.learning import Choice, Demonstration, fit_weights
from cs_control.forecast.graph.modes import PACES, SIDES, Modes, bands, fit_spread, gathered, saved_array
from cs_control.forecast.graph.passes import Graph, backward, sample
from cs_control.forecast.graph.windows import Window, places_at, training_share, windows
from cs_control.storage.results import Result
from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Track

KIND = "reaction"

_INTERVAL, _LAYERS, _CELL = 1.2, 4, 0.4  # s, and m
_TIMES = _INTERVAL * np.arange(_LAYERS + 1)
_MOVES = np.array([complex(ahead, left) for ahead in range(-4, 4) for left in range(-2, 3)])  # cells an interval
_WIDEST = 6  # cells to either side
_LEADS = np.array([-0.6, 0.0, 0.6, 1.5, 3.0])  # s until the initiator is at a place
_REACHES = np.array([1.0, 2.5])  # m
_OWN, _SHARED = 15, len(_LEADS) * len(_REACHES) + 3  # features without the initiator, and with it
_STRIDE, _MOST_WINDOWS, _STALE = 0.8, 1200, 1.0


class _Lattice(NamedTuple):
    graph: Graph
    layer: np.ndarray  # (nodes,)
    offset: np.ndarray  # (nodes,), complex metres
    edge_features: np.ndarray
    base_cost: np.ndarray


class _Walker(NamedTuple):
    place: complex
    direction: complex
    speed: float
    habit: complex
    """The velocity over a longer past less the present one, in the walker's own frame."""

    @classmethod
    def of(cls, track: Track, time: float) -> "_Walker":
        place, velocity = np.array(fitted_motion(track, time, 0.5)) @ [1, 1j]
        direction = np.exp(1j * np.angle(velocity))
        usual = fitted_motion(track, time, 2.5)[1] @ [1, 1j]
        return cls(place, direction, abs(velocity), (usual - velocity) / direction)

    def places(self, times: np.ndarray, offsets: np.ndarray | float = 0.0) -> np.ndarray:
        return self.place + self.direction * (self.speed * times + offsets)


class Reaction:
    """With no plan, people are forecast as if the initiator were far away."""

    def __init__(self, result: Result) -> None:
        self._weights = saved_array(result, "weights", _OWN + _SHARED)
        self._spread = saved_array(result, "spread", len(OFFSETS))

    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        course = _course(context.plan, scene.time)
        walkers = [_Walker.of(track, scene.time) for track in scene.tracks]
        return gathered(scene, [Modes(_modes(w, _choice(w, course), self._weights), self._spread) for w in walkers])

    def surprise(self, window: Window, plan: Track | None) -> float:
        """The negative log-likelihood of the lattice path nearest to what the person did."""
        return _demonstration(window, plan).loss(self._weights)[0]


def train(
    recordings: Sequence[tuple[Sequence[Track], Sequence[Track]]], *, shrinkage: float = 3.0, blind: bool = False
) -> Result:
    """Learn from (pedestrians, initiators) on one clock. `blind` hides the initiators, to measure what they add."""
    cut = [(window, others) for people, others in recordings for track in people for window in windows(track, _STRIDE)]
    examples = [
        (window, None if blind else nearest_initiator(window.past, others))
        for window, others in training_share(cut, _MOST_WINDOWS, "a pedestrian")
    ]
    if not blind and not any(plan for _, plan in examples):
        raise InputError("no initiator is present while a pedestrian is; their tracks must be on one clock")
    shown = [_demonstration(*example) for example in examples]
    weights = fit_weights(shown, shrinkage)
    errors = [
        _modes(_Walker.of(window.past, window.past.times[-1]), demonstration.choice, weights) - window.future
        for (window, _), demonstration in zip(examples, shown, strict=True)
    ]
    return Result(KIND, {"windows": len(examples)}, {"weights": weights, "spread": fit_spread(np.array(errors))})


def nearest_initiator(past: Track, initiators: Sequence[Track]) -> Track | None:
    """Of those present at the end of `past`, the one that would pass closest if the person walked straight on."""
    now = past.times[-1]
    present = [track for track in initiators if len(track.times) and track.times[0] <= now <= track.times[-1]]
    straight = _Walker.of(past, now).places(OFFSETS)
    return min(present, key=lambda track: np.abs(_planned(track, now + OFFSETS) - straight).min(), default=None)


def _planned(plan: Track, times: np.ndarray) -> np.ndarray:
    """Places on the plan, which goes on at its last velocity."""
    velocity = fitted_motion(Track(plan.id, plan.times, plan.points[:, :2]), plan.times[-1], 0.3)[1] @ [1, 1j]
    return places_at(plan, times) + velocity * np.maximum(times - plan.times[-1], 0)


def _course(plan: Track | None, now: float) -> np.ndarray | None:
    """The initiator's places (leads, layers)."""
    if plan is None or not len(plan.times) or plan.times[-1] < now - _STALE:
        return None
    return _planned(plan, now + np.maximum(_TIMES + _LEADS[:, None], 0))


@cache
def _lattice() -> _Lattice:
    cells, sources, targets = [np.zeros(1, complex)], [], []
    for layer in range(_LAYERS):
        landed, change = cells[-1][:, None] + _MOVES, _MOVES - cells[-1][:, None] / max(layer, 1)
        plausible = (np.abs(change.imag) <= 1.5) & (np.abs(change.real) <= 4) | (layer == 0)
        source, move = np.nonzero(plausible & (np.abs(landed.imag) <= _WIDEST))
        reached, target = np.unique(landed[source, move], return_inverse=True)
        numbered = sum(map(len, cells))
        sources.append(numbered - len(cells[-1]) + source)
        targets.append(numbered + target)
        cells.append(reached)
    source, target, offset = np.concatenate(sources), np.concatenate(targets), _CELL * np.concatenate(cells)
    layers = np.repeat(np.arange(_LAYERS + 1), [len(each) for each in cells])
    drift = (offset[target] - offset[source]) / _INTERVAL
    # The offset over the time so far is the mean drift, which gives a memory of velocity without a state for it.
    turn = drift - offset[source] / np.maximum(_TIMES[layers[source]], _INTERVAL)
    parts = np.abs([drift.real, drift.imag, turn.real, turn.imag])
    features = np.vstack([parts, parts**2, np.abs(drift) * (source == 0)])
    return _Lattice(Graph.of(source, target, _LAYERS), layers, offset, features, 3 * parts[2:].sum(axis=0))


def _choice(walker: _Walker, course: np.ndarray | None) -> Choice:
    lattice = _lattice()
    time = np.maximum(_TIMES[lattice.layer], _INTERVAL)
    drift, standing = lattice.offset / time, np.exp(-((walker.speed / 0.4) ** 2))
    own = [
        drift.real * (1 - standing),
        drift.real * min(walker.speed, 2.0),
        drift.real * np.tanh(walker.habit.real),
        drift.imag * np.tanh(walker.habit.imag),
        np.abs(drift) * standing,
        np.maximum(-drift.real - walker.speed, 0),  # Walking backwards.
    ]
    shared = np.zeros((_SHARED, len(time))) if course is None else _encounter(walker, course, drift)
    return Choice(lattice.graph, lattice.base_cost, lattice.edge_features, np.vstack([own, shared]))


def _encounter(walker: _Walker, course: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Node features: being where the initiator is or soon will be, and what is done when straight on would be."""
    lattice = _lattice()
    gaps = (course - walker.places(_TIMES)) / walker.direction
    apart = gaps[:, lattice.layer] - lattice.offset
    nearness = np.exp(-0.5 * (apart.real**2 + apart.imag**2) / _REACHES[:, None, None] ** 2).reshape(-1, len(drift))
    threats = np.exp(-0.5 * (np.abs(gaps[:, 1:]) / _REACHES[-1]) ** 2)
    threat, moving = threats.max(), np.tanh(np.abs(np.diff(course[1])).sum() / _TIMES[-1])
    beside = nearness[list(_LEADS).index(0) * len(_REACHES)]
    # People walk close by a standing initiator, so of that only its own place counts.
    return np.vstack([beside, moving * nearness, moving * threat * np.array([drift.real, np.abs(drift)])])


def _demonstration(window: Window, plan: Track | None) -> Demonstration:
    lattice, now = _lattice(), window.past.times[-1]
    walker = _Walker.of(window.past, now)
    strayed = np.interp(_TIMES, OFFSETS, (window.future - walker.places(OFFSETS)) / walker.direction)
    mismatch = np.abs(lattice.offset - strayed[lattice.layer]) ** 2
    return Demonstration(_choice(walker, _course(plan, now)), mismatch[lattice.graph.target])


def _modes(walker: _Walker, choice: Choice, weights: np.ndarray) -> np.ndarray:
    lattice = _lattice()
    paths = sample(lattice.graph, backward(lattice.graph, choice.costs(weights))[1])
    offsets = lattice.offset[lattice.graph.target[paths]]
    paces = bands(offsets, offsets.real.sum(axis=1), PACES)
    means = np.array([side.mean(axis=0) for pace in paces for side in bands(pace, pace.imag.sum(axis=1), SIDES)])
    between = np.maximum(0, 1 - np.abs(OFFSETS - _TIMES[1:, None]) / _INTERVAL)
    return walker.places(OFFSETS, means @ between)
