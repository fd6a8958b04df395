"""Seeded distortions of a map, as if the site had been mapped again."""

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter, map_coordinates

from cs_control.world.occupancy import OccupancyMap
from cs_control.world.pose import Pose


def places(occupancy, mask):
    return occupancy.origin.to_parent((np.argwhere(mask)[:, ::-1] + 0.5) * occupancy.resolution)


def edited(occupancy, rng, count=3):
    """Shelves of up to 3 x 1 m are added, and what stood in as many squares away from the outer walls is removed."""
    cells, free = occupancy.cells.copy(), np.argwhere(occupancy.cells == 0)
    low, high = free.min(axis=0), free.max(axis=0)
    longest = min(3 / occupancy.resolution, (high - low).min() / 5)
    for row, column in rng.uniform(low + 0.15 * (high - low), high - 0.15 * (high - low) - longest, (count, 2)).astype(
        int
    ):
        square = cells[row : row + int(longest), column : column + int(longest)]
        square[square > 0] = 0
    for row, column in rng.choice(free, count):
        height, width = rng.permutation([int(longest), int(longest / 3)])
        cells[row : row + height, column : column + width] = 100
    return OccupancyMap(cells, occupancy.resolution, occupancy.origin)


def explored(occupancy, rng, share):
    """Only the `share` of the floor that is nearest a random place is known."""
    free = np.argwhere(occupancy.cells == 0)
    middle = rng.choice(free)
    reach = np.quantile(np.linalg.norm(free[::7] - middle, axis=1), share)
    rows, columns = np.ogrid[: occupancy.cells.shape[0], : occupancy.cells.shape[1]]
    known = np.hypot(rows - middle[0], columns - middle[1]) < reach
    return OccupancyMap(np.where(known, occupancy.cells, np.int8(-1)), occupancy.resolution, occupancy.origin)


def remade(occupancy, rng, pose, resolution=0.05, noisy=False):
    """On an upright grid in a frame where the old one lies at `pose`. Only the faces of obstacles are seen.

    With noise, walls wander by 3 cm, a fifth of their cells are lost, a third of them are doubled 15 cm away, and
    the floor is speckled.
    """
    free = occupancy.cells == 0
    walls = pose.to_parent(places(occupancy, occupancy.occupied & binary_dilation(free, iterations=2)))
    known = pose.to_parent(places(occupancy, free)[::11])
    corner = known.min(axis=0) - rng.uniform(0.7, 2, 2)
    columns, rows = ((known.max(axis=0) + 1 - corner) / resolution).astype(int)
    centres = corner + (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5) * resolution
    source = occupancy.origin.to_local(pose.to_local(centres)) / occupancy.resolution - 0.5
    cells = map_coordinates(free.astype(np.int8), source.T[::-1], order=0).T - np.int8(1)
    if noisy:
        field = gaussian_filter(rng.normal(size=(3, 40, 40)), (0, 2, 2), mode="wrap")
        local = (field / field.std())[:, *((walls - corner) / 0.5 % 40).astype(int).T].T
        walls = walls + 0.03 * local[:, :2]
        walls = np.vstack([walls, walls[local[:, 2] > 0.43] + 0.15 * Pose(yaw=rng.uniform(0, 7)).to_parent([1, 0])])
        walls = np.vstack([walls[rng.random(len(walls)) > 0.2], rng.choice(known, len(walls) // 200)])
    across, up = ((walls - corner) / resolution).astype(int).T
    cells[up.clip(0, rows - 1), across.clip(0, columns - 1)] = 100
    return OccupancyMap(cells, resolution, Pose(*corner))


def random_pose(rng):
    return Pose(*rng.uniform(-20, 20, 2), rng.uniform(-np.pi, np.pi))


def worst_error(found, true, occupancy):
    """Over the floor of the old map."""
    floor = places(occupancy, occupancy.cells == 0)[::50]
    return np.linalg.norm(found.to_parent(floor) - true.to_parent(floor), axis=1).max()
