"""Hybrid A* (Dolgov et al., 2008): a search over arcs that the robot can really drive.

The heuristic is the cheapest path for a point over the same costs, which leads out of dead ends.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from cs_control.kernels.jit import jit
from cs_control.planning.arcs import along_arc, arc_steps, turn_straight_turn
from cs_control.planning.terrain import CELL, Ground
from cs_control.world.distance import distance_at, outline_clearance

_HEADINGS = 64
_MAX_NODES = 3_000_000
_GREED = 1.15  # The heuristic's weight.
_SHOT_RANGE = 4.0  # m from the goal within which a Dubins path to it is tried
_PATIENCE = 8000  # expansions spent looking for better, once a route is known
_ROOMY = 0.15  # m of clearance below which a pose costs extra
# Penalties multiply the ground's cost, so they do not drown a lesson that makes the ground cheap.
_REVERSE_FACTOR, _METRES_PER_RADIAN, _METRES_PER_SPIN_RADIAN, _METRES_PER_STOP = 2.5, 0.15, 0.3, 0.8

_X, _Y, _YAW, _DISTANCE, _ANGLE, _COST, _PARENT = range(7)


class Query(NamedTuple):
    start: np.ndarray  # x, y, yaw
    gear: float  # the sign of the speed at the start
    goal: np.ndarray  # x, y, and yaw or NaN
    cost_to_go: np.ndarray
    moves: np.ndarray  # rows of (distance, angle)
    radii: np.ndarray  # of the turns that may end the route
    margin: float
    start_margin: float  # holds near the start, where the robot may already be inside `margin`
    reach: float  # of the outline from the robot's origin


def search(ground: Ground, query: Query) -> np.ndarray | None:
    """The arcs, as rows of (distance, angle), from start to goal."""
    # Neither array takes memory until it is written to.
    nodes, cheapest = np.empty((_MAX_NODES, 7)), np.zeros((*query.cost_to_go.shape, _HEADINGS), np.float32)
    ending = np.zeros((3, 2))
    node = _search(ground, query, nodes, cheapest, ending)
    if node < 0:
        return None
    arcs = list(ending[::-1])
    while node > 0:
        arcs.append(nodes[node, [_DISTANCE, _ANGLE]])
        node = int(nodes[node, _PARENT])
    return np.array(arcs[::-1])


@jit
def _search(ground: Ground, query: Query, nodes: np.ndarray, cheapest: np.ndarray, ending: np.ndarray) -> int:
    def add(index: int, pose: tuple, distance: float, angle: float, cost: float, parent: int) -> None:
        node = nodes[index]
        node[_X], node[_Y], node[_YAW] = pose
        node[_DISTANCE], node[_ANGLE], node[_COST], node[_PARENT] = distance, angle, cost, parent

    # Costs start at 1, since 0 in `cheapest` means unseen.
    add(0, (query.start[0], query.start[1], query.start[2]), query.gear, 0.0, 1.0, -1)
    frontier, count = [(0.0, 0)], 1
    best, best_cost, patience = -1, math.inf, _PATIENCE
    while frontier and patience > 0 and count + len(query.moves) < len(nodes):
        estimate, index = heapq.heappop(frontier)
        if estimate >= best_cost:
            break
        node = nodes[index]
        x, y, yaw, cost = node[_X], node[_Y], node[_YAW], node[_COST]
        if index and cheapest[_bin(x, y, yaw)] < np.float32(cost):
            continue
        patience -= best >= 0
        gear = np.sign(node[_DISTANCE]) if index or query.gear else math.nan
        if math.hypot(query.goal[0] - x, query.goal[1] - y) < _SHOT_RANGE:
            rest = _shoot(ground, query, x, y, yaw, gear, best_cost - cost, ending)
            if cost + rest < best_cost:
                best, best_cost = index, cost + rest
        for m in range(len(query.moves)):
            distance, angle = query.moves[m, 0], query.moves[m, 1]
            pose = along_arc(x, y, yaw, distance, angle)
            remaining = _heuristic(ground, query.cost_to_go, pose[0], pose[1])
            if remaining == math.inf:
                continue
            place = _bin(*pose)
            budget = cheapest[place] - cost if cheapest[place] else math.inf
            step = _arc_cost(ground, query, x, y, yaw, gear, distance, angle, budget)
            if step < budget:
                cheapest[place] = cost + step
                add(count, pose, distance, angle, cost + step, index)
                heapq.heappush(frontier, (cost + step + _GREED * remaining, count))
                count += 1
    return best


@jit
def _bin(x: float, y: float, yaw: float) -> tuple[int, int, int]:
    return int(y / CELL), int(x / CELL), round(yaw * _HEADINGS / math.tau) % _HEADINGS


@jit
def _heuristic(ground: Ground, cost_to_go: np.ndarray, x: float, y: float) -> float:
    """The cost to go by way of the best of the four nearest cells."""
    row, column = y / CELL - 0.5, x / CELL - 0.5
    if not (0 <= row < cost_to_go.shape[0] - 1 and 0 <= column < cost_to_go.shape[1] - 1):
        return math.inf
    least = math.inf
    for i in (int(row), int(row) + 1):
        for j in (int(column), int(column) + 1):
            if cost_to_go[i, j] < math.inf:
                apart = math.sqrt((i - row) ** 2 + (j - column) ** 2)
                least = min(least, cost_to_go[i, j] + apart * ground.travel_cost[0, i, j])
    return least * CELL


@jit
def _arc_cost(
    ground: Ground,
    query: Query,
    x: float,
    y: float,
    yaw: float,
    gear: float,
    distance: float,
    angle: float,
    budget: float,
) -> float:
    """Infinite if the arc is blocked or dearer than `budget`. `gear` is the last arc's, or NaN from rest."""
    metres = abs(distance) * (_REVERSE_FACTOR if distance < 0 else 1.0)
    metres += abs(angle) * (_METRES_PER_RADIAN if distance else _METRES_PER_SPIN_RADIAN)
    if abs(np.sign(distance) - gear) > 0:
        metres += _METRES_PER_STOP
    steps, directions, total = arc_steps(distance, angle), len(ground.travel_cost), 0.0
    for k in range(steps, 0, -1):
        px, py, heading = along_arc(x, y, yaw, distance * k / steps, angle * k / steps)
        gap = distance_at(ground.distance, ground.resolution, px, py)
        if gap <= 0:
            return math.inf
        layer = round((heading / math.tau + (distance < 0) / 2) * directions) % directions
        rate = min(ground.travel_cost[layer, int(py / CELL), int(px / CELL)], 100.0)
        total += rate * metres / steps
        if total >= budget:
            return math.inf
        if gap < query.reach + _ROOMY:
            gap = outline_clearance(ground.distance, ground.resolution, ground.outline, px, py, heading)
            near_start = math.hypot(px - query.start[0], py - query.start[1]) < 2 * query.reach
            if gap < (query.start_margin if near_start else query.margin):
                return math.inf
            total += 4 * max(0.0, 1 - gap / _ROOMY) ** 2 * metres / steps
    return total


@jit
def _shoot(
    ground: Ground, query: Query, x: float, y: float, yaw: float, gear: float, budget: float, ending: np.ndarray
) -> float:
    """The cost of the cheapest clear Dubins path to the goal, written to `ending`; infinite if none beats `budget`."""
    arcs, best = np.empty((3, 2)), math.inf
    for radius in query.radii:
        for kind in range(4 if math.isnan(query.goal[2]) else 8):
            direction, first, last = 1 - 2 * (kind & 1), 1 - (kind & 2), 1 - (kind & 4) // 2
            if not turn_straight_turn(x, y, yaw, query.goal, radius, direction, first, last, arcs):
                continue
            if max(abs(arcs[0, 1]), abs(arcs[2, 1])) > 1.25 * math.pi:
                continue
            pose, before, total = (x, y, yaw), gear, 0.0
            for k in range(3):
                distance, angle = arcs[k, 0], arcs[k, 1]
                if total < math.inf and abs(distance) + abs(angle) > 1e-6:
                    total += _arc_cost(ground, query, *pose, before, distance, angle, min(best, budget) - total)
                    pose, before = along_arc(*pose, distance, angle), np.sign(distance)
            if total < min(best, budget):
                best = total
                for k in range(6):
                    ending.flat[k] = arcs.flat[k]
    return best
