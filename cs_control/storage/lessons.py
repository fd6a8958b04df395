"""Demonstrations and the cost learned from them, kept between runs."""

import time
from pathlib import Path

import numpy as np

from cs_control.errors import InputError
from cs_control.storage import costs
from cs_control.storage.results import DESCRIPTION, Result, load_result, remove_result, save_result, saved_kind
from cs_control.world.bumps import PathCost
from cs_control.world.cost_map import CostMap

_KIND = "demonstration"


class LessonStore:
    """One map's or arm's lessons. Each demonstration is a result of its own, so saving one cannot harm another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._demonstrations = folder / "demonstrations"

    def names(self) -> list[str]:
        """Oldest first."""
        return sorted(path.parent.name for path in self._demonstrations.glob(f"*/{DESCRIPTION}"))

    def load(self, name: str) -> np.ndarray:
        return load_result(self._demonstrations / name, _KIND).arrays["points"]

    def add(self, points: np.ndarray) -> str:
        """Keep raw map-frame points, and return their name."""
        # Names keep their order even when the clock is set back.
        name = f"{max([time.time_ns(), *(int(other) + 1 for other in self.names() if other.isdecimal())]):020d}"
        save_result(self._demonstrations / name, Result(_KIND, {}, {"points": points}))
        return name

    def remove(self, name: str) -> None:
        remove_result(self._demonstrations / name)

    def save_cost(self, cost: CostMap | PathCost, names: list[str]) -> None:
        if isinstance(cost, CostMap):
            costs.save_cost(self.folder / "cost", cost, demonstrations=names)
        else:
            save_result(self.folder / "cost", costs.path_cost_to_result(cost, demonstrations=names))

    def remove_cost(self) -> None:
        remove_result(self.folder / "cost")

    def load_cost(self, names: list[str]) -> CostMap | PathCost | None:
        """The saved cost, if it is sound and was learned from exactly these demonstrations."""
        try:
            of_hand = saved_kind(self.folder / "cost") == costs.PATH_KIND
            result = load_result(self.folder / "cost", costs.PATH_KIND if of_hand else costs.KIND)
            read = costs.path_cost_from_result if of_hand else costs.cost_from_result
            return read(result) if result.details.get("demonstrations") == names else None
        except InputError:
            return None
