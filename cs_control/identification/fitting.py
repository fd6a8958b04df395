"""Noise-weighted least squares over named parameters, with 95% intervals that allow for correlated errors."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.special import stdtrit

from cs_control.errors import InputError
from cs_control.progress import Progress, unwatched

Values = Mapping[str, float]

_ROUNDS = 3  # of weighing each channel by what is left of it, and fitting
_PRIOR = 300.0  # tolerances; it only keeps a parameter that has no effect from wandering
_SHARE = 0.1  # of its value, within which a large parameter counts as known
_FEWEST_BLOCKS = 4


class Parameter(NamedTuple):
    name: str
    unit: str
    nominal: float
    lowest: float
    highest: float
    tolerance: float  # the half-width of an interval that is still of use
    starts: Sequence[float] = ()  # the best of these is started from, where the error has several dips
    restarts: Sequence[float] = ()  # a whole fit is started from each of these


class Estimate(NamedTuple):
    parameter: Parameter
    value: float
    margin: float  # half the 95% interval

    @property
    def determined(self) -> bool:
        """Known closely, or at least surely nearer the truth than the nominal value is.

        A value that is pressed against its highest explains something else.
        """
        _, _, nominal, _, highest, tolerance = self.parameter[:6]
        useful = max(tolerance, _SHARE * abs(self.value), abs(self.value - nominal) / 2)
        return bool(self.value < highest - tolerance / 10 and self.margin <= useful)

    @property
    def interval(self) -> tuple[float, float]:
        return max(self.value - self.margin, self.parameter.lowest), self.value + self.margin


def fit(
    parameters: Sequence[Parameter],
    errors: Callable[[Values], np.ndarray],
    blocks: np.ndarray,
    least_noise: float,
    progress: Progress = unwatched,
) -> list[Estimate]:
    """`errors` gives a row for each sample and a column for each channel, none more exact than `least_noise`.

    `blocks` numbers each sample's stretch of time, in order. Errors may be correlated within one.
    """
    if len(np.unique(blocks)) < _FEWEST_BLOCKS:
        raise InputError("the recording has too little movement to fit a model to; record 20 s of varied motion")
    names = [parameter.name for parameter in parameters]
    nominal, lowest, highest, scale = np.array([parameter[2:6] for parameter in parameters]).T

    def unweighted(x: np.ndarray) -> np.ndarray:
        return errors(dict(zip(names, x.tolist(), strict=True)))

    def noise_at(x: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(np.mean(unweighted(x) ** 2, axis=0) + least_noise**2))

    def misfit(x: np.ndarray) -> float:
        """The negative log-likelihood of a sample, when each channel's noise is unknown."""
        return float(np.log(noise_at(x)).sum())

    def residuals(x: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.append(unweighted(x) / noise, (x - nominal) / (_PRIOR * scale))

    def jacobian(x: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.asarray(approx_fprime(x, residuals, scale / 20, noise)).reshape(-1, len(x))

    def varied(x: np.ndarray, k: int, values: Sequence[float]) -> list[np.ndarray]:
        return [np.clip(np.where(np.arange(len(x)) == k, value, x), *inside) for value in values]

    def descended(x: np.ndarray) -> np.ndarray:
        for k, parameter in enumerate(parameters):
            x = min([x, *varied(x, k, parameter.starts)], key=misfit)
        for _ in range(_ROUNDS):
            options = {"x_scale": scale, "ftol": 1e-6, "max_nfev": 25, "args": (noise_at(x),)}
            x = least_squares(residuals, x, jacobian, (lowest, highest), **options).x
        return x

    inside = lowest + scale / 20, highest - scale / 20
    firsts = [np.clip(nominal, *inside)]
    firsts += [x for k, parameter in enumerate(parameters) for x in varied(firsts[0], k, parameter.restarts)]
    ends = [descended(first) for first in progress(firsts, len(firsts))]
    noise, data = noise_at(min(ends, key=misfit)), slice(-len(names))
    labels = np.repeat(np.unique(blocks, return_inverse=True)[1], len(noise))
    rivals = _rivals(ends, np.array([np.bincount(labels, residuals(x, noise)[data] ** 2) for x in ends]))
    # Of answers that the data cannot tell apart, the one nearest nominal is kept, with intervals that reach the others.
    restarted = np.array([bool(parameter.restarts) for parameter in parameters])
    x = min(rivals, key=lambda x: np.abs(x - nominal) @ (restarted / scale))
    margins = scale * _margins(jacobian(x, noise)[data] * scale, residuals(x, noise)[data], labels)
    margins += np.abs(rivals - x).max(axis=0)
    return [Estimate(*row) for row in zip(parameters, x.tolist(), margins.tolist(), strict=True)]


def _rivals(ends: Sequence[np.ndarray], costs: np.ndarray) -> np.ndarray:
    """Those whose costs, one for each block, are not clearly above the best's (a paired t-test)."""
    excess, count = costs - costs[costs.sum(axis=1).argmin()], costs.shape[1]
    doubt = stdtrit(count - 1, 0.975) * excess.std(axis=1, ddof=1) / np.sqrt(count)
    return np.asarray(np.array(ends)[excess.mean(axis=1) <= doubt])


def _margins(jacobian: np.ndarray, residuals: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """From how far the fit moves as each block is left out (a linearised jackknife), but no less than σ²(JᵀJ)⁻¹."""
    cuts = np.flatnonzero(np.diff(blocks)) + 1
    parts = list(zip(np.split(jacobian, cuts), np.split(residuals, cuts), strict=True))
    informations, gradients = np.array([j.T @ j for j, _ in parts]), np.array([j.T @ r for j, r in parts])
    information = informations.sum(axis=0) + np.eye(jacobian.shape[1]) / _PRIOR**2
    covariance = np.linalg.inv(information)
    moves = np.linalg.solve(information - informations, gradients[..., None])[..., 0]
    variances = np.maximum((len(parts) - 1) * moves.var(axis=0), np.diag(covariance))
    # A parameter that only a few blocks bear on has few degrees of freedom (Satterthwaite).
    shares = np.abs(np.einsum("ij,bjk,ki->bi", covariance, informations, covariance)) + 1e-100
    freedom = np.maximum(shares.sum(axis=0) ** 2 / (shares**2).sum(axis=0) - 1, 1)
    return np.asarray(stdtrit(freedom, 0.975) * np.sqrt(variances))
