"""A way of moving that was learned on one map, and gives a cost on any other."""

from dataclasses import dataclass

import numpy as np

from cs_control.errors import InputError
from cs_control.world.cost_map import LEAST, MOST, CostMap, cost_of_score
from cs_control.world.distance import DistanceField
from cs_control.world.feature_cost import FeatureCost
from cs_control.world.ground_features import CELL, WALL_FEATURES, ground_features
from cs_control.world.layers import Layer, feature_count
from cs_control.world.sited_cost import SitedCost


@dataclass(frozen=True, eq=False)
class MapStyle:
    score: FeatureCost
    usual: float  # what the score gives as the cost of ordinary ground
    classes: tuple[np.ndarray, ...] = ()  # for each layer that it was learned with
    layers: tuple[Layer, ...] = ()  # those of the map that it will be used on

    def __post_init__(self) -> None:
        if len(self.layers) != len(self.classes):
            raise InputError(
                f"the style was learned with {len(self.classes)} --layer, and is given {len(self.layers)}; "
                "name this map's, in the same order"
            )
        count = WALL_FEATURES + sum(map(feature_count, self.classes))
        if self.score.feature_count != count or not 0 < self.usual < np.inf:
            raise InputError(f"a style needs {count} features and a positive cost for ordinary ground")

    def on(self, field: DistanceField) -> CostMap:
        rows, index = ground_features(field, self.layers, self.classes, directed=True)
        cost = np.clip(cost_of_score(self.score(rows)) / self.usual, LEAST, MOST).astype(np.float32)
        return CostMap(cost[index], CELL, field.occupancy.origin)


GroundCost = CostMap | SitedCost | MapStyle
