"""The compiled loop of UCT (Kocsis and Szepesvári, 2006) with double progressive widening (Couëtoux et al., 2011)."""

import math
from typing import NamedTuple

import numpy as np

from cs_control.kernels.jit import call, jit_in_place

NODE = np.dtype(
    [(name, np.int64) for name in ("parent", "child", "sibling", "children", "visits", "drawn")]
    + [(name, np.float64) for name in ("cost", "average", "least", "most")]
)
"""States and actions alternate down the tree. `child` is the newest, and 0, the root, stands for none.

A state has the `cost` of the step to it, and how often that was `drawn`. The `average`, `least` and `most` are of
the costs to go.
"""
_WORST = 1e30  # stands in for a cost that is not finite


class Rules(NamedTuple):
    hold: int
    exploration: float
    widening: float
    exponent: float
    outcome_exponent: float
    actions: np.ndarray  # no rows if they are continuous
    bounds: np.ndarray  # the lower and the upper
    noise: np.ndarray  # the problem's own parameter, which is empty if it has none


@jit_in_place
def grow(problem: tuple, rules: Rules, tree: tuple, draws: tuple, scratch: tuple, best: np.ndarray) -> int:
    """Simulate once for each row of `draws`. `best` comes as a guess and leaves as the cheapest controls simulated.

    The tree is its nodes, and the state or action of each. Returns how many were used.
    """
    (nodes, vectors), (proposals, noises), x, controls = tree, draws, scratch[0], scratch[2]
    (horizon, nu), nx, size, cheapest = controls.shape, len(x), 1, math.inf
    for k in range(len(proposals)):
        seeding = k == 0 and not len(rules.actions)  # The whole guess enters the tree.
        node, t, cost, leaf = 0, 0, 0.0, False
        while not leaf:
            state, end = node, min(t + rules.hold, horizon)
            if nodes[state].children < (len(rules.actions) or _widest(rules, nodes[state].visits, rules.exponent)):
                node, size = _attach(nodes, state, size), size + 1
                if seeding:
                    _copy(best[(t + end) // 2], vectors[node], nu)
                else:
                    _propose(rules, nodes, vectors, state, proposals[k], vectors[node])
            else:
                node = _lowest_bound(nodes, state, rules.exploration)
            arm = node
            for step in range(t, horizon):  # Beyond the tree, the last action is held.
                _copy(vectors[arm], controls[step], nu)
            outcomes = _widest(rules, nodes[arm].visits, rules.outcome_exponent) if len(rules.noise) else 1
            if nodes[arm].children >= outcomes:
                node, t = _most_owed(nodes, arm), end
                continue
            _copy(vectors[state], x, nx)
            cost = _advance(problem, rules.noise, noises[k], scratch, t, end)
            if end == horizon:
                break
            node = _same_outcome(nodes, vectors, arm, x, cost)
            if not node:
                node, size, leaf = _attach(nodes, arm, size), size + 1, not seeding
                nodes[node].cost = cost
                _copy(x, vectors[node], nx)
            nodes[node].drawn += 1
            t, cost = end, _advance(problem, rules.noise, noises[k], scratch, end, horizon) if leaf else 0.0
        cost = _back_up(nodes, node, cost)
        if cost < cheapest:
            cheapest = cost
            for step in range(horizon):
                _copy(controls[step], best[step], nu)
    return size


@jit_in_place
def _widest(rules: Rules, visits: int, exponent: float) -> int:
    return math.ceil(rules.widening * (visits + 1.0) ** exponent)


@jit_in_place
def _attach(nodes: np.ndarray, parent: int, new: int) -> int:
    above, node = nodes[parent], nodes[new]
    node.parent, node.sibling = parent, above.child
    above.child, above.children = new, above.children + 1
    return new


@jit_in_place
def _propose(rules: Rules, nodes: np.ndarray, vectors: np.ndarray, state: int, draw: np.ndarray, u: np.ndarray) -> None:
    """The next untried action. A continuous one is the last one held, then in turn anywhere and near the best."""
    tried, (lower, upper) = nodes[state].children - 1, (rules.bounds[0], rules.bounds[1])
    if len(rules.actions):
        _copy(rules.actions[tried], u, len(lower))
    elif not tried:
        _copy(vectors[nodes[state].parent], u, len(lower))
    else:
        near = vectors[_lowest_bound(nodes, state, 0.0)]
        for i in range(len(lower)):
            span = upper[i] - lower[i]
            wanted = lower[i] + span * draw[i] if tried % 2 else near[i] + 2 * span * (draw[i] - 0.5) ** 3
            u[i] = min(max(wanted, lower[i]), upper[i])


@jit_in_place
def _lowest_bound(nodes: np.ndarray, state: int, exploration: float) -> int:
    """UCB1 for costs, which are scaled by the range of those seen from this state. Ties go to the oldest."""
    above = nodes[state]
    bonus = (
        exploration
        * (above.most - above.least if above.most > above.least else 1.0)
        * math.sqrt(math.log(above.visits))
    )
    arm, chosen, lowest = above.child, 0, math.inf
    while arm:
        node = nodes[arm]
        bound = node.average - bonus / math.sqrt(node.visits)
        if node.visits > 0 and bound <= lowest:
            chosen, lowest = arm, bound
        arm = node.sibling
    return chosen


@jit_in_place
def _most_owed(nodes: np.ndarray, arm: int) -> int:
    """The outcome to revisit, so that each is visited in proportion to how often it was drawn."""
    node = chosen = nodes[arm].child
    while node:
        if nodes[node].visits * nodes[chosen].drawn < nodes[chosen].visits * nodes[node].drawn:
            chosen = node
        node = nodes[node].sibling
    return int(chosen)


@jit_in_place
def _same_outcome(nodes: np.ndarray, vectors: np.ndarray, arm: int, x: np.ndarray, cost: float) -> int:
    node = nodes[arm].child
    while node:
        same = nodes[node].cost == cost
        for i in range(len(x)):
            same &= vectors[node, i] == x[i]
        if same:
            break
        node = nodes[node].sibling
    return int(node)


@jit_in_place
def _advance(problem: tuple, noise: np.ndarray, noises: np.ndarray, scratch: tuple, start: int, end: int) -> float:
    """Move the scratch state from step `start` to `end`, and return the cost, with the final one at the horizon."""
    (step, finish, grids, parameters, stages, engine), (x, moved, controls, bounded, shares) = problem, scratch
    for i in range(len(shares)):
        shares[i] = 0.0
    for t in range(start, end):
        _copy(noises[t], noise, len(noise))
        call(step, grids, parameters, stages[t], x, controls[t], shares, bounded, moved, shares)
        if engine:
            call(engine, x, bounded, moved)
        _copy(moved, x, len(x))
    if end == len(controls):
        call(finish, grids, parameters, stages[end], x, shares, shares)
    cost = 0.0
    for share in shares:
        cost += share
    return cost if abs(cost) < _WORST else _WORST


@jit_in_place
def _back_up(nodes: np.ndarray, index: int, cost_to_go: float) -> float:
    while True:
        node = nodes[index]
        node.least = min(node.least, cost_to_go) if node.visits else cost_to_go
        node.most = max(node.most, cost_to_go) if node.visits else cost_to_go
        node.visits += 1
        node.average += (cost_to_go - node.average) / node.visits
        if not index:
            return cost_to_go
        index, cost_to_go = node.parent, cost_to_go + node.cost


@jit_in_place
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for i in range(count):
        target[i] = source[i]
