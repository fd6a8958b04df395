"""Maximum-entropy inverse RL on a grid (Ziebart et al., 2008), for paths that end at a goal.

A path of 8-connected moves has probability exp(-cost) / Z(start), where Z sums over all paths to
the goal. Z is far too small for float64 on real maps, so each cell keeps it as a mantissa and
an integer exponent. Sweeping the cells in Dijkstra's order makes both passes converge in a few sweeps.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cs_control.kernels.jit import jit
from cs_control.planning.dijkstra import MOVES_8, Cell, cheapest_paths

MIN_COST = 1.8
"""Per cell length. Below about 1.78, longer paths gain more in number than they lose in weight, and Z diverges."""
MAX_COST = 200.0
"""Above this, Z could change between neighbours by more than `_POWERS` holds."""

_LENGTHS = np.linalg.norm(MOVES_8, axis=1)
_MOVE_INDEX = np.zeros((3, 3), int)
_MOVE_INDEX[tuple(MOVES_8.T + 1)] = np.arange(8)
_RESCALE_ABOVE = 1e20
_POWER_RANGE = 500
_POWERS = np.append(0.0, 2.0 ** np.arange(1 - _POWER_RANGE, _POWER_RANGE + 1))


def likelihood(
    cost: np.ndarray, paths: Sequence[np.ndarray], tolerance: float = 1e-5, weights: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """The paths' total negative log-likelihood, and its gradient in `cost`.

    `cost` has shape (1 or 8 directions, rows, columns) and is infinite in blocked cells. Each
    path is rows of (row, column). The gradient is demonstrated minus expected distance travelled.
    `weights` are the cost's `move_weights`, if they are known.
    """
    weights, cost = move_weights(cost) if weights is None else weights, np.ascontiguousarray(cost, float)
    layers = np.arange(8) % len(cost)
    total, gradient = 0.0, np.zeros(cost.shape)
    starts: dict[Cell, list[np.ndarray]] = defaultdict(list)
    for path in paths:
        moves = move_indices(path)
        left = layers[moves], path[:-1, 0], path[:-1, 1]
        np.add.at(gradient, left, _LENGTHS[moves])
        total += cost[left] @ _LENGTHS[moves]
        starts[path[-1, 0], path[-1, 1]].append(path[0])
    if not math.isfinite(total):
        raise ValueError("a path crosses a blocked cell")

    for goal, cells in starts.items():
        order, rank, (neighbours, policy, mantissa, exponent) = _solve(cost, weights, goal, tolerance)
        origins = rank[tuple(np.array(cells).T + 1)]
        total += np.sum(np.log(mantissa[origins]) + exponent[origins] * math.log(2))
        _subtract_travel(
            gradient.reshape(len(cost), -1), order, policy, _forward(neighbours, policy, origins, tolerance)
        )
    return float(total), gradient


def soft_values(cost: np.ndarray, goals: Sequence[Cell], tolerance: float = 1e-3) -> tuple[np.ndarray, np.ndarray]:
    """The soft cost to go, -log Z, and the expected cell lengths to go. Both are infinite where there is no path.

    Each is float32, of shape (rows, columns, goals).
    """
    weights, cost = move_weights(cost), np.ascontiguousarray(cost, float)
    cost_to_go, length = (np.full((*cost.shape[1:], len(goals)), np.inf, np.float32) for _ in range(2))
    for k, goal in enumerate(goals):
        order, _, (neighbours, policy, mantissa, exponent) = _solve(cost, weights, goal, tolerance)
        cost_to_go.reshape(-1, len(goals))[order, k] = -np.log(mantissa[:-1]) - exponent[:-1] * math.log(2)
        length.reshape(-1, len(goals))[order, k] = _expected_length(neighbours, policy, tolerance)[:-1]
    return cost_to_go, length


def move_indices(path: np.ndarray) -> np.ndarray:
    return _MOVE_INDEX[tuple(np.diff(path, axis=0).T + 1)]


def move_weights(cost: np.ndarray) -> np.ndarray:
    """Each move's exp(-cost), of shape (rows, columns, 8)."""
    if len(cost) not in (1, 8) or not (((cost >= MIN_COST) & (cost <= MAX_COST)) | (cost == np.inf)).all():
        raise ValueError(f"the cost needs 1 or 8 directions, and values from {MIN_COST} to {MAX_COST} or infinity")
    return np.exp(np.multiply(cost.transpose(1, 2, 0), -_LENGTHS, order="C"))


def _solve(
    cost: np.ndarray, weights: np.ndarray, goal: Cell, tolerance: float
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, ...]]:
    """The cells in Dijkstra's order, each bordered cell's rank in it, and the backward pass."""
    columns, order = cost.shape[2], cheapest_paths(cost, goal).order
    bordered = order + 2 * (order // columns) + columns + 3
    rank = np.full(
        (cost.shape[1] + 2) * (columns + 2), len(order), np.uint32
    )  # Blocked and cut-off cells share one extra rank.
    rank[bordered] = np.arange(len(order))
    offsets = MOVES_8 @ (columns + 2, 1)
    return (
        order,
        rank.reshape(-1, columns + 2),
        _backward(weights.reshape(-1, 8).take(order, axis=0), bordered, rank, offsets, tolerance),
    )


@jit
def _backward(
    weights: np.ndarray, cells: np.ndarray, rank: np.ndarray, offsets: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """By rank: where each move leads, its probability, and Z's mantissa and exponent. Paths end at rank 0."""
    count = len(cells)
    neighbours, scaled = np.empty((count, 8), np.uint32), np.zeros((count, 8))
    mantissa, exponent = np.zeros(count + 1), np.full(count + 1, -(2**40))
    mantissa[0], exponent[0] = 1.0, 0
    for s in range(1, count):  # A first estimate, from the neighbours that already have one.
        largest, total = exponent[count], 0.0
        for m in range(8):
            neighbours[s, m] = rank[np.uint64(cells[s] + offsets[m])]
            largest = max(largest, exponent[neighbours[s, m]])
        for m in range(8):
            n = neighbours[s, m]
            total += weights[s, m] * mantissa[n] * _power_of_two(exponent[n] - largest)
        mantissa[s], shift = math.frexp(total)
        exponent[s] = largest + shift

    while True:
        for s in range(1, count):
            for m in range(8):
                scaled[s, m] = weights[s, m] * _power_of_two(exponent[neighbours[s, m]] - exponent[s])
        if _sweep_to_fixed_point(neighbours, scaled, mantissa, tolerance):
            break
        for s in range(1, count):
            mantissa[s], shift = math.frexp(mantissa[s])
            exponent[s] += shift

    for s in range(1, count):
        total = 0.0
        for m in range(8):
            scaled[s, m] *= mantissa[neighbours[s, m]]
            total += scaled[s, m]
        for m in range(8):
            scaled[s, m] /= total
    return neighbours, scaled, mantissa, exponent


@jit
def _power_of_two(exponent: int) -> float:
    return _POWERS[np.uint64(min(max(exponent + _POWER_RANGE, 0), 2 * _POWER_RANGE))]


@jit
def _sweep_to_fixed_point(neighbours: np.ndarray, scaled: np.ndarray, mantissa: np.ndarray, tolerance: float) -> bool:
    """Gauss-Seidel on Z. False if it stopped early, for the mantissas to be brought back near 1."""
    changing, largest = True, 1.0
    while changing and largest < _RESCALE_ABOVE:
        changing = False
        for s in range(1, len(neighbours)):
            total = 0.0
            for m in range(8):
                total += scaled[s, m] * mantissa[neighbours[s, m]]
            changing |= abs(total - mantissa[s]) > tolerance * total
            # Sweeps approach Z from below, so a value cut short here is made good after the rescaling.
            mantissa[s] = min(total, _RESCALE_ABOVE**2)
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


@jit
def _subtract_travel(gradient: np.ndarray, order: np.ndarray, policy: np.ndarray, visitation: np.ndarray) -> None:
    for s in range(len(order)):
        if visitation[s]:
            for m in range(8):
                gradient[m % len(gradient), order[s]] -= visitation[s] * policy[s, m] * _LENGTHS[m]


@jit
def _expected_length(neighbours: np.ndarray, policy: np.ndarray, tolerance: float) -> np.ndarray:
    length, changing = np.zeros(len(neighbours) + 1), True
    while changing:
        changing = False
        for s in range(1, len(neighbours)):
            total = 0.0
            for m in range(8):
                total += policy[s, m] * (_LENGTHS[m] + length[neighbours[s, m]])
            changing |= total - length[s] > tolerance * total
            length[s] = total
    return length
