"""The cost of a point's path, learned from strokes by continuous inverse optimal control.

Learning works in units of the strokes' mean step, so it is the same for a pen and for a car.
"""

from collections.abc import Sequence
from dataclasses import replace

import casadi as ca
import numpy as np
from scipy.spatial import KDTree

from cs_control.irl.cioc import BumpPrior, Fit, Form, Weight, fit
from cs_control.irl.expansions import Example, Examples
from cs_control.irl.spacing import covering, mean_step
from cs_control.models.model import Symbols
from cs_control.planning.point_paths import ARRIVAL_WEIGHT, point_model
from cs_control.world.bumps import MAX_BUMPS, Bumps, PathCost
from cs_control.world.polyline import thinned

_WIDTH = 1.6  # steps
_DEPTH = 8.0  # how much cheaper demonstrated places are believed to be, where one step costs 1/2


def learn_path_cost(strokes: Sequence[np.ndarray], form: Form = "gp") -> tuple[PathCost, Fit]:
    bumps, result = learn_bumps(np.array(strokes), form, MAX_BUMPS)
    return PathCost(bumps, np.array(strokes)), result


def cost_per_metre(bumps: Bumps, paths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The cost whose shortest routes are the optimal paths (Maupertuis' principle); 1 far from them."""
    return np.asarray(
        np.sqrt(np.maximum(1 + 2 * (bumps.at(points) / mean_step(paths) ** 2 + _DEPTH), 1) / (1 + 2 * _DEPTH))
    )


def learn_bumps(paths: np.ndarray, form: Form, most: int) -> tuple[Bumps, Fit]:
    axes, step, origin = paths.shape[-1], mean_step(paths), paths.mean(axis=(0, 1))
    scaled, last = (paths - origin) / step, np.eye(paths.shape[1])[:, -1:]
    shown = [Example(path, np.diff(path, axis=0), {"goal": path, "last": last}) for path in scaled]
    examples = Examples(point_model(axes), shown)

    def effort(s: Symbols) -> ca.SX:
        return (ca.sumsqr(s.u) + ARRIVAL_WEIGHT * s.stage("last") * ca.sumsqr(s.x - s.stage("goal", axes))) / 2

    points = scaled.reshape(-1, axes)
    centres, reach = covering(points, most)
    width = max(_WIDTH, 1.2 * reach)
    beliefs = _valley(points, width, 2 * len(centres), deviation=2 / np.sqrt(len(paths)))
    prior = BumpPrior(examples.expand(lambda s: s.x), centres, np.full(axes, width), 3.0, form, beliefs)
    result = fit(examples, examples.expand(effort), [Weight(1.0, 3.0, positive=True)], prior)
    assert result.bumps
    widths, weights = step * result.bumps.widths, result.bumps.weights / result.weights[0] * step**2
    return replace(result.bumps, centres=origin + step * centres, widths=widths, weights=weights), result


def _valley(points: np.ndarray, width: float, count: int, deviation: float) -> np.ndarray:
    """The belief that places away from the demonstrations are dear. The likelihood is silent about them."""
    random = np.random.default_rng(0)
    around = random.choice(points, 20 * count) + 2 * width * random.normal(size=(20 * count, points.shape[1]))
    outside = around[KDTree(points).query(around)[0] > 1.5 * width]
    groups = (thinned(points, count), -_DEPTH), (outside[:count], 0.0)
    return np.vstack([np.column_stack([rows, np.full((len(rows), 2), (cost, deviation))]) for rows, cost in groups])
