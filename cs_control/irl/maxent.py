"""Maximum-entropy inverse RL on a grid (Ziebart et al., 2008), for paths that end at a goal.

A path of 8-connected moves has probability exp(-cost) / Z(start), where Z sums over all paths to
the goal. Z is far too small for float64 on real maps, so it is kept as exp(-potential) times a
ratio near 1. Sweeping the cells in Dijkstra's order makes both passes converge in a few sweeps.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cs_control.kernels.jit import jit
from cs_control.planning.dijkstra import MOVES_8, Cell, cheapest_paths

MIN_COST = 1.8
"""Per cell length. Below about 1.78, longer paths gain more in number than they lose in weight, and Z diverges."""

_LENGTHS = np.linalg.norm(MOVES_8, axis=1)
_MOVE_INDEX = np.zeros((3, 3), int)
_MOVE_INDEX[tuple(MOVES_8.T + 1)] = np.arange(8)
_RESCALE_ABOVE = 1e60


def likelihood(cost: np.ndarray, paths: Sequence[np.ndarray], tolerance: float = 1e-5) -> tuple[float, np.ndarray]:
    """The paths' total negative log-likelihood, and its gradient in `cost`.

    `cost` has shape (1 or 8 directions, rows, columns) and is infinite in blocked cells. Each
    path is rows of (row, column). The gradient is demonstrated minus expected distance travelled.
    """
    if len(cost) not in (1, 8) or not cost.min() >= MIN_COST:
        raise ValueError(f"the cost needs 1 or 8 directions, and no value below {MIN_COST}")
    cost = np.ascontiguousarray(cost, float)
    layers = np.arange(8) % len(cost)
    total, gradient = 0.0, np.zeros(cost.shape)
    starts: dict[Cell, list[int]] = defaultdict(list)
    for path in paths:
        moves = _MOVE_INDEX[tuple(np.diff(path, axis=0).T + 1)]
        left = layers[moves], path[:-1, 0], path[:-1, 1]
        np.add.at(gradient, left, _LENGTHS[moves])
        total += cost[left] @ _LENGTHS[moves]
        starts[path[-1, 0], path[-1, 1]].append(path[0, 0] * cost.shape[2] + path[0, 1])
    if not math.isfinite(total):
        raise ValueError("a path crosses a blocked cell")

    for goal, cells in starts.items():
        order = cheapest_paths(cost, goal).order
        rank = np.full(cost[0].size, len(order))  # Blocked and cut-off cells share one extra rank.
        rank[order] = np.arange(len(order))
        neighbours, step_costs = _graph(cost, layers, order, rank)
        cost_to_go, policy = _backward(neighbours, step_costs, tolerance)
        visitation = _forward(neighbours, policy, rank[cells], tolerance)
        total -= cost_to_go[rank[cells]].sum()
        travelled = policy @ (_LENGTHS[:, None] * (layers[:, None] == np.arange(len(cost))))
        gradient.reshape(len(cost), -1)[:, order] -= visitation * travelled.T
    return float(total), gradient


@jit
def _graph(cost: np.ndarray, layers: np.ndarray, order: np.ndarray, rank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell by rank, the rank that each move leads to and that move's cost."""
    _, rows, columns = cost.shape
    neighbours, step_costs = np.empty((len(order), 8), np.uint32), np.empty((len(order), 8))
    for s in range(len(order)):
        row, column = divmod(order[s], columns)
        for m in range(8):
            i, j = row + MOVES_8[m, 0], column + MOVES_8[m, 1]
            neighbours[s, m] = rank[i * columns + j] if 0 <= i < rows and 0 <= j < columns else len(order)
            step_costs[s, m] = cost[layers[m], row, column] * _LENGTHS[m]
    return neighbours, step_costs


@jit
def _backward(neighbours: np.ndarray, step_costs: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The soft cost to go, -log Z, and each move's probability. Rank 0 is the goal, where paths end."""
    count = len(neighbours)
    potential = np.full(count + 1, np.inf)
    potential[0] = 0.0
    for s in range(1, count):
        least, total = math.inf, 0.0
        for m in range(8):
            least = min(least, step_costs[s, m] + potential[neighbours[s, m]])
        for m in range(8):
            if neighbours[s, m] < s:
                total += math.exp(least - step_costs[s, m] - potential[neighbours[s, m]])
        potential[s] = least - math.log(total)

    weights, ratio = np.zeros((count, 8)), np.ones(count + 1)
    while True:
        for s in range(1, count):
            for m in range(8):
                weights[s, m] = math.exp(potential[s] - step_costs[s, m] - potential[neighbours[s, m]])
        converged = _sweep_to_fixed_point(neighbours, weights, ratio, tolerance)
        for s in range(1, count):
            potential[s] -= math.log(ratio[s])
        if converged:
            break
        ratio.fill(1.0)
    for s in range(1, count):
        total = 0.0
        for m in range(8):
            weights[s, m] *= ratio[neighbours[s, m]]
            total += weights[s, m]
        for m in range(8):
            weights[s, m] /= total
    return potential, weights


@jit
def _sweep_to_fixed_point(neighbours: np.ndarray, weights: np.ndarray, ratio: np.ndarray, tolerance: float) -> bool:
    """Gauss-Seidel on ratio = weights · ratio. False if it stopped early, to be rescaled before it overflows."""
    changing, largest = True, 1.0
    while changing and largest < _RESCALE_ABOVE:
        changing = False
        for s in range(1, len(neighbours)):
            total = 0.0
            for m in range(8):
                total += weights[s, m] * ratio[neighbours[s, m]]
            changing |= abs(total - ratio[s]) > tolerance * total
            # The cap is only ever reached on the way to a rescaling, and sweeps approach Z from below.
            ratio[s] = min(total, _RESCALE_ABOVE**2)
            largest = max(largest, total)
    return not changing


@jit
def _forward(neighbours: np.ndarray, policy: np.ndarray, starts: np.ndarray, tolerance: float) -> np.ndarray:
    """Expected visits to each cell: mass is pushed along the policy until nearly all has reached the goal."""
    count = len(neighbours)
    visitation, waiting = np.zeros(count), np.zeros(count + 1)
    for s in starts:
        waiting[s] += 1.0
    negligible = tolerance / count
    moved = True
    while moved:
        moved = False
        for s in range(count - 1, 0, -1):
            mass = waiting[s]
            if mass > negligible:
                moved, waiting[s] = True, 0.0
                visitation[s] += mass
                for m in range(8):
                    waiting[neighbours[s, m]] += mass * policy[s, m]
    return visitation
