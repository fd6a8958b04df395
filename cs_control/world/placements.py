"""Where one map's walls might lie on another's: correlation by FFT, at every rotation, on a coarse grid."""

import math

import numpy as np
from scipy import fft

from cs_control.world.polyline import thinned
from cs_control.world.pose import Pose
from cs_control.world.walls import Walls

_CELLS = 256  # across the correlation, whatever the maps' size
_PEAKS = 4  # at each rotation


def likely_poses(moved: Walls, fixed: Walls, count: int) -> tuple[list[Pose], float]:
    """The best `count` distinct poses of the moved grid in the fixed one, and the cell that they are good to."""
    middle = (moved.points.min(axis=0) + moved.points.max(axis=0)) / 2
    radius, extent = float(np.linalg.norm(moved.points - middle, axis=1).max()), np.ptp(fixed.points, axis=0)
    cell = max(math.sqrt(np.prod(extent + 2 * radius)) / _CELLS, (extent.max() + 2 * radius) / (4 * _CELLS), 0.2)
    columns, rows = (fft.next_fast_len(int((side + 2 * radius) / cell) + 2, real=True) for side in extent)
    corner = fixed.points.min(axis=0) - radius

    def spectrum(places: np.ndarray, weight: float) -> np.ndarray:
        across, up = np.rint(places.real / cell).astype(int) % columns, np.rint(places.imag / cell).astype(int) % rows
        image = np.bincount(up * columns + across, minlength=rows * columns).astype(np.float32)
        return np.asarray(fft.rfft2(image.reshape(rows, columns) * np.float32(weight)))

    # A wall scores beside a wall, and is penalised on the other map's open floor.
    centres = corner + cell * np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2)
    nearness = np.exp(-0.5 * (fixed.tree.query(centres, distance_upper_bound=3 * cell)[0] / cell) ** 2)
    welcome = fft.rfft2((nearness - (1 - nearness) * fixed.is_free(centres)).reshape(rows, columns).astype(np.float32))
    standing = spectrum((fixed.points - corner) @ (1, 1j), fixed.spacing / cell**2)
    floor, area = moved.floor(cell)
    floor = floor[np.isinf(moved.tree.query(floor, distance_upper_bound=1.5 * cell)[0])]
    floor, walls = (floor - middle) @ (1, 1j), (thinned(moved.points, 5000) - middle) @ (1, 1j)
    floor, length = floor[np.abs(floor) < radius], moved.spacing * len(moved.points) / len(walls)

    peaks = []
    for yaw in np.linspace(-math.pi, math.pi, max(36, int(4 * radius / cell)), endpoint=False).tolist():
        turn = complex(math.cos(yaw), math.sin(yaw))
        product = welcome * spectrum(walls * turn, length).conj() - standing * spectrum(floor * turn, area).conj()
        scores = fft.irfft2(product, (rows, columns))
        for _ in range(_PEAKS):
            row, column = divmod(int(scores.argmax()), columns)
            peaks.append((scores[row, column], *(corner + cell * np.array([column, row])), yaw))
            scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = -np.inf

    left, poses = np.array(sorted(peaks, reverse=True))[:, 1:], list[Pose]()
    while len(left) and len(poses) < count:
        poses.append(Pose(*left[0].tolist()).then(Pose(*-middle)))
        turned = np.abs(np.exp(1j * left[:, 2]) - np.exp(1j * left[0, 2]))
        left = left[np.linalg.norm(left[:, :2] - left[0, :2], axis=1) + radius * turned / 2 > 3 * cell]
    return poses, cell
