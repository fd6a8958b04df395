"""People from a planar lidar: clusters that the map does not explain and that have moved, followed over time."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from cs_control.planning.kalman import KalmanFilter
from cs_control.world.distance import DistanceField
from cs_control.world.pose import Pose
from cs_control.world.scans import Scan
from cs_control.world.tracks import PERSON_RADIUS, Agent

_RANGE = 10.0  # m
_GAP = 0.12  # m between neighbouring returns, beyond the beams' own spacing, that parts two clusters
_WIDEST, _LEGS_APART, _LEG = 0.9, 0.5, 0.25  # m
_NOISE, _ACCELERATION = 0.05, 2.0  # standard deviations, in m and m/s²
_AT_FIRST = np.diag([_NOISE**2, 1.5**2])
_COASTING = 1.0  # s that someone hidden is remembered
_SHOWN = 0.3  # s of that in which they are reported
_EVIDENCE = 3  # sightings, in ground that was seen to be free, which show that something moves


@dataclass
class _Target:
    """Under constant velocity. Both axes share one covariance."""

    id: int
    filter: KalmanFilter  # Its mean is rows of position and velocity.
    seen_at: float
    evidence: int = 0

    def predict(self, seconds: float) -> None:
        step, push = np.array([[1, seconds], [0, 1]]), np.array([seconds**2 / 2, seconds])
        self.filter.predict(step @ self.filter.mean, step, _ACCELERATION**2 * np.outer(push, push))

    def correct(self, place: np.ndarray) -> None:
        self.filter.correct(place[None], np.eye(1, 2), np.full((1, 1), _NOISE**2))


class Tracker:
    """Works in the odometry's frame, so a jump of the map is not taken for motion. Whoever has moved stays tracked."""

    def __init__(self) -> None:
        self._targets: list[_Target] = []
        self._earlier: deque[tuple[Scan, Pose]] = deque(maxlen=6)
        self._time, self._count = -math.inf, 0

    def update(self, scan: Scan, pose: Pose, frame: Pose, walls: DistanceField | None) -> list[Agent]:
        """`pose` is the robot's in the odometry's frame, and `frame` that frame in the map's, where the result is."""
        seconds, self._time = scan.time - self._time, scan.time
        if not 0 <= seconds < _COASTING:
            self._targets.clear()
            self._earlier.clear()
        sensor = pose.then(scan.mount)
        for target in self._targets:
            target.predict(seconds)
        clusters = _clusters(scan, sensor, frame, walls)
        places = np.array([_centre(points, sensor) for points in clusters]).reshape(-1, 2)
        for points, place, match in zip(clusters, places, self._matches(places), strict=True):
            target = match or _Target(self._count, KalmanFilter(np.array([place, (0, 0)]), _AT_FIRST), scan.time)
            if not match:
                self._targets.append(target)
                self._count = (self._count + 1) % 2**30
            target.correct(place)
            target.seen_at = scan.time
            if target.evidence < _EVIDENCE:
                moved = any(_was_free(points, *earlier).mean() > 0.5 for earlier in self._earlier)
                target.evidence = target.evidence + 1 if moved else max(target.evidence - 1, 0)
        self._targets = [t for t in self._targets if scan.time - t.seen_at <= (_COASTING if t.evidence else _SHOWN)]
        if not self._earlier or scan.time - self._earlier[-1][0].time >= 0.25:
            self._earlier.append((scan, sensor))
        shown = (t for t in self._targets if t.evidence >= _EVIDENCE and scan.time - t.seen_at <= _SHOWN)
        return [Agent(t.id, *frame.to_parent(t.filter.mean[0]).tolist()) for t in shown]

    def _matches(self, places: np.ndarray) -> list[_Target | None]:
        """The likeliest pairs first, each within a gate that widens while a target is unseen."""
        matches: list[_Target | None] = [None] * len(places)
        if not (self._targets and len(places)):
            return matches
        apart = np.linalg.norm(places[:, None] - [target.filter.mean[0] for target in self._targets], axis=-1)
        deviation = np.sqrt([target.filter.covariance[0, 0] + 0.1**2 for target in self._targets])
        cost = np.where(
            apart < np.minimum(3.5 * deviation, 1.2), (apart / deviation) ** 2 + 4 * np.log(deviation), np.inf
        )
        while np.isfinite(cost).any():
            place, target = np.unravel_index(np.argmin(cost), cost.shape)
            matches[place], cost[place], cost[:, target] = self._targets[target], np.inf, np.inf
        return matches


def _clusters(scan: Scan, sensor: Pose, frame: Pose, walls: DistanceField | None) -> list[np.ndarray]:
    """Runs of neighbouring returns that are no wider than a person, with pairs of legs joined."""
    beams = np.flatnonzero(scan.ranges < _RANGE)
    ranges, angles = scan.ranges[beams], scan.first_angle + scan.angle_step * beams
    points = sensor.to_parent(ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
    if walls:
        unexplained = walls.at(walls.occupancy.origin.to_local(frame.to_parent(points))) > 0.08 + 0.01 * ranges
        points, ranges = points[unexplained], ranges[unexplained]
    if not len(points):
        return []
    starts = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1) > _GAP + 2 * ranges * abs(scan.angle_step)
    first = int(np.argmax(starts))  # A cluster may straddle the seam of an all-round scan.
    runs = np.split(np.roll(points, -first, axis=0), np.flatnonzero(np.roll(starts, -first))[1:])
    clusters: list[np.ndarray] = []
    lone_leg = False
    for run in (run for run in runs if _width(run) <= _WIDEST):
        if lone_leg and _width(run) < _LEG and math.dist(run.mean(axis=0), clusters[-1].mean(axis=0)) < _LEGS_APART:
            clusters[-1], lone_leg = np.vstack([clusters[-1], run]), False
        else:
            clusters.append(run)
            lone_leg = _width(run) < _LEG
    return [cluster for cluster in clusters if len(cluster) > 1]


def _width(points: np.ndarray) -> float:
    return math.hypot(*np.ptp(points, axis=0))


def _centre(points: np.ndarray, sensor: Pose) -> np.ndarray:
    """Only the near side is seen. On a disc, the returns lie on average π/4 of its radius short of the middle."""
    middle = points.mean(axis=0)
    away, radius = middle - sensor[:2], min(0.6 * math.dist(points[0], points[-1]), PERSON_RADIUS)
    return np.asarray(middle + away / max(math.hypot(*away), 1e-6) * radius * math.pi / 4)


def _was_free(points: np.ndarray, scan: Scan, sensor: Pose) -> np.ndarray:
    """Which points an earlier scan saw well past, on every beam near them."""
    east, north = sensor.to_local(points).T
    beam = np.rint(
        (np.arctan2(north, east) - scan.first_angle) * np.sign(scan.angle_step) % math.tau / abs(scan.angle_step)
    )
    beams = (beam[:, None].astype(int) + np.arange(-2, 3)) % max(round(math.tau / abs(scan.angle_step)), 1)
    reach = np.where(beams < len(scan.ranges), scan.ranges.take(beams, mode="clip"), 0).min(axis=1)
    return np.asarray(np.minimum(reach, scan.max_range) > np.hypot(east, north) + 0.15)
