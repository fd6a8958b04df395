"""Soft value iteration on a graph without cycles: a path's probability is proportional to exp(-its cost)."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from cs_control.kernels.jit import jit

_SAMPLES = 600


class Graph(NamedTuple):
    """Paths run from node 0 to any node that has no edges. Edges are sorted by source and lead to higher numbers."""

    first_edge: np.ndarray  # (nodes + 1,)
    target: np.ndarray  # (edges,)
    depth: int  # edges on the longest path

    @classmethod
    def of(cls, source: np.ndarray, target: np.ndarray, depth: int) -> "Graph":
        return cls(np.searchsorted(source, np.arange(target.max() + 2)), target, depth)


def backward(graph: Graph, costs: np.ndarray) -> tuple[float, np.ndarray]:
    """The start's soft cost to go, which is -log Z, and the chance of each edge from its source."""
    return _backward(graph.first_edge, graph.target, costs)


def forward(graph: Graph, policy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The visitation of each edge and of each node."""
    return _forward(graph.first_edge, graph.target, policy)


def sample(graph: Graph, policy: np.ndarray) -> np.ndarray:
    """Paths as rows of edges, padded with -1. The draws are always the same, so that forecasts do not flicker."""
    return _sample(graph.first_edge, graph.target, policy, _draws(graph.depth))


@cache
def _draws(depth: int) -> np.ndarray:
    strata = np.tile((np.arange(_SAMPLES)[:, None] + 0.5) / _SAMPLES, depth)
    return np.random.default_rng(0).permuted(strata, axis=0)


@jit
def _backward(first_edge: np.ndarray, target: np.ndarray, costs: np.ndarray) -> tuple[float, np.ndarray]:
    cost_to_go, policy = np.zeros(len(first_edge) - 1), np.empty(len(target))
    for node in range(len(cost_to_go) - 1, -1, -1):
        first, end = first_edge[node], first_edge[node + 1]
        least, total = math.inf, 0.0
        for edge in range(first, end):
            policy[edge] = costs[edge] + cost_to_go[target[edge]]
            least = min(least, policy[edge])
        for edge in range(first, end):
            policy[edge] = math.exp(least - policy[edge])
            total += policy[edge]
        for edge in range(first, end):
            policy[edge] /= total
        if end > first:
            cost_to_go[node] = least - math.log(total)
    return cost_to_go[0], policy


@jit
def _forward(first_edge: np.ndarray, target: np.ndarray, policy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges, nodes = np.empty(len(target)), np.zeros(len(first_edge) - 1)
    nodes[0] = 1.0
    for node in range(len(nodes)):
        for edge in range(first_edge[node], first_edge[node + 1]):
            edges[edge] = nodes[node] * policy[edge]
            nodes[target[edge]] += edges[edge]
    return edges, nodes


@jit
def _sample(first_edge: np.ndarray, target: np.ndarray, policy: np.ndarray, draws: np.ndarray) -> np.ndarray:
    paths = np.empty(draws.shape, np.int64)
    for path in range(len(draws)):
        node = 0
        for step in range(draws.shape[1]):
            edge, last = first_edge[node], first_edge[node + 1] - 1
            left = draws[path, step]
            while edge < last and left > policy[edge]:
                left -= policy[edge]
                edge += 1
            paths[path, step] = edge if edge <= last else -1
            node = target[edge] if edge <= last else node
    return paths
