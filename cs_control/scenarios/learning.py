"""Learning a cost from files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cs_control.errors import InputError
from cs_control.irl.demonstrations import CELL, Demonstration, LearningGrid
from cs_control.scenarios import pictures
from cs_control.storage.costs import save_cost
from cs_control.storage.maps import read_map
from cs_control.storage.tracks import read_tracks
from cs_control.world.cost_map import CostMap
from cs_control.world.distance import DistanceField
from cs_control.world.occupancy import OccupancyMap, check_size
from cs_control.world.pose import Pose

_OPEN_BORDER = 4.0  # m


@dataclass(frozen=True)
class Course:
    grid: LearningGrid
    demonstrations: list[Demonstration]
    skipped: list[str]  # why, for each track that is of no use

    @property
    def paths(self) -> list[np.ndarray]:
        return [path for demonstration in self.demonstrations for path in demonstration.paths]


def read_course(tables: Sequence[Path], map_file: Path | None) -> Course:
    """With no map, the demonstrations lie on open ground."""
    tracks = [(table, track) for table in tables for track in read_tracks(table)]
    occupancy = read_map(map_file) if map_file else _open_ground(np.vstack([track.points for _, track in tracks]))
    course = Course(LearningGrid(DistanceField(occupancy)), [], [])
    for table, track in tracks:
        try:
            course.demonstrations.append(course.grid.match(track.points))
        except InputError as error:
            course.skipped.append(f"{table}, track {track.id}: {error}")
    if not course.demonstrations:
        raise InputError(f"no usable demonstration. {course.skipped[0]}")
    return course


def write_learned(course: Course, cost: CostMap, folder: Path) -> None:
    save_cost(folder, cost, method="deep", demonstration_count=len(course.demonstrations))
    taught = [one.points for one in course.demonstrations]
    pictures.save_lesson(folder / "report.png", course.grid.field.occupancy, cost, taught)


def _open_ground(points: np.ndarray) -> OccupancyMap:
    corner = np.floor(points.min(axis=0) - _OPEN_BORDER)
    columns, rows = (int(cells) for cells in (points.max(axis=0) + _OPEN_BORDER - corner) / CELL)
    check_size(rows, columns, CELL)
    return OccupancyMap(np.zeros((rows, columns), np.int8), CELL, Pose(*corner))
