from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import Image
from scipy.stats import spearmanr
from support import room

from cs_control.storage import nav2
from cs_control.world.cost_map import CostMap
from cs_control.world.keepout import loses_direction
from cs_control.world.pose import Pose

NO_INFORMATION, INSCRIBED = 255, 253


def as_nav2_reads_it(folder, points):
    """The map server's raw mode, then the keepout filter's look-up, which takes no notice of yaw."""
    parameters = yaml.safe_load((folder / nav2.PARAMETERS).read_text())
    server, info = (parameters[name]["ros__parameters"] for name in ("learned_mask_server", "learned_mask_info"))
    costmap = parameters["global_costmap"]["global_costmap"]["ros__parameters"]
    assert costmap[costmap["filters"][0]]["filter_info_topic"] == info["filter_info_topic"]
    assert (info["mask_topic"], info["type"], info["base"], info["multiplier"]) == (server["topic_name"], 0, 0, 1)
    with open(server["yaml_filename"]) as file:  # noqa: PTH123
        description = yaml.safe_load(file)
    assert description["mode"] == "raw"
    pixels = np.asarray(Image.open(folder / description["image"]))[::-1]
    columns, rows = ((points - description["origin"][:2]) / description["resolution"]).astype(int).T
    return np.where(pixels[rows, columns] > 100, NO_INFORMATION, np.rint(pixels[rows, columns] * 2.54))


@pytest.mark.parametrize("origin", [Pose(-3.02, 1.5), Pose(5e6, -2, 0.6), Pose(0, 0, 3.14)])
def test_nav2_gets_the_costs_order_nothing_lethal_and_unknown_stays_unknown(tmp_path, origin):
    rng, occupancy = np.random.default_rng(0), room(10, 6, origin=origin)
    occupancy.cells[30:50, 40:81] = -1
    cost = CostMap(np.exp(rng.normal(0, 1.2, (1, 15, 25))).clip(0.01, 1000), 0.4, origin)
    cost.values[0, 10, 10:12] = 0.01, 1000
    nav2.write_mask(tmp_path, cost, occupancy)

    cells = np.argwhere(np.ones((13, 23))) + 1
    costs, read = cost.values[0, *cells.T], as_nav2_reads_it(tmp_path, origin.to_parent((cells[:, ::-1] + 0.5) * 0.4))
    known = read != NO_INFORMATION
    assert known.mean() > 0.9 and read[known].max() < INSCRIBED
    assert (np.diff(read[known][np.argsort(costs[known])]) >= 0).all()
    assert spearmanr(read[known], costs[known]).statistic > 0.999
    unknown = origin.to_parent(rng.uniform((2, 1.5), (4.05, 2.5), (2000, 2)))
    assert (as_nav2_reads_it(tmp_path, unknown) == NO_INFORMATION).all()


def test_only_a_cost_that_depends_on_direction_loses_any():
    cost = CostMap(np.ones((8, 3, 3)), 1.0)
    assert not loses_direction(cost)
    assert loses_direction(replace(cost, values=cost.values + np.eye(8)[0][:, None, None]))
