"""Whether two maps show the same site, and how one lies in the other."""

from typing import NamedTuple

import numpy as np

from cs_control.world.occupancy import OccupancyMap
from cs_control.world.placements import likely_poses
from cs_control.world.polyline import thinned
from cs_control.world.pose import Pose
from cs_control.world.walls import Walls, refined

_SAMPLE = 1500  # points of each map that a pose is judged on
_CANDIDATES = 24
_UNMOVED = 0.07  # m
_SAME = 0.5  # m within which two poses are one answer
_DRIFT = 0.003  # of a map's width, by which mapping may have bent it
_LEAST_SHARED = 15.0  # m of wall, without which a match in a new place may be luck
_LEAD = 0.15  # of its score, by which the best pose must beat any other
_CHANCE = Pose(0.55, 0.75)  # How many walls still meet after this shift shows how many meet by chance.


class _Overlay(NamedTuple):
    """One map's walls seen in the other, in metres. A wall that is neither met nor missed is out of its sight."""

    whole: float
    met: float
    missed: float  # on the other's free floor
    outer_missed: float
    furniture: float  # the share of inner walls that is met, beyond chance; with none, whether most outer ones are

    @property
    def share(self) -> float:
        return self.met / (self.met + self.missed + 1e-9)


class _Match(NamedTuple):
    pose: Pose  # of the old grid in the new one
    sides: tuple[_Overlay, _Overlay]
    shared_floor: float  # of the smaller map's

    @property
    def score(self) -> float:
        return sum(side.met - side.missed for side in self.sides)

    @property
    def is_sound(self) -> bool:
        """Things may have been added or removed, but the building stands, and most furniture of one map is in both."""
        worse, better = sorted(side.share for side in self.sides)
        return (
            worse > 0.55
            and better > 0.75
            and self.shared_floor > 0.4
            and max(side.met / side.whole for side in self.sides) > 0.4
            and max(side.furniture for side in self.sides) > 0.55
            and all(side.outer_missed < 0.07 * (side.met + side.missed) for side in self.sides)
        )


def align(old: OccupancyMap, new: OccupancyMap) -> Pose | None:
    """The old map frame within the new one, or None unless the maps clearly show one site in one way.

    Where the frame has not moved the result is exactly `Pose()`, even if the site is symmetric.
    """
    if old.equals(new):
        return Pose()
    before, after = Walls(old), Walls(new)
    same_grid = (old.cells.shape, old.resolution, old.origin) == (new.cells.shape, new.resolution, new.origin)
    if min(len(before.points), len(after.points)) < 10:
        return Pose() if same_grid and np.mean(old.cells == new.cells) > 0.75 else None
    unmoved = _inverse(new.origin).then(old.origin)
    if same_grid and _is_edit(before, after):
        return Pose()

    stayed = _match(before, after, refined(before, after, unmoved, 0.3, _SAMPLE))
    fits = stayed.is_sound and _apart(before, stayed.pose, unmoved) < _SAME
    if fits and min(side.share for side in stayed.sides) > 0.85:
        pose: Pose | None = stayed.pose
    else:
        pose = _search(before, after, stayed if fits else None)
    if pose is None:
        return None
    if _apart(before, pose, unmoved) < max(_UNMOVED, old.resolution, new.resolution):
        return Pose()
    return Pose(*map(float, new.origin.then(pose).then(_inverse(old.origin))))


def _is_edit(before: Walls, after: Walls) -> bool:
    """What an editor leaves alone stays in the very same cells, which mapping again never does."""
    sides = [_overlay(one, other, Pose(), 1e-6) for one, other in ((before, after), (after, before))]
    worse, better = sorted(side.furniture for side in sides)
    return max(side.share for side in sides) > 0.5 and (better > 0.55 or worse > 0.33)


def _search(before: Walls, after: Walls, stayed: _Match | None) -> Pose | None:
    """The best match anywhere, if it has no rival. `stayed`, near the old frame, needs only to be as good as any."""
    swapped = before.diameter > after.diameter  # The smaller map needs fewer rotations.
    moved, fixed = (after, before) if swapped else (before, after)
    rough, cell = likely_poses(moved, fixed, _CANDIDATES)
    poses: list[Pose] = []
    for pose in (refined(moved, fixed, pose, cell, 300) for pose in rough):
        if all(_apart(moved, pose, other) > 0.3 for other in poses):
            poses.append(pose)
    matches = [_match(before, after, _inverse(pose) if swapped else pose) for pose in poses]
    best = refined(moved, fixed, poses[int(np.argmax([match.score for match in matches]))], 0.3, 5000)
    match = _match(before, after, _inverse(best) if swapped else best)
    # Between whole maps that agree throughout, a small feature may settle a near symmetry.
    lead = _LEAD / 3 if all(side.met > 0.97 * side.whole for side in match.sides) else _LEAD
    close = (1 - lead) * match.score
    if stayed and stayed.score > close:
        return stayed.pose
    if any(
        other.score > close and _apart(moved, pose, best) > _SAME for other, pose in zip(matches, poses, strict=True)
    ):
        return None
    return match.pose if match.is_sound and min(side.met for side in match.sides) > _LEAST_SHARED else None


def _match(before: Walls, after: Walls, pose: Pose) -> _Match:
    tolerance = 1.5 * max(before.spacing, after.spacing) + _DRIFT * min(before.diameter, after.diameter)
    ways = (before, after, pose), (after, before, _inverse(pose))
    floors = [other.is_free(way.to_parent(one.floor(one.diameter / 50)[0])) for one, other, way in ways]
    first, second = (_overlay(*way, tolerance) for way in ways)
    return _Match(pose, (first, second), max(floor.sum() / max(len(floor), 1) for floor in floors))


def _overlay(moved: Walls, fixed: Walls, pose: Pose, tolerance: float) -> _Overlay:
    def fates(placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        met = np.isfinite(fixed.tree.query(placed, distance_upper_bound=tolerance)[0])
        return met, ~met & fixed.is_free(placed)

    points, whole = thinned(moved.points, _SAMPLE), moved.spacing * len(moved.points)
    placed, outer, each = pose.to_parent(points), moved.is_outer(points), whole / len(points)
    met, missed = fates(placed)
    inner, seen = met[~outer].sum(), (met | missed)[~outer].sum()
    lucky, unlucky = (fate.sum() for fate in fates(_CHANCE.to_parent(placed[~outer])))
    chance = lucky / (lucky + unlucky + 1)
    furniture = (inner / seen - chance) / (1 - chance) if seen * each > 1 else float(met.mean() > 0.8)
    return _Overlay(whole, each * met.sum(), each * missed.sum(), each * missed[outer].sum(), furniture)


def _inverse(pose: Pose) -> Pose:
    return Pose(*pose.to_local(Pose()).tolist())


def _apart(walls: Walls, first: Pose, second: Pose) -> float:
    """The furthest that the two poses put a wall from itself."""
    points = thinned(walls.points, 100)
    return float(np.linalg.norm(first.to_parent(points) - second.to_parent(points), axis=1).max())
