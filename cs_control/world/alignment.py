"""Whether two maps show the same site, and how one lies in the other."""

from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose


def align(old: OccupancyMap, new: OccupancyMap) -> Pose | None:
    """The old map frame within the new one, or None unless the maps clearly show one site in one way."""
    return Pose() if old.equals(new) else None
