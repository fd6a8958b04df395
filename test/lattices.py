"""Exact answers on whole lattices, for the methods that do without one."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from cs_control.irl.adam import adam
from cs_control.irl.approximate import FittedMaxEnt, Process, radial_basis
from cs_control.irl.symmetric import SymmetricLattice


class Box:
    """`side` cells along each axis, with Gaussian bumps of cost. An action stays or steps, and fails with `slip`."""

    def __init__(self, dimensions, side, horizon, slip, seed, bumps=6):
        rng, self.side, self.slip = np.random.default_rng(seed), side, slip
        self.moves = np.vstack([np.zeros(dimensions), np.eye(dimensions), -np.eye(dimensions)]).astype(int)
        self.centres, self.width = rng.uniform(0, side - 1, (bumps, dimensions)), side * np.sqrt(dimensions) / 8
        self.weights = rng.uniform(1, 3, bumps) * (-1) ** np.arange(bumps)
        self.process = Process(self.step, len(self.moves), horizon, self.features)
        self.cells = np.indices((side,) * dimensions).reshape(dimensions, -1).T
        self.next = np.array([self.index(np.clip(self.cells + move, 0, side - 1)) for move in self.moves])

    def index(self, states):
        return states @ self.side ** np.arange(states.shape[-1])[::-1]

    def features(self, states):
        return np.exp(-cdist(states, self.centres, "sqeuclidean") / (2 * self.width**2))

    def step(self, states, actions, rng):
        return np.clip(states + self.moves[actions] * (rng.random((len(states), 1)) >= self.slip), 0, self.side - 1)

    def states(self, count, rng):
        return rng.choice(self.cells, count)

    def policy(self, weights):
        """Exact soft value iteration: each action's probability, by time, action and cell."""
        cost, to_go, policy = self.features(self.cells) @ weights, 0, []
        for _ in range(self.process.horizon):
            arriving = (cost + to_go).astype(np.float32)
            values = (1 - self.slip) * arriving[self.next] + self.slip * arriving
            to_go = -logsumexp(-values, axis=0)
            policy.insert(0, np.exp(to_go - values))
        return policy

    def demonstrations(self, count, rng):
        """Paths of the exact policy under the true weights, and their actions."""
        states, actions = [self.states(count, rng)], []
        for chances in self.policy(self.weights):
            actions.append(np.argmax(chances[:, self.index(states[-1])].cumsum(axis=0) > rng.random(count), axis=0))
            states.append(self.step(states[-1], actions[-1], rng))
        return np.stack(states, axis=1), np.stack(actions, axis=1)

    def gradient(self, weights, paths):
        size, visits = len(self.cells), 0
        mass = np.bincount(self.index(paths[:, 0]), minlength=size)
        for chances in self.policy(weights):
            moved = np.bincount(self.next.ravel(), (chances * mass).ravel(), size)
            mass = (1 - self.slip) * moved + self.slip * mass
            visits += mass
        shown = np.bincount(self.index(paths[:, 1:]).ravel(), minlength=size)
        return (shown - visits) @ self.features(self.cells) / len(paths)

    def surprise(self, weights, paths, actions):
        """The exact negative log-likelihood of an action."""
        cells = self.index(paths)
        return -np.mean([np.log(p[actions[:, t], cells[:, t]]) for t, p in enumerate(self.policy(weights))])

    def gradient_error(self, paths, samples, rng):
        """Of the approximate gradient, as a share of the exact one, away from the true weights."""
        weights, basis = -self.weights / 2, radial_basis(self.cells, 0.5)
        model = FittedMaxEnt(self.process, self.states(samples, rng), basis, rng)
        found, exact = model.gradient(weights, paths, max(1, samples // len(paths))), self.gradient(weights, paths)
        return np.linalg.norm(found - exact) / np.linalg.norm(exact)

    def learned(self, paths, samples, centres, steps, rng):
        """Weights by the approximate method, which sees only `samples` of the cells."""
        radial = radial_basis(self.states(centres, rng), self.width)
        model = FittedMaxEnt(
            self.process, self.states(samples, rng), lambda s: np.hstack([radial(s), self.features(s)]), rng, 1e-6
        )
        return [*adam(lambda weights: model.gradient(weights, paths, 2), 0 * self.weights, 12 / steps, steps)][-1]


def full_lattice(cost, goal):
    """-log Z at each node, and a function from a start to the expected steps from each node, by linear solves."""
    moves = 0
    for axis, side in enumerate(cost.shape):
        before, after = (sparse.identity(int(np.prod(part))) for part in (cost.shape[:axis], cost.shape[axis + 1 :]))
        moves = moves + sparse.kron(sparse.kron(before, sparse.diags([1.0, 1.0], [-1, 1], (side, side))), after)
    arrived = np.zeros(cost.shape)
    arrived[goal] = 1
    weights = sparse.diags((np.exp(-cost) * (1 - arrived)).ravel()) @ moves.tocsr()

    def summed(matrix, source):
        """Σ matrixⁿ source. Every term is positive, so even the smallest entries keep their digits."""
        total, term = source, source
        while (term > 1e-9 * total).any():
            term = matrix @ term
            total = total + term
        return total

    partition = summed(weights, arrived.ravel())

    def visitation(start):
        source = np.zeros(cost.shape)
        source[start] = 1
        visits = (summed(weights.T, source.ravel()) * partition).reshape(cost.shape) * (1 - arrived)
        return visits / partition.reshape(cost.shape)[start]

    return -np.log(partition).reshape(cost.shape), visitation


def hill(lattice, base):
    """A smooth cost on a `SymmetricLattice`, highest to one side of the middle."""
    offsets = lattice.coordinates() - lattice.coordinates().reshape(-1, len(lattice.shape)).mean(axis=0)
    return base + 0.6 * np.exp(-np.sum((offsets - 1) ** 2, axis=-1) / 8)


def symmetric_errors(kept, base, side=21):
    """Against a whole cube, with the cost on `kept` of its axes: the median and largest relative error of -log Z
    within five nodes of the goal's line, and the gradient's error as a share of the expected steps."""
    middle = side // 2
    lattice = SymmetricLattice(np.eye(3)[:, :kept], np.zeros(kept), (side,) * kept, middle + 1, 1.0)
    cost, goal, start = hill(lattice, base), (3, middle, middle), (side - 4, middle + 2, middle + 3)
    exact, visitation = full_lattice(cost.reshape(cost.shape + (1,) * (3 - kept)) * np.ones((side,) * 3), goal)
    values, nodes = lattice.soft_values(cost, np.array(goal, float), 1e-9), np.indices(exact.shape).reshape(3, -1).T
    nodes = nodes[(np.linalg.norm(nodes[:, 1:] - middle, axis=1) <= 5) & (nodes != goal).any(axis=1)]
    radii = np.linalg.norm(nodes[:, kept:] - middle, axis=1)
    found = [
        np.interp(rho, np.arange(middle + 1), values[*node[:kept]]) for node, rho in zip(nodes, radii, strict=True)
    ]
    errors = np.abs(found / exact[*nodes.T] - 1)

    path = np.array([start, goal], float)
    expected = visitation(start).sum(axis=tuple(range(kept, 3)))
    shown = np.bincount(lattice.nodes_along(path)[:-1] // (middle + 1), minlength=cost.size).reshape(cost.shape)
    missed = shown - lattice.likelihood(cost, [path], 1e-9)[1] - expected
    return np.median(errors), errors.max(), np.abs(missed).sum() / expected.sum()


def learned_in(dimensions, steps=30):
    """Learn a cost from one arch in a random plane. Returns the grid's size, the arch's negative log-likelihood before
    and after, and the mean cost that was learned on it and on the direct way."""
    plane = np.linalg.qr(np.random.default_rng(0).normal(size=(dimensions, 3)))[0]
    share = np.linspace(0, 1, 40)
    flat = np.column_stack([14 * share, 6 * np.sin(np.pi * share), 2 * (1 - share)])
    lattice = SymmetricLattice(plane[:, :2], np.full(2, -4.0), (23, 15), 8, 1.0)
    floor, path = lattice.least_cost + 0.3, flat @ plane.T

    def loss(logs):
        return lattice.likelihood(floor + np.exp(logs), [path])

    logs = [*adam(lambda logs: loss(logs)[1] * np.exp(logs) + 0.1 * logs, np.zeros(lattice.shape), 0.2, steps)][-1]
    on_it, direct = (np.exp(logs[*(flat[8:-8, :2] * (1, k) + 4).round().astype(int).T]).mean() for k in (1, 0))
    return lattice.size, loss(0 * logs)[0], loss(logs)[0], floor + on_it, floor + direct
