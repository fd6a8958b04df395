"""One map's demonstrations as they are taught and withdrawn, and the cost that follows from them."""

from dataclasses import replace

import numpy as np

from cs_control.errors import InputError
from cs_control.irl.demonstrations import CELL, Demonstration, LearningGrid
from cs_control.storage.lessons import LessonStore
from cs_control.world.cost_map import LEAST, MOST, NEUTRAL, CostMap


class Lessons:
    """Every change is on disk before its method returns. `learn` may run on another thread.

    The cost is always learned afresh from all demonstrations, so undoing one leaves no trace of it.
    """

    def __init__(self, grid: LearningGrid, store: LessonStore, base: CostMap | None = None, seed: int = 0) -> None:
        self._grid, self.store, self._seed = grid, store, seed
        neutral = np.full((1, *grid.passable.shape), NEUTRAL, np.float32)
        self._base = CostMap(base.sample(grid.origin, grid.centres) if base else neutral, CELL, grid.origin)
        self.demonstrations: dict[str, Demonstration] = {}
        """Replaced whole on every change, which is how `learn` notices one."""
        self.problems: list[str] = []
        """What could not be loaded or saved. Such files are left as they are."""
        for name in store.names():
            try:
                self.demonstrations[name] = grid.match(store.load(name))
            except InputError as error:
                self.problems.append(str(error))

    def add(self, points: np.ndarray) -> Demonstration:
        demonstration = self._grid.match(points)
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

    def learn(self) -> CostMap | None:
        """The cost for the present demonstrations, times the base cost; None if they changed meanwhile."""
        taught = self.demonstrations
        if not taught:
            self.store.remove_cost()
            return self._base
        cost = self.store.load_cost(list(taught))
        if cost is None:
            from cs_control.irl.deep import DeepMaxEnt  # A saved cost is served without waiting for torch.

            learner = DeepMaxEnt(self._grid, [path for one in taught.values() for path in one.paths], self._seed)
            if any(self.demonstrations is not taught for _ in learner.train()):
                return None
            cost = learner.cost_map()
            try:
                self.store.save_cost(cost, list(taught))
            except OSError as error:
                self.problems.append(f"cannot save the cost in {self.store.folder}: {error.strerror}")
        return replace(cost, values=np.clip(cost.values * self._base.values, LEAST, MOST))
