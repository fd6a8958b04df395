"""The interval-consistent graph over distance along a route and speed: every edge lasts the same time."""

from typing import NamedTuple

import numpy as np

from cs_control.forecast.graph.passes import Graph
from cs_control.kernels.jit import jit

INTERVAL, LAYERS = 0.8, 6  # s
BRAKING, ACCELERATION = 4.0, 3.0  # m/s², at most
_CREEP = 0.15  # m/s; anything slower is standing
_MERGE = 0.4  # m after 1 s; it grows as the uncertainty does, with time to the power 1.5
# Changes of speed, finest where they are likeliest.
_CHANGES = np.array([0.25 * k + 0.06 * k * abs(k) for k in range(-11, 10)])


class SpeedGraph(NamedTuple):
    """Each edge starts at a time, distance and speed, and accelerates evenly to `end_speed`."""

    graph: Graph
    time: np.ndarray
    distance: np.ndarray
    speed: np.ndarray
    end_speed: np.ndarray
    duration: np.ndarray
    volume: np.ndarray
    """The range of speeds that an edge stands for. Without it, finely divided ranges would attract probability."""

    @property
    def travel(self) -> np.ndarray:
        return (self.speed + self.end_speed) / 2 * self.duration

    def distances(self, paths: np.ndarray, times: np.ndarray) -> np.ndarray:
        """How far each path has gone at rising `times`. It comes from speeds alone, so merging adds no jumps."""
        return _distances(paths, times, self.speed, self.end_speed, self.duration)


def speed_levels(start: float) -> np.ndarray:
    """Standing, and speeds that include `start`."""
    speeds = start + _CHANGES
    return np.concatenate([[0.0], speeds[(speeds > _CREEP) | ((_CHANGES == 0) & (speeds > 0))]])


def interval_graph(start: float) -> SpeedGraph:
    """Grow the states that a car at speed `start` can reach, merging those of one speed that land close together."""
    levels = speed_levels(start)
    accel = (levels - levels[:, None]) / INTERVAL
    feasible, volumes = (accel >= -BRAKING) & (accel <= ACCELERATION), np.gradient(levels)
    distance, level, numbered, layers = np.zeros(1), np.searchsorted(levels, [start]), 0, []
    for time in INTERVAL * np.arange(LAYERS):
        source, reached = np.nonzero(feasible[level])
        speed, end_speed, end_time = levels[level[source]], levels[reached], time + INTERVAL
        landed = distance[source] + (speed + end_speed) / 2 * INTERVAL
        cell = np.rint((landed - start * end_time) / (_MERGE * end_time**1.5)).astype(int)
        nodes, target = np.unique(cell * len(levels) + reached, return_inverse=True)
        numbers = numbered + source, numbered + len(level) + target
        layers.append((*numbers, np.full(len(source), time), distance[source], speed, end_speed, volumes[reached]))
        numbered += len(level)
        distance, level = np.bincount(target, landed) / np.bincount(target), nodes % len(levels)
    source, target, times, distance, speed, end_speed, volume = map(np.concatenate, zip(*layers, strict=True))
    graph = Graph.of(source, target, LAYERS)
    return SpeedGraph(graph, times, distance, speed, end_speed, np.full(len(source), INTERVAL), volume)


@jit
def _distances(
    paths: np.ndarray, times: np.ndarray, speed: np.ndarray, end_speed: np.ndarray, duration: np.ndarray
) -> np.ndarray:
    distances = np.empty((len(paths), len(times)))
    for path in range(len(paths)):
        step, began, gone, edge = 0, 0.0, 0.0, paths[path, 0]
        for k in range(len(times)):
            while times[k] > began + duration[edge] and step + 1 < paths.shape[1] and paths[path, step + 1] >= 0:
                began, gone = began + duration[edge], gone + (speed[edge] + end_speed[edge]) / 2 * duration[edge]
                step += 1
                edge = paths[path, step]
            within = min(times[k] - began, duration[edge])
            mean_speed = speed[edge] + (end_speed[edge] - speed[edge]) * within / duration[edge] / 2
            distances[path, k] = gone + mean_speed * within + end_speed[edge] * (times[k] - began - within)
    return distances
