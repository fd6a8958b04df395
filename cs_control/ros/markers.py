"""Markers: the people on `tracks`, and what RViz and the viewer draw."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from cs_control.ros.convert import Numbers, fill_pose, to_point
from cs_control.world.footprint import Footprint
from cs_control.world.pose import Pose
from cs_control.world.road import CAR_LENGTH, CAR_WIDTH
from cs_control.world.tracks import PERSON_RADIUS, Agent

Colour = tuple[float, ...]
ROBOT, GOAL, ROLLOUT = (0.1, 0.1, 0.12, 1.0), (0.85, 0.1, 0.5, 1.0), (0.3, 0.15, 0.5, 0.8)
PERSON, DEMONSTRATION, DRAFT = (0.88, 0.54, 0.12, 1.0), (0.1, 0.65, 0.15, 1.0), (0.0, 0.7, 0.7, 1.0)
FRONT = (1.0, 0.8, 0.1, 1.0)
THEIR_GOAL, _MOST_GOALS = (0.9, 0.45, 0.0, 0.5), 12
_PERSON_HEIGHT = 1.7


def shape(header: Header, name: str, kind: int, pose: Numbers, size: Numbers, colour: Colour) -> Marker:
    """A solid standing on the floor."""
    marker = Marker(header=header, ns=name, type=kind, color=ColorRGBA(**dict(zip("rgba", colour, strict=True))))
    fill_pose(marker.pose, pose)
    marker.pose.position.z = float(size[2]) / 2
    marker.scale = Vector3(x=float(size[0]), y=float(size[1]), z=float(size[2]))
    return marker


def removal(header: Header, name: str, number: int = 0) -> Marker:
    return Marker(header=header, ns=name, id=number, action=Marker.DELETE)


def lines(header: Header, name: str, paths: Sequence[np.ndarray], width: float, colour: Colour) -> Marker:
    """Several paths as one marker. Those with two columns lie on the floor."""
    marker = shape(header, name, Marker.LINE_LIST, (0, 0), (width, 0, 0), colour)
    ends = []
    for path in paths:
        points = [to_point([*point, 0.03]) for point in path.tolist()]
        ends += [point for pair in pairwise(points) for point in pair]
    marker.points = ends
    return marker if ends else removal(header, name)


def robot(header: Header, footprint: Footprint, pose: Pose) -> list[Marker]:
    """The body, with a light block that shows which end is the front."""
    ahead, left = footprint.middle
    middle, nose = pose.to_parent([(ahead, left, 0), (ahead + 0.35 * footprint.length, left, 0)])
    front = shape(header, "front", Marker.CUBE, nose, (footprint.length / 5, 0.4 * footprint.width, 0.2), FRONT)
    if np.allclose(2 * np.abs(footprint.corners - footprint.middle), (footprint.length, footprint.width)):
        return [shape(header, "robot", Marker.CUBE, middle, (footprint.length, footprint.width, 0.15), ROBOT), front]
    return [lines(header, "robot", [pose.to_parent([*footprint.corners, footprint.corners[0]])], 0.03, ROBOT), front]


def goal(header: Header, place: np.ndarray | None) -> Marker:
    if place is None:
        return removal(header, "goal")
    return shape(header, "goal", Marker.CYLINDER, place[:2], (0.35, 0.35, 0.08), GOAL)


def forecast_goals(header: Header, goals: np.ndarray) -> list[Marker]:
    """A disc for each of the likeliest places, whose area is the number of people who are expected there."""
    places, which = np.unique(goals[:, 1:3].round(1), axis=0, return_inverse=True)
    expected, drawn = np.bincount(which.ravel(), goals[:, 3], len(places)), []
    order = [k for k in np.argsort(-expected)[:_MOST_GOALS] if expected[k] > 0.02]
    for number, k in enumerate(order):
        width = math.sqrt(expected[k])
        drawn.append(shape(header, "their goals", Marker.CYLINDER, places[k], (width, width, 0.04), THEIR_GOAL))
        drawn[-1].id = number
    return drawn + [removal(header, "their goals", number) for number in range(len(order), _MOST_GOALS)]


def to_tracks(header: Header, agents: Sequence[Agent]) -> MarkerArray:
    # The first marker clears people who have left, and gives an empty array its stamp.
    found = [Marker(header=header, action=Marker.DELETEALL)]
    for agent in agents:
        kind, size = Marker.CYLINDER, (2 * agent.radius, 2 * agent.radius, _PERSON_HEIGHT)
        if agent.kind == "car":
            kind, size = Marker.CUBE, (CAR_LENGTH, CAR_WIDTH, 0.2)
        found.append(shape(header, agent.kind, kind, (agent.x, agent.y), size, PERSON))
        found[-1].id = agent.id
    return MarkerArray(markers=found)


def from_tracks(message: MarkerArray, place: Callable[[Header, np.ndarray], np.ndarray] | None = None) -> list[Agent]:
    """`place` takes (x, y, z) from a marker's frame to the map's (x, y)."""
    agents = []
    for marker in message.markers:
        position, scale = marker.pose.position, marker.scale
        radius = (math.hypot(scale.x, scale.y) if marker.type == Marker.CUBE else max(scale.x, scale.y)) / 2
        if marker.action == Marker.ADD and math.isfinite(position.x + position.y):
            sized = radius if 0 < radius < math.inf else PERSON_RADIUS
            point = np.array([position.x, position.y, position.z if math.isfinite(position.z) else 0.0])
            x, y = (place(marker.header, point) if place else point[:2]).tolist()
            agents.append(Agent(marker.id, x, y, sized, marker.ns, marker.text))
    return agents
