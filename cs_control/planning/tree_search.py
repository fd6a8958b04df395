"""Monte Carlo tree search over any `Problem`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cs_control.errors import InputError
from cs_control.planning.problem import Problem, Trajectory
from cs_control.planning.uct import NODE, Rules, grow


class Tree(NamedTuple):
    nodes: np.ndarray  # of `NODE`, the root first
    vectors: np.ndarray  # each node's state or action, padded with zeros
    cheapest: np.ndarray  # (horizon, controls), the best that was simulated

    def children(self, node: int = 0) -> np.ndarray:
        """Oldest first."""
        return 1 + np.flatnonzero(self.nodes["parent"][1:] == node)

    def most_visited(self, node: int = 0) -> int:
        """The child; 0 if there is none."""
        children = self.children(node)
        return int(children[np.argmax(self.nodes["visits"][children])]) if len(children) else 0


class TreeSearch:
    """UCT. Each action lasts `hold` steps, and is a row of `actions`, or else anything within the controls' bounds.

    A model or cost is stochastic if it reads the parameter `noise`, which is drawn from the standard normal at every
    step. On its nth visit a node may have ⌈`widening` n^`exponent`⌉ continuous actions, and an action
    ⌈`widening` n^`outcome_exponent`⌉ outcomes.
    """

    def __init__(
        self,
        problem: Problem,
        simulations: int = 1000,
        *,
        actions: ArrayLike | None = None,
        hold: int = 1,
        exploration: float = math.sqrt(2),
        widening: float = 1.0,
        exponent: float = 0.5,
        outcome_exponent: float = 0.25,
        seed: int = 0,
    ) -> None:
        controls = problem.model.controls
        bounds = np.array([[control.lower for control in controls], [control.upper for control in controls]], float)
        table = np.zeros((0, len(controls))) if actions is None else np.array(actions, float, order="C")
        if actions is None and not np.isfinite(bounds).all():
            raise InputError("a tree search needs bounds on every control, or a table of actions")
        if actions is not None and not (table.size and table.shape[1:] == (len(controls),)):
            raise InputError(f"actions need shape (count, {len(controls)}), not {table.shape}")
        powers = float(exponent), float(outcome_exponent)
        if not (min(simulations, hold) >= 1 and widening > 0 and min(exploration, *powers) >= 0 and max(powers) <= 1):
            raise InputError(
                "a tree search needs positive simulations, hold and widening, no negative exploration, "
                "and exponents from 0 to 1"
            )
        self.problem, self.simulations, self._random = problem, simulations, np.random.default_rng(seed)
        noise = problem["noise"] if "noise" in problem.symbols.parameters else np.zeros(0)
        self._rules = Rules(int(hold), float(exploration), float(widening), *powers, table, bounds, noise)

    def search(self, state: ArrayLike, controls: ArrayLike | None = None) -> Tree:
        """Grow a new tree. With continuous actions its first branch is `controls`, zero by default."""
        problem, rules, count = self.problem, self._rules, self.simulations
        start = problem.new_trajectory(state, controls)
        x, best = start.states[0], start.controls
        nodes = np.zeros(2 * (count + 1) * (problem.horizon if len(rules.noise) else 1) + 2 * problem.horizon, NODE)
        vectors = np.zeros((len(nodes), max(len(x), best.shape[1])))
        vectors[0, : len(x)] = x
        noises = self._random.standard_normal((count, problem.horizon, len(rules.noise)))
        draws = self._random.random((count, best.shape[1])), noises
        scratch = x, x.copy(), best.copy(), best[0].copy(), start.shares
        size = grow(problem.compiled(), rules, (nodes, vectors), draws, scratch, best)
        rules.noise[:] = 0
        return Tree(nodes[:size], vectors[:size], best)

    def solve(self, state: ArrayLike, controls: ArrayLike | None = None) -> Trajectory:
        """The cheapest branch, or `controls` if none beats them.

        With noise the cheapest was only lucky, so this is the most visited branch, rolled out with no noise.
        """
        tree, rollout = self.search(state, controls), self.problem.rollout
        if not len(self._rules.noise):
            found = rollout(state, tree.cheapest)
            if controls is None and len(self._rules.actions):  # Zero may not be an action.
                return found
            return min(rollout(state, controls), found, key=lambda result: np.nan_to_num(result.cost, nan=math.inf))
        plan, arm, t = np.empty_like(tree.cheapest), tree.most_visited(), 0
        while arm:
            plan[t:], t = tree.vectors[arm, : plan.shape[1]], t + self._rules.hold
            outcome = tree.most_visited(arm)
            arm = outcome and tree.most_visited(outcome)
        return rollout(state, plan)
