"""Approximate MaxEnt on an arm: the planner's own cost, on paths of joint steps."""

from collections.abc import Iterator

import numpy as np

from cs_control.irl.adam import adam
from cs_control.irl.approximate import FittedMaxEnt, Process, radial_basis
from cs_control.irl.hand.space import Space
from cs_control.irl.spacing import covering
from cs_control.world.bumps import PATH_STEPS, PathCost

_STRIDE = 2  # of the planner's steps to one here
_STATES, _CENTRES, _ROLLOUTS = 1500, 160, 32
_POSTURE = 0.3  # how much the joints count in the regression's distances, beside the hand
_ARRIVAL = 6.0  # cost for each step that the hand ends from its goal
_RATE, _DECAY, _STEPS = 0.2, 0.05, 40


class ApproximateLearner:
    def __init__(self, space: Space, seed: int = 0) -> None:
        self._space, self._random = space, np.random.default_rng(seed)
        self._paths, self._weights = space.paths[:, ::_STRIDE], np.zeros(len(space.centres))
        self.steps = max(_STEPS, len(space.paths))
        moves, states = _moves(self._paths), _states(space, self._random)

        def place(states: np.ndarray) -> np.ndarray:
            return np.hstack([space.hand(states), _POSTURE * states])

        process = Process(
            step=lambda states, actions, _random: states + moves[actions],
            actions=len(moves),
            horizon=PATH_STEPS // _STRIDE,
            features=lambda states: _STRIDE * space.bumps(space.hand(states)),
            effort=lambda old, new: np.sum((space.hand(new) - space.hand(old)) ** 2, axis=1) / (2 * _STRIDE),
        )
        centres, reach = covering(place(states), _CENTRES)
        basis = radial_basis(centres, 0.7 * reach)
        self._model = FittedMaxEnt(process, states, lambda states: basis(place(states)), self._random, ridge=1e-3)
        self._hands = space.hand(states)

    def train(self) -> Iterator[None]:
        """Yields after each of `steps`. Every demonstration has a goal of its own, so a step takes one."""
        turns = iter(np.resize(self._random.permutation(len(self._paths)), self.steps))

        def gradient(weights: np.ndarray) -> np.ndarray:
            path = self._paths[next(turns)]
            missed = _ARRIVAL * np.linalg.norm(self._hands - self._space.hand(path[-1:]), axis=1)
            return self._model.gradient(weights, path[None], _ROLLOUTS, lambda _: missed) + _DECAY * weights / len(
                self._paths
            )

        for weights in adam(gradient, self._weights, _RATE, self.steps):
            self._weights = weights
            yield

    def cost(self) -> PathCost:
        return self._space.path_cost(self._weights)

    def summary(self) -> str:
        return f"fitted on {_STATES} states of {self._space}"


def _moves(paths: np.ndarray) -> np.ndarray:
    """Staying, and each way a step of one joint, a typical demonstrated step, or twice that."""
    typical = covering(np.diff(paths, axis=1).reshape(-1, paths.shape[2]), 6)[0]
    moves = np.vstack([_STRIDE * np.eye(paths.shape[2]), typical, 2 * typical])
    return np.vstack([0 * moves[0], moves, -moves])


def _states(space: Space, random: np.random.Generator) -> np.ndarray:
    """Round the demonstrations, the direct ways between their ends, and what lies between."""
    paths = space.paths[random.integers(len(space.paths), size=_STATES)]
    at = random.integers(PATH_STEPS + 1, size=_STATES)
    shown, direct = paths[np.arange(_STATES), at], paths[:, 0] + at[:, None] / PATH_STEPS * (paths[:, -1] - paths[:, 0])
    between = shown + np.maximum(0, random.uniform(-1, 1.2, (_STATES, 1))) * (direct - shown)
    return np.asarray(between + space.width * np.sqrt(3 / shown.shape[1]) * random.normal(size=shown.shape))
