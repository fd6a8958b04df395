"""Settings wired into a simulator."""

import numpy as np

from cs_control.errors import InputError
from cs_control.planning.route import check_goal, check_pose, goal_pose
from cs_control.planning.terrain import Terrain
from cs_control.scenarios.config import Wheeled
from cs_control.simulation.crowds import Crowd, Replay, Walkers
from cs_control.simulation.simulator import Simulator
from cs_control.simulation.traffic import Traffic
from cs_control.storage.tracks import read_tracks
from cs_control.world.pose import Pose

_MOST_REPLAYED = 500


def make_simulator(settings: Wheeled, terrain: Terrain) -> Simulator:
    """Raises `InputError` unless the robot fits at its start and its goal."""
    field, frame = terrain.field, terrain.frame
    if settings.start:
        start = frame.to_local([*settings.start, 0.0][:3])
    else:
        row, column = np.unravel_index(np.argmax(field.values), field.values.shape)
        start = np.array([(column + 0.5) * field.resolution, (row + 0.5) * field.resolution, 0.0])
    check_pose(terrain, "start", start, margin=0.0)
    if settings.goal:
        check_goal(terrain, frame.to_local(goal_pose(settings.goal)))

    crowd: Crowd | None = None
    if settings.tracks:
        crowd = Replay(read_tracks(settings.tracks), frame)
        if crowd.size > _MOST_REPLAYED:
            raise InputError(f"{settings.tracks} has {crowd.size} people at once; the limit is {_MOST_REPLAYED}")
    elif settings.traffic:
        crowd = Traffic(settings.traffic, frame, Pose(*start), settings.seed)
    elif settings.walkers:
        crowd = Walkers(settings.walkers, field, settings.footprint, Pose(*start), settings.seed)
    return Simulator(settings, field.occupancy, Pose(*frame.to_parent(start)), crowd, settings.delay)
