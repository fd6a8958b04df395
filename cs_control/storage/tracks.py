"""Tracks and demonstrations: tables of `t,id,x,y` in seconds and metres."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cs_control.errors import InputError
from cs_control.storage.tables import Table, read_table
from cs_control.world.tracks import Track

COLUMNS = ("t", "id", "x", "y")


def read_tracks(path: Path) -> list[Track]:
    return tracks_of(read_table(path, required=("t", "x", "y")), "xy")


def read_path(path: Path) -> np.ndarray:
    """Rows of (x, y) in the table's order, or in order of time if it has a `t` column."""
    table = read_table(path, required=("x", "y"))
    if "t" not in table.names:  # An `id` is then as likely to number the points as the tracks.
        return np.column_stack([table.numbers("x"), table.numbers("y")])
    first, *others = tracks_of(table, "xy")
    if others:
        raise InputError(f"{path} holds {len(others) + 1} tracks, and a path must be one")
    return first.points


def tracks_of(table: Table, columns: Sequence[str]) -> list[Track]:
    """One track for each id, ordered by id and then by time. A table with no `id` column is one track."""
    path, times, points = table.path, table.numbers("t"), np.column_stack([table.numbers(name) for name in columns])
    members = defaultdict(list)
    for row, name in enumerate(table.text("id") if "id" in table.names else ["0"] * len(times)):
        if not name:
            raise InputError(f"{path}, line {table.line_numbers[row]}: the id is empty")
        members[re.sub(r"^(\d+)[.,]0+$", r"\1", name)].append(row)
    if "id" not in table.names and len(np.unique(times)) < len(np.unique(np.column_stack([times, points]), axis=0)):
        raise InputError(f"{path} has several positions at one time; name the column that tells tracks apart 'id'")
    tracks = []
    for name in sorted(members, key=lambda name: (len(name), name)):
        rows = np.array(members[name])
        rows = rows[np.argsort(times[rows], kind="stable")]
        tracks.append(Track(name, times[rows], points[rows]))
    return tracks
