"""A learned cost as the mask that Nav2's keepout filter reads."""

import numpy as np

from cs_control.world.cost_map import CostMap
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.regrid import Grid, regrid

_NOTICEABLE = 1.5  # the ratio between the costs of two directions
_UNKNOWN = -1


def keepout_mask(cost: CostMap, occupancy: OccupancyMap) -> tuple[np.ndarray, Grid]:
    """The cost's levels in the map's own cells, but never turned, since the filter ignores a mask's yaw.

    It is unknown wherever the map is: any other value would open those cells.
    """
    grid = Grid(occupancy.cells.shape, occupancy.resolution, occupancy.origin).upright()
    levels = regrid(cost.levels(), cost.resolution, cost.origin, grid, CostMap.NEUTRAL_LEVEL)
    unknown = occupancy.cells < 0
    if occupancy.origin.yaw:
        from scipy.ndimage import binary_dilation

        unknown = binary_dilation(unknown, np.ones((3, 3)), border_value=1)  # A turned cell overlaps its neighbours.
        unknown = regrid(unknown, occupancy.resolution, occupancy.origin, grid, True)
    levels[unknown] = _UNKNOWN
    return levels, grid


def loses_direction(cost: CostMap) -> bool:
    return bool((cost.values.max(axis=0) > _NOTICEABLE * cost.values.min(axis=0)).any())


LOST_DIRECTION = (
    "this cost depends on the direction of travel, which a Nav2 mask cannot hold: the mask has the mean of all "
    "directions, so Nav2 will not keep to one side or one way"
)
