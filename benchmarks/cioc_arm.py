"""Levine and Koltun's planar arm: the hand is drawn to a peak ringed by four pits, and torque costs.

Demonstrations are locally optimal under the true cost. Loss is the true cost of the path planned under the learned
one, above the true optimum, as a share of what that optimum gains over doing nothing.
"""

import functools
import time

import casadi as ca
import mujoco
import numpy as np
from common import save_plot

from cs_control.costs.bumps import bump_values, bumps_at
from cs_control.costs.cost import Term
from cs_control.costs.norms import linear
from cs_control.irl.cioc import BumpPrior, Weight, fit
from cs_control.irl.expansions import Example, Examples
from cs_control.models.dynamics import rigid_body_model
from cs_control.models.planar_arm import planar_arm_mjcf
from cs_control.models.rigid_body import Posture
from cs_control.models.tree import Tree
from cs_control.planning.ilqr import Ilqr
from cs_control.planning.problem import Problem
from cs_control.scenarios import pictures
from cs_control.world.bumps import Bumps
from cs_control.world.polyline import thinned

STEPS, SLOTS = 40, 81
PEAK = np.array([0.3, 0.2])
TRUE = Bumps(
    PEAK + 0.45 * np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)]), np.full(2, 0.28), np.array([-1.5, *[0.3] * 4])
)
GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2), axis=-1).reshape(-1, 2)


class Task:
    def __init__(self, links):
        model = mujoco.MjModel.from_xml_string(planar_arm_mjcf(links, timestep=0.05))
        self.links, self.tree, self.model = links, Tree(model, range(links)), rigid_body_model(model)
        place = Term("place", lambda s: bumps_at(s, self.hand(s), SLOTS), norm=linear, when="running")
        self.problem = Problem(self.model, [Term("torque", lambda s: s.u, when="running"), place], STEPS)
        self.solver = Ilqr(self.problem, 150, 1e-7)

    def hand(self, s):
        return Posture(self.tree, s.x[: self.links]).frame(self.tree.frame("hand"))[1][:2]

    def starts(self, count, rng):
        angles = rng.uniform(-1, 1, (count, self.links)) * (np.pi, *[3 / np.sqrt(self.links)] * (self.links - 1))
        return np.hstack([angles, 0 * angles])

    def use(self, bumps):
        for name, value in bump_values(bumps, SLOTS).items():
            self.problem[name] = value

    def plan(self, bumps, starts, restarts):
        self.use(bumps)
        guesses = np.random.default_rng(0).normal(0, 0.15, (restarts, 1, self.links))
        return [min((self.solver.solve(x, guess) for guess in guesses), key=lambda r: r.cost) for x in starts]

    def demonstrations(self, starts):
        """Converged far more tightly than a plan, since the method takes them to be exact local optima."""
        self.use(TRUE)
        self.solver.iterations, self.solver.tolerance = 5000, 1e-13
        shown = [self.solver.solve(start) for start in starts]
        self.solver.iterations, self.solver.tolerance = 150, 1e-7
        return shown

    def true_cost(self, plans):
        self.use(TRUE)
        return np.mean([self.problem.rollout(plan.states[0], plan.controls).cost for plan in plans])

    def learn(self, shown, form):
        examples = Examples(self.model, [Example(plan.states, plan.controls) for plan in shown])
        hands = examples.expand(self.hand)
        centres = GRID if form == "linear" else thinned(np.unique(hands.values.round(1), axis=0), SLOTS)
        prior = BumpPrior(hands, centres, np.full(2, 0.25), 0.3, form)
        # Noise-free demonstrations would make the cost ever sharper, so its scale is held.
        result = fit(examples, examples.expand(lambda s: ca.sumsqr(s.u) / 2), [Weight(10.0, 0.01, True)], prior)
        return Bumps(centres, result.bumps.widths, result.bumps.weights / result.weights[0]), hands.values


@functools.cache
def course(task, count, seed):
    rng = np.random.default_rng(seed)
    return task.demonstrations(task.starts(count, rng)), task.starts(12, rng)


def trial(task, count, form, seed):
    shown, starts = course(task, count, seed)
    started = time.perf_counter()
    learned, hands = task.learn(shown, form)
    seconds, best = time.perf_counter() - started, task.true_cost(task.plan(TRUE, starts, 5))
    idle = task.true_cost([task.problem.rollout(start) for start in starts])
    return (task.true_cost(task.plan(learned, starts, 5)) - best) / (idle - best), seconds, learned, hands


figure = pictures.new_figure(14, 8)
maps, (by_count, by_links, timing) = figure.subplots(2, 3)
places = np.stack(np.meshgrid(*[np.linspace(-1, 1, 80)] * 2), axis=-1)
two, counts, links = Task(2), [4, 8, 16, 32], [2, 3, 4, 6, 8]
trial(two, 4, "linear", 0)  # Compiles.
maps[0].contourf(*places.transpose(2, 0, 1), TRUE.at(places), 20, cmap="RdBu_r")
maps[0].set(title="true cost", aspect="equal")
tasks = [two, *map(Task, links[1:])]
for form, axes in zip(("linear", "gp"), maps[1:], strict=True):
    losses = [np.mean([trial(two, count, form, seed)[0] for seed in range(2)]) for count in counts]
    print(f"{form}, 2 links, loss with {counts} demonstrations: {np.round(losses, 3).tolist()}", flush=True)
    by_count.semilogx(counts, losses, "o-", label=form, base=2)
    loss, seconds, learned, hands = zip(*(trial(task, 16, form, 0) for task in tasks), strict=True)
    power = np.polyfit(np.log(links), np.log(seconds), 1)[0]
    print(
        f"  {links} links: loss {np.round(loss, 3).tolist()}; {np.round(seconds, 1).tolist()} s, as links^{power:.1f}"
    )
    by_links.plot(links, loss, "o-", label=form)
    timing.loglog(links, seconds, "o-", label=form, base=2)
    axes.contourf(*places.transpose(2, 0, 1), learned[0].at(places), 20, cmap="RdBu_r")
    pictures.draw_paths(axes, np.split(hands[0], 16), "demonstrations", pictures.DRIVEN, 0.7)
    axes.set(title=f"learned, {form}", aspect="equal")
by_count.set(xlabel="demonstrations", ylabel="loss, 2 links")
by_links.set(xlabel="links", ylabel="loss, 16 demonstrations")
timing.set(xlabel="links", ylabel="seconds to learn")
by_count.legend()
save_plot("cioc_arm", figure)
