"""What the benchmarks share: the public data, timing, and random tasks."""

import os
import sys
import time
from pathlib import Path

import numpy as np
from scipy.ndimage import label

from cs_control.storage.maps import read_map
from cs_control.storage.share import shared_file
from cs_control.world.distance import DistanceField

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
import arms

# Round the far side of a shelf, half as long again as the direct way.
WAREHOUSE_DETOUR = np.array([(-5.5, -2.5), (0.3, -2.5), (0.3, -23.3), (-5.5, -23.3)])


def data_file(relative):
    path = Path(os.environ.get("CS_CONTROL_DATA", ""), relative)
    if not path.exists():
        print(f"skipped: CS_CONTROL_DATA does not name a folder with {relative} (see docs/benchmarks.md)")
        sys.exit(0)
    return path


def map_file(name):
    if name == "hall":
        return shared_file("sim/maps/hall.yaml")
    return data_file(f"maps/{name}.yaml")


def public_arm(name, folder):
    """The model's file, written to `folder` without its meshes, and its hand."""
    return arms.without_meshes(data_file("arms").parent, name, folder)


def fewest_iterations(solves, same, most):
    """How many iterations each `solve(iterations)` needs to come within `same` of the best cost; None if one cannot.

    Each is then timed to just that point, so that stopping rules play no part.
    """
    finals = [solve(most) for solve in solves]
    target = (1 + same) * min(finals)
    if max(finals) > target:
        return None
    return [next(n for n in range(1, most + 1) if solve(n) <= target) for solve in solves]


def median_seconds(jobs, rounds):
    """Each job's median time. They take turns, so that a change in the machine's speed falls on all alike."""
    seconds = np.zeros((rounds + 1, len(jobs)))
    for row in seconds:
        for k, job in enumerate(jobs):
            job()  # Refill the caches that the other job emptied.
            started = time.perf_counter()
            job()
            row[k] = time.perf_counter() - started
    return np.median(seconds[1:], axis=0)


def random_tasks(path, count, seed, clearance=0.6):
    """Start and goal poses, well apart and `clearance` from walls, in the map's largest open region."""
    field = DistanceField(read_map(path))
    regions, _ = label(field.values > 0.35)
    largest = np.argmax(np.bincount(regions[regions > 0]))
    places = (np.argwhere((regions == largest) & (field.values > clearance))[:, ::-1] + 0.5) * field.resolution
    rng, tasks = np.random.default_rng(seed), []
    while len(tasks) < count:
        poses = np.column_stack([rng.choice(places, 2), rng.uniform(-np.pi, np.pi, 2)])
        if np.linalg.norm(poses[0, :2] - poses[1, :2]) > min(5, np.ptp(places, axis=0).max() / 2):
            tasks.append(field.occupancy.origin.to_parent(poses).round(3).tolist())
    return tasks


def save_plot(name, figure):
    from cs_control.scenarios.pictures import save_figure

    save_figure(Path("out", f"{name}.png"), figure)
    print(f"see out/{name}.png")
