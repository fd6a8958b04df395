"""Demonstrations as they are taught and withdrawn, and the cost that follows from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.irl.demonstrations import CELL, Demonstration, LearningGrid
from cs_control.irl.strokes import MAX_STROKES, stroke
from cs_control.storage.lessons import LessonStore
from cs_control.world.bumps import PathCost
from cs_control.world.cost_map import LEAST, MOST, NEUTRAL, CostMap


class Lessons(ABC):
    """Every change is on disk before its method returns. `learn` may run on another thread.

    The cost is always learned afresh from all demonstrations, so undoing one leaves no trace of it.
    """

    def __init__(self, store: LessonStore, match: Callable[[np.ndarray], Demonstration]) -> None:
        self.store, self._match = store, match
        self.demonstrations: dict[str, Demonstration] = {}
        """Replaced whole on every change, which is how `learn` notices one."""
        self.problems: list[str] = []
        """What could not be loaded or saved. Such files are left as they are."""
        for name in store.names():
            try:
                self.demonstrations[name] = match(store.load(name))
            except InputError as error:
                self.problems.append(str(error))

    def add(self, points: np.ndarray) -> Demonstration:
        demonstration = self._match(points)
        self.demonstrations = self.demonstrations | {self.store.add(points): demonstration}
        return demonstration

    def undo(self) -> None:
        if not self.demonstrations:
            raise InputError("there is no demonstration to undo")
        *kept, (name, _) = self.demonstrations.items()
        self.store.remove(name)
        self.demonstrations = dict(kept)

    def clear(self) -> None:
        while self.demonstrations:
            self.undo()

    @abstractmethod
    def learn(self) -> Any:
        """The cost for the present demonstrations. It is of no use if they changed meanwhile."""

    def _save(self, cost: CostMap | PathCost, names: list[str]) -> None:
        try:
            self.store.save_cost(cost, names)
        except OSError as error:
            self.problems.append(f"cannot save the cost in {self.store.folder}: {error.strerror}")


class MapLessons(Lessons):
    """One map's. What is learned multiplies the `base` cost."""

    def __init__(self, grid: LearningGrid, store: LessonStore, base: CostMap | None = None, seed: int = 0) -> None:
        super().__init__(store, grid.match)
        self._grid, self._seed = grid, seed
        neutral = np.full((1, *grid.passable.shape), NEUTRAL, np.float32)
        self._base = CostMap(base.sample(grid.origin, grid.centres) if base else neutral, CELL, grid.origin)

    def learn(self) -> CostMap | None:
        taught = self.demonstrations
        if not taught:
            self.store.remove_cost()
            return self._base
        cost = self.store.load_cost(list(taught))
        if not isinstance(cost, CostMap):
            from cs_control.irl.deep import DeepMaxEnt  # A saved cost is served without waiting for torch.

            learner = DeepMaxEnt(self._grid, [path for one in taught.values() for path in one.paths], self._seed)
            if any(self.demonstrations is not taught for _ in learner.train()):
                return None
            self._save(cost := learner.cost_map(), list(taught))
        return replace(cost, values=np.clip(cost.values * self._base.values, LEAST, MOST))


class HandLessons(Lessons):
    """One arm's. They are learned together with the paths of the `base` cost."""

    def __init__(self, store: LessonStore, base: PathCost | None = None) -> None:
        super().__init__(store, lambda points: Demonstration(points, [stroke(points)], 0))
        self._base = base

    def add(self, points: np.ndarray) -> Demonstration:
        if len(self.demonstrations) >= MAX_STROKES:
            raise InputError(f"an arm can keep at most {MAX_STROKES} demonstrations")
        return super().add(points)

    def learn(self) -> PathCost | None:
        taught = self.demonstrations
        if not taught:
            self.store.remove_cost()
            return self._base
        strokes = [*(self._base.paths if self._base else ()), *(one.paths[0] for one in taught.values())]
        cost = self.store.load_cost(list(taught))
        if not (isinstance(cost, PathCost) and np.array_equal(cost.paths, strokes)):
            from cs_control.irl.path_costs import learn_path_cost

            self._save(cost := learn_path_cost(strokes)[0], list(taught))
        return cost
