"""`imitation`'s MCE IRL gradient for a saved world. `causal_gradient.py` runs this in imitation's environment."""

import sys
import time

import numpy as np
from imitation.algorithms.mce_irl import mce_occupancy_measures, mce_partition_fh
from seals.base_envs import TabularModelMDP

given = dict(np.load(sys.argv[1]))
world = TabularModelMDP(
    transition_matrix=given["transitions"],
    reward_matrix=-given["cost"],
    horizon=int(given["horizon"]),
    initial_state_dist=given["starts"],
)
discount, seconds = float(given["discount"]), []
for _ in range(5):
    started = time.perf_counter()
    # Left to itself, mce_occupancy_measures makes this same call, but forgets the discount.
    policy = mce_partition_fh(world, discount=discount)[2]
    stages, visits = mce_occupancy_measures(world, pi=policy, discount=discount)
    gradient = (given["demonstrated"] - visits) @ given["features"]
    seconds.append(time.perf_counter() - started)
# It also counts where the last action ends, a state that no cost is paid for.
np.savez(sys.argv[2], seconds=np.median(seconds), visits=visits - discount**world.horizon * stages[-1])
