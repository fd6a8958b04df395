"""What tracks need from serialised ROS messages (CDR).

Poses and transforms come by the hundred thousand and lead their messages, so only those bytes are unpacked.
"""

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

from cs_control.world.frames import Placement

# By the message's second byte, which is 1 for little-endian.
_COUNT, _STAMP, _PLACEMENT = (
    [struct.Struct(order + layout).unpack_from for order in "><"] for layout in ("I", "iI", "7d")
)


def pose(data: bytes, *, has_child: bool) -> tuple[float, str, Placement]:
    """The stamp, frame and pose of a `PoseStamped`, a `PoseWithCovarianceStamped` or, with a child, an `Odometry`."""
    stamp, frame, at = _header(data, 4)
    return stamp, frame, _placement(data, _text(data, at)[1] if has_child else at)[0]


def path(data: bytes) -> tuple[float, str, list[tuple[float, str, Placement]]]:
    """The stamp and frame of a `Path`, and those of each of its poses."""
    stamp, frame, at = _header(data, 4)
    at += -at % 4
    (count,), at, poses = _COUNT[data[1]](data, at), at + 4, []
    for _ in range(count):
        own_stamp, own_frame, at = _header(data, at)
        placement, at = _placement(data, at)
        poses.append((own_stamp, own_frame, placement))
    return stamp, frame, poses


def transforms(data: bytes) -> Iterator[tuple[float, str, str, Placement]]:
    """The stamp, parent, child and placement of each link in a `TFMessage`."""
    at = 8
    for _ in range(_COUNT[data[1]](data, 4)[0]):
        stamp, parent, at = _header(data, at)
        child, at = _text(data, at)
        placement, at = _placement(data, at)
        yield stamp, parent, child, placement


def decoded(data: bytes, type_name: str) -> Any:
    return _types().deserialize_cdr(data, type_name)


@cache
def _types() -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_JAZZY)


def _header(data: bytes, at: int) -> tuple[float, str, int]:
    seconds, nanoseconds = _STAMP[data[1]](data, at)
    frame, at = _text(data, at + 8)
    return seconds + nanoseconds / 1e9, frame, at


def _text(data: bytes, at: int) -> tuple[str, int]:
    at += -at % 4 + 4
    end = at + _COUNT[data[1]](data, at - 4)[0]
    return data[at : end - 1].decode().lstrip("/"), end


def _placement(data: bytes, at: int) -> tuple[Placement, int]:
    at += (4 - at) % 8  # Alignment is counted from the end of the four leading bytes.
    return _PLACEMENT[data[1]](data, at), at + 56
