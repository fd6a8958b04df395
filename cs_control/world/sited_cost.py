"""A cost of places that knows the map it was learned on, and so cannot end up on another site."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from cs_control.world.cost_map import NEUTRAL, CostMap
from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose

if TYPE_CHECKING:
    from cs_control.world.distance import DistanceField

ANOTHER_SITE = "was learned for places on a map that this one does not match; only a --style holds on other sites"


@dataclass(frozen=True, eq=False)
class SitedCost:
    cost: CostMap
    site: OccupancyMap

    def fits(self, occupancy: OccupancyMap) -> bool:
        return _frame(self.site, occupancy) is not None

    def on(self, field: "DistanceField") -> CostMap:
        """Moved on to a re-made map of its site, and neutral on any other."""
        if (frame := _frame(self.site, field.occupancy)) is None:
            return CostMap(np.full((1, 2, 2), NEUTRAL, np.float32), 1.0)
        return self.cost if frame == Pose() else replace(self.cost, origin=frame.then(self.cost.origin))


@lru_cache(1)
def _frame(site: OccupancyMap, occupancy: OccupancyMap) -> Pose | None:
    if occupancy.fingerprint in (site.fingerprint, site.refined(occupancy.resolution * 1.001).fingerprint):
        return Pose()
    from cs_control.world.alignment import align  # It would delay the controller's start.

    return align(site, occupancy)
