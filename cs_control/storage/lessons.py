"""Demonstrations, the map that they were given on, and what was learned from them, kept between runs."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from cs_control.errors import InputError
from cs_control.storage.costs import geometry_of
from cs_control.storage.results import DESCRIPTION, Result, load_result, remove_result, save_result
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose

_KIND, _MAP_KIND = "demonstration", "map"


def state_root(state_dir: Path | None, namespace: str) -> Path:
    return Path(state_dir or platformdirs.user_state_path("cs_control"), namespace.lstrip("/"))


class Kept(NamedTuple):
    """One raw demonstration. Those with the same `lesson` name belong together."""

    store: "LessonStore"
    id: str  # when it was given, in nanoseconds
    lesson: str
    style: bool
    points: np.ndarray  # in the frame of the store's map


@dataclass(frozen=True)
class LessonStore:
    """One map's or arm's. Each demonstration is a result of its own, so saving one cannot harm another."""

    folder: Path

    @classmethod
    def within(cls, root: Path, kind: str = "*") -> list["LessonStore"]:
        """Those of one namespace, of the `kind` "map" or "arm"."""
        return [cls(path.parent) for path in sorted(root.glob(f"{kind}-*/demonstrations"))]

    def ids(self) -> list[str]:
        """Oldest first."""
        return sorted(path.parent.name for path in self.folder.glob(f"demonstrations/*/{DESCRIPTION}"))

    def load(self, id: str) -> Kept:
        try:
            result = load_result(self._folder_of(id), _KIND)
        except InputError as error:
            raise InputError(f"{error}; it is left out until you restore or delete that folder") from None
        lesson, style = result.details.get("lesson", id), result.details.get("style", False)
        return Kept(self, id, lesson, style, result.arrays["points"])

    def add(self, points: np.ndarray, lesson: str, style: bool = False) -> Kept:
        # Ids keep their order even when the clock is set back.
        others = (other for store in self.within(self.folder.parent) for other in store.ids() if other.isdecimal())
        id = f"{max([time.time_ns(), *(int(other) + 1 for other in others)]):020d}"
        save_result(self._folder_of(id), Result(_KIND, {"lesson": lesson, "style": style}, {"points": points}))
        return Kept(self, id, lesson, style, points)

    def remove(self, id: str) -> None:
        remove_result(self._folder_of(id))

    def save_map(self, occupancy: OccupancyMap) -> None:
        """Unless a sound copy is there."""
        if not load_learned(self.folder / "map", _MAP_KIND):
            save_result(self.folder / "map", Result(_MAP_KIND, geometry_of(occupancy), {"cells": occupancy.cells}))

    def load_map(self) -> OccupancyMap:
        result = load_result(self.folder / "map", _MAP_KIND)
        return OccupancyMap(result.arrays["cells"], result.details["resolution"], Pose(*result.details["origin"]))

    @property
    def cost_folder(self) -> Path:
        return self.folder / "cost"

    def style_folder(self, first_id: str) -> Path:
        """A learned style lies with its first demonstration, and so goes when that does."""
        return self._folder_of(first_id) / "style"

    def _folder_of(self, id: str) -> Path:
        return self.folder / "demonstrations" / id


def load_learned(folder: Path, kind: str, **details: Any) -> Result | None:
    """What is saved there, if it is sound and has exactly these details of how it was learned."""
    try:
        result = load_result(folder, kind)
    except InputError:
        return None
    return result if details.items() <= result.details.items() else None
