"""A learned cost as a function of features, so that it carries over to any map that has those features.

Each formula takes its array library as `xp`: numpy here, and torch in training.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cs_control.errors import InputError

Array = Any  # numpy's or torch's
Arrays = Mapping[str, Array]
_CHUNK = 4096  # rows, few enough that the hidden values stay in the cache
_FAINTEST = -20  # the kernel's least logarithm, since denormal numbers are slow


def _relu(values: Array) -> Array:
    """torch has `clip` too, but differentiates it several times more slowly."""
    return values.clip(min=0) if isinstance(values, np.ndarray) else values.relu()


def linear(_xp: Any, features: Array, arrays: Arrays) -> Array:
    return features @ arrays["weights"] + arrays["bias"]


def layer(inputs: Array, arrays: Arrays, name: str) -> Array:
    return _relu(inputs @ arrays[name] + arrays[f"{name}_bias"])


def deep(xp: Any, features: Array, arrays: Arrays) -> Array:
    return linear(xp, layer(layer(features, arrays, "first"), arrays, "second"), arrays)


def kernel(xp: Any, features: Array, arrays: Arrays) -> Array:
    """exp(-distance² / 2) from each row to each inducing point, after a sigmoid warp and a scaling of every feature."""
    rows, points = (
        xp.tanh((raw - arrays["middles"]) * arrays["slopes"]) * arrays["scales"] for raw in (features, arrays["points"])
    )
    exponent = rows @ points.T + (rows**2).sum(1)[:, None] / -2 + ((points**2).sum(1) / -2 - _FAINTEST)
    return xp.exp(_relu(exponent) + _FAINTEST)


def gp(xp: Any, features: Array, arrays: Arrays) -> Array:
    return linear(xp, kernel(xp, features, arrays), arrays)


def leaves(xp: Any, features: Array, arrays: Arrays) -> Array:
    """1 where a row passes all of a leaf's tests, else 0. A test picks a feature, with a sign, and a threshold."""
    return xp.asarray((features @ arrays["picks"] > arrays["thresholds"][:, None]).all(0), dtype=xp.float32)


def composed(xp: Any, features: Array, arrays: Arrays, inside: Array | None = None) -> Array:
    """`inside` is the rows' `leaves`, if already known."""
    return (
        linear(xp, features, arrays) + (leaves(xp, features, arrays) if inside is None else inside) @ arrays["values"]
    )


FORMULAS: dict[str, Callable[..., Array]] = {"deep": deep, "linear": linear, "gp": gp, "composed": composed}
METHODS = tuple(FORMULAS)
# A letter for each axis. f counts the features.
_AXES = {
    "deep": {"first": "fa", "first_bias": "a", "second": "ab", "second_bias": "b", "weights": "b", "bias": "1"},
    "linear": {"weights": "f", "bias": "1"},
    "gp": {"points": "pf", "middles": "f", "slopes": "f", "scales": "f", "weights": "p", "bias": "1"},
    "composed": {"picks": "tfl", "thresholds": "tl", "values": "l", "weights": "f", "bias": "1"},
}


@dataclass(frozen=True, eq=False)
class FeatureCost:
    method: str
    arrays: dict[str, np.ndarray]  # float32

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"unknown reward model {self.method!r}; choose from {', '.join(METHODS)}")
        if set(self.arrays) != set(_AXES[self.method]):
            raise InputError(f"a {self.method} cost needs exactly the arrays {', '.join(_AXES[self.method])}")
        for name, array in self.arrays.items():
            if array.dtype != np.float32 or not np.isfinite(array).all():
                raise InputError(f"the {self.method} cost's {name} must be finite float32 numbers")
        self._sizes()

    def _sizes(self) -> dict[str, int]:
        sizes = {"1": 1}
        for name, axes in _AXES[self.method].items():
            shape = self.arrays[name].shape
            if len(shape) != len(axes) or any(sizes.setdefault(a, n) != n for a, n in zip(axes, shape, strict=True)):
                raise InputError(f"the {self.method} cost's {name} cannot have the shape {shape}")
        return sizes

    @property
    def feature_count(self) -> int:
        return self._sizes()["f"]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The float32 cost (rows,) of `features` (rows, feature_count)."""
        if features.shape[1:] != (self.feature_count,):
            raise InputError(f"the cost needs rows of {self.feature_count} features, not the shape {features.shape}")
        cost = np.empty(len(features), np.float32)
        for start in range(0, len(features), _CHUNK):
            rows = slice(start, start + _CHUNK)
            cost[rows] = FORMULAS[self.method](np, features[rows].astype(np.float32, copy=False), self.arrays)
        return cost
