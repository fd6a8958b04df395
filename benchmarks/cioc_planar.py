"""Planar navigation among hills of cost, learned from 16 locally optimal paths by CIOC and by grid MaxEnt.

Both weigh the same grid of bumps. Loss is how much dearer, under the true cost, the path planned under the learned one
is than the true optimum, on new tasks. Every path is judged at an even pace, since a grid path has no timing.
"""

import casadi as ca
import numpy as np
from common import save_plot
from scipy.optimize import minimize
from scipy.special import expit

from cs_control.costs.bumps import bump_values, bumps_at
from cs_control.costs.cost import Term
from cs_control.costs.norms import linear
from cs_control.irl.cioc import BumpPrior, Weight, fit
from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.expansions import Example, Examples
from cs_control.irl.maxent import likelihood
from cs_control.irl.strokes import stroke
from cs_control.planning.dijkstra import MOVES_16, cheapest_paths
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.point_paths import point_model
from cs_control.planning.problem import Problem
from cs_control.scenarios import pictures
from cs_control.world.bumps import PATH_STEPS, Bumps
from cs_control.world.distance import DistanceField
from cs_control.world.occupancy import OccupancyMap

SIZE, WIDTH = 12.0, np.full(2, 0.8)
CENTRES = np.stack(np.meshgrid(*[np.linspace(2, 10, 9)] * 2), axis=-1).reshape(-1, 2)
SHARE, MODEL = np.linspace(0, 1, PATH_STEPS + 1)[:, None], point_model(2)
terms = [
    Term("step", lambda s: s.u, when="running"),
    Term("place", lambda s: bumps_at(s, s.x, len(CENTRES)), norm=linear, when="running"),
    Term("arrival", lambda s: s.x - s.parameter("goal", 2), 1e3, when="final"),
]
solver = Ilqr(Problem(MODEL, terms, PATH_STEPS), 300)
grid = LearningGrid(DistanceField(OccupancyMap(np.zeros((60, 60), np.int8), 0.2)))


def optimum(bumps, ends, bows):
    """The cheapest minimum reached from paths that bow sideways by these metres."""
    for name, value in (bump_values(bumps, len(CENTRES)) | {"goal": ends[1]}).items():
        solver.problem[name] = value
    along = ends[1] - ends[0]
    sideways = np.sin(np.pi * SHARE) * along[::-1] * (-1, 1) / np.linalg.norm(along)
    guesses = (np.diff(SHARE * along + bow * sideways, axis=0) for bow in bows)
    return min((solver.solve(ends[0], guess) for guess in guesses), key=lambda result: result.cost).states


def tasks(count, rng):
    angles = rng.uniform(0, 2 * np.pi, (count, 1)) + rng.normal([0, np.pi], 0.3, (count, 2))
    return SIZE / 2 + 4.5 * np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def by_cioc(paths, form):
    last = np.eye(PATH_STEPS + 1)[:, -1:]
    examples = Examples(MODEL, [Example(p, np.diff(p, axis=0), {"goal": p, "last": last}) for p in paths])
    effort = examples.expand(
        lambda s: (ca.sumsqr(s.u) + 1e3 * s.stage("last") * ca.sumsqr(s.x - s.stage("goal", 2))) / 2
    )
    result = fit(
        examples, effort, [Weight(100, 1, True)], BumpPrior(examples.expand(lambda s: s.x), CENTRES, WIDTH, 0.05, form)
    )
    bumps = Bumps(CENTRES, result.bumps.widths, result.bumps.weights / result.weights[0])
    return bumps.at(grid.centres), lambda ends: optimum(bumps, ends, range(-4, 5))


def by_maxent(paths):
    cells = [cells for path in paths for cells in grid.match(path).paths]
    features = np.exp(-np.sum(((grid.centres[..., None, :] - CENTRES) / WIDTH) ** 2, axis=-1) / 2)

    def cost(theta):
        return np.where(grid.passable, 1.8 + np.logaddexp(0, theta[0] + features @ theta[1:]).clip(max=190), np.inf)

    def loss(theta):
        value, gradient = likelihood(cost(theta)[None], cells)
        gradient = gradient.reshape(grid.passable.shape) * expit(theta[0] + features @ theta[1:]) * grid.passable
        return value + theta @ theta / 200, np.append(gradient.sum(), np.tensordot(gradient, features, 2)) + theta / 100

    learned = cost(
        minimize(loss, np.eye(len(CENTRES) + 1)[0] * 3, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    )

    def plan(ends):
        first, last = (tuple((end[::-1] / 0.2).astype(int)) for end in ends)
        path = grid.centres[tuple(cheapest_paths(learned[None], last, MOVES_16).path_from(first).T)]
        return np.vstack([ends[0], path[1:-1], ends[1]])

    return np.where(grid.passable, learned, np.nan), plan


figure, losses = pictures.new_figure(16, 4.5), {}
for seed in range(4):
    rng = np.random.default_rng(seed)
    true = Bumps(rng.uniform(3.5, 8.5, (5, 2)), WIDTH, rng.uniform(0.04, 0.1, 5))
    shown, held_out = [optimum(true, ends, [rng.uniform(-4, 4)]) for ends in tasks(16, rng)], tasks(20, rng)

    def mean_cost(plan, true=true, held_out=held_out):
        paths = np.array([stroke(plan(ends)) for ends in held_out])
        return np.sum(np.diff(paths, axis=1) ** 2) / 2 + true.at(paths).sum()

    best = mean_cost(lambda ends, true=true: optimum(true, ends, range(-4, 5)))
    methods = {
        "CIOC, linear": by_cioc(shown, "linear"),
        "CIOC, GP": by_cioc(shown, "gp"),
        "grid MaxEnt": by_maxent(shown),
    }
    for name, plan in (
        {name: plan for name, (_, plan) in methods.items()} | {"straight line": lambda ends: ends}
    ).items():
        losses.setdefault(name, []).append(mean_cost(plan) / best - 1)
    if seed == 0:
        pictured = {"true cost": true.at(grid.centres)} | {name: values for name, (values, _) in methods.items()}
        for axes, (name, values) in zip(figure.subplots(1, 4), pictured.items(), strict=True):
            axes.imshow(values, origin="lower", extent=(0, SIZE, 0, SIZE), cmap="Reds")
            pictures.draw_paths(axes, shown, "demonstrations", pictures.DRIVEN, 0.6)
            axes.set_title(name)
for name, values in losses.items():
    print(
        f"{name}: {np.mean(values):.1%} above the optimum ({np.min(values):.1%} to {np.max(values):.1%} over 4 worlds)"
    )
save_plot("cioc_planar", figure)
