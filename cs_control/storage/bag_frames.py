"""A bag's `/tf`, for placing its other messages."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cs_control.errors import InputError
from cs_control.storage import messages
from cs_control.storage.bags import Bag
from cs_control.world.frames import RESET, FrameTree

_MOST_RESTARTS = 200


def namespace(topic: str) -> str:
    return topic.rpartition("/")[0]


def runs(stamps: np.ndarray) -> list[np.ndarray]:
    """The rows between restarts of the clock, each in order of stamp."""
    pieces = np.split(np.arange(len(stamps)), np.flatnonzero(np.diff(stamps) < -RESET) + 1)
    return [rows[np.argsort(stamps[rows], kind="stable")] for rows in pieces]


class BagFrames:
    """The transforms of one namespace, read when first needed. `heard` is when a message was recorded."""

    def __init__(self, bag: Bag, space: str) -> None:
        self._bag, self._topics = bag, [f"{space}/tf", f"{space}/tf_static"]

    @cached_property
    def _links(self) -> dict[tuple[str, str, bool], np.ndarray]:
        """Rows of (heard, stamp, placement) by parent, child and whether static. The busiest comes last, and wins."""
        links = defaultdict[tuple[str, str, bool], array](lambda: array("d"))
        for topic, heard, data in self._bag.messages(self._topics):
            static = topic == self._topics[1]
            for stamp, parent, child, placement in messages.transforms(data):
                links[parent, child, static].extend((heard, stamp, *placement))
        return {key: np.frombuffer(links[key]).reshape(-1, 9) for key in sorted(links, key=lambda k: len(links[k]))}

    @cached_property
    def whole(self) -> FrameTree:
        """For asking which frames are connected."""
        return self._tree(-np.inf, np.inf)

    def trees(self, heard: np.ndarray, stamps: np.ndarray) -> Iterator[tuple[np.ndarray, FrameTree]]:
        """For each run of the clock, the rows that are in it and their transforms."""
        if all(static or (np.diff(rows[:, 1]) >= -RESET).all() for (_, _, static), rows in self._links.items()):
            yield np.arange(len(heard)), self.whole
            return
        if len(pieces := runs(stamps)) > _MOST_RESTARTS:
            raise InputError(
                f"stamps in the bag {self._bag.path} go back {len(pieces) - 1:,} times; were two clocks in use?"
            )
        for rows in pieces:
            yield rows, self._tree(heard[rows].min(), heard[rows].max())

    def _tree(self, start: float, end: float) -> FrameTree:
        """On the clock that ran while the bag recorded from `start` to `end`."""
        tree = FrameTree()
        for (parent, child, static), rows in self._links.items():
            if static:
                tree.add(parent, child, None, rows[max(int(rows[:, 0].searchsorted(end, "right")) - 1, 0), 2:].tolist())
            else:
                best = max(runs(rows[:, 1]), key=lambda k: min(rows[k, 0].max(), end) - max(rows[k, 0].min(), start))
                tree.add_recorded(parent, child, rows[best, 1], rows[best, 2:])
        return tree

    def moments(self, target: str, source: str) -> np.ndarray:
        """Rows of (heard, stamp) for the busiest moving link between two frames; none if there is no such link."""
        between = self.whole.between(target, source)
        moving = [rows for (_, child, static), rows in self._links.items() if child in between and not static]
        return moving[-1][:, :2] if moving else np.zeros((0, 2))
