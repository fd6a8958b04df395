"""The solver that a scenario names, with the effort that it gets in one control cycle."""

import math
from collections.abc import Callable

from cs_control.errors import InputError
from cs_control.models.learned import LearnedStep
from cs_control.planning.ilqr import Ddp, Ilqr
from cs_control.planning.jobs import Submit
from cs_control.planning.mpc import Mpc
from cs_control.planning.problem import Problem
from cs_control.planning.samplers import Cem, Cma, Mppi, RandomShooting, Sampler
from cs_control.planning.sampling import SamplingSolver
from cs_control.planning.solver import Solver
from cs_control.scenarios.config import Scenario

_SAMPLERS: dict[str, tuple[Callable[[], Sampler], int]] = {
    "mppi": (Mppi, 1),
    "cem": (Cem, 2),
    "shooting": (RandomShooting, 1),
    "cma": (Cma, 3),
}


def make_solver(settings: Scenario, problem: Problem, newton_steps: int = 8) -> Solver:
    """What runs in each cycle. With `collocation` that is iLQR, which tracks an arm's optimised reach."""
    if settings.solver == "collocation" and "cars" in problem:
        raise InputError(f"solver:=collocation is too slow to weigh lanes by the style in {settings.cost}; use ilqr")
    if settings.solver == "lqr":
        from cs_control.planning.lqr import Lqr

        return Lqr(problem)
    if settings.solver not in _SAMPLERS:
        return (Ddp if settings.solver == "ddp" else Ilqr)(problem, newton_steps, tolerance=1e-4)
    sampler, iterations = _SAMPLERS[settings.solver]
    return SamplingSolver(problem, sampler(), settings.samples, iterations, seed=settings.seed)


def make_mpc(settings: Scenario, problem: Problem, submit: Submit, newton_steps: int = 8) -> Mpc:
    """For a wheeled robot. Solves that are too slow for a cycle go to `submit`."""
    if settings.solver != "collocation":
        return Mpc(make_solver(settings, problem, newton_steps))
    if isinstance(problem.model.step, LearnedStep):
        raise InputError(f"solver:=collocation does not take the learned residual in {settings.dynamics}; use mppi")
    from cs_control.planning.collocation import Collocation
    from cs_control.planning.replanning import Replanning

    # A base holds each command for a whole step, so its model is no integrator.
    collocation = Collocation(problem, method="shooting", iterations=80)
    collocation.bounds[:] = [[-math.inf], [math.inf]]  # The model's limits bound the state, and can be retuned.
    return Replanning(collocation, submit)
