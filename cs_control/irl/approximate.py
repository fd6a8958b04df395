"""Approximate maximum-entropy IRL (Huang, Farahmand, Kitani and Bagnell, 2015), for spaces too large for a table.

A step costs `effort` plus weights · `features` of the state that it reaches. Going backward, the soft costs to go

    Q_t(s, a) = E[cost + V_{t+1}(s')],    V_t(s) = -log Σ_a exp(-Q_t(s, a))

are fitted to sampled transitions by ridge regression. Going forward, rollouts of the policy exp(V - Q) estimate the
expected features. The gradient of the negative log-likelihood is demonstrated minus expected features.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

OfStates = Callable[[np.ndarray], np.ndarray]
"""From states of shape (n, dimensions) to n rows or values."""


@dataclass(frozen=True)
class Process:
    """A simulator with finitely many actions. States may be continuous, and steps random."""

    step: Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
    """The next states, from n states and n action numbers."""
    actions: int
    horizon: int
    features: OfStates
    effort: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda states, _reached: np.zeros(len(states))
    """The part of each step's cost that is not learned, from the states before and after it."""


def radial_basis(centres: np.ndarray, width: float) -> OfStates:
    """Gaussians scaled to sum to one. Far from the centres a fit stays level, and so cannot look cheap."""
    middle = centres.mean(axis=0)
    scaled = ((centres - middle) / width).astype(np.float32)
    offsets = np.sum(scaled**2, axis=1) / 2

    def basis(points: np.ndarray) -> np.ndarray:
        logs = ((points - middle) / width).astype(np.float32) @ scaled.T - offsets
        heights = _relative_exp(logs, axis=1)
        return np.asarray(heights / heights.sum(axis=1, keepdims=True))

    return basis


class FittedMaxEnt:
    """Tries every action once from each of `states`, which must cover wherever the policy goes.

    Costs to go are linear in `basis`. The regression is solved once, so a pass only multiplies matrices.
    """

    def __init__(
        self, process: Process, states: np.ndarray, basis: OfStates, random: np.random.Generator, ridge: float = 1e-4
    ) -> None:
        self.process, self.states, self._basis, self._random = process, states, basis, random
        design = basis(states).astype(float)
        gram = design.T @ design
        regression = solve(gram + ridge * np.diag(gram).mean() * np.eye(len(gram)), design.T, assume_a="pos")
        self._design, self._regression = design.astype(np.float32), regression.astype(np.float32)
        effort, features, onward = [], [], []
        for action in range(process.actions):
            reached = process.step(states, np.full(len(states), action), random)
            effort.append(regression @ process.effort(states, reached))
            features.append(regression @ process.features(reached))
            onward.append(self._regression @ basis(reached).astype(np.float32))
        self._effort, self._features, self._onward = np.array(effort), np.array(features), np.array(onward)

    def action_values(self, weights: np.ndarray, final: OfStates | None = None) -> np.ndarray:
        """Each Q_t's coefficients, up to a constant: (horizon, actions, basis). `final` is the last state's cost."""
        cost = (self._effort + self._features @ weights).astype(np.float32)
        cost_to_go = (final(self.states) if final else np.zeros(len(self.states))).astype(np.float32)
        coefficients = np.empty((self.process.horizon, *cost.shape), np.float32)
        for t in reversed(range(self.process.horizon)):
            coefficients[t] = cost + self._onward @ (self._regression @ (cost_to_go - cost_to_go.mean()))
            values = coefficients[t] @ self._design.T
            cost_to_go = values.min(axis=0) - np.log(_relative_exp(-values, axis=0).sum(axis=0))
        return coefficients

    def rollouts(self, action_values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """One path of the soft policy from each start: (starts, horizon + 1, dimensions)."""
        states = [starts]
        for coefficients in action_values:
            values = self._basis(states[-1]) @ coefficients.T
            actions = np.argmin(values - self._random.gumbel(size=values.shape), axis=1)
            states.append(self.process.step(states[-1], actions, self._random))
        return np.stack(states, axis=1)

    def gradient(
        self, weights: np.ndarray, paths: np.ndarray, rollouts: int, final: OfStates | None = None
    ) -> np.ndarray:
        """Of the mean negative log-likelihood of `paths`, (n, horizon + 1, dimensions), with `rollouts` for each."""
        if paths.shape[1:] != (self.process.horizon + 1, self.states.shape[1]):
            raise ValueError(f"each path needs {self.process.horizon + 1} states of {self.states.shape[1]} numbers")
        sampled = self.rollouts(self.action_values(weights, final), np.repeat(paths[:, 0], rollouts, axis=0))
        return np.asarray(self.feature_sums(paths) - self.feature_sums(sampled))

    def feature_sums(self, paths: np.ndarray) -> np.ndarray:
        """The mean over `paths`."""
        return np.asarray(self.process.features(paths[:, 1:].reshape(-1, paths.shape[2])).sum(axis=0) / len(paths))


def _relative_exp(logs: np.ndarray, axis: int) -> np.ndarray:
    """As shares of the largest. The floor keeps out subnormal numbers, which are slow."""
    return np.asarray(np.exp(np.maximum(logs - logs.max(axis=axis, keepdims=True), -30)))
