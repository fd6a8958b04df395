"""Scripted demonstrations for the built-in arm, as rows of joint positions."""

import numpy as np

from cs_control.storage.tables import write_table

_SHARE = np.linspace(0, 1, 80)[:, None]
_ARCH, _WAVE = np.sin(np.pi * _SHARE), np.sin(2 * np.pi * _SHARE)
_TURN, _SHOULDER, _ELBOW = np.eye(7)[[0, 1, 3]]

DETOURS = {
    "over": -0.5 * _ARCH * _SHOULDER,
    "outward": _ARCH * (0.5 * _SHOULDER - 1.0 * _ELBOW),
    "wave": -0.25 * _WAVE * _SHOULDER - 0.4 * _ARCH * _ELBOW,
    "level": 0 * _ARCH * _TURN,
}


def demonstrations(arm, name, count, seed, scatter=0.03):
    """A sweep of the base from home, with the detour. Both ends, and the middle, are off by `scatter` radians."""
    rng, paths = np.random.default_rng(seed), []
    for _ in range(count):
        start, end, middle = rng.normal(0, scatter, (3, 7))
        line = arm.home + start + _SHARE * (1.4 * _TURN + end - start)
        paths.append(line + DETOURS[name] + _ARCH * middle + rng.normal(0, 0.002, line.shape))
    return paths


def write(file, arm, paths, hand=False):
    """A table of the joints, or of the `hand`."""
    rows = [
        (t / 50, k, *row) for k, path in enumerate(paths) for t, row in enumerate(arm.hand_path(path) if hand else path)
    ]
    write_table(file, ["t", "id", *("xyz" if hand else arm.names)], np.array(rows).tolist())
