"""Tracks and demonstrations, from bags and from tables of `t,id,x,y` in seconds and metres."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cs_control.errors import InputError
from cs_control.storage.bag_tracks import read_bag
from cs_control.storage.bags import is_bag
from cs_control.storage.tables import Table, has_columns, read_table
from cs_control.world.tracks import Track

COLUMNS = ("t", "id", "x", "y")
_FRAME_COLUMNS = ("frame", "frame_id", "frame_number")


@dataclass(frozen=True)
class Trips:
    tracks: list[Track]
    note: str  # One line for the user: the source, and what was kept and dropped.


def read_tracks(
    path: Path, topic: str | None = None, frame: str = "map", rate: float | None = None, *, others: bool = False
) -> list[Track]:
    """`topic` and `frame` are for bags, and `rate` for tables that count frames.

    With no `topic` a bag gives the robot's own way or, with `others`, the people on `tracks` if it has any.
    """
    return read_recording(path, topic, frame, rate, others=others)[0]


def read_recording(
    path: Path, topic: str | None = None, frame: str = "map", rate: float | None = None, *, others: bool = False
) -> tuple[list[Track], str]:
    """As `read_tracks`, with a line that says what was read from a bag."""
    if not is_bag(path):
        return _table_tracks(path, rate, holes=False), ""
    found, (source, *remarks) = read_bag(path, topic, frame, others=others)
    finite = [np.isfinite(track.points).all(axis=1) for track in found]
    tracks = [Track(t.id, t.times[k], t.points[k]) for t, k in zip(found, finite, strict=True) if k.any()]
    if not tracks:
        raise InputError(f"the bag {path} has no finite position for {source}")
    dropped = _dropped(Counter({"not finite": sum(int(np.sum(~k)) for k in finite)}))
    return tracks, "; ".join([f"{path}, {source}: {_some(len(tracks), 'track')}", *dropped, *remarks])


def read_trips(path: Path, topic: str | None = None, frame: str = "map", rate: float | None = None) -> Trips:
    """Demonstrations on the ground, cut at stops and gaps. Finding none is not an error: the note says why."""
    from cs_control.world.trips import GROUND, HAND, trips

    if is_bag(path):
        tracks, (source, *remarks) = read_bag(path, topic, frame, others=False)
        name, scale = f"{path}, {source}", GROUND
    else:
        tracks, name, remarks = _table_tracks(path, rate, holes=True), str(path), []
        points = np.vstack([track.points for track in tracks])
        points = points[np.isfinite(points).all(axis=1)]
        scale = HAND if len(points) and np.ptp(points, axis=0).max() < GROUND.least else GROUND  # A pen's, say.
    counts = Counter[str]()
    found = [trip for track in tracks for trip in trips(track, scale, counts)]
    kept = f"{_some(len(found), 'trip')} from {_some(sum(len(track.times) for track in tracks), 'point')}"
    if gaps := counts.pop("gaps", 0):
        kept += f", cut at {_some(gaps, 'gap')}"
    return Trips(found, "; ".join([f"{name}: {kept}", *_dropped(counts), *remarks]))


def read_path(path: Path) -> np.ndarray:
    """Rows of (x, y) in the table's order, or in order of time if it has a `t` column."""
    table = read_table(path, required=("x", "y"))
    if "t" not in table.names:  # An `id` is then as likely to number the points as the tracks.
        return np.column_stack([table.numbers("x"), table.numbers("y")])
    first, *others = tracks_of(table, "xy")
    if others:
        raise InputError(f"{path} holds {len(others) + 1} tracks, and a path must be one")
    return first.points


def tracks_of(
    table: Table, columns: Sequence[str], times: np.ndarray | None = None, holes: bool = False
) -> list[Track]:
    """One track for each id, ordered by id and then by time. A table with no `id` column is one track."""
    path, times = table.path, table.numbers("t") if times is None else times
    points = np.column_stack([table.numbers(name, holes=holes) for name in columns])
    members = defaultdict(list)
    for row, name in enumerate(table.text("id") if "id" in table.names else ["0"] * len(times)):
        if not name:
            raise InputError(f"{path}, line {table.line_numbers[row]}: the id is empty")
        members[re.sub(r"^(\d+)[.,]0+$", r"\1", name)].append(row)
    tracks = []
    for name in sorted(members, key=lambda name: (len(name), name)):
        rows = np.array(members[name])
        rows = rows[np.argsort(times[rows], kind="stable")]
        tracks.append(Track(name, times[rows], points[rows]))
    if "id" not in table.names and _is_mixed(tracks[0]):
        raise InputError(f"{path} has several positions at one time; name the column that tells tracks apart 'id'")
    return tracks


def _is_mixed(track: Track) -> bool:
    """A repeated stamp hardly lengthens a track, but going to and fro between two tracks does."""
    firsts = np.diff(track.times, prepend=-math.inf) > 0
    whole, thin = (np.nansum(np.linalg.norm(np.diff(p, axis=0), axis=1)) for p in (track.points, track.points[firsts]))
    return bool(whole > 1.5 * thin)


def _table_tracks(path: Path, rate: float | None, *, holes: bool) -> list[Track]:
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"the rate must be a positive number of frames a second, not {rate}")
    clock = next((name for name in ("t", *_FRAME_COLUMNS) if has_columns(path, (name, "x", "y"))), "t")
    table = read_table(path, required=(clock, "x", "y"))
    times = table.numbers(clock)
    if clock != "t":
        if rate is None:
            raise InputError(f"{path} counts frames and has no column t; give --rate, in frames a second")
        for k in np.flatnonzero(times % 1)[:1]:
            raise InputError(
                f"{path}, line {table.line_numbers[k]}: {clock} is {table.text(clock)[k]!r}, not a whole number; "
                "use no thousands separators"
            )
        times /= rate
    return tracks_of(table, "xy", times, holes)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _dropped(counts: Counter[str]) -> list[str]:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items() if count)
    return [f"points dropped: {reasons}"] if reasons else []
