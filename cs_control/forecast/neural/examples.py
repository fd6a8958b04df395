"""Recordings as training examples, varied so that the network meets what other places and trackers will deliver."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.evaluation import WINDOW_NEEDS, moments
from cs_control.forecast.neural.features import Features, as_complex, as_points, clearance_at, described
from cs_control.forecast.neural.pasts import ABSENT, PAST, grouped
from cs_control.world.distance import DistanceField
from cs_control.world.tracks import Track

LEAST_TRACKS = 5
_HELD_OUT = 6  # One track in this many.
_SCALES = (0.7, 1.6)
_NOISE = (0.004, 0.08)  # m
_ABRUPT, _NOISY, _SHORTENED, _ALONE, _UNMAPPED = 0.03, 0.3, 0.15, 0.15, 0.5  # shares of the examples
_BALANCE = 0.5  # A recording is drawn from in proportion to this power of its size.


@dataclass(frozen=True, eq=False)
class Recording:
    """Tracks on one clock, at any rate, and the map of the place if there is one."""

    tracks: Sequence[Track]
    field: DistanceField | None = None

    def backwards(self) -> "Recording":
        return Recording([Track(track.id, -track.times[::-1], track.points[::-1]) for track in self.tracks], self.field)


class Windows(NamedTuple):
    """`Groups` as complex numbers, each with its future and where it came from."""

    places: np.ndarray
    pasts: np.ndarray
    spans: np.ndarray
    futures: np.ndarray
    recording: np.ndarray
    track: np.ndarray

    def only(self, rows: np.ndarray) -> "Windows":
        return Windows(*(column[rows] for column in self))


def _windows(recordings: Sequence[Recording], purpose: str) -> Windows:
    parts = []
    for number, recording in enumerate(recordings):
        for scene, scored, futures in moments(recording.tracks):
            places, pasts, spans = (column[scored] for column in grouped(scene))
            ahead = as_complex(futures - places[:, None]).astype(np.complex64)
            source = np.full(len(scored), number), [scene.agents[k].id for k in scored]
            parts.append((as_complex(places), as_complex(pasts), spans, ahead, *source))
    if not parts:
        raise InputError(f"there is too little data for {purpose}: an example needs {WINDOW_NEEDS}")
    return Windows(*map(np.concatenate, zip(*parts, strict=True)))


def _log_uniform(bounds: tuple[float, float], count: int, rng: np.random.Generator) -> np.ndarray:
    return bounds[0] * (bounds[1] / bounds[0]) ** rng.random(count)


def _change_abruptly(windows: Windows, rows: np.ndarray, rng: np.random.Generator) -> None:
    """Recorded people seldom start, stop or turn sharply, but when someone does, the old velocity must be dropped."""
    own, since = windows.pasts[rows, 0], rng.uniform(1, 4, (len(rows), 1))
    earlier_step = as_complex(rng.normal(0, 0.35, (len(rows), 1, 2))) * (rng.random(since.shape) < 0.6)
    newer, older = (np.take_along_axis(own, since.astype(int) + k, axis=1) for k in (0, 1))
    corner, before = newer + since % 1 * (older - newer), np.arange(1 + PAST) - since
    windows.pasts[rows, 0] = np.where(before > 0, corner - before * earlier_step, own)


def _shorten(windows: Windows, rows: np.ndarray, rng: np.random.Generator) -> None:
    spans, together = windows.spans, rows[::2]
    spans[rows, 0] = np.maximum(PAST * rng.random(len(rows)) ** 2 - 0.05, 0)
    spans[together] = np.minimum(spans[together], spans[together, :1])  # As when a tracker starts.
    windows.pasts[rows, :, 1] = np.where(spans[rows] == 0, windows.pasts[rows, :, 0], windows.pasts[rows, :, 1])


def _add_noise(windows: Windows, rows: np.ndarray, rng: np.random.Generator) -> None:
    noise, spans = as_complex(rng.standard_normal((*windows.pasts[rows].shape, 2), np.float32)), windows.spans[rows]
    noise *= _log_uniform(_NOISE, len(rows), rng)[:, None, None]
    noise[::2, :, 0] *= 2  # Dense tracks are smoothed, which works least well at the newest point.
    # Part of a step is stretched to a whole one, with its noise; a single point has no velocity at all.
    noise[..., 1] = np.where(spans == 0, noise[..., 0], noise[..., 1] / np.clip(spans, 0.1, 1))
    windows.pasts[rows] += noise - noise[:, :1, :1]
    windows.futures[rows] -= noise[:, 0, :1]


class Examples:
    """Each method gives features, and the true futures (examples, 2, steps) in the same frames."""

    def __init__(self, windows: Windows, fields: Sequence[DistanceField | None]) -> None:
        self._windows, self._fields = windows, fields
        odds = np.bincount(windows.recording)[windows.recording] ** (_BALANCE - 1.0)
        self._odds = odds / odds.sum()

    def plain(self, count: int, rng: np.random.Generator) -> tuple[Features, np.ndarray]:
        windows = self._drawn(count, rng)
        return self._described(windows, np.ones((count, 1)), np.zeros((count, 1), bool), np.ones(count, bool))

    def varied(self, count: int, rng: np.random.Generator) -> tuple[Features, np.ndarray]:
        """Turned, mirrored and scaled; some also noisy, abrupt, just sighted, or without their neighbours or map."""
        windows = self._drawn(count, rng)
        mirrored = rng.random((count, 1)) < 0.5
        warp = _log_uniform(_SCALES, count, rng)[:, None] * np.exp(2j * np.pi * rng.random((count, 1)))
        for points in (windows.pasts.reshape(count, -1), windows.futures):
            np.conjugate(points, out=points, where=mirrored)
            points *= warp.astype(np.complex64)
        _change_abruptly(windows, np.flatnonzero(rng.random(count) < _ABRUPT), rng)
        _shorten(windows, np.flatnonzero(rng.random(count) < _SHORTENED), rng)
        _add_noise(windows, np.flatnonzero(rng.random(count) < _NOISY), rng)
        windows.spans[rng.random(count) < _ALONE, 1:] = ABSENT
        return self._described(windows, warp, mirrored, rng.random(count) >= _UNMAPPED)

    def _drawn(self, count: int, rng: np.random.Generator) -> Windows:
        return self._windows.only(rng.choice(len(self._odds), count, p=self._odds))

    def _described(
        self, windows: Windows, warp: np.ndarray, mirrored: np.ndarray, mapped: np.ndarray
    ) -> tuple[Features, np.ndarray]:
        def clearance(offsets: np.ndarray) -> np.ndarray:
            unwarped = offsets / warp
            places = windows.places[:, None] + np.where(mirrored, unwarped.conj(), unwarped)
            room = np.full(offsets.shape, np.nan)
            for number, field in enumerate(self._fields):
                rows = mapped & (windows.recording == number)
                room[rows] = clearance_at(field, places[rows])
            return room * np.abs(warp)

        features, heading = described(windows.pasts, windows.spans, clearance)
        return features, as_points(windows.futures * heading.conj()[:, None]).transpose(0, 2, 1).copy()


def split(recordings: Sequence[Recording], validation: Sequence[Recording] | None) -> tuple[Examples, Examples]:
    """Examples to train on, which are also played backwards, and examples to validate on."""
    both_ways = [*recordings, *(recording.backwards() for recording in recordings)]
    windows, fields = _windows(both_ways, "training"), [recording.field for recording in both_ways]
    people, person = np.unique(
        windows.track * len(recordings) + windows.recording % len(recordings), return_inverse=True
    )
    if len(people) < LEAST_TRACKS:
        raise InputError(
            f"there is too little data for training: it takes {LEAST_TRACKS} times {WINDOW_NEEDS}, not {len(people)}"
        )
    if validation is not None:
        held_out = Examples(_windows(validation, "validation"), [recording.field for recording in validation])
        return Examples(windows, fields), held_out
    held = person % _HELD_OUT == 0
    return Examples(windows.only(~held), fields), Examples(windows.only(held), fields)
