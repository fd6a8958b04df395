"""Forecasts of people who cross a map as maximum-entropy planners (Ziebart et al., 2009; Kitani et al., 2012)."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from cs_control.errors import InputError
from cs_control.forecast.forecaster import NO_CONTEXT, Context, Scene
from cs_control.forecast.goals.ground import Ground
from cs_control.forecast.goals.trails import Trails
from cs_control.forecast.goals.values import GoalValues, posterior
from cs_control.forecast.goals.walks import Belief, Walks
from cs_control.world.forecasts import Forecasts
from cs_control.world.occupancy import MAX_AREA, OccupancyMap

LONG_STEPS = 25
MOST_GOALS = 256
_MEMORY = 1.0  # m of trail over which evidence fades
_TRUST = 6.0  # the power of a trail's likelihood, for each metre of a cell's width
_UNKNOWN = 0.01  # the prior of a goal that is not among the candidates
_FAR = 10.0  # m
_BLUR = 0.3  # m


class MaxEntForecaster:
    """`goals` are rows of (x, y) in the map frame. One that is off the map or deep in an obstacle is left out.

    The first call with a new map or cost solves for every goal, and so is slow.
    """

    def __init__(self, goals: ArrayLike | None = None, steps: int = LONG_STEPS, seed: int = 0) -> None:
        self._given = None if goals is None else _checked(goals)
        self._trails, self._walks = Trails(), Walks(steps, seed)
        self._context = NO_CONTEXT
        self._values: GoalValues | None = None
        self._places, self._prior = np.zeros((0, 2)), np.zeros(0)

    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        if context.field is not self._context.field or context.cost is not self._context.cost:
            self._solve(context)
        trails, _ = self._trails.update(scene)
        forecasts = self._walks.forecasts(scene, self._values, self._places, [self._belief(trail) for trail in trails])
        return replace(forecasts, occupancy=_picture(self._values, forecasts)) if self._values else forecasts

    def _solve(self, context: Context) -> None:
        self._context, self._values = context, None
        if context.field is None:
            return
        ground = Ground(context.field, context.cost.on(context.field) if context.cost else None)
        if self._given is None:
            cells, prior = ground.candidates()
        else:
            cells, kept = ground.nearest(self._given)
            prior = np.ones(len(cells))
        if len(cells):
            self._values = ground.values(cells)
            self._places = self._values.to_map(cells) if self._given is None else self._given[kept]
            self._prior = np.append((1 - _UNKNOWN) * prior / prior.sum(), _UNKNOWN)

    def _belief(self, trail: np.ndarray) -> Belief | None:
        if not (self._values and (evidence := self._values.evidence(trail, _MEMORY))):
            return None
        log_likelihood, remaining = evidence
        trust = _TRUST * self._values.cell
        prior = self._prior
        if self._given is None:  # A guessed place that is near is more likely to be passed than stopped at.
            prior = prior * np.append(np.where(self._values.exits, 1, np.minimum(remaining / _FAR, 1)), 1)
        return Belief(posterior(prior, np.append(trust * log_likelihood, 0)), remaining)


def _checked(goals: ArrayLike) -> np.ndarray:
    try:
        points = np.array(goals, float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.shape[1:] != (2,) or not 1 <= len(points) <= MOST_GOALS or not np.isfinite(points).all():
        raise InputError(f"goals must be from 1 to {MOST_GOALS} finite pairs of x and y")
    return points


def _picture(values: GoalValues, forecasts: Forecasts) -> OccupancyMap:
    """The time that people are expected to spend round each cell, on a scale that saturates."""
    rows, columns = values.passable.shape
    row, column = np.rint(values.to_grid(forecasts.positions)).reshape(-1, 2).T
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    weights = np.repeat(forecasts.probability, len(forecasts.times))[inside]
    visits = np.bincount((row * columns + column)[inside].astype(int), weights, rows * columns).astype(np.float32)
    density = gaussian_filter(visits.reshape(rows, columns), _BLUR / values.cell, mode="constant", truncate=3)
    levels = np.rint(98 * np.tanh(np.sqrt(density) / values.cell) * ~values.walls).astype(np.int8)
    # The grid may overhang the map, which can itself be as large as is allowed.
    kept = levels[: math.floor(MAX_AREA / values.cell**2 / columns)]
    return OccupancyMap(np.pad(kept, [(0, max(3 - size, 0)) for size in kept.shape]), values.cell, values.origin)
