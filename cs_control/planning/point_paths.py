"""The cheapest path for a point under a `PathCost`."""

import numpy as np

from cs_control.costs.bumps import bump_values, bumps_at
from cs_control.costs.cost import Term
from cs_control.costs.norms import linear
from cs_control.models.model import Model, Variable
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.problem import Problem
from cs_control.world.bumps import PATH_STEPS, PathCost

ARRIVAL_WEIGHT = 1e3


def point_model(axes: int) -> Model:
    """Each control is one step."""
    names = "xyz"[:axes]
    return Model(
        [Variable(n, "m") for n in names], [Variable(f"step_{n}", "m") for n in names], 1.0, lambda s: s.x + s.u
    )


class PointPlanner:
    def __init__(self, axes: int) -> None:
        cost = [
            Term("step", lambda s: s.u, when="running"),
            Term("learned", lambda s: bumps_at(s, s.x), norm=linear, when="running"),
            Term("arrival", lambda s: s.x - s.parameter("goal", axes), ARRIVAL_WEIGHT, when="final"),
        ]
        self._solver = Ilqr(Problem(point_model(axes), cost, PATH_STEPS), iterations=300, tolerance=1e-8)

    def plan(self, cost: PathCost, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """The cheapest of the minima reached from each demonstration that fits, or with none from the straight line.

        One fits, in either direction, if its ends are within a quarter of its size of the start and the goal. The
        method makes demonstrations only locally cheapest, so a distant minimum says nothing of what was taught.
        """
        problem = self._solver.problem
        for name, value in (bump_values(cost.bumps) | {"goal": goal}).items():
            problem[name] = value
        guesses = []
        for path in (*cost.paths, *cost.paths[:, ::-1]):
            misfit = np.array([start, goal]) - path[[0, -1]]
            if np.linalg.norm(misfit, axis=1).max() < np.linalg.norm(np.ptp(path, axis=0)) / 4:
                guesses.append(path + np.linspace(misfit[0], misfit[1], len(path)))
        guesses = guesses[-8:] or [np.linspace(start, goal, PATH_STEPS + 1)]
        results = (self._solver.solve(start, np.diff(guess, axis=0)) for guess in guesses)
        path = min(results, key=lambda result: result.cost).states
        return path + np.linspace(0, 1, len(path))[:, None] * (goal - path[-1])
