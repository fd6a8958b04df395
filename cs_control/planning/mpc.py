"""Model-predictive control with any solver."""

import numpy as np

from cs_control.planning.controller import Observation, Plan
from cs_control.planning.solver import Solver
from cs_control.world.polyline import interpolate


class Mpc:
    """Each cycle improves the cheapest of the last plan, shifted to now, and the observation's guesses."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.problem = problem = solver.problem
        self.offsets = problem.model.dt * np.arange(problem.horizon + 1)
        self._last: Plan | None = None

    def reset(self) -> None:
        self._last = None

    def act(self, observation: Observation, time: float) -> Plan:
        problem, times = self.problem, time + self.offsets
        for name, value in observation.values.items():
            if name in problem:
                problem[name] = value
        for name in problem.symbols.grids.keys() & observation.grids.keys():
            problem.set_grid(name, *observation.grids[name])

        guesses = list(observation.guesses)
        if observation.tracker:
            guesses.append(problem.rollout(observation.state, None, observation.tracker).controls)
        if self._last:
            padded = np.vstack([self._last.controls, np.zeros_like(self._last.controls[0])])
            guesses.append(interpolate(times[:-1], self._last.times, padded))
        start = min(guesses, key=lambda guess: problem.rollout(observation.state, guess).cost, default=None)
        result = self.solver.solve(observation.state, start)

        shares = dict(zip(problem.term_names, result.shares.tolist(), strict=True))
        broken = [f"the cost term {name!r}" for name, share in shares.items() if not np.isfinite(share)]
        if not np.isfinite(result.states).all():
            broken.insert(0, "the predicted state")
        plan = Plan(times, result.states, result.controls, shares, f"{broken[0]} is not finite" if broken else "")
        self._last = None if broken else plan
        return plan
