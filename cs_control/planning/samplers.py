"""The rules that tell sampling methods apart: how perturbations are drawn, and how they are combined.

Perturbations have shape (knots, controls, samples), in units of each control's noise scale.
"""

from functools import cache
from typing import Protocol

import numpy as np


class Sampler(Protocol):
    def sample(self, normal: np.ndarray, iteration: int) -> np.ndarray:
        """Turn standard normal numbers into a new array of perturbations."""

    def update(self, perturbations: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """The perturbation (knots, controls) to move the plan by. Failed rollouts cost infinity."""


def _at_many_scales(normal: np.ndarray) -> np.ndarray:
    """Bold samples find another way round, and timid ones settle on a goal; no single scale does both."""
    return normal * _scales(normal.shape[-1])


@cache
def _scales(samples: int) -> np.ndarray:
    return np.logspace(-1.7, 0, samples, dtype=np.float32)


class RandomShooting:
    """Keep the best sample."""

    def sample(self, normal: np.ndarray, iteration: int) -> np.ndarray:
        return _at_many_scales(normal)

    def update(self, perturbations: np.ndarray, costs: np.ndarray) -> np.ndarray:
        return perturbations[..., np.argmin(costs)]


class Mppi:
    """Average the samples with weights exp(-cost / λ).

    λ is `temperature` times the gap between the best cost and the best tenth, so that scaling
    the cost changes nothing.
    """

    def __init__(self, temperature: float = 0.15) -> None:
        self.temperature = temperature

    def sample(self, normal: np.ndarray, iteration: int) -> np.ndarray:
        return _at_many_scales(normal)

    def update(self, perturbations: np.ndarray, costs: np.ndarray) -> np.ndarray:
        excess = costs - costs.min()
        tenth = len(costs) // 10
        gap = np.clip(np.partition(excess, tenth)[tenth], 1e-12, 1e12)
        # Below exp(-30) a weight is negligible, and soon a slow denormal.
        weights = np.exp(-np.minimum(excess / (self.temperature * gap), 30))
        return perturbations @ (weights / weights.sum())


class Cem:
    """The cross-entropy method: refit a diagonal Gaussian to the best `elite` share of the samples."""

    def __init__(self, elite: float = 0.04) -> None:
        self.elite = elite
        self._deviation = np.ones((1, 1, 1), np.float32)

    def sample(self, normal: np.ndarray, iteration: int) -> np.ndarray:
        return normal * self._deviation if iteration else _at_many_scales(normal)

    def update(self, perturbations: np.ndarray, costs: np.ndarray) -> np.ndarray:
        count = max(2, round(self.elite * len(costs)))
        elites = perturbations[..., np.argpartition(costs, count - 1)[:count]]
        # Measured from the old mean, the deviation cannot collapse while the mean is still moving.
        self._deviation = np.sqrt(np.mean(elites**2, axis=-1, keepdims=True))
        return elites.mean(axis=-1)
