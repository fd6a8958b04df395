"""Objectworld (Levine and others, 2011) and Binaryworld (Wulfmeier and others, 2015), and how a learned cost scores."""

from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_edt

from cs_control.irl.causal import CausalLikelihood, slippery_grid, soft_policy, visitation
from cs_control.irl.rewards.training import fit, make_model

SLIP, DISCOUNT, PATH_STEPS = 0.3, 0.9, 8


class World:
    def __init__(self, features, reward):
        self.mdp = slippery_grid(*reward.shape, SLIP, DISCOUNT)
        self.features = np.reshape(features, (-1, reward.size)).T.astype(np.float32)
        self.cost = -reward.ravel().astype(float)

    def best_policy(self, cost):
        """Costs this large leave entropy only the ties to settle."""
        return soft_policy(self.mdp, 1e4 * cost / (np.ptp(cost) or 1), tolerance=0.1)

    def true_cost(self, policy):
        return visitation(self.mdp, policy, np.ones(self.mdp.states), tolerance=1e-4) @ self.cost / self.mdp.states

    @cached_property
    def optimal(self):
        return self.best_policy(self.cost)

    @cached_property
    def least_cost(self):
        return self.true_cost(self.optimal)

    def value_difference(self, cost):
        """How much more, in the true cost and averaged over starts, the best policy for `cost` pays than it need."""
        return self.true_cost(self.best_policy(cost.astype(float))) - self.least_cost

    def demonstrations(self, count, rng):
        """The optimal policy's states and actions from random starts."""

        def draw(chances):
            return np.argmax(chances.cumsum(axis=0) > rng.random(count), axis=0)

        states, actions = [rng.integers(self.mdp.states, size=count)], []
        for _ in range(PATH_STEPS):
            here = states[-1]
            actions.append(draw(self.optimal[0][:, here]))
            states.append(self.mdp.successors[draw(self.mdp.chances[actions[-1], :, here].T), here])
        return np.transpose(states[:-1]), np.transpose(actions)


def objectworld(rng, size=32):
    """Features are the distances to the nearest object of each of two outer and two inner colours."""
    present, colours = rng.random((size, size)) < 0.05, rng.integers(2, size=(2, size, size))
    distances = [distance_transform_edt(~(present & (layer == colour))) for layer in colours for colour in (0, 1)]
    return World(distances, np.where(distances[0] < 3, np.where(distances[1] < 2, 5, -10), 0))


def binaryworld(rng, size=32):
    """Features say which of the 3 x 3 cells around are blue. Four are good, and five are bad."""
    blue = rng.integers(2, size=(size + 2, size + 2))
    around = [blue[row : row + size, column : column + size] for row in range(3) for column in range(3)]
    return World(around, 1 * (sum(around) == 4) - (sum(around) == 5))


def learn(method, world, features, demonstrations, steps, seed=0):
    likelihood = CausalLikelihood(world.mdp, *demonstrations, tolerance=1e-2)
    model = make_model(method, features, likelihood.visits, seed)
    list(fit(model, likelihood, steps))
    return model.frozen()


def dense(mdp):
    """The chance of each (state, action, next state)."""
    actions, outcomes, states = np.indices(mdp.chances.shape)
    matrix = np.zeros((mdp.states, len(actions), mdp.states))
    np.add.at(matrix, (states, actions, mdp.successors[outcomes, states]), mdp.chances)
    return matrix
