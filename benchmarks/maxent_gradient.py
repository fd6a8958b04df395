"""One MaxEnt gradient beside soft value iteration in torch: three demonstrations, 0.2 m cells, cost about 6."""

import numpy as np
import torch
from common import map_file, median_seconds, random_tasks
from scipy.ndimage import gaussian_filter

from cs_control.irl.demonstrations import LearningGrid
from cs_control.irl.maxent import likelihood
from cs_control.planning.dijkstra import MOVES_8, cheapest_paths
from cs_control.storage.maps import read_map
from cs_control.world.distance import DistanceField
from cs_control.world.ground_features import CELL

torch.set_num_threads(1)
LENGTHS = np.linalg.norm(MOVES_8, axis=1)
NEVER = 1e4  # Finite, since infinities give NaN.


def torch_gradient(cost, paths):
    """Float32 and log domain, all goals in one batch; each pass stops as soon as it has converged."""
    rows, columns = cost.shape
    step = torch.tensor(np.minimum(cost, NEVER) * LENGTHS[:, None, None], dtype=torch.float32)[:, None]
    goals, starts = ((range(len(paths)), *np.array([path[end] for path in paths]).T + 1) for end in (-1, 0))
    padded = torch.full((len(paths), rows + 2, columns + 2), -NEVER)
    padded[goals] = 0
    value = padded[:, 1:-1, 1:-1]
    shifts = [np.s_[:, 1 + i : 1 + i + rows, 1 + j : 1 + j + columns] for i, j in MOVES_8]
    while True:
        before = padded[starts].clone()
        q = torch.stack([padded[shift] for shift in shifts]) - step
        best = q.amax(dim=0)
        # The floor keeps denormals out; with them this runs several times slower.
        weights = (q - best).clamp_(min=-30).exp_()
        value.copy_((best + weights.sum(dim=0).log_()).clamp_(min=-NEVER))
        padded[goals] = 0
        if before.min() > -NEVER and (padded[starts] - before).max() < 1e-3:
            break
    policy = weights / weights.sum(dim=0)
    mass, visitation = torch.zeros_like(padded), torch.zeros_like(value)
    mass[starts] = 1
    while mass.sum() > 1e-3:
        here, mass = mass[:, 1:-1, 1:-1], torch.zeros_like(padded)
        visitation += here
        for shift, share in zip(shifts, policy, strict=True):
            mass[shift].addcmul_(here, share)
        mass[goals] = 0
        mass = torch.nn.functional.threshold_(mass, 1e-15, 0)
    gradient = -torch.einsum("grc,mgrc,m->rc", visitation, policy, torch.tensor(LENGTHS, dtype=torch.float32)).numpy()
    for path in paths:
        np.add.at(gradient, tuple(path[:-1].T), np.linalg.norm(np.diff(path, axis=0), axis=1))
    return gradient


for name in ("depot", "warehouse"):
    grid = LearningGrid(DistanceField(read_map(map_file(name))))
    noise = gaussian_filter(np.random.default_rng(0).normal(size=grid.passable.shape), 3)
    cost = np.where(grid.passable, 6 + 0.3 * noise / noise.std(), np.inf)[None]
    ends = (grid.origin.to_local(random_tasks(map_file(name), 3, seed=0))[..., 1::-1] / CELL).astype(int)
    paths = [cheapest_paths(cost, goal).path_from(start) for start, goal in ends]
    jobs = [
        lambda c=cost, p=paths: likelihood(c, p, tolerance=1e-3)[1][0],
        lambda c=cost, p=paths: torch_gradient(c[0], p),
    ]
    np.testing.assert_allclose(jobs[0](), jobs[1](), atol=5e-3)
    ours, theirs = 1e3 * median_seconds(jobs, rounds=5)
    print(f"MaxEnt gradient, {name}: {ours:.1f} ms; torch: {theirs:.0f} ms, {theirs / ours:.1f}x")
