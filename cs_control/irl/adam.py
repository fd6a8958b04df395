"""Adam (Kingma and Ba, 2015), for gradients too noisy for a line search."""

from collections.abc import Callable, Iterator

import numpy as np


def adam(
    gradient: Callable[[np.ndarray], np.ndarray], start: np.ndarray, rate: float, steps: int
) -> Iterator[np.ndarray]:
    """The weights after each step. The rate falls to zero, which averages the noise out of the last ones."""
    weights, mean, square = start, 0 * start, 0 * start
    for step in range(1, steps + 1):
        slope = gradient(weights)
        mean, square = 0.7 * mean + 0.3 * slope, 0.95 * square + 0.05 * slope**2
        direction = mean / (1 - 0.7**step) / (np.sqrt(square / (1 - 0.95**step)) + 1e-8)
        weights = weights - rate * (1 - (step - 1) / steps) * direction
        yield weights
