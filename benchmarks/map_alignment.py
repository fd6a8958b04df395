"""Recognising a site in a re-made map.

Each map is distorted in five ways, with seeded rotations, shifts and resolutions of 4 to 10 cm (test/remaking.py).
The error is the largest over the floor that both maps know. A match more than 0.5 m out counts as wrong. Then every
pair of different sites, and random furnished rooms, are tried as they are and re-made: any match there is false.
Times are CPU time on one thread. Arguments: the first seed and the number of seeds.
"""

import sys
import time
from itertools import permutations

import numpy as np
from common import map_file

# isort: split
from remaking import edited, explored, random_pose, remade, worst_error
from support import room

from cs_control.storage.maps import read_map
from cs_control.world.alignment import align
from cs_control.world.pose import Pose

SITES = ("depot", "warehouse", "maze", "tb3_sandbox", "stata_basement", "hall")


def distortions(site, rng):
    """The name, the old map, the new one, the true pose, and the part that is in both."""
    pose, resolution = random_pose(rng), rng.choice([0.04, 0.05, 0.1])
    half, third = explored(site, rng, 0.5), explored(site, rng, 0.33)
    yield "edited", site, edited(site, rng), Pose(), site
    yield "moved", site, remade(site, rng, pose, resolution), pose, site
    yield "moved, edited, noisy", site, remade(edited(site, rng), rng, pose, resolution, True), pose, site
    yield "moved, noisy, half explored", site, remade(half, rng, pose, resolution, True), pose, half
    yield "grown from a third, noisy", third, remade(site, rng, Pose(), resolution, True), Pose(), third


def same_sites(sites, seeds):
    results = {}
    for name, site in sites.items():
        for seed in seeds:
            for kind, old, new, true, shared in distortions(site, np.random.default_rng([seed, len(name)])):
                started = time.process_time()
                found = align(old, new)
                seconds = time.process_time() - started
                error = np.nan if found is None else worst_error(found, true, shared)
                results.setdefault(kind, []).append((name, error, seconds))
    for kind, rows in results.items():
        names, errors, seconds = map(np.array, zip(*rows, strict=True))
        right = errors[errors <= 0.5]
        print(
            f"{kind}: {len(right)} of {len(rows)} found, {np.sum(errors > 0.5)} wrong; error median "
            f"{np.median(right):.3f} m, worst {right.max():.3f} m; "
            f"warehouse {np.median(seconds[names == 'warehouse']):.2f} s, "
            f"slowest {seconds.max():.2f} s; not found: {' '.join(names[np.isnan(errors)]) or 'none'}"
        )


def furnished(rng, width, height, count):
    corners = rng.uniform(0.8, (width - 2.8, height - 2.8), (count, 2))
    return room(width, height, np.hstack([corners, corners + rng.uniform(0.5, 2, (count, 2))]))


def different_sites(sites, seeds):
    rng = np.random.default_rng(seeds[0])
    pairs = [(f"{a} and {b}", sites[a], sites[b]) for a, b in permutations(sites, 2)]
    for _ in range(4 * len(seeds)):
        (width, height), count = rng.integers(6, 16, 2), rng.integers(1, 6)
        pairs.append(("furniture", furnished(rng, width, height, count), furnished(rng, width, height, count)))
        pairs.append(("sizes", room(width, height), room(width + rng.integers(1, 5), height + rng.integers(2))))
    false = [
        name
        for name, old, new in pairs
        for other in (new, remade(explored(new, rng, 0.6), rng, random_pose(rng), noisy=True))
        if align(old, other) is not None
    ]
    print(f"different sites: {len(false)} false matches in {2 * len(pairs)} pairs {false or ''}")


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (100, 4))
    maps = {name: read_map(map_file(name)) for name in SITES}
    same_sites(maps, range(first, first + count))
    different_sites(maps, range(first, first + count))
