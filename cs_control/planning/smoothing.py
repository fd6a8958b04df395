"""Easing a line's bends so that it can be driven fast, and centring it where it is tight."""

import math

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from cs_control.kernels.jit import jit
from cs_control.models.robots import WheeledRobot
from cs_control.planning.terrain import Ground, Terrain, clearance_at
from cs_control.world.polyline import arc_length, curvature, resample

SPACING = 0.05  # m between a smoothed line's poses
_FINEST = 0.2  # m; detail shorter than this is smoothed away, even in the walls' shape
_PINNED = 1e6


def rounded(points: np.ndarray, leeway: float) -> tuple[np.ndarray, np.ndarray]:
    """A path with its sharp corners and jitter taken off, as evenly spaced rows of (x, y, yaw, distance along it).

    Also returns how much of `leeway` each row has left.
    """
    rows = resample(np.column_stack([points[:, :2], np.zeros(len(points)), arc_length(points)]), SPACING)
    shifts = np.zeros((len(rows), 2))
    if len(rows) > 4:
        pull = np.full(len(rows), (SPACING / np.clip(leeway / 2, 1e-3, _FINEST)) ** 4)
        pull[[0, -1]] = _PINNED
        shifts = _solve(_bending(np.tile([1.0, 0.0], (len(rows), 1))), pull, -_bending_force(rows[:, :2]))
    rows[:, :2] += shifts
    # A corner was cut by more than any one point moved, since the points have also drawn together.
    return _headed(rows, 1), np.maximum(leeway - 1.5 * maximum_filter1d(np.linalg.norm(shifts, axis=1), 15), 0)


def smoothed(
    terrain: Terrain, robot: WheeledRobot, rows: np.ndarray, gear: int, leeway: float | np.ndarray
) -> np.ndarray:
    """Rows of (x, y, yaw, ...) moved sideways by at most `leeway`. The poses at both ends stay.

    Nowhere does the result have less clearance, or a tighter bend, than both the original and what the robot needs.
    """
    top_speed = robot.max_speed if gear > 0 else robot.reverse_speed
    scale = max(_FINEST, 0.4 / robot.curvature_at(top_speed))
    wanted = terrain.margin + max(0.12, robot.room_for(top_speed))
    rows = np.column_stack([rows, np.broadcast_to(leeway, len(rows))])
    for share in (0.6, 0.4):  # Clearance depends on the heading, which the first pass changes.
        if arc_length(rows)[-1] < 8 * SPACING:
            break
        rows = resample(rows, SPACING)
        most = share * rows[:, -1]
        normals = np.column_stack([-np.sin(rows[:, 2]), np.cos(rows[:, 2])])
        bounds = _corridor(terrain.ground, np.ascontiguousarray(rows[:, :3]), wanted, most)
        # Inside a bend the normals meet.
        radius = 0.5 * gear / np.where(np.abs(bend := curvature(rows)) < 1e-9, 1e-9, bend)
        bounds = np.clip(bounds, np.where(radius < 0, radius, -np.inf), np.where(radius > 0, radius, np.inf))
        offsets = _least_bending(rows[:, :2], normals, bounds, scale)
        rows = _moved(terrain, robot, rows, gear, offsets[:, None] * normals)
    return rows[:, :-1]


def _least_bending(points: np.ndarray, normals: np.ndarray, bounds: np.ndarray, scale: float) -> np.ndarray:
    """Offsets that minimise squared second differences, a weak pull to zero, and a stiff one into `bounds`."""
    bands, force = _bending(normals), np.sum(normals * _bending_force(points), axis=1)
    anchor = np.full(len(points), (SPACING / scale) ** 4)
    anchor[[0, 1, -2, -1]] = _PINNED
    offsets, stiffness = np.zeros(len(points)), np.zeros(len(points))
    for _ in range(25):
        nearest = np.clip(offsets, *bounds)
        active = (nearest != offsets) * 3 * (SPACING / _FINEST) ** 4
        if offsets.any() and (active == stiffness).all():
            break
        stiffness = active
        offsets = _solve(bands, anchor + stiffness, stiffness * nearest - force)
    return offsets


def _moved(terrain: Terrain, robot: WheeledRobot, rows: np.ndarray, gear: int, shifts: np.ndarray) -> np.ndarray:
    """Apply the shifts, fading them out around any place that they make worse."""
    least = np.minimum(terrain.clearance(rows) - 2e-3, terrain.margin + 0.02)
    tightest = max(robot.tightest_curvature, np.abs(curvature(rows)).max()) if not robot.spins else math.inf
    along = arc_length(rows)
    for fade in (0.5, 0.7, 1.0, 1.5, 2.0):
        moved = rows.copy()
        moved[:, :2] += shifts
        moved = _headed(moved, gear)
        moved[:, 2] += math.tau * round((rows[0, 2] - moved[0, 2]) / math.tau)
        moved[[0, -1]] = rows[[0, -1]]
        worse = along[(terrain.clearance(moved) < least) | (np.abs(curvature(moved)) > tightest)]
        if not len(worse):
            return moved
        after = np.searchsorted(worse, along)
        apart = np.abs(along - worse.take([after - 1, after], mode="clip")).min(axis=0)
        shifts = shifts * np.sin(np.clip(apart / fade - 0.15, 0, 1) * math.pi / 2)[:, None] ** 2
    return rows


def _headed(rows: np.ndarray, gear: int) -> np.ndarray:
    east, north = gear * np.gradient(rows[:, :2], axis=0).T
    rows[:, 2] = np.unwrap(np.arctan2(north, east))
    return rows


def _bending(directions: np.ndarray) -> np.ndarray:
    """The Hessian of half the squared second differences, in offsets along `directions`, as its lower bands."""
    ones = np.ones(len(directions) - 2)
    bands = np.zeros((3, len(directions)))
    for k, stencil in enumerate(([1, 4, 1], [-2, -2], [1])):
        bands[k, : len(directions) - k] = np.convolve(ones, stencil)
        bands[k] *= np.sum(directions * np.roll(directions, -k, axis=0), axis=1)
    return bands


def _bending_force(points: np.ndarray) -> np.ndarray:
    return np.diff(np.pad(np.diff(points, 2, axis=0), ((2, 2), (0, 0))), 2, axis=0)


def _solve(bands: np.ndarray, diagonal: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.asarray(solveh_banded(np.vstack([bands[0] + diagonal, bands[1:]]), right, lower=True))


@jit
def _corridor(ground: Ground, poses: np.ndarray, wanted: float, leeways: np.ndarray) -> np.ndarray:
    """The least and greatest offset to the left that keeps the `wanted` clearance; where none does, the best."""
    bounds = np.empty((2, len(poses)))
    for k in range(len(poses)):
        x, y, yaw = poses[k, 0], poses[k, 1], poses[k, 2]
        east, north, leeway = -math.sin(yaw), math.cos(yaw), leeways[k]
        best, room = 0.0, clearance_at(ground, x, y, yaw)
        for step in (0.02, -0.02, 0.005, -0.005):
            while room < wanted and abs(best + step) <= leeway:
                gap = clearance_at(ground, x + east * (best + step), y + north * (best + step), yaw)
                if gap < room + 0.2 * abs(step):
                    break
                best, room = best + step, gap
        for side in range(2):
            offset, gap = best, room
            # No obstacle can be nearer than the clearance, so a step of that length is safe.
            while gap > wanted + 0.005 and abs(offset) < leeway:
                offset = min(max(offset + (2 * side - 1) * (gap - wanted), -leeway), leeway)
                gap = clearance_at(ground, x + east * offset, y + north * offset, yaw)
            bounds[side, k] = offset
    return bounds
