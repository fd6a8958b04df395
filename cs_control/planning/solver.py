"""What every trajectory optimiser offers."""

from typing import Protocol

from numpy.typing import ArrayLike

from cs_control.planning.problem import Problem, Trajectory


class Solver(Protocol):
    problem: Problem

    def solve(self, state: ArrayLike, controls: ArrayLike | None = None) -> Trajectory:
        """Improve on `controls`, zero by default. The result is never costlier than they are."""
