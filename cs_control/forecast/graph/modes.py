"""From sampled paths to a few weighted modes with spread. Places are complex."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from cs_control.errors import InputError
from cs_control.forecast.forecaster import OFFSETS, Scene
from cs_control.forecast.turn_rate import as_points
from cs_control.storage.results import Result
from cs_control.world.forecasts import Forecasts

# Five paces, each to three sides. The middle comes first in both, so mode 0 is near the median.
PACES = np.array([(0.3, 0.7), (0.1, 0.3), (0.7, 0.9), (0.0, 0.1), (0.9, 1.0)])
SIDES = np.array([(0.2, 0.8), (0.0, 0.2), (0.8, 1.0)])
PROBABILITY = np.outer(np.diff(PACES), np.diff(SIDES)).ravel()
_LEAST_SPREAD = 0.05  # m


class Modes(NamedTuple):
    places: np.ndarray  # (modes, steps)
    spread: np.ndarray  # (steps,)
    probability: np.ndarray = PROBABILITY


def bands(samples: np.ndarray, keys: np.ndarray, quantiles: np.ndarray) -> list[np.ndarray]:
    """The samples whose keys lie between each pair of quantiles."""
    ranked = samples[np.argsort(keys, kind="stable")]
    return [ranked[low:high] for low, high in np.rint(quantiles * len(samples)).astype(int)]


def fit_spread(errors: np.ndarray) -> np.ndarray:
    """Each step's likeliest spread for the mixture, by EM, from the modes' errors (examples, modes, steps)."""
    squares = np.abs(errors) ** 2 / 2
    variance = squares[:, 0].mean(axis=0) + _LEAST_SPREAD**2
    for _ in range(30):
        shares = softmax(np.log(PROBABILITY)[:, None] - squares / variance, axis=1)
        variance = np.maximum((shares * squares).sum(axis=1).mean(axis=0), _LEAST_SPREAD**2)
    return np.sqrt(np.maximum.accumulate(variance))


def gathered(scene: Scene, modes: Sequence[Modes]) -> Forecasts:
    counts = np.array([len(each.places) for each in modes], int)
    return Forecasts(
        scene.time + OFFSETS,
        as_points(np.array([path for each in modes for path in each.places]).reshape(-1, len(OFFSETS))),
        np.repeat([each.spread for each in modes], counts, axis=0).reshape(-1, len(OFFSETS)),
        np.array([share for each in modes for share in each.probability]),
        np.repeat(np.array([agent.radius for agent in scene.agents], float), counts),
        np.repeat(np.array([agent.id for agent in scene.agents], int), counts),
        np.array([mode for count in counts for mode in range(count)], int),
    )


def saved_array(result: Result, name: str, *shape: int) -> np.ndarray:
    array = result.arrays.get(name)
    if array is None or array.shape != shape:
        raise InputError(f"the saved {result.kind} has no {name} of the right shape")
    if not np.isfinite(array).all():
        raise InputError(f"the saved {result.kind} has {name} that are not finite")
    return array.astype(float)
