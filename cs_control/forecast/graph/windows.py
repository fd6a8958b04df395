"""Recorded tracks, cut into a past and the future that followed it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.forecaster import OFFSETS
from cs_control.forecast.histories import MEMORY
from cs_control.world.tracks import Track

T = TypeVar("T")
_LEAST_PAST, _LONGEST_GAP, _FEWEST = 1.0, 1.2, 10  # s, s, windows


class Window(NamedTuple):
    past: Track
    future: np.ndarray
    """Complex places at `OFFSETS` after the past's last time."""


def places_at(track: Track, times: np.ndarray) -> np.ndarray:
    return np.interp(times, track.times, track.points[:, 0] + 1j * track.points[:, 1])


def windows(track: Track, stride: float) -> Iterator[Window]:
    times, rows = np.unique(track.times, return_index=True)
    breaks = np.flatnonzero(np.diff(times) > _LONGEST_GAP) + 1
    for part, points in zip(np.split(times, breaks), np.split(track.points[rows, :2], breaks), strict=True):
        due = part[0] + _LEAST_PAST if len(part) else 0.0
        for last, now in enumerate(part):
            if now >= due - 1e-6 and now + OFFSETS[-1] <= part[-1] + 1e-6:
                first, due = np.searchsorted(part, now - MEMORY), now + stride
                past = Track(track.id, part[first : last + 1], points[first : last + 1])
                yield Window(past, places_at(Track(track.id, part, points), now + OFFSETS))


def training_share(examples: Sequence[T], most: int, what: str) -> list[T]:
    """At most `most` of them, evenly spaced."""
    if len(examples) < _FEWEST:
        raise InputError(
            f"too little to learn from: {_FEWEST} stretches of {_LEAST_PAST + OFFSETS[-1]:g} s of {what} "
            f"are needed, and the tracks hold {len(examples)}"
        )
    return [examples[k] for k in np.linspace(0, len(examples) - 1, min(most, len(examples))).astype(int)]
