"""A tree of coordinate frames over time, as on ROS's `/tf`. It needs no ROS, so it serves bags too."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.world.heartbeat import Heartbeat
from cs_control.world.polyline import interpolate

RESET = 1.0  # s that a stamp must go back by to mean a restarted clock, and not a message out of order
_HELD = 5.0  # s that a recorded link is trusted before its first stamp and after its last

Placement = tuple[float, ...]  # x, y, z, and the quaternion's x, y, z, w


@dataclass
class _Link:
    parent: str
    heartbeat: Heartbeat | None  # A static link has none.
    stamps: list[float] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)

    def at(self, time: float) -> np.ndarray:
        """Interpolated between stamps, and held beyond the first and last."""
        after = bisect.bisect(self.stamps, time)
        if after in (0, len(self.stamps)):
            return _matrix(self.placements[max(after - 1, 0)])
        first, second = np.array(self.placements[after - 1 : after + 1])
        second[3:] *= math.copysign(1, first[3:] @ second[3:])
        share = (time - self.stamps[after - 1]) / (self.stamps[after] - self.stamps[after - 1])
        angle = math.acos(min(first[3:] @ second[3:], 1.0)) + 1e-9
        turn = math.sin((1 - share) * angle) * first[3:] + math.sin(share * angle) * second[3:]
        return _matrix((*(first[:3] + share * (second[:3] - first[:3])), *turn))

    def along(self, times: np.ndarray) -> tuple[np.ndarray, Any, np.ndarray]:
        """As `at`, for many times: shifts, rotations, and which times are covered. A fixed link covers all."""
        from scipy.spatial.transform import Rotation, Slerp

        stamps, placements = np.array(self.stamps), np.array(self.placements)
        if (placements == placements[0]).all():
            return placements[0, :3], Rotation.from_quat(placements[0, 3:]), np.ones(len(times), bool)
        held = np.clip(times, stamps[0], stamps[-1])
        turns = Slerp(stamps, Rotation.from_quat(placements[:, 3:]))(held)
        return interpolate(held, stamps, placements[:, :3]), turns, np.abs(times - held) <= _HELD


class FrameTree:
    """Keeps `memory` seconds of each moving link. A moment is a pair of times: on the steady clock, and the robot's."""

    def __init__(self, memory: float = 10.0) -> None:
        self._memory = memory
        self._links: dict[str, _Link] = {}

    def add(
        self,
        parent: str,
        child: str,
        stamp: float | None,
        placement: Sequence[float],
        heard: tuple[float, float] = (0, 0),
    ) -> None:
        """Place `child` in `parent` by x, y, z and a quaternion as ROS orders it. With no stamp it is static."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        link = self._links.get(child)
        if stamp is None or not (link and link.heartbeat and link.parent == parent and stamp > link.stamps[-1] - RESET):
            link = self._links[child] = _Link(parent, None if stamp is None else Heartbeat())
        elif stamp < link.stamps[-1]:
            return
        elif stamp == link.stamps[-1]:
            del link.stamps[-1], link.placements[-1]
        size = math.hypot(*placement[3:]) or math.nan
        link.stamps.append(stamp or 0.0)
        link.placements.append((*placement[:3], *(value / size for value in placement[3:])))
        if link.heartbeat:
            link.heartbeat.beat(link.stamps[-1], *heard)
        if link.stamps[-1] - link.stamps[0] > 2 * self._memory:
            old = bisect.bisect(link.stamps, link.stamps[-1] - self._memory) - 1
            del link.stamps[:old], link.placements[:old]

    def add_recorded(self, parent: str, child: str, stamps: np.ndarray, placements: np.ndarray) -> None:
        """A link's whole history at once, in order of stamp. Broken placements are passed over."""
        sizes = np.linalg.norm(placements[:, 3:], axis=1)
        sound = np.flatnonzero(np.isfinite(placements).all(axis=1) & (sizes > 0))
        if len(sound := sound[np.diff(stamps[sound], append=math.inf) > 0]):
            placements = np.hstack([placements[sound, :3], placements[sound, 3:] / sizes[sound, None]])
            self._links[child] = _Link(parent, Heartbeat(), stamps[sound].tolist(), placements.tolist())

    def transform(
        self, target: str, source: str, time: float = math.inf, now: tuple[float, float] | None = None
    ) -> np.ndarray:
        """The 4 x 4 matrix that takes points in `source` to `target`; by default the newest.

        Raises `InputError` if the frames are not connected or, given the moment `now`, if a link between has stopped.
        """
        matrices = [np.eye(4), np.eye(4)]
        for k, names in enumerate(self._branches(target, source)):
            for name in names:
                link = self._links[name]
                if now and link.heartbeat and link.heartbeat.is_late(*now):
                    raise InputError(f"a transform that has stopped, from {link.parent!r} to {name!r}")
                matrices[k] = link.at(time) @ matrices[k]
                if not np.isfinite(matrices[k]).all():
                    raise InputError(f"a transform that holds a NaN or no rotation, from {link.parent!r} to {name!r}")
        rotation, origin = matrices[0][:3, :3], matrices[0][:3, 3]
        matrices[1][:3, 3] -= origin
        matrices[1][:3] = rotation.T @ matrices[1][:3]
        return matrices[1]

    def place(self, target: str, source: str, times: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of (x, y, z) taken from `source` to `target`, each at its own time, and which times the links cover."""
        down, up = self._branches(target, source)
        known = np.ones(len(times), bool)
        for name in up + down[::-1]:
            link = self._links[name]
            if not np.isfinite(link.placements[0]).all():
                raise InputError(f"the transform from {link.parent!r} to {name!r} holds a NaN or no rotation")
            shifts, turns, covered = link.along(times)
            points = turns.apply(points) + shifts if name in up else turns.apply(points - shifts, inverse=True)
            known &= covered
        return points, known

    @property
    def names(self) -> set[str]:
        return {*self._links, *(link.parent for link in self._links.values())}

    def joined_to(self, name: str) -> list[str]:
        """The frames that `name` can be taken to, itself included, from the root down."""
        root = self.ancestors(name)[-1]
        lines = [self.ancestors(other) for other in sorted(self.names | {name})]
        return [line[0] for line in sorted(lines, key=len) if line[-1] == root]

    def between(self, target: str, source: str) -> list[str]:
        """The child frame of each link on the way; none if there is no way."""
        return (
            [name for names in self._branches(target, source) for name in names]
            if target in self.joined_to(source)
            else []
        )

    def _branches(self, target: str, source: str) -> list[list[str]]:
        """From each of the two up to, but without, the first frame that they share."""
        ends = [self.ancestors(name.lstrip("/")) for name in (target, source)]
        common = next((name for name in ends[0] if name in ends[1]), None)
        if not common:
            raise InputError(f"no transform to {target!r}")
        return [names[: names.index(common)] for names in ends]

    def ancestors(self, name: str) -> list[str]:
        """From the frame itself up to its root."""
        names = [name]
        while (link := self._links.get(names[-1])) and link.parent not in names:
            names.append(link.parent)
        return names


def _matrix(placement: Placement) -> np.ndarray:
    x, y, z, i, j, k, w = placement
    s = 2 / (i * i + j * j + k * k + w * w)
    return np.array(
        [
            [1 - s * (j * j + k * k), s * (i * j - k * w), s * (i * k + j * w), x],
            [s * (i * j + k * w), 1 - s * (i * i + k * k), s * (j * k - i * w), y],
            [s * (i * k - j * w), s * (j * k + i * w), 1 - s * (i * i + j * j), z],
            [0, 0, 0, 1],
        ]
    )
