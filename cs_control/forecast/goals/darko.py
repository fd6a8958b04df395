"""DARKO (Rhinehart and Kitani, 2017): goals, habits and a cost, all learned online from the stream of tracks."""

from collections.abc import Sequence

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.forecaster import NO_CONTEXT, STEPS, Context, Scene
from cs_control.forecast.goals.habits import MOST_GOALS, REMEMBERED, Habits
from cs_control.forecast.goals.online_cost import CELL, LEAST, MOST, MOST_CELLS, OnlineCost, blurred
from cs_control.forecast.goals.replay import replay
from cs_control.forecast.goals.trails import Episode, Trails
from cs_control.forecast.goals.values import GoalValues, posterior
from cs_control.forecast.goals.walks import Belief, Walks
from cs_control.storage.results import Result
from cs_control.world.forecasts import Forecasts
from cs_control.world.tracks import Track

KIND = "goal forecaster"
SHORTEST = 1.5  # m that an episode must get from its start
_MEMORY = 3.0  # m of trail over which evidence fades
_TRUST = 1.5  # the power of a trail's likelihood
_PATIENCE = 10  # episodes in a row beyond the grid's reach, after which it moves to them


class Darko:
    """An episode is one walk, which ends in a stop or out of sight. What `goals` leaves of 1 is for an unknown goal."""

    def __init__(self, result: Result | None = None, steps: int = STEPS, seed: int = 0) -> None:
        self.episodes, self._cost, self._habits = _restored(result) if result else (0, OnlineCost(), Habits())
        self._trails, self._walks, self._strays = Trails(), Walks(steps, seed), 0
        self._values: GoalValues | None = None
        self._places = np.zeros((0, 2))

    def forecast(self, scene: Scene, context: Context = NO_CONTEXT) -> Forecasts:
        trails, ended = self._trails.update(scene)
        if self._values is None and trails and len(self._habits.goals):
            self._solve()
        beliefs = [self._belief(trail, agent.label) for trail, agent in zip(trails, scene.agents, strict=True)]
        forecasts = self._walks.forecasts(scene, self._values, self._places, beliefs)
        for episode in ended:
            self._learn(episode)
        return forecasts

    def watch(self, scene: Scene) -> None:
        """Learn as `forecast` does, without forecasting."""
        for episode in self._trails.update(scene)[1]:
            self._learn(episode)

    def to_result(self) -> Result:
        details = {"episodes": self.episodes, "updates": self._cost.updates, "goals": len(self._habits.places)}
        return Result(KIND, details, {"weights": self._cost.weights, "corner": self._cost.corner} | vars(self._habits))

    def _learn(self, episode: Episode) -> None:
        # Of a very long walk, the end is what tells of the goal.
        far = np.flatnonzero(np.abs(episode.points - episode.points[-1]).max(axis=1) > 0.45 * CELL * MOST_CELLS)
        points = episode.points[far[-1] + 1 :] if len(far) else episode.points
        if np.linalg.norm(points - points[0], axis=1).max() < SHORTEST:
            return
        if not self._cost.cover(points, slide=self._strays >= _PATIENCE):
            self._strays += 1
            return
        if len(path := self._cost.path(points)) > 1:
            self._cost.update(path)
        self._habits.keep(self._cost.holds(self._habits.ends))
        self._habits.add(episode)
        self.episodes, self._strays, self._values = self.episodes + 1, 0, None

    def _solve(self) -> None:
        cost, self._places = blurred(self._cost.weights), self._habits.places
        goals = np.clip(self._cost.cells(self._places), 0, np.array(cost.shape[1:]) - 1)
        walls = np.zeros(cost.shape[1:], bool)
        self._values = GoalValues(cost, CELL, self._cost.origin, goals, self._habits.mostly_exits, walls)

    def _belief(self, trail: np.ndarray, label: str) -> Belief | None:
        if not (self._values and (evidence := self._values.evidence(trail, _MEMORY))):
            return None
        log_likelihood, remaining = evidence
        return Belief(posterior(self._habits.prior(trail[0], label), np.append(_TRUST * log_likelihood, 0)), remaining)


def train(recordings: Sequence[Sequence[Track]], result: Result | None = None) -> Result:
    """Stream each recording in turn, starting from `result` if there is one. They must share one frame."""
    darko = Darko(result)
    before = darko.episodes
    for tracks in recordings:
        for scene in replay(tracks):
            darko.watch(scene)
    if darko.episodes == before:
        raise InputError(f"there is nothing to learn from: no track gets {SHORTEST} m from where it starts")
    return darko.to_result()


def _restored(result: Result) -> tuple[int, OnlineCost, Habits]:
    if result.kind != KIND:
        raise InputError(f"a {result.kind} is not a {KIND}")
    habits = Habits()
    try:
        episodes, updates = int(result.details["episodes"]), int(result.details["updates"])
        weights, corner = result.arrays["weights"].astype(float), result.arrays["corner"].astype(int)
        columns = {name: result.arrays[name].astype(empty.dtype) for name, empty in vars(habits).items()}
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the saved {KIND} is incomplete: {error}") from None
    count = columns["goals"].size
    sound = (
        all(columns[name].shape == (count, *empty.shape[1:]) for name, empty in vars(habits).items())
        and all(np.isfinite(column).all() for column in columns.values())
        and (weights.ndim, weights.shape[:1], corner.shape) == (3, (8,), (2,))
        and ((weights >= LEAST) & (weights <= MOST)).all()
        and max(weights.shape) <= MOST_CELLS
        and min(episodes, updates) >= 0
        and count <= REMEMBERED
        and len(np.unique(columns["goals"])) <= MOST_GOALS
    )
    if not sound:
        raise InputError(f"the saved {KIND} is damaged: its arrays have the wrong shapes or values")
    cost = OnlineCost(weights, corner, updates)
    vars(habits).update(columns)
    habits.keep(cost.holds(habits.ends))
    return episodes, cost, habits
