"""Timed paths drawn from the maximum-entropy policy, as weighted modes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cs_control.errors import InputError
from cs_control.forecast.constant_velocity import fitted_motion
from cs_control.forecast.forecaster import STEP, Scene
from cs_control.forecast.goals.values import NO_PATH, GoalValues
from cs_control.kernels.jit import jit_in_place
from cs_control.planning.dijkstra import MOVES_8
from cs_control.world.forecasts import Forecasts

MODES, MOST_STEPS = 20, 300
STANDING = 0.15  # m/s
_WINDOW = 0.5  # s over which velocity is measured
_INERTIA = 1.5  # m over which a walker takes up the policy's direction
_PACE_SPREAD = 0.25  # of the logarithm of speed
_ARRIVED = 0.5  # m
_UNDECIDED = 0.3  # cells; a mean move this short is that of a fork, where a side must be taken
_FASTEST = 70.0  # m/s; this only bounds the work that a tracker's glitch can cause
_LENGTHS = np.linalg.norm(MOVES_8, axis=1)


class Belief(NamedTuple):
    """About one agent's goal."""

    probability: np.ndarray  # (goals + 1,); the last is for a goal that is not known
    remaining: np.ndarray  # (goals,), m


class Walks:
    """The same random numbers serve every call, so that modes do not flicker from one forecast to the next."""

    def __init__(self, steps: int, seed: int) -> None:
        if not 1 <= steps <= MOST_STEPS:
            raise InputError(f"a forecast needs from 1 to {MOST_STEPS} steps, not {steps}")
        random = np.random.default_rng(seed)
        self._offsets, self._draws = STEP * np.arange(steps + 1), random.random((MODES, 512))
        self._quantiles = (np.arange(MODES - 1) + 0.5) / (MODES - 1)
        # A lattice, so that neighbouring goals get unlike speeds.
        order = np.argsort(np.argsort((random.random() + np.arange(MODES - 1) * (math.sqrt(5) - 1) / 2) % 1))
        self._paces = np.exp(_PACE_SPREAD * ndtri(self._quantiles[order]))

    def forecasts(
        self, scene: Scene, values: GoalValues | None, places: np.ndarray, beliefs: Sequence[Belief | None]
    ) -> Forecasts:
        """`places` are the goals in the map frame. Without a belief, or standing, an agent keeps its velocity."""
        paths, speeds, goals = [np.zeros((0, len(self._offsets), 2))], [], []
        for agent, track, belief in zip(scene.agents, scene.tracks, beliefs, strict=True):
            start, velocity = fitted_motion(track, scene.time, _WINDOW)
            speed = math.hypot(*velocity)
            modes = self._sample(values, belief, start, velocity) if values and belief and speed > STANDING else None
            paths.append((start + self._offsets[:, None] * velocity)[None] if modes is None else modes)
            speeds.append(speed)
            if belief:
                rows = np.column_stack(
                    [np.full(len(places), agent.id), places, belief.probability[:-1], belief.remaining]
                )
                goals.append(rows[rows[:, 3] > 0])
        counts = np.array([len(modes) for modes in paths[1:]], int)
        return Forecasts(
            scene.time + self._offsets,
            np.concatenate(paths),
            0.03 + (0.05 + 0.1 * np.repeat(speeds, counts))[:, None] * self._offsets,
            np.repeat(1 / counts, counts),
            np.repeat(np.array([agent.radius for agent in scene.agents], float), counts),
            np.repeat(np.array([agent.id for agent in scene.agents], int), counts),
            np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts),
            np.vstack([np.zeros((0, 5)), *goals]),
        )

    def _sample(self, values: GoalValues, belief: Belief, start: np.ndarray, velocity: np.ndarray) -> np.ndarray | None:
        """Mode 0 follows the policy's mean at the present speed, to the goal of the most central sample."""
        place, ahead = values.to_grid(np.array([start, start + velocity]))
        (cells,), (weights,) = values.corners(place[None])
        if not weights.any():
            return None
        # Someone who brushes a wall sets out from the nearest open cell.
        nearest = cells[weights.argmax()]
        first, speed = np.clip(place, nearest - 0.49, nearest + 0.49), math.dist(ahead, place)
        stride, heading = min(speed, _FASTEST / values.cell) * STEP, (ahead - place) / speed
        paths = np.empty((MODES, len(self._offsets), 2))
        paths[:, 0] = first
        grid = values.cost, values.cost_to_go, values.walls, values.goals, values.exits, values.cell

        goals = np.searchsorted(np.cumsum(belief.probability), self._quantiles)
        _walk(*grid, goals, heading, stride * self._paces, self._draws, paths[1:])
        ends = (paths[1:, -1] - first) / self._paces[:, None] @ (1, 1j)
        # Between the arms of a fork the most central sample is one that stops, which few do.
        early = (paths[1:, -1] == paths[1:, len(self._offsets) // 2]).all(axis=1)
        central = np.where(early & (early.mean() < 0.5), np.inf, np.abs(ends[:, None] - ends).sum(axis=1)).argmin()
        _walk(*grid, goals[central : central + 1], heading, np.array([stride]), self._draws[:0], paths[:1])
        paths[:, 0] = place
        return values.to_map(paths)


@jit_in_place
def _walk(
    cost: np.ndarray,
    cost_to_go: np.ndarray,
    walls: np.ndarray,
    goal_cells: np.ndarray,
    exits: np.ndarray,
    cell: float,
    goals: np.ndarray,
    heading: np.ndarray,
    strides: np.ndarray,
    draws: np.ndarray,
    paths: np.ndarray,
) -> None:
    """Continue `paths` from their first points. Each turns gradually to moves that `draws` picks, or to their mean."""
    rows, columns = walls.shape
    for k in range(len(paths)):
        goal, y, x, north, east = goals[k], paths[k, 0, 0], paths[k, 0, 1], heading[0], heading[1]
        parts = int(strides[k] / 0.7) + 1  # Short enough not to skip a cell.
        length = strides[k] / parts
        i, j = math.floor(y + 0.5), math.floor(x + 0.5)
        steered = goal < len(goal_cells) and cost_to_go[i, j, goal] < NO_PATH
        for step in range(1, paths.shape[1]):
            for part in range(parts):
                i, j = math.floor(y + 0.5), math.floor(x + 0.5)
                if steered:
                    away = _norm(goal_cells[goal, 0] - y, goal_cells[goal, 1] - x)
                    if away < max(_ARRIVED / cell, 0.75) * (2 if exits[goal] else 1):
                        steered, length = False, length * exits[goal]
                if steered:
                    draw = draws[k, (step * parts + part) % draws.shape[1]] if len(draws) else -1.0
                    up, right, _ = _move(cost, cost_to_go, goal, i, j, draw)
                    # People turn sooner for a wall ahead, and for a goal that they would otherwise circle.
                    room = min(away, _clear_ahead(walls, y, x, north, east, 2 * _INERTIA / cell))
                    share = 1 - math.exp(-2 * length / room)
                    north, east = north + share * (up - north), east + share * (right - east)
                scale = length / (_norm(north, east) + 1e-12)
                row, column = math.floor(y + scale * north + 0.5), math.floor(x + scale * east + 0.5)
                inside = 0 <= row < rows and 0 <= column < columns
                if steered and not (inside and cost_to_go[row, column, goal] < NO_PATH):
                    best = _move(cost, cost_to_go, goal, i, j, -1.0)[2]
                    north, east = i + MOVES_8[best, 0] - y, j + MOVES_8[best, 1] - x
                    gap = _norm(north, east)
                    north, east, scale = north / gap, east / gap, min(length, gap)
                    row, column = math.floor(y + scale * north + 0.5), math.floor(x + scale * east + 0.5)
                    if not cost_to_go[row, column, goal] < NO_PATH:  # It would clip a corner.
                        scale = gap
                elif not steered and inside and walls[row, column]:
                    scale = 0.0
                y, x = y + scale * north, x + scale * east
            paths[k, step, 0], paths[k, step, 1] = y, x


@jit_in_place
def _clear_ahead(walls: np.ndarray, y: float, x: float, north: float, east: float, most: float) -> float:
    norm = _norm(north, east) + 1e-12
    north, east = north / norm, east / norm
    for reach in range(1, int(most)):
        row, column = math.floor(y + reach * north + 0.5), math.floor(x + reach * east + 0.5)
        if 0 <= row < walls.shape[0] and 0 <= column < walls.shape[1] and walls[row, column]:
            return float(reach)
    return most


@jit_in_place
def _move(cost: np.ndarray, cost_to_go: np.ndarray, goal: int, i: int, j: int, draw: float) -> tuple[float, float, int]:
    """The policy's move at quantile `draw`, and its number; for a negative draw, the mean move and the likeliest."""
    up, right, total, most, best = 0.0, 0.0, 0.0, 0.0, -1
    for m in range(8):
        row, column = i + MOVES_8[m, 0], j + MOVES_8[m, 1]
        if 0 <= row < cost.shape[1] and 0 <= column < cost.shape[2] and cost_to_go[row, column, goal] < NO_PATH:
            gain = cost_to_go[i, j, goal] - cost_to_go[row, column, goal]
            chance = math.exp(gain - cost[m % len(cost), i, j] * _LENGTHS[m])
            up, right, total = up + chance * MOVES_8[m, 0], right + chance * MOVES_8[m, 1], total + chance
            if 0 <= draw < total:
                return float(MOVES_8[m, 0]), float(MOVES_8[m, 1]), m
            if chance >= most:
                most, best = chance, m
    if _norm(up, right) < _UNDECIDED:
        up, right = float(MOVES_8[best, 0]), float(MOVES_8[best, 1])
    return up, right, best


@jit_in_place
def _norm(north: float, east: float) -> float:
    """`math.hypot` guards against overflow, and is slow for it."""
    return math.sqrt(north * north + east * east)
