"""Learned costs as saved results."""

from pathlib import Path
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.storage.maps import write_raw_map
from cs_control.storage.results import Result, load_result, save_result, saved_kind
from cs_control.world.bumps import Bumps, PathCost
from cs_control.world.cost_map import CostMap
from cs_control.world.pose import Pose
from cs_control.world.style import Style

KIND, PATH_KIND, STYLE_KIND = "cost map", "hand cost", "driving style"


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


def path_cost_to_result(cost: PathCost | None, **details: Any) -> Result:
    """With no lesson there are no arrays."""
    return Result(PATH_KIND, details, vars(cost.bumps) | {"paths": cost.paths} if cost else {})


def path_cost_from_result(result: Result) -> PathCost | None:
    arrays = result.arrays
    try:
        bumps = Bumps(*(arrays[name].astype(float) for name in ("centres", "widths", "weights"))) if arrays else None
        cost = PathCost(bumps, arrays["paths"].astype(float)) if bumps else None
    except KeyError as error:
        raise InputError(f"the saved {PATH_KIND} is incomplete: {error}") from None
    if cost and (len(cost.bumps.widths) != 3 or not len(cost.paths)):
        raise InputError(f"the saved {PATH_KIND} needs three axes and a path")
    return cost


def load_path_cost(folder: Path) -> PathCost | None:
    return path_cost_from_result(load_result(folder, PATH_KIND))


def style_to_result(style: Style, **details: Any) -> Result:
    return Result(STYLE_KIND, details, {"weights": style.weights})


def load_wheeled_cost(folder: Path | None) -> tuple[CostMap | None, Style | None]:
    """What a wheeled robot's `cost:=` names: a cost map or a driving style."""
    if folder and saved_kind(folder) == STYLE_KIND:
        return None, Style(load_result(folder, STYLE_KIND).arrays.get("weights", np.zeros(0)).astype(float))
    return load_cost(folder) if folder else None, None
