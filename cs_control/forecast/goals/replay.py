"""Recorded tracks as the scenes that a live forecaster would have been given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from cs_control.errors import InputError
from cs_control.forecast.forecaster import STEP, Scene
from cs_control.forecast.histories import MEMORY
from cs_control.world.tracks import Agent, Track


def replay(tracks: Sequence[Track]) -> Iterator[Scene]:
    """A scene every `STEP` while anyone is there, and an empty one after. An agent's id is its place in `tracks`."""
    for track in tracks:
        if track.points.shape[1:] != (2,) or not (np.isfinite(track.points).all() and np.isfinite(track.times).all()):
            raise InputError(f"track {track.id} needs finite times, and finite positions of x and y")
    start = min((track.times[0] for track in tracks if len(track.times)), default=0.0)
    present = defaultdict(list)
    for number, track in enumerate(tracks):
        times, rows = np.unique(track.times, return_index=True)
        # After a long gap, the id is taken to be someone else's.
        for part, piece in enumerate(np.split(rows, np.flatnonzero(np.diff(times) > MEMORY) + 1) if len(rows) else ()):
            whole = Track(f"{number}.{part}", track.times[piece], track.points[piece])
            first, last = np.ceil((whole.times[[0, -1]] - start) / STEP - 1e-4).astype(int).tolist()
            for tick in range(first, last + 1):
                present[tick].append((number, whole))
    for tick in sorted({*present, *(tick + 1 for tick in present)}):
        time, agents, pasts = start + tick * STEP, [], []
        for number, whole in present[tick]:
            first, end = np.searchsorted(whole.times, [time - MEMORY, time + 2e-4 * STEP])
            seen = slice(min(first, end - 1), end)
            pasts.append(Track(whole.id, whole.times[seen], whole.points[seen]))
            agents.append(Agent(number, *whole.points[end - 1].tolist()))
        yield Scene(float(time), agents, pasts)
