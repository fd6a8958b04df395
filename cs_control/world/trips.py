"""A long recording, cut into trips at stops, gaps and jumps."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from cs_control.world.polyline import interpolate
from cs_control.world.tracks import Track


class Scale(NamedTuple):
    rest: float  # s of standing still that end a trip
    still: float  # m that a body may wander while it stands, and the most noise allowed for
    least: float  # m that a trip must span
    jump: float  # m; a shorter step is never a gap
    turn_rate: float  # rad/s; a rest at a corner is allowed the time to turn this slowly


GROUND = Scale(rest=4.0, still=0.15, least=0.6, jump=1.0, turn_rate=0.5)
HAND = Scale(rest=1.0, still=0.005, least=0.01, jump=0.2, turn_rate=math.inf)

_NEIGHBOURS = 11  # steps that say what is usual at each place
_TURNING_BACK = math.radians(135)


def trips(track: Track, scale: Scale = GROUND, counts: Counter[str] | None = None) -> list[Track]:
    """The moving parts, named `id.1`, `id.2` and so on if there are several. `counts` gains what was dropped or cut."""
    counts = Counter() if counts is None else counts
    rows = np.column_stack([track.times, track.points])
    rows = _kept(rows, np.isfinite(rows).all(axis=1), counts, "not finite")
    rows = _kept(rows, np.diff(rows[:, 0], prepend=-math.inf) > 0, counts, "with repeated stamps")
    if not len(rows):
        return []
    noise = _noise(rows, scale)
    rows = _kept(rows, ~_astray(rows, scale), counts, "astray")
    gaps, found = _gaps(rows, scale), []
    counts["gaps"] += len(gaps)
    for run in np.split(rows, gaps):
        moving, stops = _rests(run, scale, noise)
        counts["standing still"] += int(np.sum(~moving))
        for piece in np.split(run[moving], np.cumsum(moving)[stops]):
            extent = np.linalg.norm(np.ptp(piece[:, 1:], axis=0)) if len(piece) else 0.0
            if extent >= max(scale.least, 10 * noise):
                found.append(piece)
            else:
                counts["in pieces too short" if extent > scale.still else "standing still"] += len(piece)
    names = [f"{track.id}.{k + 1}" for k in range(len(found))] if len(found) > 1 else [track.id] * len(found)
    return [Track(name, piece[:, 0], piece[:, 1:]) for name, piece in zip(names, found, strict=True)]


def _kept(rows: np.ndarray, keep: np.ndarray, counts: Counter[str], reason: str) -> np.ndarray:
    counts[reason] += int(np.sum(~keep))
    return rows[keep]


def _steps(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Seconds and metres from each row of (time, position) to the next."""
    return np.diff(rows[:, 0]), np.linalg.norm(np.diff(rows[:, 1:], axis=0), axis=1)


def _usual(values: np.ndarray) -> np.ndarray:
    return np.asarray(median_filter(values, min(_NEIGHBOURS, len(values) // 2 * 2 + 1), mode="mirror"))


def _noise(rows: np.ndarray, scale: Scale) -> float:
    """The standard deviation on each axis, from how far points lie from the chord between their neighbours."""
    if len(rows) < 2 * _NEIGHBOURS:
        return 0.0
    share = ((rows[1:-1, 0] - rows[:-2, 0]) / (rows[2:, 0] - rows[:-2, 0]))[:, None]
    off = rows[1:-1, 1:] - (1 - share) * rows[:-2, 1:] - share * rows[2:, 1:]
    return min(float(np.median(np.linalg.norm(off, axis=1))) / 1.44, scale.still)


def _gaps(rows: np.ndarray, scale: Scale) -> np.ndarray:
    """The rows that were reached by an unknown way: after lost messages, or a jump of localisation."""
    seconds, metres = _steps(rows)
    moves = np.flatnonzero(metres > 0)
    if len(moves) < _NEIGHBOURS:
        return moves[:0]
    seconds, metres = seconds[moves], metres[moves]
    usual_seconds, usual_metres = _usual(seconds), _usual(metres)
    on_time = seconds < 2 * usual_seconds
    # Waypoints, timed or only numbered, are unevenly spaced by nature.
    waypoints = (usual_seconds >= 2) | (usual_metres >= 2 * scale.jump) | ((usual_seconds >= 1) & on_time)
    far = metres > np.maximum(scale.jump, np.where(waypoints, 20, 5) * usual_metres)
    plausible = metres < 2 * np.maximum(scale.jump, usual_metres / usual_seconds) * seconds
    return moves[far & ~(plausible & (on_time | (seconds <= scale.rest / 2)))] + 1


def _astray(rows: np.ndarray, scale: Scale) -> np.ndarray:
    """Brief excursions, where localisation jumps away and comes back."""
    astray = np.zeros(len(rows), bool)
    for first, end in pairwise(_gaps(rows, scale).tolist()):
        away, across = (math.dist(rows[first - 1, 1:], rows[k, 1:]) for k in (first, end))
        if not astray[first - 1] and rows[end - 1, 0] - rows[first, 0] < scale.rest / 2 and across < away:
            astray[first:end] = True
    return astray


def _rests(rows: np.ndarray, scale: Scale, noise: float) -> tuple[np.ndarray, list[int]]:
    """Which rows are in motion, and the last row of each trip that ends in a stop.

    Marks are laid along the smoothed path, too far apart for noise to pass one. A rest is then the time between marks
    that the usual pace there does not explain, which holds at any speed and rate.
    """
    times, half = rows[:, 0], scale.rest / 8
    first, end = times.searchsorted(times - half), times.searchsorted(times + half, "right")
    sums = np.cumsum(np.vstack([rows[:1, 1:], rows[:, 1:]]) - rows[0, 1:], axis=0)
    smooth = np.column_stack([times, (sums[end] - sums[first]) / (end - first)[:, None]])
    noise /= math.sqrt(np.median(end - first))
    marks = _marks(smooth[:, 1:], max(scale.still, 6 * noise))
    moving, stops = np.ones(len(rows), bool), list[int]()
    if len(marks) < 2:
        return moving, stops

    seconds, metres = _steps(smooth[marks])
    last_seconds, last_metres = (values[marks[1:] - 1] for values in _steps(rows))
    pace = np.minimum(_usual(seconds / np.maximum(metres, scale.still)), 5 / scale.still)
    travel = np.maximum(pace * metres, np.where(last_metres > scale.jump, last_seconds, 0))
    waits = seconds - travel
    slow = (waits > scale.rest / 8) & (waits > travel / 2)
    along = np.append(0, np.cumsum(metres))
    # Noise, or a correction of localisation, may lay a mark in the middle of a rest.
    for begin, finish in np.flatnonzero(np.diff(slow, prepend=False, append=False)).reshape(-1, 2).tolist():
        longest = begin + int(np.argmax(waits[begin:finish]))
        wait = waits[max(begin, longest - 1) : min(finish, longest + 2)].sum()
        inside = smooth[marks[begin] : marks[finish] + 1, 1:]
        place = np.median(smooth[marks[longest] : marks[longest + 1], 1:], axis=0)
        apart = np.linalg.norm(inside - place, axis=1)
        arrival, departure = marks[begin] + np.flatnonzero(apart <= apart.min() + scale.still / 15 + 3 * noise)[[0, -1]]
        moving[arrival + 1 : departure] = False
        around = along[longest] + scale.least * np.array([-1.0, 1.5])
        before, after = interpolate(around, along, smooth[marks, 1:]) - place
        if wait > max(scale.rest + _turn(-before, after) / scale.turn_rate, 2 * travel[longest]):
            stops.append(int(arrival))
    return moving, stops


def _marks(points: np.ndarray, spacing: float) -> np.ndarray:
    """The first and last rows, and each that is `spacing` from the mark before."""
    rows, marks = points.tolist(), [0]
    for k, row in enumerate(rows):
        if math.dist(row, rows[marks[-1]]) > spacing:
            marks.append(k)
    return np.unique([*marks, len(rows) - 1])


def _turn(before: np.ndarray, after: np.ndarray) -> float:
    """The angle turned in mid-route. Going back the same way starts a new trip, so that counts as none."""
    angle = math.acos(np.clip(before @ after / (np.linalg.norm(before) * np.linalg.norm(after) + 1e-12), -1, 1))
    return angle if angle < _TURNING_BACK else 0.0
