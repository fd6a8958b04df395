"""Conjunctions of thresholds, found by trees, after FIRL (Levine, Popović and Koltun, 2010).

FIRL's quadratic programme takes every demonstrated action for optimal. This keeps the MaxEnt likelihood instead: it
fits shallow trees to the likelihood's gradient, adds their leaves as features, and holds them back with an L1 prior.
"""

import numpy as np
import torch

from cs_control.irl.rewards.linear import Linear
from cs_control.irl.rewards.model import Tensors
from cs_control.world.feature_cost import composed, leaves

_DEPTHS = (2, 2, 2, 2, 3, 3, 3, 3, 3, 3)  # of the trees, in turn
_GROWING = 0.6  # the share of training over which they are added
_BINS = 64
_SHRINK = 0.01  # a share of all the weight, added to each side of a split so that a few rows cannot win it
_SPARSITY = 0.6
_RATE = 0.4

Test = tuple[int, float, float]  # feature, sign, threshold: sign · feature > threshold


class Composed(Linear):
    method = "composed"

    def __init__(self, features: np.ndarray, visits: np.ndarray, random: np.random.Generator) -> None:
        super().__init__(features, visits, random)
        self._cuts = [_cuts(column, self.importance) for column in features.T]
        self._bins = np.array([np.searchsorted(*pair) for pair in zip(self._cuts, features.T, strict=True)], np.uint8)
        room = sum(2**depth for depth in _DEPTHS)
        self.values = self.parameter(np.zeros(room), _RATE)
        self._picks = self.tensor(np.zeros((max(_DEPTHS), features.shape[1], room)))
        self._thresholds = self.tensor(np.full((max(_DEPTHS), room), -1))  # A test that is not needed: 0 > -1.
        self._inside = self.features.new_zeros((room, len(features)))
        self._leaves: list[set[Test]] = []
        self._trees, self._residual = 0, np.zeros(len(features))

    def _tests(self, span: slice) -> Tensors:
        return {"picks": self._picks[..., span], "thresholds": self._thresholds[:, span]}

    def arrays(self) -> tuple[Tensors, torch.Tensor]:
        arrays, prior = super().arrays()
        used = slice(len(self._leaves))
        sparsity = _SPARSITY * (torch.cat([self.weights, self.values]) ** 2 + 1e-4).sqrt().sum()
        return arrays | self._tests(used) | {"values": self.values[used]}, prior + sparsity

    def cost(self, arrays: Tensors) -> torch.Tensor:
        return composed(torch, self.features, arrays, self._inside[: len(self._leaves)].T)

    def grow(self, gradient: np.ndarray, progress: float) -> None:
        self._residual = 0.7 * self._residual + gradient  # Averaging takes out some of a minibatch's noise.
        if self._trees == len(_DEPTHS) or progress < _GROWING * self._trees / len(_DEPTHS):
            return
        size = np.abs(self._residual)
        weight = (self.importance + size / (size.sum() or 1)) / 2
        known = len(self._leaves)
        for tests in self._tree(np.arange(len(weight)), weight, _DEPTHS[self._trees]):
            if tests and tests not in self._leaves:
                for level, (feature, sign, threshold) in enumerate(sorted(tests)):
                    self._picks[level, feature, len(self._leaves)] = sign
                    self._thresholds[level, len(self._leaves)] = threshold
                self._leaves.append(tests)
        new = slice(known, len(self._leaves))
        self._inside[new] = leaves(torch, self.features, self._tests(new)).T
        self._trees += 1

    def _tree(self, rows: np.ndarray, weight: np.ndarray, depth: int) -> list[set[Test]]:
        """The leaves of a weighted least-squares tree for the residual on `rows`."""
        if not depth:
            return [set()]
        bins = self._bins[:, rows]
        pull, mass = (
            np.cumsum([np.bincount(column, values, _BINS + 1) for column in bins], axis=1)
            for values in (self._residual[rows], weight[rows])
        )
        above = mass[:, -1:] - mass
        score = pull**2 / (mass + _SHRINK) + (pull[:, -1:] - pull) ** 2 / (above + _SHRINK)
        score[(mass == 0) | (above == 0)] = 0
        feature, cut = divmod(int(score.argmax()), _BINS + 1)
        if score[feature, cut] == 0:
            return [set()]
        return [
            tests | {(feature, sign, sign * float(self._cuts[feature][cut]))}
            for sign, side in ((-1.0, bins[feature] <= cut), (1.0, bins[feature] > cut))
            for tests in self._tree(rows[side], weight, depth - 1)
        ]


def _cuts(column: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """Up to `_BINS` thresholds, each half way between two values of `column`, with equal importance between them."""
    values, which = np.unique(column, return_inverse=True)
    below = np.cumsum(np.bincount(which, importance))[:-1]
    gaps = np.arange(len(below))
    if len(gaps) > _BINS:
        gaps = np.unique(np.searchsorted(below[:-1], (np.arange(_BINS) + 0.5) / _BINS))
    return (values[gaps] + values[gaps + 1]) / 2
