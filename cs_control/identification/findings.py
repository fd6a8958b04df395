"""What a fit found, and how it is checked on the part of each recording that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cs_control.identification.fitting import Estimate, Parameter
from cs_control.settings import unknown_name

_HELD_OUT = 0.25
_NEGLIGIBLE = 1e-3  # m
_SHORTEST_BLOCK, _LONGEST_BLOCK, _BLOCKS = 0.15, 1.0, 16  # s, s, and the number sought


class Trace(NamedTuple):
    """One signal of one stretch: as measured, and as the nominal and the fitted model give it."""

    label: str
    times: np.ndarray
    measured: np.ndarray
    before: np.ndarray
    after: np.ndarray
    held_out_from: float


@dataclass(frozen=True, eq=False)
class Findings:
    estimates: list[Estimate]
    ahead: np.ndarray  # s
    before: np.ndarray  # the root-mean-square error of the position predicted that far ahead on held-out data, m
    after: np.ndarray
    traces: list[Trace]
    unexplained: float  # the share of a trace that may be missed
    notes: Sequence[str] = ()

    @property
    def flaw(self) -> str:
        """Why no value should be trusted, if there is a reason."""
        for label, _, measured, _, fitted, _ in self.traces:
            noise = np.median(np.abs(np.diff(measured))) * np.sqrt(len(measured))
            if np.linalg.norm(measured - fitted) > self.unexplained * np.linalg.norm(measured) + 2 * noise:
                return f"the model explains little of the {label}; check units, signs and --model"
        if self.after[-1] > 1.1 * self.before[-1] + _NEGLIGIBLE:
            return "the fitted model predicts worse than the nominal one; record more, and more varied, motion"
        return ""

    @property
    def values(self) -> dict[str, float]:
        return determined(self.estimates)


def determined(estimates: Sequence[Estimate]) -> dict[str, float]:
    return {estimate.parameter.name: estimate.value for estimate in estimates if estimate.determined}


def completed(wanted: Sequence[Parameter], estimates: Sequence[Estimate]) -> list[Estimate]:
    """With an undetermined estimate for each parameter that has none."""
    known = {estimate.parameter.name: estimate for estimate in estimates}
    return [known.get(parameter.name, Estimate(parameter, parameter.nominal, np.inf)) for parameter in wanted]


def chosen(parameters: Sequence[Parameter], names: Sequence[str]) -> list[Parameter]:
    """All for no names. `damping` stands for every `damping.JOINT`."""
    known = [{parameter.name, parameter.name.partition(".")[0]} for parameter in parameters]
    for name in names:
        if not any(name in own for own in known):
            raise unknown_name("parameter to fit", name, set().union(*known))
    return [parameter for parameter, own in zip(parameters, known, strict=True) if not names or own & set(names)]


def held_out_from(activity: np.ndarray) -> int:
    """Where the last quarter of the movement starts. The last quarter of the time might all be rest."""
    done = np.cumsum(activity + 0.01 * activity.mean() + 1e-12)
    return int(np.clip(np.searchsorted(done, (1 - _HELD_OUT) * done[-1]), 2, len(done) - 3))


def numbered_blocks(activities: Sequence[np.ndarray], dt: float) -> np.ndarray:
    """A number for each sample of these stretches. Blocks are shorter where more happens, so that none holds it all."""
    enough, numbers, number = sum(map(np.sum, activities)) / _BLOCKS, [], 0
    for activity in activities:
        number, seconds, done = number + 1, 0.0, 0.0
        for amount in activity.tolist():
            if seconds > _LONGEST_BLOCK - dt / 2 or (seconds > _SHORTEST_BLOCK - dt / 2 and done > enough):
                number, seconds, done = number + 1, 0.0, 0.0
            seconds, done = seconds + dt, done + amount
            numbers.append(number)
    return np.array(numbers)
