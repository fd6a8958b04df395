"""Paths as rows of (x, y, ...)."""

import numpy as np


def arc_length(points: np.ndarray) -> np.ndarray:
    """The distance travelled up to each point."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1))])


def curvature(poses: np.ndarray) -> np.ndarray:
    """The turn in radians for each metre, from each row of (x, y, continuous yaw) to the next; the last is repeated."""
    bends = np.diff(poses[:, 2]) / np.maximum(np.diff(arc_length(poses)), 1e-9)
    return np.append(bends, bends[-1])


def interpolate(at: np.ndarray, knots: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Linear interpolation of every column, holding the end rows."""
    place = np.interp(at, knots, np.arange(len(knots)))
    before = place.astype(int)
    first = rows[before]
    return first + (place - before)[:, None] * (rows.take(before + 1, axis=0, mode="clip") - first)


def resample(points: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spaced points along the same path, with both ends kept."""
    along = arc_length(points)
    return interpolate(np.linspace(0, along[-1], int(np.ceil(along[-1] / spacing)) + 1), along, points)


def modified_hausdorff(first: np.ndarray, second: np.ndarray) -> float:
    """Dubuisson and Jain's: the larger of the two mean distances to the other path. All columns count."""
    one, other = evenly(first, 400), evenly(second, 400)
    apart = np.linalg.norm(one[:, None] - other, axis=-1)
    return float(max(apart.min(axis=0).mean(), apart.min(axis=1).mean()))


def evenly(points: np.ndarray, steps: int) -> np.ndarray:
    """The same path in equal steps, measured over all columns."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    return interpolate(np.linspace(0, along[-1], steps + 1), along, points)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spread, with both ends."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]
