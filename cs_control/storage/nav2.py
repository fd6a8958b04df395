"""A learned cost as Nav2's keepout filter takes it: a mask, and the parameters that load it."""

from pathlib import Path
from typing import Any

import yaml

from cs_control.atomic import write_atomically
from cs_control.storage.maps import write_raw_map
from cs_control.world.cost_map import CostMap
from cs_control.world.keepout import keepout_mask
from cs_control.world.occupancy import OccupancyMap

MASK, PARAMETERS = "keepout_mask.yaml", "nav2_params.yaml"
HEADING = "Add these to Nav2's parameters"
_ADVICE = f"""\
# {HEADING}, keeping any filters that you have. Then start the two servers:
#   ros2 run nav2_map_server map_server --ros-args -r __node:=learned_mask_server --params-file FILE
#   ros2 run nav2_map_server costmap_filter_info_server --ros-args -r __node:=learned_mask_info --params-file FILE
#   ros2 run nav2_lifecycle_manager lifecycle_manager --ros-args -r __node:=learned_mask_manager --params-file FILE
"""


def write_mask(folder: Path, cost: CostMap, occupancy: OccupancyMap, frame: str = "map") -> None:
    cells, grid = keepout_mask(cost, occupancy)
    write_raw_map(folder / MASK, cells, grid.resolution, grid.origin)
    text = yaml.safe_dump(
        _parameters(folder.absolute() / MASK, frame), sort_keys=False, default_flow_style=False, width=1000
    )
    write_atomically(folder / PARAMETERS, (_ADVICE + text).encode())


def _parameters(mask: Path, frame: str) -> dict[str, Any]:
    """Only the global costmap gets it: on the local one it would hide the lower part of the inflation."""
    keepout = {"plugin": "nav2_costmap_2d::KeepoutFilter", "enabled": True, "filter_info_topic": "/learned_mask_info"}
    info = {"type": 0, "filter_info_topic": "/learned_mask_info", "mask_topic": "/learned_mask"}
    nodes = {
        "learned_mask_server": {"yaml_filename": str(mask), "topic_name": "/learned_mask", "frame_id": frame},
        "learned_mask_info": info | {"base": 0.0, "multiplier": 1.0},
        "learned_mask_manager": {"autostart": True, "node_names": ["learned_mask_server", "learned_mask_info"]},
    }
    costmap = {"global_costmap": {"ros__parameters": {"filters": ["learned_mask"], "learned_mask": keepout}}}
    return {"global_costmap": costmap} | {name: {"ros__parameters": values} for name, values in nodes.items()}
