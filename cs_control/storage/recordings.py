"""An arm's demonstrations from files: tables of hand or joint positions, and bags of joint states."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.storage.tables import column_name, read_table
from cs_control.storage.tracks import tracks_of
from cs_control.world.joint_states import JointStates
from cs_control.world.tracks import Track

_JOINT_STATE = "sensor_msgs/msg/JointState"


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".mcap", ".db3")


def read_joint_table(path: Path, names: Sequence[str]) -> list[Track]:
    columns = [column_name(name) for name in names]
    return tracks_of(read_table(path, ("t", *columns)), columns)


def read_joint_bag(path: Path, names: Sequence[str]) -> Track:
    """From every `JointState` topic, at each message after which all the joints are known."""
    from rosbags.rosbag2 import Reader
    from rosbags.typesys import Stores, get_typestore

    states, types, times, rows = JointStates(names), get_typestore(Stores.ROS2_JAZZY), [], []
    try:
        with Reader(path) as reader:
            topics = [connection for connection in reader.connections if connection.msgtype == _JOINT_STATE]
            for _, nanoseconds, data in reader.messages(topics) if topics else ():
                message: Any = types.deserialize_cdr(data, _JOINT_STATE)
                if (positions := states.update(message.name, message.position)) is not None:
                    times.append(nanoseconds * 1e-9)
                    rows.append(positions)
    except Exception as error:  # The library lets its storage formats' own errors through.
        raise InputError(f"cannot read the bag {path}: {error}") from None
    if not rows:
        cause = f"no position for {', '.join(states.missing)}" if topics else "no JointState topic"
        raise InputError(f"the bag {path} has {cause}")
    return Track("0", np.array(times), np.array(rows))
