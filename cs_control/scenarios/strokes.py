"""The tracks from files that a path's cost can be learned from."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cs_control.errors import InputError
from cs_control.irl.strokes import MAX_STROKES, stroke
from cs_control.world.tracks import Track


def usable_strokes(tracks: Sequence[tuple[Path, Track]], warn: Callable[[str], None]) -> dict[int, np.ndarray]:
    """By each one's place in `tracks`."""
    if len(tracks) > MAX_STROKES:
        raise InputError(f"there are {len(tracks)} demonstrations; this method's limit is {MAX_STROKES}")
    strokes, skipped = {}, []
    for k, (path, track) in enumerate(tracks):
        try:
            strokes[k] = stroke(track.points)
        except InputError as error:
            skipped.append(f"{path}, track {track.id}: {error}")
    if not strokes:
        raise InputError(f"no usable demonstration. {skipped[0] if skipped else 'Nothing moves.'}")
    for reason in skipped[:5]:
        warn(f"skipped {reason}")
    return strokes
