"""A model's expressions on rows of recorded states and controls, with nothing compiled and no control clipped."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import casadi as ca
import numpy as np
from numpy.typing import ArrayLike

from cs_control.models.learned import LearnedStep
from cs_control.models.model import Model, Symbols


class Transitions(NamedTuple):
    """One row for each step. Angles must not wrap between a state and the next."""

    states: np.ndarray
    controls: np.ndarray
    next_states: np.ndarray


def evaluator(
    s: Symbols, outputs: list[ca.SX], values: Mapping[str, ArrayLike]
) -> Callable[[np.ndarray, np.ndarray], list[np.ndarray]]:
    """Parameters that `values` does not name are zero, as in a new `Problem`."""
    declared = s.parameters | s.stages
    data = [np.broadcast_to(np.asarray(values.get(name, 0.0)), symbol.numel()) for name, symbol in declared.items()]
    function = ca.Function("rows", [s.x, s.u, ca.SX(ca.vertcat(*declared.values()))], outputs)
    known = ca.DM(np.concatenate([[], *data]))
    return lambda states, controls: [part.full().T for part in function.call([states.T, controls.T, known])]


def predicted(model: Model, states: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """The states (steps, rows, states) after each of `controls` (steps, rows, controls); if learned, by the mean."""
    assert callable(model.step)
    s, learned = Symbols(model), model.step.ensemble.values() if isinstance(model.step, LearnedStep) else {}
    step = evaluator(s, [s.solved(model.step(s))], {**model.parameters, **learned})
    return np.array([states := step(states, row)[0] for row in controls])
