"""A user's path as a route: followed in order, and left only where the robot cannot drive it."""

import math

import numpy as np

from cs_control.errors import InputError, TaskError
from cs_control.models.robots import YAW, WheeledRobot
from cs_control.planning.route import Leg, Route, find_route, joined
from cs_control.planning.smoothing import rounded, smoothed
from cs_control.planning.terrain import Terrain
from cs_control.world.polyline import arc_length, curvature
from cs_control.world.pose import describe, wrap

MAX_LENGTH = 20_000.0  # m
_JOIN_WITHIN = 2.0  # m along the path that a robot which is already there may skip


def checked_path(points: np.ndarray) -> np.ndarray:
    """Rows of (x, y) without repeats."""
    if not np.isfinite(points).all():
        raise InputError("the path holds a NaN or infinite value")
    if not len(points):
        return points
    along = arc_length(points)
    if along[-1] > MAX_LENGTH:
        raise InputError(f"the path is {along[-1]:,.0f} m long; the limit is {MAX_LENGTH:,.0f} m. Is it in metres?")
    return points[np.diff(along, prepend=-1) > 1e-9]


def route_along(
    terrain: Terrain, robot: WheeledRobot, lead: Leg, path: np.ndarray, station: float, leeway: float
) -> Route:
    """After `lead`, the part of a grid-frame path from `station` metres along it."""
    start, end = lead.poses[-1], np.append(path[-1], math.nan)
    line, leeways = rounded(path, leeway) if len(path) > 1 else (np.zeros((0, 4)), np.zeros(0))
    line, leeways = line[line[:, 3] >= station], leeways[line[:, 3] >= station]
    if len(line) < 3:
        return _to_station(find_route(terrain, robot, start, end, lead), station)
    window = _JOIN_WITHIN + arc_length(lead.poses)[-1]
    apart = np.linalg.norm(line[: np.searchsorted(line[:, 3], line[0, 3] + window), :2] - start[:2], axis=1)
    nearest = int(np.argmax(apart < apart.min() + 0.02)) if apart.min() < 1 else 0
    rest = slice(min(nearest, len(line) - 2), None)
    line = smoothed(terrain, robot, line[rest], 1, leeways[rest])

    along, room = arc_length(line), max(2 * robot.body.length, 1.2 / robot.route_curvature)
    bad, sharp = terrain.clearance(line) < terrain.margin + 0.002, np.abs(curvature(line)) > robot.tightest_curvature
    if apart.min() < 1:
        bad[0] |= (
            math.dist(line[0, :2], start[:2]) > 0.15 or abs(wrap(line[0, YAW] - start[YAW])) > 0.4 or lead.gear < 0
        )
    good = _far_from(along[bad], along, room) & _far_from(along[sharp], along, 0.06 if robot.spins else room)

    legs, pose, k = [lead], start, 0
    while k < len(line):
        if not good[k] or (k == 0 and apart.min() >= 1):
            detour, k = _bridge(terrain, robot, pose, line, k + np.flatnonzero(good[k:]), end)
            legs += detour.legs
        stretch = line[k : k + int(np.argmin(np.append(good[k:], False)))]
        if len(stretch):
            legs.append(Leg(1, stretch[:, :3], stretch[:, 3]))
            pose, k = stretch[-1, :3], k + len(stretch)
    return joined(legs)


def _far_from(places: np.ndarray, along: np.ndarray, room: float) -> np.ndarray:
    return np.asarray(np.searchsorted(places, along - room) == np.searchsorted(places, along + room))


def _bridge(
    terrain: Terrain, robot: WheeledRobot, pose: np.ndarray, line: np.ndarray, good: np.ndarray, end: np.ndarray
) -> tuple[Route, int]:
    """A searched route from `pose` back on to the line, and the row at which it gets there."""
    for k in good[:60:20]:  # The first place that is clear may be too tight to turn into.
        try:
            return _to_station(find_route(terrain, robot, pose, line[k, :3]), line[k, 3]), int(k)
        except (InputError, TaskError):
            continue
    if len(good) > 60:
        raise TaskError(f"no route past {describe(terrain.frame.to_parent(pose[:2]))}, where the path is blocked")
    return _to_station(find_route(terrain, robot, pose, end), line[-1, 3]), len(line)


def _to_station(route: Route, station: float) -> Route:
    return Route([leg._replace(stations=np.full(len(leg.poses), station)) for leg in route.legs])
