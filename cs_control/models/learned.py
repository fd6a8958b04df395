"""A probabilistic ensemble on a model's residual (Chua et al., 2018), as part of the model's own expression."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace

import casadi as ca
import numpy as np

from cs_control.errors import InputError
from cs_control.models.model import Engine, Model, Symbols

PREFIX = "ensemble."
MEMBER, NOISE = f"{PREFIX}member", f"{PREFIX}noise"
"""The parameter that holds a particle's weights, and the stage value that holds its standard normal noise."""
LOG_SPREAD_MIDDLE, LOG_SPREAD_REACH = -2.0, 3.0  # the bounds on a member's spread, in the residual's own scale
UNMEASURED = "unmeasured"
"""A model's last states may be ones that a solver's caller does not give; this parameter holds their first values."""
FADED = 1.5  # radii from the nearest ball of data
_MOST_WEIGHTS = 20_000  # Compiling takes about a second for each thousand, and more for iLQR.


@dataclass(frozen=True)
class Ensemble:
    """Networks of two hard-swish layers, whose last layer also sees the inputs. Each layer's last column is its bias.

    A member gives the residual's mean, then its log spread. Balls in the standardised inputs cover the training data.
    """

    first: np.ndarray  # (members, width, inputs + 1)
    second: np.ndarray  # (members, width, width + 1)
    last: np.ndarray  # (members, 2 outputs, width + inputs + 1)
    input_mean: np.ndarray
    input_scale: np.ndarray
    output_scale: np.ndarray
    centres: np.ndarray  # (balls, inputs)
    radii: np.ndarray
    dt: np.ndarray  # (1,), s

    def arrays(self) -> dict[str, np.ndarray]:
        return {PREFIX + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Ensemble:
        names = [PREFIX + field.name for field in fields(cls)]
        if missing := [name for name in names if name not in arrays]:
            raise InputError(f"the learned residual lacks {missing[0]}")
        ensemble = cls(*(np.asarray(arrays[name], float) for name in names))
        members, width = (*ensemble.first.shape, 0, 0)[:2]
        inputs, outputs, balls = ensemble.input_mean.size, ensemble.output_scale.size, ensemble.radii.size
        shapes: list[tuple[int, ...]] = [
            (members, width, inputs + 1),
            (members, width, width + 1),
            (members, 2 * outputs, width + inputs + 1),
        ]
        shapes += [(inputs,), (inputs,), (outputs,), (balls, inputs), (balls,), (1,)]
        for (name, array), shape in zip(ensemble.arrays().items(), shapes, strict=True):
            if array.shape != shape or not array.size:
                raise InputError(f"the learned residual's {name} has shape {array.shape}, which does not fit the rest")
            if not np.isfinite(array).all() or (name.endswith(("scale", "radii", "dt")) and array.min() <= 0):
                raise InputError(f"the learned residual's {name} holds a number that is out of range")
        if ensemble.weights.size + ensemble.centres.size > _MOST_WEIGHTS:
            raise InputError(f"the learned residual is too large to compile; the limit is {_MOST_WEIGHTS} weights")
        return ensemble

    @property
    def layers(self) -> tuple[np.ndarray, ...]:
        return self.first, self.second, self.last

    @property
    def weights(self) -> np.ndarray:
        """One row for each member."""
        return np.hstack([layer.reshape(len(layer), -1) for layer in self.layers])

    def values(self) -> dict[str, np.ndarray]:
        """The run-time parameters. Another ensemble of the same shapes takes over by `problem[name] = value`."""
        # A kernel would divide once for each use.
        values = {"weights": self.weights, "centres": self.centres, "per_radius": 1 / self.radii}
        values |= {"mean": self.input_mean, "per_input": 1 / self.input_scale, "output_scale": self.output_scale}
        return {PREFIX + name: value.ravel() for name, value in values.items()}

    def residuals(self, s: Symbols, inputs: ca.SX) -> tuple[ca.SX, ca.SX]:
        """The mean over the members, and one particle's draw. Both are exactly zero far from the data."""
        weights, centres, per_radius, mean, per_input, scale = (
            s.parameter(name, value.size) for name, value in self.values().items()
        )
        z, size = (inputs - mean) * per_input, self.weights.shape[1]
        apart = [ca.sumsqr(z - centre) for centre in ca.vertsplit(centres, z.numel())]
        nearest = ca.mmin(ca.vertcat(*apart) * per_radius**2)
        near = ca.fmin(1, ca.fmax(0, (FADED**2 - nearest) / (FADED**2 - 1)))
        scale = scale * near**2 * (3 - 2 * near)
        means = [self._member(member, z)[0] for member in ca.vertsplit(weights, size)]
        own, log_spread = self._member(s.parameter(MEMBER, size), z)
        drawn = own + ca.exp(log_spread) * s.stage(NOISE, own.numel())
        return scale * sum(means) / len(means), scale * drawn

    def _member(self, weights: ca.SX, z: ca.SX) -> tuple[ca.SX, ca.SX]:
        ends = np.cumsum([0, *(layer[0].size for layer in self.layers)]).tolist()
        first, second, last = (
            ca.reshape(part, layer.shape[2], layer.shape[1]).T
            for part, layer in zip(ca.vertsplit(weights, ends), self.layers, strict=True)
        )
        hidden = z
        for layer in (first, second):
            total = layer @ ca.vertcat(hidden, 1)
            hidden = total * ca.fmin(1, ca.fmax(0, total * (1 / 6) + 0.5))
        mean, raw = ca.vertsplit(last @ ca.vertcat(hidden, z, 1), self.output_scale.size)
        return mean, LOG_SPREAD_MIDDLE + LOG_SPREAD_REACH * ca.tanh(raw / LOG_SPREAD_REACH)


@dataclass(frozen=True)
class Residual:
    """What is to be learned: the next state is the `nominal` one plus `effect` times a function of `inputs`.

    By default that function sees every state and control, and corrects every state.
    """

    nominal: Model
    inputs: Callable[[Symbols], ca.SX] = lambda s: ca.vertcat(s.x, s.u)
    effect: Callable[[Symbols], ca.SX] = lambda s: ca.SX.eye(s.x.numel())

    def nominal_step(self, s: Symbols) -> ca.SX:
        if isinstance(self.nominal.step, Engine):
            raise InputError("a learned residual needs a model with equations, and the MuJoCo engine has none")
        return ca.SX(self.nominal.step(s))


@dataclass(frozen=True)
class LearnedStep:
    """A model's step, by the ensemble's mean. Samplers score a candidate on `particles` rollouts instead."""

    residual: Residual
    ensemble: Ensemble
    particles: int

    def __call__(self, s: Symbols) -> ca.SX:
        return self.mean_and_particle(s)[0]

    def mean_and_particle(self, s: Symbols) -> tuple[ca.SX, ca.SX]:
        nominal, effect = self.residual.nominal_step(s), self.residual.effect(s)
        mean, drawn = self.ensemble.residuals(s, self.residual.inputs(s))
        return nominal + effect @ mean, nominal + effect @ drawn


def learned_model(residual: Residual, ensemble: Ensemble, particles_per_member: int = 1) -> Model:
    nominal, s = residual.nominal, Symbols(residual.nominal)
    sizes = residual.inputs(s).numel(), residual.effect(s).size2()
    if sizes != (ensemble.input_mean.size, ensemble.output_scale.size):
        raise InputError(
            f"the learned residual is for another model; this one has {sizes[0]} inputs, {sizes[1]} outputs"
        )
    if not np.isclose(ensemble.dt[0], nominal.dt):
        raise InputError(f"the residual was learned for dt:={ensemble.dt[0]:g}, and cannot be used at {nominal.dt:g}")
    return replace(nominal, step=LearnedStep(residual, ensemble, particles_per_member * len(ensemble.first)))
