"""A learned cost map as a saved result."""

from pathlib import Path
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.storage.maps import write_raw_map
from cs_control.storage.results import Result, load_result, save_result
from cs_control.world.cost_map import CostMap
from cs_control.world.pose import Pose

KIND = "cost map"


def cost_to_result(cost: CostMap, **details: Any) -> Result:
    geometry = {"resolution": cost.resolution, "origin": [float(value) for value in cost.origin]}
    return Result(KIND, geometry | details, {"cost": cost.values.astype(np.float32)})


def cost_from_result(result: Result) -> CostMap:
    try:
        return CostMap(result.arrays["cost"], result.details["resolution"], Pose(*result.details["origin"]))
    except (KeyError, TypeError) as error:
        raise InputError(f"the saved {KIND} is incomplete: {error}") from None


def save_cost(folder: Path, cost: CostMap, **details: Any) -> None:
    """Save the cost, and beside it a picture in ROS's map format."""
    save_result(folder, cost_to_result(cost, **details))
    write_raw_map(folder / "cost_map.yaml", cost.levels(), cost.resolution, cost.origin)


def load_cost(folder: Path) -> CostMap:
    return cost_from_result(load_result(folder, KIND))
