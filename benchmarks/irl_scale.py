"""300 demonstrations on the warehouse, and memory against the size of the map.

The scripted demonstrator takes cheapest paths under a hidden cost, which differs a little for each trip. `cs-control
learn deep` is timed whole, warm, with its trial run and report. Its result is scored on 100 other trips, beside a run
of five times as many steps.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import map_file, random_tasks
from scipy.ndimage import gaussian_filter

from cs_control.cores import cores
from cs_control.irl.assessment import assess
from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.grid_learner import GridLearner
from cs_control.irl.scripted import scripted_demonstration
from cs_control.planning.dijkstra import cheapest_paths
from cs_control.storage.costs import load_cost
from cs_control.storage.maps import read_map
from cs_control.storage.tables import write_table
from cs_control.world.distance import DistanceField
from cs_control.world.ground_features import CELL

MEMORY = """
import re, sys, pathlib, numpy as np
from cs_control.irl.maxent import likelihood
def peak_after_gradient(side):
    pathlib.Path("/proc/self/clear_refs").write_text("5")
    likelihood(np.full((1, side, side), 6.0), [np.column_stack([np.arange(side)] * 2)], 1e-3)
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
before, side = min(peak_after_gradient(10) for _ in range(2)), int(sys.argv[1])
print(f"{side} x {side} cells: {(peak_after_gradient(side) - before) / side**2:.0f} bytes a cell for one gradient")
"""
for side in (500, 1000, 2000):
    subprocess.run([sys.executable, "-c", MEMORY, str(side)], check=True)

grid, rng = LearningGrid(DistanceField(read_map(map_file("warehouse")))), np.random.default_rng(0)


def smooth_noise(metres):
    noise = gaussian_filter(rng.normal(size=grid.passable.shape), metres / CELL)
    return noise / noise.std()


hidden, taught = 0.4 * smooth_noise(2) + np.exp(-grid.clearance / 0.5), []
for start, goal in (grid.origin.to_local(random_tasks(map_file("warehouse"), 400, 0))[..., 1::-1] / CELL).astype(int):
    cost = np.where(grid.clearance > 0.25, np.exp(hidden + 0.1 * smooth_noise(1)), np.inf)
    path = cheapest_paths(cost[None], goal).path_from(start)
    taught.append(scripted_demonstration(grid.origin.to_parent(grid.centres[tuple(path.T)]), rng, 0.1))
seen, unseen = ([path for points in part for path in grid.match(points).paths] for part in (taught[:300], taught[300:]))

with tempfile.TemporaryDirectory() as folder:
    rows = [(0.1 * t, k, *point) for k, points in enumerate(taught[:300]) for t, point in enumerate(points.tolist())]
    write_table(Path(folder, "demos.csv"), ["t", "id", "x", "y"], rows)
    command = [sys.executable, "-m", "cs_control.cli.main", "learn", "deep", Path(folder, "demos.csv")]
    started = time.perf_counter()
    subprocess.run([*command, "--map", map_file("warehouse"), "--out", "out/warehouse_300"], check=True)
    print(f"the command took {time.perf_counter() - started:.1f} s on {cores()} cores")

learner = GridLearner(grid, seen, threads=cores())
learner.steps *= 5
list(learner.train())
for name, cost in (
    ("uniform", None),
    ("learned", load_cost(Path("out/warehouse_300"))),
    ("converged", learner.cost_map()),
):
    loss, distance = assess(grid, cost, seen, unseen, cores())
    print(f"{name}: {loss:.4f} a move, {distance:.2f} m")
