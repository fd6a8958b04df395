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
_BACKWARDS = True
_SCALES = (0.7, 1.6)
_NOISE = (0.004, 0.08)  # m
_NOISY, _SHORTENED, _ALONE, _UNMAPPED = 0.3, 0.15, 0.15, 0.5  # shares of the examples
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
        """Turned, mirrored and scaled; some also noisy, just sighted, or without their neighbours or map."""
        windows = self._drawn(count, rng)
        pasts, spans, futures = windows.pasts, windows.spans, windows.futures
        mirrored = rng.random((count, 1)) < 0.5
        warp = np.exp(rng.uniform(*np.log(_SCALES), (count, 1)) + 2j * np.pi * rng.random((count, 1)))
        for points in (pasts.reshape(count, -1), futures):
            np.conjugate(points, out=points, where=mirrored)
            points *= warp.astype(np.complex64)

        short = np.flatnonzero(rng.random(count) < _SHORTENED)
        spans[short, 0] = np.maximum(PAST * rng.random(len(short)) ** 2 - 0.05, 0)
        together = short[::2]  # As when a tracker starts.
        spans[together] = np.minimum(spans[together], spans[together, :1])
        spans[rng.random(count) < _ALONE, 1:] = ABSENT

        noisy = np.flatnonzero(rng.random(count) < _NOISY)
        noise = as_complex(rng.standard_normal((len(noisy), *pasts.shape[1:], 2), np.float32))
        noise *= np.exp(rng.uniform(*np.log(_NOISE), (len(noisy), 1, 1)))
        noise[..., 1] /= np.clip(spans[noisy], 0.1, 1)  # Part of a step is stretched to a whole one, with its noise.
        pasts[noisy] += noise - noise[:, :1, :1]
        futures[noisy] -= noise[:, 0, :1]
        pasts[..., 1] = np.where(spans == 0, pasts[..., 0], pasts[..., 1])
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
    both_ways = [*recordings, *(recording.backwards() for recording in recordings if _BACKWARDS)]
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
