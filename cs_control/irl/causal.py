"""Maximum causal entropy IRL (Ziebart, 2010) on a table of states, with uncertain moves and a discount.

Unlike the sum over paths in `maxent.py`, this does not credit the demonstrator with lucky slips. States are the last
axis of every array, so that the loops run across them in SIMD. Policies and counts are (stages, actions, states).
"""

from dataclasses import dataclass

import numpy as np

from cs_control.errors import InputError
from cs_control.kernels.jit import jit

MAX_DISCOUNT = 0.999  # without a horizon, since sweeps grow as 1 / (1 - discount)
_MOST_SWEEPS = 50_000


@dataclass(frozen=True, eq=False)
class Mdp:
    successors: np.ndarray  # (outcomes, states): where each outcome leads
    chances: np.ndarray  # (actions, outcomes, states)
    discount: float
    horizon: int | None = None  # the number of actions taken; with None they never end, and one stage serves for all

    def __post_init__(self) -> None:
        if self.successors.ndim != 2 or self.chances.shape[1:] != self.successors.shape or not self.chances.size:
            raise InputError("an MDP needs a chance for each action, outcome and state")
        if self.successors.dtype.kind not in "iu" or not np.isin(self.successors, np.arange(self.states)).all():
            raise InputError("every outcome must lead to the index of a state")
        if not (self.chances.min() >= 0 and np.allclose(self.chances.sum(axis=1), 1)):
            raise InputError("each action's chances must be 0 or more, and add up to 1")
        if self.horizon is not None and self.horizon < 1:
            raise InputError("the horizon must be at least 1")
        if not 0 <= self.discount <= (1 if self.horizon else MAX_DISCOUNT):
            raise InputError(f"the discount must be from 0 to 1, and at most {MAX_DISCOUNT} without a horizon")
        object.__setattr__(self, "successors", np.ascontiguousarray(self.successors, np.uint32))
        object.__setattr__(self, "chances", np.ascontiguousarray(self.chances, float))

    @property
    def states(self) -> int:
        return self.successors.shape[1]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.horizon or 1, len(self.chances), self.states


def slippery_grid(rows: int, columns: int, slip: float, discount: float, horizon: int | None = None) -> Mdp:
    """Stay, or move +row, -row, +column or -column. One of the other four happens instead with the chance `slip`."""
    moves = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    places = np.indices((rows, columns)).reshape(2, 1, -1) + moves.T[..., None]
    successors = np.ravel_multi_index(tuple(places), (rows, columns), mode="clip")
    chances = np.where(np.eye(5), 1 - slip, slip / 4)
    return Mdp(successors, np.repeat(chances[..., None], rows * columns, axis=2), discount, horizon)


def soft_policy(mdp: Mdp, cost: np.ndarray, tolerance: float = 1e-9) -> np.ndarray:
    """The policy with the least expected `cost` (states,), less its causal entropy."""
    return _backward(mdp, cost, np.zeros(mdp.states), tolerance)[0]


def visitation(mdp: Mdp, policy: np.ndarray, starts: np.ndarray, tolerance: float = 1e-9) -> np.ndarray:
    """How often `policy` acts in each state, discounted, beginning from the weights `starts` (states,)."""
    _check(policy, mdp.shape, "policy")
    _check(starts, (mdp.states,), "starts")
    sources = np.zeros((len(policy), mdp.states))
    sources[0] = starts
    return _forward(mdp, policy, sources, sources[0], tolerance)


class CausalLikelihood:
    """Maps a cost (states,) to the negative log-likelihood of the actions in some demonstrations, and its gradient.

    `states` and `actions` are (demonstrations, steps). Without a horizon, each call starts from the last one's values
    and stops when a sweep changes them by under `tolerance`.
    """

    def __init__(self, mdp: Mdp, states: np.ndarray, actions: np.ndarray, tolerance: float = 1e-9) -> None:
        if states.ndim != 2 or states.shape != actions.shape or states.shape[1] > (mdp.horizon or np.inf):
            raise InputError("demonstrations need one action for each state, and must fit in the horizon")
        if not (np.isin(states, np.arange(mdp.states)).all() and np.isin(actions, np.arange(mdp.shape[1])).all()):
            raise InputError("a demonstration has a state or an action that the MDP does not")
        self._mdp, self._tolerance = mdp, tolerance
        counts, stages = np.zeros(mdp.shape), np.arange(states.shape[1]) % mdp.shape[0]
        np.add.at(counts, (stages, actions.astype(int), states.astype(int)), np.ones(states.shape))
        self.visits = counts.sum(axis=(0, 1))
        # Both results are exact if the model's visits begin with those that no demonstrated action accounts for.
        arrivals = np.array([_spread(mdp.successors, mdp.chances, stage, np.ones(mdp.states)) for stage in counts])
        self._sources = counts.sum(axis=1)
        if mdp.horizon:
            self._sources[1:] -= mdp.discount * arrivals[:-1]
        else:
            self._sources -= mdp.discount * arrivals
        self._cost_to_go, self._expected = np.zeros(mdp.states), self.visits

    def __call__(self, cost: np.ndarray) -> tuple[float, np.ndarray]:
        policy, cost_to_go = _backward(self._mdp, cost, self._cost_to_go, self._tolerance)
        self._cost_to_go = cost_to_go[0]
        self._expected = _forward(self._mdp, policy, self._sources, self._expected, self._tolerance)
        return float(self.visits @ cost - np.vdot(self._sources, cost_to_go)), self.visits - self._expected


def _check(values: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    if values.shape != shape or not np.isfinite(values).all():
        raise InputError(f"the {name} must be finite numbers in the shape {shape}")


def _backward(mdp: Mdp, cost: np.ndarray, guess: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Soft value iteration: the policy, and the cost to go (stages, states)."""
    _check(cost, (mdp.states,), "cost")
    policy = np.empty(mdp.shape)
    if mdp.horizon:
        cost_to_go = np.zeros((mdp.horizon + 1, mdp.states))
        for stage in reversed(range(mdp.horizon)):
            cost_to_go[stage] = _back_up(mdp, cost, cost_to_go[stage + 1], policy[stage])
        return policy, cost_to_go[:-1]
    for _ in range(_MOST_SWEEPS):
        change = _back_up(mdp, cost, guess, policy[0]) - guess
        # A change that all states share only shrinks by the discount each sweep, so its whole series is added at once.
        least, most = change.min(), change.max()
        guess = guess + change + (least + most) / 2 * mdp.discount / (1 - mdp.discount)
        if most - least < tolerance:
            break
    return policy, guess[None]


def _back_up(mdp: Mdp, cost: np.ndarray, cost_to_go: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """The cost to go one action earlier. Fills in that stage's `policy`."""
    least = _advantages(mdp.successors, mdp.chances, mdp.discount * cost_to_go, policy)
    np.exp(policy, out=policy)  # NumPy's runs in SIMD, and Numba's does not.
    return cost + least - np.log(_normalise(policy))


def _forward(mdp: Mdp, policy: np.ndarray, sources: np.ndarray, guess: np.ndarray, tolerance: float) -> np.ndarray:
    """Discounted visits to each state, when `sources` (stages, states) enter at each stage."""
    if mdp.horizon:
        visits = sources.copy()
        for stage in range(1, mdp.horizon):
            visits[stage] += mdp.discount * _spread(mdp.successors, mdp.chances, policy[stage - 1], visits[stage - 1])
        return visits.sum(axis=0)
    for _ in range(_MOST_SWEEPS):
        previous, guess = guess, sources[0] + mdp.discount * _spread(mdp.successors, mdp.chances, policy[0], guess)
        if np.abs(guess - previous).max() < tolerance:
            break
    return guess


@jit
def _advantages(successors: np.ndarray, chances: np.ndarray, ahead: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Each state's least expectation of `ahead` over actions. `out` gets that less each action's own."""
    actions, outcomes, states = chances.shape
    reached, least = np.empty((outcomes, states)), np.empty(states)
    for k in range(outcomes):
        for s in range(states):
            reached[k, s] = ahead[successors[k, s]]
    for a in range(actions):
        for s in range(states):
            out[a, s] = 0.0
        for k in range(outcomes):
            for s in range(states):
                out[a, s] += chances[a, k, s] * reached[k, s]
        for s in range(states):
            least[s] = out[a, s] if a == 0 or out[a, s] < least[s] else least[s]
    for a in range(actions):
        for s in range(states):
            out[a, s] = least[s] - out[a, s]
    return least


@jit
def _normalise(weights: np.ndarray) -> np.ndarray:
    """Divide each column by its total, and return the totals."""
    actions, states = weights.shape
    totals = np.zeros(states)
    for a in range(actions):
        for s in range(states):
            totals[s] += weights[a, s]
    for a in range(actions):
        for s in range(states):
            weights[a, s] /= totals[s]
    return totals


@jit
def _spread(successors: np.ndarray, chances: np.ndarray, policy: np.ndarray, visits: np.ndarray) -> np.ndarray:
    """Where `visits` are after one action."""
    actions, outcomes, states = chances.shape
    shares, arrivals = np.zeros((outcomes, states)), np.zeros(states)
    for k in range(outcomes):
        for a in range(actions):
            for s in range(states):
                shares[k, s] += chances[a, k, s] * policy[a, s]
        for s in range(states):
            arrivals[successors[k, s]] += shares[k, s] * visits[s]
    return arrivals
