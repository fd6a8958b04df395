"""The network, and the forecaster that runs it without torch."""

from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.forecaster import NO_CONTEXT, OFFSETS, STEPS, Context, Scene
from cs_control.forecast.neural.features import (
    MAP,
    OTHER,
    OWN,
    Features,
    as_complex,
    as_points,
    clearance_at,
    described,
)
from cs_control.forecast.neural.pasts import grouped
from cs_control.storage.results import Result, load_result
from cs_control.world.forecasts import Forecasts

KIND = "neural forecaster"
SHIPPED = Path(__file__).with_name("people")
MODES = 20
LEAST_SPREAD = 0.02  # m
_WIDTH, _POOLED, _BLOCKS = 256, 48, 3

_AHEAD = np.arange(1, STEPS + 1, dtype=np.float32)


def _ramps(knots: list[int]) -> np.ndarray:
    """The matrix (knots, steps) that interpolates between values at these steps."""
    return np.array([np.interp(_AHEAD, knots, row) for row in np.eye(len(knots))], np.float32)


# A mode is its mean change of velocity up to a few times, which keeps paths smooth and the last layer small.
_PATH, _SPREAD = _ramps([1, 2, 4, 6, 9, 12]) * _AHEAD, _ramps([1, 3, 7, 12])
LAYERS = {
    "other": (OTHER, _POOLED),
    "relation": (_POOLED, _POOLED),
    "crowd": (_POOLED, _WIDTH),
    "own": (OWN + MAP, _WIDTH),
    **{f"block{k}": (_WIDTH, _WIDTH) for k in range(_BLOCKS)},
    "paths": (_WIDTH, 2 * MODES * len(_PATH)),
    "spread": (_WIDTH, MODES * len(_SPREAD)),
    "odds": (_WIDTH, MODES),
}
"""Each one's inputs and outputs."""


def predict(weights: Mapping[str, Any], features: Features, library: ModuleType = np) -> tuple[Any, Any, Any]:
    """Paths (agents, 2, modes, steps) in each agent's frame and spread (agents, modes, steps), in metres, and log odds.

    `library` is numpy or torch.
    """

    def layer(name: str, rows: Any) -> Any:
        return rows @ weights[name] + weights[f"{name}.bias"]

    count, unit, ahead = len(features.own), features.unit[:, None, None], library.asarray(_AHEAD)
    relations = layer("relation", layer("other", features.others.reshape(-1, OTHER)).clip(0)).clip(0)
    crowd = (features.closeness[:, :, None] * relations.reshape(count, -1, _POOLED)).sum(1)
    hidden = (layer("own", features.own) + layer("crowd", crowd)).clip(0)
    for k in range(_BLOCKS):
        hidden = hidden + layer(f"block{k}", hidden).clip(0)
    changes = (layer("paths", hidden).reshape(count, 2, -1) * (0.2 * unit)).reshape(count, 2, MODES, -1)
    knots = (changes + features.velocity[:, :, None, None]).reshape(-1, len(_PATH))
    paths = (knots @ library.asarray(_PATH)).reshape(count, 2, MODES, STEPS)
    growth = layer("spread", hidden).reshape(-1, len(_SPREAD)).clip(-8, 4) @ library.asarray(_SPREAD)
    spread = LEAST_SPREAD + library.exp(growth).reshape(count, MODES, STEPS) * (0.07 * unit * ahead)
    return paths, spread, layer("odds", hidden)


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=1, keepdims=True)


class Neural:
    """Twenty modes for each agent. Mode 0 is trained for the least mean error, and need not be the most probable."""

    def __init__(self, result: Result) -> None:
        shapes = LAYERS | {f"{name}.bias": shape[1:] for name, shape in LAYERS.items()} | {"widening": (1,)}
        for name, shape in shapes.items():
            array = result.arrays.get(name)
            if array is None or array.shape != shape or not np.isfinite(array).all():
                raise InputError(f"the saved {KIND} does not fit this version of cs_control ({name}); train it again")
        self._weights = {name: result.arrays[name].astype(np.float32) for name in shapes}

    @classmethod
    def shipped(cls) -> "Neural":
        """Trained on people; see the NOTICE beside the weights."""
        return cls(load_result(SHIPPED, KIND))

    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        count = len(scene.agents)
        positions = np.zeros((count, MODES, 1 + STEPS), complex)
        spread, probability = np.full(positions.shape, LEAST_SPREAD), np.zeros((count, MODES))
        if count:
            groups = grouped(scene)
            places = as_complex(groups.places)[:, None]
            features, heading = described(
                as_complex(groups.pasts), groups.spans, lambda offsets: clearance_at(context.field, places + offsets)
            )
            paths, widths, log_odds = predict(self._weights, features)
            positions.real[..., 1:], positions.imag[..., 1:] = paths[:, 0], paths[:, 1]
            positions *= heading.astype(complex)[:, None, None]
            positions += places[:, None]
            spread[..., 1:], probability = widths * self._weights["widening"], probabilities(log_odds)
        return Forecasts(
            scene.time + OFFSETS,
            as_points(positions).reshape(-1, 1 + STEPS, 2),
            spread.reshape(-1, 1 + STEPS),
            probability.ravel(),
            np.array([agent.radius for agent in scene.agents], float).repeat(MODES),
            np.array([agent.id for agent in scene.agents], int).repeat(MODES),
            np.tile(np.arange(MODES), count),
        )
