"""Cheapest paths between the cells of a grid."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from cs_control.kernels.jit import jit

# Rows of (row step, column step). Move k of the first eight heads k eighths of a turn from +x.
MOVES_8 = np.array([[0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1], [-1, 0], [-1, 1]])
MOVES_16 = np.vstack([MOVES_8, MOVES_8 + np.roll(MOVES_8, -1, axis=0)])

Cell = tuple[int, int]


@dataclass(frozen=True)
class CheapestPaths:
    """The paths from every cell to one goal."""

    cost_to_go: np.ndarray  # (rows, columns); infinite where there is no path
    successor: np.ndarray  # (rows * columns,), the flat index of the next cell, or -1
    order: np.ndarray  # flat indices of the cells that have a path, cheapest first

    def path_from(self, cell: Cell) -> np.ndarray:
        """Rows of (row, column), ending at the goal. Just `cell` if it has no path."""
        flat = [int(np.ravel_multi_index(cell, self.cost_to_go.shape))]
        while (following := int(self.successor[flat[-1]])) >= 0:
            flat.append(following)
        return np.column_stack(np.unravel_index(flat, self.cost_to_go.shape))


def cheapest_paths(cost: np.ndarray, goal: Cell, moves: np.ndarray = MOVES_8) -> CheapestPaths:
    """`cost` (directions, rows, columns) is paid per cell length on leaving a cell; infinity blocks the cell."""
    headings = np.arctan2(moves[:, 0], moves[:, 1])
    layers = np.rint(headings / math.tau * len(cost)).astype(np.int64) % len(cost)
    cost_to_go, successor = np.full(cost.shape[1:], np.inf), np.full(cost[0].size, -1)
    order = np.empty(cost[0].size, np.int64)
    count = _search(
        np.ascontiguousarray(cost, float), int(goal[0]), int(goal[1]), moves, layers, cost_to_go, successor, order
    )
    return CheapestPaths(cost_to_go, successor, order[:count])


@jit
def _search(
    cost: np.ndarray,
    goal_row: int,
    goal_column: int,
    moves: np.ndarray,
    layers: np.ndarray,
    cost_to_go: np.ndarray,
    successor: np.ndarray,
    order: np.ndarray,
) -> int:
    rows, columns = cost_to_go.shape
    cost_to_go[goal_row, goal_column] = 0.0
    frontier = [(0.0, goal_row * columns + goal_column)]
    count = 0
    while frontier:
        total, flat = heapq.heappop(frontier)
        row, column = divmod(flat, columns)
        if total > cost_to_go[row, column]:
            continue
        order[count] = flat
        count += 1
        for m in range(len(moves)):
            up, right = moves[m, 0], moves[m, 1]
            i, j = row - up, column - right
            if not (0 <= i < rows and 0 <= j < columns) or cost_to_go[i, j] <= total:
                continue
            rate = cost[layers[m], i, j]
            if abs(up) + abs(right) == 3:  # A knight's move must not jump the two cells between.
                near, far = int(up / 2), int(right / 2)
                between = cost[layers[m], i + near, j + far] + cost[layers[m], row - near, column - far]
                rate = rate / 2 + between / 4
            through = total + rate * math.sqrt(up * up + right * right)
            if through < cost_to_go[i, j]:
                cost_to_go[i, j], successor[i * columns + j] = through, flat
                heapq.heappush(frontier, (through, i * columns + j))
    return count
