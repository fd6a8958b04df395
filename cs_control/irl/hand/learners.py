"""The ways to learn a hand's cost, behind one interface."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

import numpy as np

from cs_control.irl.hand.approximate import ApproximateLearner
from cs_control.irl.hand.space import Postures, Space
from cs_control.irl.hand.symmetric import SymmetricLearner
from cs_control.settings import unknown_name
from cs_control.world.bumps import PathCost

if TYPE_CHECKING:
    from cs_control.irl.cioc import Form

METHODS = "cioc", "approximate", "symmetric"


class HandLearner(Protocol):
    steps: int

    def train(self) -> Iterator[None]:
        """Yields after each of `steps`."""

    def cost(self) -> PathCost: ...

    def summary(self) -> str: ...


def hand_learner(
    method: str, strokes: np.ndarray, postures: Postures | None = None, form: "Form" = "gp", seed: int = 0
) -> HandLearner:
    """`form` is for cioc, and `postures`, of the same demonstrations as `strokes`, for the others."""
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    if method == "cioc":
        return CiocLearner(strokes, form)
    return (ApproximateLearner if method == "approximate" else SymmetricLearner)(Space(strokes, postures), seed)


class CiocLearner:
    steps = 1

    def __init__(self, strokes: np.ndarray, form: "Form") -> None:
        self._strokes, self._form = strokes, form

    def train(self) -> Iterator[None]:
        from cs_control.irl.path_costs import learn_path_cost  # It imports torch.

        self._cost, self._fit = learn_path_cost(list(self._strokes), self._form)
        yield

    def cost(self) -> PathCost:
        return self._cost

    def summary(self) -> str:
        text, left = f"log-likelihood per step {self._fit.log_likelihood:.2f}", self._fit.regulariser
        doubt = f"\nno such cost makes the demonstrations locally optimal: the regulariser stayed at {left:.2g}"
        return text + doubt * (left > 1e-3)
